package hindsight

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/backtest"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// tellOfInner completes a verdict of no match. If time alone will bring the query an inner match that ends at the event, it is still open.
func (s *Subject) tellOfInner(ctx *sql.Context, t *tenure, seq uint64, told story) (story, error) {
	query := s.queryOf(t)
	var inner []string
	for _, input := range query.Inputs {
		if input.Inner != nil {
			inner = append(inner, syntax.Backquote(input.Object.Name))
		}
	}
	if inner == nil {
		return told, nil
	}
	names := strings.Join(inner, " or ")
	if told[0].At.Time == column.Never {
		told[0].Explanation = fmt.Sprintf("The query reads the matches of %s, which stand for their last events, and _seq %d is the last of none. "+
			"EXPLAIN MISS of that pattern says what became of it.", names, seq)
	}
	if t != nil && t != s.current() {
		return told, nil
	}
	deadline, err := s.lastInnerDeadline(ctx, t, query)
	if err != nil || deadline == column.Beginning {
		return told, err
	}
	var ahead machine.Answer
	err = s.run(query, t, func(run *backtest.Backtest) (err error) {
		if run.MinClock = max(run.MinClock, deadline+1); run.Sight != nil {
			run.Sight.Through = column.StartOf(deadline + 1)
		}
		ahead, err = run.Explain(ctx, machine.Question{Topic: machine.Miss, Event: column.Position{Seq: seq}})
		return err
	})
	if err != nil || ahead.Miss[0].Outcome == noMatch && ahead.Miss[0].At == told[0].At {
		return told, err
	}
	at := ahead.Miss[0].At
	return newStory(stillOpen, at, fmt.Sprintf("_seq %d is the last event of a match of %s that waits for its deadline. "+
		"The query gets it then, unless another event prevents it.", seq, names)), nil
}

// vouchFor is for the steps that a run has found after events were erased, when it may have other inner matches than the pattern had.
// Each stays Erased unless the inner pattern's table has just one row in its place, and then takes its values from there.
func (s *Subject) vouchFor(ctx *sql.Context, step *Step, found *machine.Match) error {
	inner := catalog.Get[*catalog.Pattern](s.scope.Catalog(), step.Input.ID)
	if inner == nil {
		return nil
	}
	selected := live.AllRows()
	selected.From, selected.Through = found.Time, found.Time
	alike := 0
	return s.eachRowOf(ctx, inner, selected, func(row *live.Row) {
		if events := sightingOf(row).events; len(events) == 0 || events[len(events)-1].Seq != step.Seq {
			return
		}
		step.Kind, step.Values = Erased, ""
		if alike++; alike == 1 && row.Start == found.Start {
			step.Kind, step.Values = Event, matchJSON(inner.Columns, row.Start, row.Time, row.Values)
		}
	})
}

// matchJSON has the columns of a pattern's table, without those that only a table has.
func matchJSON(results []catalog.Column, start, time int64, values []column.Value) string {
	columns := live.Columns(results)
	return EventJSON(columns[1:len(columns)-2], append([]column.Value{column.TimeValue(start), column.TimeValue(time)}, values...))
}

// lastInnerDeadline is column.Beginning if time alone will decide nothing in the patterns that a query reads.
func (s *Subject) lastInnerDeadline(ctx *sql.Context, t *tenure, query *machine.Query) (int64, error) {
	last := column.Beginning
	seen := map[*machine.Query]bool{nil: true}
	for queue := []*machine.Query{query}; len(queue) > 0; queue = queue[1:] {
		for _, input := range queue[0].Inputs {
			if seen[input.Inner] {
				continue
			}
			seen[input.Inner], queue = true, append(queue, input.Inner)
			err := s.run(input.Inner, t, func(run *backtest.Backtest) error {
				return run.Pending(ctx, func(m *machine.Match) error {
					if m.Time < column.Never {
						last = max(last, m.Time)
					}
					return nil
				})
			})
			if err != nil {
				return 0, err
			}
		}
	}
	return last, nil
}
