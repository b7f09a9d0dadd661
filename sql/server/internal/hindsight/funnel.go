package hindsight

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/engine/backtest"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// Funnel answers EXPLAIN ANALYZE. A pattern's is that of its current tenure. Its matches are the table's rows,
// and further rows account for any difference from that run, and from a backtest.
func (s *Subject) Funnel(ctx *sql.Context) ([]machine.FunnelRow, error) {
	question, t := machine.Question{Topic: machine.Funnel}, s.current()
	if t == nil || !s.load(ctx, t) {
		answer, err := s.ask(ctx, nil, question, nil)
		return answer.Funnel, err
	}
	var kept int64
	answer, err := s.ask(ctx, t, question, func(_ *machine.Match, decided column.Position) {
		if t.After.Before(decided) {
			kept++
		}
	})
	if err != nil {
		return nil, err
	}
	total, earlier, err := s.countRows(ctx)
	if err != nil {
		return nil, err
	}
	rows := answer.Funnel
	rows[len(rows)-1].Count = total
	own := len(rows)
	add := func(measure string, count int64, detail string) {
		rows = append(rows, machine.FunnelRow{Step: patternStep, Measure: measure, Count: count, Detail: detail})
	}
	if began := s.began(t); began.text != "" {
		add("rows of earlier versions", earlier, began.text)
	}
	erased := s.erased(t, column.Beginning)
	switch unexplained := total - earlier - kept; {
	case unexplained > 0:
		add("rows not found again", unexplained, erased.text)
	case unexplained < 0 && s.history.HasExpiredRows:
		add("rows dropped", -unexplained, "The pattern's RETENTION has dropped old rows.")
	case unexplained < 0:
		add("rows missing", -unexplained, erased.text)
	case erased.text != "":
		add("rows not found again", 0, erased.text)
	}
	if late, err := s.countLate(ctx, t); err != nil {
		return nil, err
	} else if late > 0 {
		add("late events", late, "The pattern left them out; "+s.alter("REBUILD")+" takes them in.")
	}
	if held := s.held(ctx); held.text != "" && (s.hasLaterEvents() || held.cause != "held") {
		unreached, err := s.countUnreached(t)
		if err != nil {
			return nil, err
		}
		add("events not reached", unreached, held.text)
	}
	if len(rows) == own {
		return rows, nil
	}
	return append(rows, s.backtestRow(ctx)), ctx.Err()
}

func (s *Subject) countRows(ctx *sql.Context) (total, earlier int64, err error) {
	t := s.current()
	if t.After.Time == column.Beginning || t.Definition.Version == 1 {
		return int64(s.history.Matches), 0, nil
	}
	selected := live.AllRows()
	selected.Through = t.After.Time
	err = s.eachRow(ctx, selected, func(row *live.Row) {
		if row.Version < t.Definition.Version && !row.Follows(t.After) {
			earlier++
		}
	})
	return int64(s.history.Matches), earlier, err
}

func (s *Subject) countLate(ctx *sql.Context, t *tenure) (late int64, err error) {
	if len(t.Late) == 0 {
		return 0, nil
	}
	err = s.scope.Engine.Patterns.LateEvents(ctx, t.Definition, func(e *live.LateEvent) error {
		if e.Seq >= t.Late[0].FirstSeq {
			late++
		}
		return nil
	})
	return late, err
}

func (s *Subject) countUnreached(t *tenure) (count int64, err error) {
	scan := ingest.ScanAll()
	scan.After = t.Through
	for _, stream := range t.definitions.StreamsOf(t.Definition) {
		err = errors.Join(err, s.scope.Engine.Log.Each(stream, scan, func(batch *column.Batch) error {
			count += int64(batch.Len())
			return nil
		}))
	}
	return count, err
}

func (s *Subject) backtestRow(ctx *sql.Context) machine.FunnelRow {
	row := machine.FunnelRow{Step: backtestStep, Measure: "rows", Detail: "Today's query over all stored events; EXPLAIN ANALYZE BACKTEST gives its funnel."}
	err := s.run(s.plan.Query, nil, func(run *backtest.Backtest) error {
		return run.Run(ctx, func(*machine.Match) error {
			row.Count++
			return nil
		})
	})
	if err != nil {
		row.Detail = "The backtest fails after these: " + err.Error()
	}
	return row
}
