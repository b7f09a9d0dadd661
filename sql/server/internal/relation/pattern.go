package relation

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/storage/column"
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
	if status.LateEvents > 0 {
		failure.Advise(ctx, "pattern `%s` has left out %s; SHOW LATE EVENTS FOR %[1]s lists them, and ALTER PATTERN %[1]s REBUILD takes them in",
			name, failure.Counted(status.LateEvents, "late event"))
	}
	return status, nil
}

func (*patternRows) WillRead() {}

func (*patternRows) CanOrder(columns []int, _ bool) bool { return columns[0] == matchIDAt }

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

func (p *patternRows) Scan(ctx *sql.Context, r selection.Request, emit emitter) error {
	if err := p.freshen(ctx); err != nil {
		return err
	}
	selected := live.Range{Reverse: r.Descending}
	first, last := r.Bounds(matchIDAt, 0, math.MaxInt64)
	selected.FirstID, selected.LastID = uint64(first), min(uint64(max(last, 0)), p.status.LastID)
	selected.From, selected.Through = r.Bounds(matchTimeAt, column.Beginning, column.Never)
	rows, err := p.patterns.Read(p.pattern, selected)
	if err != nil {
		return err
	}
	defer rows.Close()
	values := make([]column.Value, len(r.Columns))
	for {
		row, found, err := rows.Next()
		if !found {
			return err
		}
		if err := emit(pick(values, &row, r.Columns)); err != nil {
			return err
		}
	}
}

func pick(values []column.Value, row *live.Row, columns []int) []column.Value {
	for i, at := range columns {
		values[i] = row.At(at)
	}
	return values
}
