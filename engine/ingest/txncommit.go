package ingest

import (
	"fmt"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// Commit stores the transaction and returns once it is durable. It tells which
// of the events came too late for live patterns. On an error nothing is acknowledged.
func (t *Txn) Commit() ([]Lateness, error) {
	if t.Empty() {
		t.Rollback()
		return nil, nil
	}
	t.parts = slices.DeleteFunc(t.parts, func(p *part) bool {
		p.extent.add(p.batch)
		if p.extent.events == 0 && p.staged != nil {
			p.staged.Discard()
		}
		return p.extent.events == 0
	})
	var late []Lateness
	err := t.countEdits()
	size, keyOrder := t.recordBytes(), t.locker.keys.sorted()
	if err == nil {
		err = t.log.submit(func(c *commit) (err error) {
			if err := t.countEdits(); err != nil {
				return err
			}
			// A write that failed for its size would fail the whole log. The rest is for events and state.
			if size += t.editBytes(); size > c.write.Room()-reservedBytes {
				return fmt.Errorf("the transaction is %w: its keys and table rows take %d MB; commit it in several parts", ErrTooLarge, size>>20)
			}
			late, err = c.apply(t, keyOrder)
			return err
		})
	}
	if err != nil {
		t.Rollback()
		return nil, err
	}
	t.reset()
	t.log.store.Digest(size)
	return late, nil
}

const reservedBytes = 256 << 20

func (t *Txn) recordBytes() (size int) {
	const framing = 32
	size = t.keyBytes()
	for _, r := range t.records {
		size += framing + len(r.key.Name) + len(r.value)
	}
	return size
}

func (t *Txn) editBytes() (size int) {
	for _, counts := range t.edits {
		size += counts.Size()
	}
	return size
}

func (c *commit) apply(t *Txn, keyOrder []uint64) ([]Lateness, error) {
	l := c.log
	streams, err := l.streamsOf(t)
	if err != nil {
		return nil, err
	}
	// The wall clock has moved since the last commit, whether or not anything was due.
	for _, s := range streams {
		c.moveClocks(s)
	}
	late, err := findLate(t.parts, streams)
	if err != nil {
		return nil, err
	}

	// Nothing fails from here on.
	firstSeq := l.header.seq + 1
	l.header.seq += t.rows
	c.recordLateness(t, late, firstSeq)
	stamp := l.stamp(streams[:len(t.parts)])
	for i, p := range t.parts {
		c.append(streams[i], p, firstSeq, stamp)
	}
	c.storeKeys(t, keyOrder, firstSeq, stamp)
	for _, r := range t.records {
		switch {
		case r.emptied:
			c.write.DeleteRange(storage.Range{Space: r.key.Space, Owner: r.key.Owner})
		case r.deleted:
			c.write.Delete(r.key)
		default:
			c.write.Set(r.key, r.value)
		}
	}
	c.recordEdits(t, firstSeq)
	if t.report != nil {
		l.holds[t.report.source] = t.report.partitions
		c.reports = append(c.reports, t.report)
	}
	for _, s := range streams {
		c.moveClocks(s)
	}
	return late, nil
}

// streamsOf returns the stream of each part, then those of the source that reports.
func (l *Log) streamsOf(t *Txn) ([]*stream, error) {
	streams := make([]*stream, len(t.parts))
	for i, p := range t.parts {
		var err error
		if streams[i], err = l.find(p.definition); err != nil {
			return nil, err
		}
	}
	if t.report == nil {
		return streams, nil
	}
	source := catalog.Get[*catalog.Source](l.Catalog(), t.report.source)
	if source == nil {
		return nil, fmt.Errorf("the source %w any more", catalog.ErrNotFound)
	}
	for _, id := range source.Streams {
		streams = append(streams, l.streams[id])
	}
	return streams, nil
}

func findLate(parts []*part, streams []*stream) ([]Lateness, error) {
	var late []Lateness
	for i, p := range parts {
		if p.definition.IsStamped() {
			continue
		}
		for _, clock := range streams[i].clocks {
			if p.extent.oldest >= clock.working.Time {
				continue
			}
			events, err := p.countBefore(clock.working.Time)
			if err != nil {
				return nil, err
			}
			late = append(late, Lateness{Clock: clock, Time: clock.working.Time, Stream: p.definition, Events: events})
		}
	}
	return late, nil
}

func (c *commit) recordLateness(t *Txn, late []Lateness, firstSeq uint64) {
	oldest := column.Never
	for _, lateness := range late {
		oldest = min(oldest, t.findPart(lateness.Stream.ID).extent.oldest)
	}
	for _, lateness := range late {
		span := LateSpan{FirstSeq: firstSeq, LastSeq: c.log.header.seq, Clock: lateness.Time, Oldest: oldest}
		c.recordLate(lateness.Clock, span, lateness.Events)
	}
}

// stamp returns one _time for all of a commit's server-stamped events, so that
// they keep their order: no earlier than the last, nor than any clock.
func (l *Log) stamp(streams []*stream) int64 {
	stamp := l.header.wall
	for _, s := range streams {
		if s.definition.IsStamped() {
			stamp = max(stamp, s.working.Newest)
			for _, clock := range s.clocks {
				stamp = max(stamp, clock.working.Time)
			}
		}
	}
	return stamp
}

func (c *commit) append(s *stream, p *part, firstSeq uint64, stamp int64) {
	if !s.definition.IsStamped() {
		stamp = 0
	}
	if p.staged != nil {
		c.write.Publish(p.staged, firstSeq, stamp)
	}
	if p.batch.Len() > 0 {
		for i := range p.batch.Seqs {
			p.batch.Seqs[i] += firstSeq
			p.batch.Times[i] += stamp
		}
		c.write.Append(uint64(s.id), inSlots(p.definition, p.batch))
	}
	s.working.Newest = max(s.working.Newest, p.extent.newest+stamp)
	s.working.Appended += p.extent.events
	c.changedStream(s)
	for _, clock := range s.clocks {
		clock.working.Seq = c.log.header.seq
		c.changedClock(clock)
	}
}
