package reference

import (
	"errors"
	"slices"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

type answerer struct {
	*Question
	answer  functions.Expr
	indexes []index
	bytes   int64

	frame functions.Frame
	// err is the first failure that is not the expression's own.
	err error
	// given is the row being counted, key the key last worked out, and spelled a row's values.
	given   column.Event
	key     []byte
	spelled column.Encoder
}

// NewAnswerer returns an answerer with no rows, which gives the value of one of the question's nodes.
func (q *Question) NewAnswerer(answer functions.Expr) machine.Answerer {
	a := &answerer{Question: q, answer: answer, frame: functions.Frame{Vars: make([]functions.Binding, RowVar+1)}}
	for _, s := range q.searches {
		x := index{byText: map[string]int32{}, rows: map[string]*row{}}
		if s.list != nil {
			x.list = s.list.NewList()
		}
		a.indexes = append(a.indexes, x)
	}
	return a
}

func (a *answerer) Bytes() int64 { return a.bytes }

func (a *answerer) Answer(e *column.Event) (column.Value, error) {
	a.asking, a.frame.Vars[EventVar].Event = a, e
	return a.eval(a.answer), a.err
}

// hasFailed reports whether an expression has, and forgets that.
func (a *answerer) hasFailed() bool {
	if a.frame.Err == nil {
		return false
	}
	if errors.Is(a.frame.Err, memory.ErrFull) {
		a.err = a.frame.Err
	} else if a.err == nil && a.Limits.Interrupted != nil {
		a.err = a.Limits.Interrupted()
	}
	a.frame.Err = nil
	return true
}

func (a *answerer) eval(e functions.Expr) column.Value {
	if v := e(&a.frame); !a.hasFailed() {
		return v
	}
	return column.Value{}
}

func (a *answerer) holds(p functions.Predicate) bool {
	if p == nil {
		return true
	}
	holds := p(&a.frame)
	return !a.hasFailed() && holds
}

func (a *answerer) Count(values []column.Value, count int64, firstSeq uint64) error {
	a.given.Values, a.frame.Vars[RowVar].Event = values, &a.given
	for _, s := range a.searches {
		if !a.holds(s.own) {
			continue
		}
		b := a.bucketFor(s)
		if b == nil {
			continue
		}
		if b.detail == nil && (s.keepValues || firstSeq > 0) {
			b.detail = &detail{}
			a.bytes += detailBytes
		}
		var r *row
		if s.keepValues {
			r = a.rowFor(s, values)
		}
		if firstSeq == 0 {
			b.add(r, count)
			continue
		}
		b.changes = append(b.changes, change{firstSeq: firstSeq, count: count, row: r})
		a.bytes += changeBytes
	}
	return a.err
}

// readKey works out the key of the row or of the event, into a number or a.key. It reports false if that has a NULL.
func (a *answerer) readKey(s *search, ofRow bool) (number int64, ok bool) {
	a.key = a.key[:0]
	for i := range s.equal {
		side := s.equal[i].Event
		if ofRow {
			side = s.equal[i].Row
		}
		v := a.eval(side.Eval)
		if v.IsNull() || s.isNumber {
			return v.Bits, !v.IsNull()
		}
		a.key = s.appends[i](a.key, v)
	}
	return 0, true
}

// bucketFor finds or makes the bucket of the row being counted. It returns nil for a row that no event can find.
func (a *answerer) bucketFor(s *search) *bucket {
	x := &a.indexes[s.number]
	number, ok := a.readKey(s, true)
	if s.list != nil {
		item := a.eval(s.list.Item.Eval)
		a.key, ok = append(a.key, item.Text...), !item.IsNull()
	}
	if !ok {
		return nil
	}
	if b := x.find(s, number, a.key); b != nil {
		return b
	}
	if s.isNumber {
		x.byNumber.add(number, int32(len(x.buckets)))
	} else {
		x.byText[string(a.key)] = int32(len(x.buckets))
	}
	a.bytes += bucketBytes + int64(len(a.key))
	if s.list != nil {
		x.list.Add(string(a.key))
		a.bytes += listBytes + listBytesEach*int64(len(a.key))
	}
	x.buckets = append(x.buckets, bucket{})
	return &x.buckets[len(x.buckets)-1]
}

func (x *index) find(s *search, number int64, text []byte) *bucket {
	at, found := int32(0), len(x.buckets) > 0
	switch {
	case s.isNumber:
		at, found = x.byNumber.find(number)
	case len(s.equal) > 0 || s.list != nil:
		at, found = x.byText[string(text)]
	}
	if !found {
		return nil
	}
	return &x.buckets[at]
}

func (a *answerer) rowFor(s *search, values []column.Value) *row {
	a.spelled.Reset()
	a.spelled.Values(values)
	rows := a.indexes[s.number].rows
	r := rows[string(a.spelled.Bytes())]
	if r == nil {
		r = &row{Event: column.Event{Values: slices.Clone(values)}}
		rows[string(a.spelled.Bytes())] = r
		a.bytes += rowBytes + valueBytes*int64(len(values)) + 2*int64(len(a.spelled.Bytes()))
	}
	return r
}

// bucketOf returns the bucket that the event's equalities lead to, at the event's edition, or nil.
func (a *answerer) bucketOf(s *search) *bucket {
	number, ok := a.readKey(s, false)
	if !ok {
		return nil
	}
	b := a.indexes[s.number].find(s, number, a.key)
	if b != nil {
		b.moveTo(a.frame.Vars[EventVar].Event.Seq)
	}
	return b
}

// eachBucket offers the event's buckets to accept, until that takes one.
func (a *answerer) eachBucket(s *search, accept func(*bucket) bool) bool {
	if s.list == nil {
		b := a.bucketOf(s)
		return b != nil && accept(b)
	}
	x := &a.indexes[s.number]
	found := s.list.Any(&a.frame, x.list, func(number int) bool {
		x.buckets[number].moveTo(a.frame.Vars[EventVar].Event.Seq)
		return accept(&x.buckets[number])
	})
	return !a.hasFailed() && found
}

// eachRow puts each row that is found in the frame, until accept takes one.
func (a *answerer) eachRow(s *search, inOrder bool, accept func(*row) bool) bool {
	return a.eachBucket(s, func(b *bucket) bool {
		rows := b.present
		if inOrder {
			rows = b.sorted()
		}
		return slices.ContainsFunc(rows, func(r *row) bool {
			a.frame.Vars[RowVar].Event = &r.Event
			return a.holds(s.rest) && accept(r)
		})
	})
}

func (a *answerer) exists(s *search) bool {
	switch {
	case len(a.indexes[s.number].buckets) == 0:
		return false
	case s.rest != nil:
		return a.eachRow(s, false, func(*row) bool { return true })
	case s.list != nil:
		return a.eachBucket(s, func(b *bucket) bool { return b.count > 0 })
	}
	b := a.bucketOf(s)
	return b != nil && b.count > 0
}

func (a *answerer) aggregate(s *search, aggregates []functions.Aggregate) []column.Value {
	var found []*row
	a.eachRow(s, s.list == nil, func(r *row) bool {
		found = append(found, r)
		return false
	})
	if s.list != nil { // a JSON array can lead to a row twice
		slices.SortFunc(found, compareRows)
		found = slices.Compact(found)
	}
	values := make([]column.Value, len(aggregates))
	for i := range aggregates {
		values[i] = a.eval(func(*functions.Frame) column.Value { return a.fold(&aggregates[i], found) })
	}
	return values
}

func (a *answerer) fold(aggregate *functions.Aggregate, rows []*row) column.Value {
	var total functions.Accumulator
	var collected []column.Value
	for _, r := range rows {
		a.frame.Vars[RowVar].Event = &r.Event
		v := a.eval(aggregate.Arg)
		for range r.count {
			if aggregate.Collects() {
				collected = append(collected, v.Clone())
			} else if _, err := aggregate.Add(&total, v); err != nil {
				return a.frame.Fail(err)
			}
		}
	}
	if aggregate.Collects() {
		return aggregate.Of(collected).Clone()
	}
	value, err := aggregate.Value(&total)
	if err != nil {
		return a.frame.Fail(err)
	}
	return value
}
