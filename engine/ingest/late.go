package ingest

import (
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"sort"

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

// LateBy returns how long before the clock an event came, or 0 if it is in none of some spans, which are in order.
func LateBy(spans []LateSpan, at column.Position) int64 {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].LastSeq >= at.Seq })
	if i == len(spans) || at.Seq < spans[i].FirstSeq {
		return 0
	}
	return max(spans[i].Clock-at.Time, 0)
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

// forgetLate drops the notes of the late commits that an erasure has left with no late event, so
// that there are never more notes than events. It looks at those that mayEmpty tells, or if that
// is nil, at those that RETENTION has newly passed.
func (l *Log) forgetLate(ctx context.Context, erased *catalog.Stream, mayEmpty func(LateSpan) bool) error {
	var clocks []*Clock
	l.turn <- struct{}{}
	if s := l.streams[erased.ID]; s != nil {
		clocks = slices.Clone(s.clocks)
	}
	<-l.turn
	dropped := l.Stream(erased.ID).Dropped
	for _, clock := range clocks {
		expired := &clock.expired[slices.IndexFunc(clock.streams, func(s *stream) bool { return s.id == erased.ID })]
		var after uint64
		if mayEmpty == nil {
			after = expired.Load()
		}
		err := clock.LateSpans(after, clock.Head().LastLate, func(span LateSpan) error {
			switch {
			case mayEmpty == nil && span.Clock > dropped:
				return errStop
			case mayEmpty == nil:
				expired.Store(span.LastSeq)
			case !mayEmpty(span):
				return nil
			}
			return errors.Join(clock.forgetIfEmpty(span), context.Cause(ctx))
		})
		if err != nil && !errors.Is(err, errStop) {
			return err
		}
	}
	return nil
}

func (c *Clock) forgetIfEmpty(span LateSpan) error {
	scan := storage.ScanOptions{
		MinSeq: span.FirstSeq, MaxSeq: span.LastSeq, After: column.StartOf(span.Oldest), Through: column.StartOf(span.Clock),
	}
	for _, s := range c.streams {
		cursor, err := c.log.store.Scan(uint64(s.id), scan)
		if err != nil {
			return err
		}
		batch, err := cursor.Next()
		cursor.Close()
		if batch != nil || err != nil {
			return err
		}
	}
	write := c.log.store.NewWrite()
	write.Delete(storage.Key{Space: storage.Late, Owner: c.id, Name: lateName(span.LastSeq)})
	return write.Commit(false)
}
