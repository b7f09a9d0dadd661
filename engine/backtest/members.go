package backtest

import (
	"context"
	"slices"
	"sort"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// Member is one event of a match.
type Member struct {
	machine.Bound
	// Inner is set if the event is a match of an inner pattern.
	Inner *machine.Match
}

// innerMatch is one that the outermost machine was given, after it had counted so many arrivals.
type innerMatch struct {
	machine.Match
	input  int
	before uint64
}

// Members calls visit with each kept match that has a match_start and a match_time. Calling members lists all its events.
func (b *Backtest) Members(ctx context.Context, start, time int64, visit func(m *machine.Match, members func() []Member)) error {
	given := map[uint64][]*innerMatch{}
	held := memory.Of(ctx).Claim()
	defer held.Release()
	var errFull error
	each := func(in *inquiry, m *machine.Match) error {
		if m.Start == start && m.Time == time && in.keeps(m.Time, m.AtEnd) {
			visit(m, func() []Member { return membersOf(m, given) })
		}
		return errFull
	}
	_, err := b.inquire(ctx, machine.Question{Topic: machine.Members, From: start, To: time}, each, func(in *inquiry, question *machine.Question) error {
		in.span.After = b.startFor(time)
		in.endAt(time)
		if err := in.begin(*question); err != nil {
			return err
		}
		counter := in.explainer.(machine.Counter)
		in.pipeline.Announce(func(input int, m *machine.Match) {
			const overhead = 256
			// A condition's latest event can be from before its start.
			if m.Time < start && b.query.Lookback < column.Never || errFull != nil {
				return
			}
			errFull = held.Grow(overhead + column.SizeOf(m.Values))
			inner := &innerMatch{Match: machine.Match{Start: m.Start, Time: m.Time, Seq: m.Seq, Values: slices.Clone(m.Values)}, input: input, before: counter.Arrivals()}
			for i, v := range inner.Values {
				inner.Values[i] = v.Clone()
			}
			given[m.Seq] = append(given[m.Seq], inner)
		})
		return nil
	})
	if errFull != nil {
		return errFull
	}
	return err
}

func membersOf(m *machine.Match, given map[uint64][]*innerMatch) []Member {
	members := make([]Member, len(m.Events))
	for i, bound := range m.Events {
		members[i].Bound = bound
		alike := given[bound.Seq]
		after := sort.Search(len(alike), func(at int) bool { return alike[at].before >= bound.Arrival })
		if after > 0 && alike[after-1].input == bound.Input {
			members[i].Inner = &alike[after-1].Match
		}
	}
	return members
}
