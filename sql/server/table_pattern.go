package server

import (
	"fmt"
	"math"
	"sync"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/server/internal/pushdown"
	"github.com/sequentdb/sequent/storage/column"
)

// Columns that every pattern's table has.
const (
	matchIDColumn   = "match_id"
	matchTimeColumn = "match_time"
)

// patternRows reads a pattern's table, as it is once the pattern has caught up.
type patternRows struct {
	patterns *live.Manager
	pattern  *catalog.Pattern

	catchUp sync.Once
	status  live.Status
	err     error
}

func (s *session) patternTable(pattern *catalog.Pattern) *table {
	t, _ := s.sharedTable(fmt.Sprint(pattern.ID), func() (*table, error) {
		return &table{
			Object:  pattern.Object,
			columns: live.Columns(pattern.Columns),
			keys:    []catalog.Index{{Name: primaryKeyName, Columns: []int{0}}},
			comment: "pattern",
			source:  &patternRows{patterns: s.server.engine.Patterns, pattern: pattern},
		}, nil
	})
	return t
}

// sharedTable returns the statement's one table with a key.
func (s *session) sharedTable(key string, create func() (*table, error)) (*table, error) {
	if t := s.statement.tables[key]; t != nil {
		return t, nil
	}
	t, err := create()
	if s.statement.tables == nil {
		s.statement.tables = map[string]*table{}
	}
	s.statement.tables[key] = t
	return t, err
}

func (p *patternRows) freshen(ctx *sql.Context) error {
	p.catchUp.Do(func() { p.status, p.err = checkPattern(ctx, p.pattern) })
	return p.err
}

// checkPattern lets a pattern catch up, and warns if its table lacks matches.
func checkPattern(ctx *sql.Context, pattern *catalog.Pattern) (live.Status, error) {
	statuses, err := sessionOf(ctx).server.engine.Patterns.Status(ctx, pattern)
	if err != nil {
		return live.Status{}, err
	}
	if len(statuses) == 0 {
		return live.Status{}, fmt.Errorf("%s %w any more", catalog.Describe(pattern), catalog.ErrNotFound)
	}
	status, name := statuses[0], pattern.Name
	switch {
	case status.State == live.Paused:
		advise(ctx, "pattern `%s` is paused, so newer matches are missing; ALTER PATTERN %[1]s RESUME goes on", name)
	case status.State == live.Failed:
		advise(ctx, "pattern `%s` has failed, so newer matches are missing: %s; mend that, then ALTER PATTERN %[1]s RESUME", name, status.Error)
	case status.Behind || status.State == live.Building:
		advise(ctx, "pattern `%s` is %s behind, so the newest matches may be missing; SHOW PATTERNS shows its progress",
			name, counted(status.LagEvents, "event"))
	}
	if status.LateEvents > 0 {
		advise(ctx, "pattern `%s` has left out %s; SHOW LATE EVENTS FOR %[1]s lists them, and ALTER PATTERN %[1]s REBUILD takes them in",
			name, counted(status.LateEvents, "late event"))
	}
	return status, nil
}

func (*patternRows) willRead(bool) {}

func (*patternRows) canOrder(columns []string, _ bool) bool { return columns[0] == matchIDColumn }

func (p *patternRows) estimate() uint64 {
	for _, status := range p.patterns.Glance() {
		if status.Pattern.ID == p.pattern.ID {
			return status.Matches
		}
	}
	return 0
}

func (p *patternRows) count(ctx *sql.Context) (int64, error) {
	err := p.freshen(ctx)
	return int64(p.status.Matches), err
}

func (p *patternRows) scan(ctx *sql.Context, r request, emit emitter) error {
	if err := p.freshen(ctx); err != nil {
		return err
	}
	selected := live.Range{Reverse: r.descending}
	first, last := pushdown.Bounds(r.conditions, matchIDColumn, 0, math.MaxInt64)
	selected.FirstID, selected.LastID = uint64(first), min(uint64(max(last, 0)), p.status.LastID)
	selected.From, selected.Through = pushdown.Bounds(r.conditions, matchTimeColumn, column.Beginning, column.Never)
	rows, err := p.patterns.Read(p.pattern, selected)
	if err != nil {
		return err
	}
	defer rows.Close()
	values := make([]column.Value, len(r.columns))
	for {
		row, found, err := rows.Next()
		if !found {
			return err
		}
		if err := emit(pick(values, &row, r.columns)); err != nil {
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
