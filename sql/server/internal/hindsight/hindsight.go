// Package hindsight answers questions about a query or a pattern by running it again over the stored events.
//
// A question about a pattern is about its table. Each of its tenures is run over just the events that it saw, and
// the table has the last word on what matched, since erased events cannot be run again. Where the table, that run
// and a backtest disagree, a note names the cause and the remedy.
package hindsight

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/backtest"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// Subject is a query or a pattern that one statement asks about.
type Subject struct {
	scope *lookup.Scope
	plan  *plan.Plan
	watch Watch
	// history is nil unless the question is about a pattern's table. tenures has the same order as its Tenures.
	history *live.History
	tenures []*tenure
}

// Watch shows a run's progress until stop is called.
type Watch func(run *backtest.Backtest, query *machine.Query) (stop func())

// Open lets a pattern catch up. With asBacktest, its query stands for it.
func Open(ctx *sql.Context, scope *lookup.Scope, compiled *plan.Plan, asBacktest bool, watch Watch) (s *Subject, err error) {
	s = &Subject{scope: scope, plan: compiled, watch: watch}
	if compiled.Pattern == nil || asBacktest {
		return s, nil
	}
	if s.history, err = scope.Engine.Patterns.History(ctx, compiled.Pattern); err != nil {
		return nil, err
	}
	for _, t := range s.history.Tenures {
		s.tenures = append(s.tenures, &tenure{Tenure: t})
	}
	return s, nil
}

// tenure is a live.Tenure, and what load finds.
type tenure struct {
	*live.Tenure
	// definitions has its patterns as they were. Without a plan it cannot be run.
	definitions *catalog.Catalog
	plan        *plan.Plan
	isLoaded    bool
}

// current is nil for a query.
func (s *Subject) current() *tenure {
	if s.history == nil {
		return nil
	}
	return s.tenures[len(s.tenures)-1]
}

// tenureOf returns the one that made the rows of a version, or nil.
func (s *Subject) tenureOf(version int64) *tenure {
	at := slices.IndexFunc(s.tenures, func(t *tenure) bool { return version <= t.Definition.Version })
	if at < 0 {
		return nil
	}
	return s.tenures[at]
}

// load reports whether a tenure can be run: all that it read is still there, and the user may read it.
func (s *Subject) load(ctx *sql.Context, t *tenure) bool {
	if t.isLoaded {
		return t.plan != nil
	}
	t.isLoaded = true
	if t == s.current() && t.Definition.Version == s.plan.Pattern.Version {
		t.definitions, t.plan = s.scope.Catalog(), s.plan
		return true
	}
	trial := s.scope.Catalog().Edit(0)
	for _, pattern := range append(slices.Clip(t.Inner), t.Definition) {
		if trial.Replace(withColumnsLeft(trial.Catalog, *pattern)) != nil {
			return false
		}
	}
	t.definitions = trial.Catalog
	defer s.scope.Assume(trial.Catalog)()
	if s.scope.RequireInputsOf(ctx, t.Definition) == nil {
		t.plan, _ = plan.CompileTarget(trial.Catalog, t.Definition.Database, syntax.Target{Name: syntax.Name{Name: t.Definition.Name}}) // a column may have gone
	}
	return t.plan != nil
}

func withColumnsLeft(definitions *catalog.Catalog, pattern catalog.Pattern) *catalog.Pattern {
	pattern.Widths = maps.Clone(pattern.Widths)
	for id, width := range pattern.Widths {
		if stream := catalog.Get[*catalog.Stream](definitions, id); stream != nil {
			pattern.Widths[id] = min(width, len(stream.Columns))
		}
	}
	return &pattern
}

// run does some work on a run of a query over what a tenure saw, or with none over all history.
func (s *Subject) run(query *machine.Query, t *tenure, work func(*backtest.Backtest) error) error {
	run, err := s.scope.Engine.Backtest(query, s.plan.Pattern)
	if err != nil {
		return err
	}
	if t != nil {
		run.Sight = &backtest.Sight{After: t.After, Through: t.Through, MaxSeq: t.MaxSeq, Late: t.Late}
	}
	defer s.watch(run, query)()
	return work(run)
}

func (s *Subject) queryOf(t *tenure) *machine.Query {
	if t == nil {
		return s.plan.Query
	}
	return t.plan.Query
}

// ask is run for a question. The tenure, if any, is loaded, and witness may be nil.
func (s *Subject) ask(ctx *sql.Context, t *tenure, question machine.Question, witness func(*machine.Match, column.Position)) (answer machine.Answer, err error) {
	err = s.run(s.queryOf(t), t, func(run *backtest.Backtest) (err error) {
		run.Witness = witness
		answer, err = run.Explain(ctx, question)
		return err
	})
	return answer, err
}

// Starts answers EVALUATE, which is always about all history.
func (s *Subject) Starts(ctx *sql.Context, at int64) ([]machine.Start, error) {
	answer, err := s.ask(ctx, nil, machine.Question{Topic: machine.Starts, To: at}, nil)
	return answer.Starts, err
}

// Attempts answers attempts(), given the query as it is planned for that.
func (s *Subject) Attempts(ctx *sql.Context, query *machine.Query, from, to int64, emit func(*machine.Match) error) error {
	s.advise(ctx, s.current(), from, to)
	return s.run(query, s.current(), func(run *backtest.Backtest) error {
		run.From, run.To = from, to
		return run.Attempts(ctx, emit)
	})
}

// Pending answers pending().
func (s *Subject) Pending(ctx *sql.Context, emit func(*machine.Match) error) error {
	if t := s.current(); t != nil {
		s.advise(ctx, t, t.Through.Time-t.Lookback, column.Never)
	}
	return s.run(s.plan.Query, s.current(), func(run *backtest.Backtest) error { return run.Pending(ctx, emit) })
}

// eachRow visits some of the rows that the table had when the subject was opened.
func (s *Subject) eachRow(ctx *sql.Context, selected live.Range, visit func(*live.Row)) error {
	selected.LastID = min(selected.LastID, s.history.LastID)
	return s.eachRowOf(ctx, s.history.Pattern, selected, visit)
}

func (s *Subject) eachRowOf(ctx *sql.Context, pattern *catalog.Pattern, selected live.Range, visit func(*live.Row)) error {
	rows, err := s.scope.Engine.Patterns.Read(pattern, selected)
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		row, found, err := rows.Next()
		if !found || ctx.Err() != nil {
			return errors.Join(err, ctx.Err())
		}
		visit(&row)
	}
}

// spellDuration gives seconds in full, and of a longer time its two greatest units.
func spellDuration(micros int64) string {
	units := []struct {
		name   string
		length time.Duration
	}{{"d", 24 * time.Hour}, {"h", time.Hour}, {"min", time.Minute}, {"s", time.Second}}
	for i, unit := range units[:len(units)-1] {
		size, smaller := unit.length.Microseconds(), units[i+1]
		if micros < max(size, 2*time.Minute.Microseconds()) {
			continue
		}
		if rest := micros % size / smaller.length.Microseconds(); rest > 0 {
			return fmt.Sprintf("%d %s %d %s", micros/size, unit.name, rest, smaller.name)
		}
		return fmt.Sprintf("%d %s", micros/size, unit.name)
	}
	return strconv.FormatFloat(float64(micros)/1e6, 'f', -1, 64) + " s"
}
