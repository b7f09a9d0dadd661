package relation

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/hindsight"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// Columns that every pattern's table has.
const (
	MatchIDColumn   = "match_id"
	matchTimeColumn = "match_time"
)

// The places of those in a pattern's table.
const matchIDAt, matchTimeAt = 0, 2

// patternRows reads a pattern's table, as it is once the pattern has caught up.
type patternRows struct {
	scope    *lookup.Scope
	patterns *live.Manager
	pattern  *catalog.Pattern

	catchUp sync.Once
	status  live.Status
	err     error
}

func (rd *Reader) patternTable(pattern *catalog.Pattern) *table {
	t, _ := rd.sharedTable(fmt.Sprint(pattern.ID), func() (*table, error) {
		return &table{
			Object:  pattern.Object,
			columns: live.Columns(pattern.Columns),
			keys:    []catalog.Index{{Name: primaryKeyName, Columns: []int{0}}},
			comment: "pattern",
			// A later version may read other streams, whose clock was further behind.
			timeline: timelineOfMatches(matchTimeAt, matchIDAt, pattern.Version == 1),
			source:   &patternRows{scope: rd.scope, patterns: rd.scope.Engine.Patterns, pattern: pattern},
		}, nil
	})
	return t
}

func (p *patternRows) freshen(ctx *sql.Context) error {
	p.catchUp.Do(func() { p.status, p.err = CheckPattern(ctx, p.scope, p.pattern) })
	return p.err
}

// CheckPattern lets a pattern catch up, and warns if its table lacks matches.
func CheckPattern(ctx *sql.Context, scope *lookup.Scope, pattern *catalog.Pattern) (live.Status, error) {
	statuses, err := scope.Engine.Patterns.Status(ctx, pattern)
	if err != nil {
		return live.Status{}, err
	}
	if len(statuses) == 0 {
		return live.Status{}, fmt.Errorf("%s %w any more", catalog.Describe(pattern), catalog.ErrNotFound)
	}
	status, name := statuses[0], pattern.Name
	switch {
	case status.State == live.Paused:
		failure.Advise(ctx, "pattern `%s` is paused, so newer matches are missing; ALTER PATTERN %[1]s RESUME goes on", name)
	case status.State == live.Failed:
		failure.Advise(ctx, "pattern `%s` has failed, so newer matches are missing: %s; mend that, then ALTER PATTERN %[1]s RESUME",
			name, scope.FailureOf(ctx, status))
	case status.Behind || status.State == live.Building:
		failure.Advise(ctx, "pattern `%s` is %s behind, so the newest matches may be missing; SHOW PATTERNS shows its progress",
			name, failure.Counted(status.LagEvents, "event"))
	}
	if wait := hindsight.WaitOf(ctx, scope, status); wait.IsStuck {
		failure.Advise(ctx, "the clock of pattern `%s` is waiting for %s, so newer matches are withheld", name, wait.For)
	}
	if status.LateEvents > 0 {
		failure.Advise(ctx, "pattern `%s` has left out %s; SHOW LATE EVENTS FOR %[1]s lists them, and ALTER PATTERN %[1]s REBUILD takes them in",
			name, failure.Counted(status.LateEvents, "late event"))
	}
	return status, nil
}

func (*patternRows) WillRead() {}

func (*patternRows) CanOrder(columns []int, _ bool) bool {
	return columns[0] == matchIDAt || columns[0] == matchTimeAt && (len(columns) == 1 || columns[1] == matchIDAt)
}

func (p *patternRows) Cost(equal, _ []int) uint64 {
	const perLookup = 16
	if slices.Contains(equal, matchIDAt) {
		return min(p.Estimate(), perLookup)
	}
	return p.Estimate()
}

func (p *patternRows) Estimate() uint64 {
	for _, status := range p.patterns.Glance() {
		if status.Pattern.ID == p.pattern.ID {
			return status.Matches
		}
	}
	return 0
}

func (p *patternRows) Count(ctx *sql.Context) (int64, error) {
	err := p.freshen(ctx)
	return int64(p.status.Matches), err
}

// selected lets the pattern catch up, and returns the rows that a scan may want.
func (p *patternRows) selected(ctx *sql.Context, r selection.Request) (live.Range, error) {
	err := p.freshen(ctx)
	selected := live.Range{Reverse: r.Descending}
	first, last := r.Bounds(matchIDAt, 0, math.MaxInt64)
	selected.FirstID, selected.LastID = uint64(first), min(uint64(max(last, 0)), p.status.LastID)
	selected.From, selected.Through = r.Bounds(matchTimeAt, column.Beginning, column.Never)
	return selected, err
}

func (p *patternRows) Batches() selection.BatchScan { return p.scanBatches }

func (p *patternRows) Scan(ctx *sql.Context, r selection.Request, emit emitter) error {
	byTime := len(r.OrderBy) > 0 && r.OrderBy[0] == matchTimeAt
	if !byTime && !r.Descending {
		return p.scanBatches(ctx, r, eachRow(emit))
	}
	selected, err := p.selected(ctx, r)
	if err != nil {
		return err
	}
	values := make([]column.Value, len(r.Columns))
	visit := func(row *live.Row) error { return emit(pick(values, row, r.Columns)) }
	if byTime {
		return p.patterns.EachByTime(p.pattern, selected, visit)
	}
	rows, err := p.patterns.Read(p.pattern, selected)
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		row, found, err := rows.Next()
		if found {
			err = visit(&row)
		}
		if !found || err != nil {
			return err
		}
	}
}

func (p *patternRows) scanBatches(ctx *sql.Context, r selection.Request, emit batchEmitter) error {
	selected, err := p.selected(ctx, r)
	if err != nil {
		return err
	}
	held := memory.Of(ctx).Claim()
	defer held.Release()
	if err := held.Grow(usualScanSize(p.status.Matches, r)); err != nil {
		return err
	}
	rows, err := p.patterns.Read(p.pattern, selected)
	if err != nil {
		return err
	}
	defer rows.Close()
	var tests column.Term
	for _, test := range r.Tests {
		if test.Column != matchTimeAt || test.Op == column.In {
			tests = append(tests, forStorage(test)...)
		}
	}
	return rows.Scan(r.Columns, tests, func(columns []column.Vector, count int) error { return cmp.Or(emit(columns, count), ctx.Err()) })
}

func pick(values []column.Value, row *live.Row, columns []int) []column.Value {
	for i, at := range columns {
		values[i] = row.At(at)
	}
	return values
}
