package functions

import (
	"math/big"
	"strconv"

	"github.com/sequentdb/sequent/storage/column"
)

// NewTrack returns the track of a key that has had no event, in a stream whose
// first event came at streamStart.
func (t *Temporal) NewTrack(streamStart int64) Track {
	switch {
	case t.Kind == Never:
		return Track{newest: span{t.periodAfter(streamStart), forever}}
	case t.asksNothing():
		return Track{newest: span{column.StartOf(column.Beginning), forever}}
	default:
		return Track{}
	}
}

func (t *Temporal) asksNothing() bool {
	return t.Kind == AtLeastTimes && t.Times <= 0 || t.Kind == AtLeastPercent && t.Percent <= 0
}

// periodAfter returns the first moment whose period no longer includes a time.
func (t *Temporal) periodAfter(time int64) column.Position { return column.StartOf(time + t.Period) }

// Observe adds an event to a key's track, in amortised constant time. Now is the
// moment just after the event, and holds whether it satisfies p. No moment
// before floor will be asked about again.
func (t *Temporal) Observe(track *Track, holds bool, now, floor column.Position) {
	track.Forget(floor)
	switch t.Kind {
	case OnLast:
		// Each event has a span of its own, since each gives another start.
		track.endAt(now)
		if holds {
			track.begin(span{now, forever}, floor)
		}
	case Always:
		if !holds {
			track.endAt(now)
		} else if track.newest.to != forever {
			track.begin(span{t.periodAfter(now.Time), forever}, floor)
		}
	case Never:
		if holds {
			track.endAt(now)
			track.begin(span{t.periodAfter(now.Time), forever}, floor)
		}
	case AtLeastOnce:
		if holds {
			track.extend(span{now, t.periodAfter(now.Time)}, floor)
		}
	case AtLeastTimes:
		t.observeTimes(track, holds, now, floor)
	case AtLeastPercent:
		t.observePercent(track, holds, now.Time, floor)
	}
}

func (t *Temporal) observeTimes(track *Track, holds bool, now, floor column.Position) {
	times := &track.marks.queue
	dropTimes(times, now.Time-t.Period)
	if !holds || t.asksNothing() {
		return
	}
	times.push(now.Time)
	if int64(times.len()) >= t.Times {
		track.extend(span{now, t.periodAfter(*times.at(0))}, floor)
		times.dropFront()
	}
}

func dropTimes(times *queue[int64], through int64) {
	for times.len() > 0 && *times.at(0) <= through {
		times.dropFront()
	}
}

// observePercent uses that while p keeps its truth, its share of the period
// moves only one way, and so crosses the threshold at most once.
func (t *Temporal) observePercent(track *Track, holds bool, now int64, floor column.Position) {
	watch := &track.marks
	watch.forget(now - t.Period)
	if holds == watch.running() || t.asksNothing() || t.Percent > 100 {
		return
	}
	watch.flip(now)
	// An event takes no time, so it first counts in the next instant.
	next := column.StartOf(now + 1)
	track.endAt(next)
	if holds {
		mayFail := t.Period - t.requiredTime()
		rise := watch.reached(watch.standing()-mayFail) + t.Period
		track.extend(span{column.StartOf(max(rise, next.Time)), forever}, floor)
	} else if fall := watch.reached(watch.standing()-t.requiredTime()+1) + t.Period; fall > next.Time {
		track.extend(span{next, column.StartOf(fall)}, floor)
	}
}

// requiredTime returns Percent of Period, rounded up to whole microseconds. The
// percentage counts as the decimal that was written, not as the nearest float.
func (t *Temporal) requiredTime() int64 {
	if t.required == 0 {
		share, _ := new(big.Rat).SetString(strconv.FormatFloat(t.Percent, 'f', -1, 64))
		share.Mul(share, big.NewRat(t.Period, 100))
		t.required = new(big.Int).Quo(share.Num(), share.Denom()).Int64()
		if !share.IsInt() {
			t.required++
		}
	}
	return t.required
}

// Start returns the moment at which the function started to be true, given that
// it holds at a moment. For a function with a period that is the end of the
// instant one period earlier, and for OnLast the moment before the latest event.
func (t *Temporal) Start(moment column.Position, truth Truth) column.Position {
	if t.Kind == OnLast {
		return column.Position{Time: truth.Since.Time, Seq: truth.Since.Seq - 1}
	}
	return column.EndOf(moment.Time - t.Period)
}
