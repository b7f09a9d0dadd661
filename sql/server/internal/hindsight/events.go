package hindsight

import (
	"math"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/backtest"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/internal/window"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// eventsOf returns a step for each of a row's events. A row names only the ends of a window, and an inner pattern's
// match only by its last event, so for those its tenure is run again. The tenure may be nil.
func (s *Subject) eventsOf(ctx *sql.Context, t *tenure, row *sighting) (steps []Step, err error) {
	for _, e := range row.events {
		steps = append(steps, Step{Variable: e.Variable, Kind: Erased, Input: catalog.Object{Name: e.Stream}, Seq: e.Seq, From: column.Never, To: column.Never})
	}
	var streams []*catalog.Stream
	if t == nil {
		streams = catalog.All[*catalog.Stream](s.scope.Catalog())
		failure.Advise(ctx, "Version %d made this row and cannot be run again, so only its events in streams are shown.", row.version)
	} else {
		for _, input := range t.plan.Inputs {
			if input.Stream != nil {
				streams = append(streams, catalog.Get[*catalog.Stream](t.definitions, input.Object.ID))
			}
		}
		if _, isWindow := t.plan.Program.(*window.Program); isWindow || len(streams) < len(t.plan.Inputs) {
			if steps, err = s.runFor(ctx, t, row, steps); err != nil {
				return nil, err
			}
		}
	}
	for i := range steps {
		steps[i].Number = i + 1
	}
	for _, stream := range streams {
		if s.scope.Guard.Has(ctx, sql.PrivilegeType_Select, stream.Database, stream.Name) {
			if err := s.fillFrom(ctx, stream, steps); err != nil {
				return nil, err
			}
		}
	}
	return steps, nil
}

// runFor returns the steps of the match that a run finds in a row's place, or else those given.
func (s *Subject) runFor(ctx *sql.Context, t *tenure, row *sighting, named []Step) ([]Step, error) {
	place, alike, err := s.placeAmongAlike(ctx, row)
	if err != nil {
		return nil, err
	}
	_, isWindow := t.plan.Program.(*window.Program)
	var members []backtest.Member
	found := 0
	err = s.run(t.plan.Query, t, func(run *backtest.Backtest) error {
		return run.Members(ctx, row.start, row.time, func(m *machine.Match, list func() []backtest.Member) {
			if !sameEvents(m.Events, row.events, isWindow) {
				return
			}
			if found++; found == place {
				members = list()
			}
		})
	})
	if err != nil {
		return nil, err
	}
	if found != alike {
		failure.Advise(ctx, "The stored events no longer give this match, so only the events that its row names in streams are shown.")
		return named, nil
	}
	erased := s.erased(t, row.start-t.Lookback)
	if erased.text != "" {
		failure.Advise(ctx, "%s", erased.text)
	}
	steps := make([]Step, len(members))
	for i, m := range members {
		steps[i] = Step{Variable: m.Variable, Kind: Erased, Input: t.plan.Inputs[m.Input].Object, Seq: m.Seq, From: column.Never, To: column.Never}
		inner := m.Inner
		if inner == nil {
			continue
		}
		steps[i].From, steps[i].To = inner.Time, inner.Time
		if erased.text != "" {
			if err := s.vouchFor(ctx, &steps[i], inner); err != nil {
				return nil, err
			}
			continue
		}
		shown := len(catalog.Get[*catalog.Pattern](t.definitions, steps[i].Input.ID).Columns) // its key follows
		steps[i].Kind = Event
		steps[i].Values = matchJSON(t.plan.Inputs[m.Input].Inner.Columns[:shown], inner.Start, inner.Time, inner.Values)
	}
	return steps, nil
}

// sameEvents allows for a window's row, which names only its ends.
func sameEvents(found []machine.Bound, named []live.Named, isWindow bool) bool {
	if isWindow && len(found) > 0 {
		return found[0].Seq == named[0].Seq && found[len(found)-1].Seq == named[len(named)-1].Seq
	}
	return slices.EqualFunc(found, named, func(a machine.Bound, b live.Named) bool { return a.Seq == b.Seq && a.Variable == b.Variable })
}

// placeAmongAlike counts the rows that have the same times and name the same events as one. They are in the order found.
func (s *Subject) placeAmongAlike(ctx *sql.Context, row *sighting) (place, alike int, err error) {
	selected := live.AllRows()
	selected.From, selected.Through = row.time, row.time
	err = s.eachRow(ctx, selected, func(other *live.Row) {
		if other.Start != row.start || s.tenureOf(other.Version) != s.tenureOf(row.version) || !slices.Equal(sightingOf(other).events, row.events) {
			return
		}
		if alike++; other.ID == row.id {
			place = alike
		}
	})
	return place, alike, err
}

// fillFrom completes the steps that are events of a stream.
func (s *Subject) fillFrom(ctx *sql.Context, stream *catalog.Stream, steps []Step) error {
	scan := ingest.ScanAll(stream.AllColumns()...)
	scan.MinSeq, scan.MaxSeq = math.MaxUint64, 0
	wanted := map[uint64]*Step{}
	for i := range steps {
		step := &steps[i]
		if step.Kind == Erased && (step.Input.ID == stream.ID || step.Input.ID == 0 && strings.EqualFold(step.Input.Name, stream.Name)) {
			wanted[step.Seq] = step
			scan.MinSeq, scan.MaxSeq = min(scan.MinSeq, step.Seq), max(scan.MaxSeq, step.Seq)
		}
	}
	if len(wanted) == 0 {
		return nil
	}
	held := memory.Of(ctx).Claim() // until the statement ends
	values := make([]column.Value, len(stream.Columns))
	return s.scope.Engine.Log.Each(stream, scan, func(batch *column.Batch) error {
		for row := range batch.Len() {
			at := batch.Position(row)
			step := wanted[at.Seq]
			if step == nil {
				continue
			}
			for i := range values {
				values[i] = batch.Columns[i].At(row)
			}
			step.Kind, step.Input, step.From, step.To, step.Values = Event, stream.Object, at.Time, at.Time, EventJSON(stream.Columns, values)
			if err := held.Grow(int64(len(step.Values))); err != nil {
				return err
			}
		}
		return ctx.Err()
	})
}

// EventJSON writes the values of some columns as an object, in their order.
func EventJSON(columns []catalog.Column, values []column.Value) string {
	names := sqltype.CodecOf(sqltype.TextType(sql.Collation_Default))
	text := []byte{'{'}
	for i, c := range columns {
		if i > 0 {
			text = append(text, ',')
		}
		text = append(names.AppendJSON(text, column.TextValue(c.Name)), ':')
		text = sqltype.CodecOf(c.Type).AppendJSON(text, values[i])
	}
	return string(append(text, '}'))
}
