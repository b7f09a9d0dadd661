package ingest

import (
	"encoding/binary"
	"errors"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// LateSpan is a commit that held late events: those of its events whose time is before Clock.
type LateSpan struct {
	FirstSeq, LastSeq uint64
	// Clock is the clock as it stood before the commit, and Oldest the commit's oldest late time.
	Clock, Oldest int64
}

// Lateness tells a writer that some of its rows came too late for live patterns.
type Lateness struct {
	// Clock identifies the patterns, and Time is where it stood.
	Clock  *Clock
	Time   int64
	Stream *catalog.Stream
	Events uint64
}

func lateName(seq uint64) []byte { return binary.BigEndian.AppendUint64(nil, seq) }

func (c *commit) recordLate(clock *Clock, span LateSpan, events uint64) {
	var e column.Encoder
	e.Uint(span.FirstSeq)
	e.Uint(span.LastSeq)
	e.Int(span.Clock)
	e.Int(span.Oldest)
	c.write.Set(storage.Key{Space: storage.Late, Owner: clock.id, Name: lateName(span.LastSeq)}, e.Bytes())
	clock.working.Late += events
	clock.working.LastLate = span.LastSeq
	c.changedClock(clock)
}

// errStop ends a walk early.
var errStop = errors.New("stop")

// LateSpans calls visit with the clock's late commits that lie after one sequence
// number and up to another, in order.
func (c *Clock) LateSpans(after, through uint64, visit func(LateSpan) error) error {
	records, err := c.log.store.Records(storage.Range{
		Space: storage.Late, Owner: c.id, From: lateName(after + 1), To: lateName(through + 1),
	})
	if err != nil {
		return err
	}
	defer records.Close()
	for records.Next() {
		d := column.NewDecoder(records.Value())
		span := LateSpan{FirstSeq: d.Uint(), LastSeq: d.Uint(), Clock: d.Int(), Oldest: d.Int()}
		if err := d.Err(); err != nil {
			return err
		}
		if err := visit(span); err != nil {
			return err
		}
	}
	return records.Err()
}

// forgetLate drops the spans whose events RETENTION has dropped from all the clock's streams.
func (c *commit) forgetLate(clock *Clock, expiring *stream, horizon int64) error {
	for _, s := range clock.streams {
		if s != expiring {
			horizon = min(horizon, s.working.Dropped)
		}
	}
	var through uint64
	err := clock.LateSpans(0, clock.working.LastLate, func(span LateSpan) error {
		if span.Clock > horizon {
			return errStop
		}
		through = span.LastSeq
		return nil
	})
	if err != nil && !errors.Is(err, errStop) {
		return err
	}
	if through > 0 {
		c.write.DeleteRange(storage.Range{Space: storage.Late, Owner: clock.id, To: lateName(through + 1)})
	}
	return nil
}
