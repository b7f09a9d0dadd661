package hindsight

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/engine/backtest"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// hadEvent is false if the query got the event neither from a stream nor as the last of an inner match.
func (s story) hadEvent() bool { return s[0].At.Time != column.Never }

// tellOfInner is for an event that a query did not get. If time alone will bring it an inner match that ends there, it is still open.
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
	told[0].Explanation = fmt.Sprintf("The query reads the matches of %s, which stand for their last events, and _seq %d is the last of none. "+
		"EXPLAIN MISS of that pattern says what became of it.", names, seq)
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
	if err != nil || !story(ahead.Miss).hadEvent() {
		return told, err
	}
	at := ahead.Miss[0].At
	return newStory(stillOpen, at, fmt.Sprintf("_seq %d is the last event of a match of %s that is due at %s, unless another event prevents it. The query gets it then.",
		seq, names, spellTime(at.Time))), nil
}

// lastInnerDeadline is column.Beginning if time alone will decide nothing in the patterns that a query reads.
func (s *Subject) lastInnerDeadline(ctx *sql.Context, t *tenure, query *machine.Query) (int64, error) {
	last := int64(column.Beginning)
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
