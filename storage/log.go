package storage

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"github.com/cockroachdb/pebble/v2"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

// segment is consecutive log entries with the same columns, at most a block's
// worth, with their rows in arrival order.
type segment struct {
	rows column.Batch
	// reach holds the greatest time and the greatest seq up to each row, so that
	// a scan finds its start by bisection even if rows are out of order.
	reach                 []column.Position
	oldest                int64
	size                  int
	firstEntry, lastEntry uint64
	closed                bool // it takes no more rows
}

// newSegment starts a segment, in the memory of a spare one unless that is nil.
func newSegment(like *column.Batch, entry uint64, spare *segment) *segment {
	g := &segment{oldest: math.MaxInt64, firstEntry: entry}
	if spare != nil {
		g.rows, g.reach = spare.rows, spare.reach[:0]
	}
	vec.Reshape(&g.rows, like)
	return g
}

func (g *segment) grow(rows int) {
	g.rows.Grow(rows)
	g.reach = slices.Grow(g.reach, rows)
}

func (g *segment) hasRoom(rows *column.Batch, size, blockRows int) bool {
	return !g.closed && g.rows.Len()+rows.Len() <= blockRows && g.size+size <= blockBytes && vec.SameShape(&g.rows, rows)
}

func (g *segment) add(rows *column.Batch, size int) {
	top := column.Position{Time: math.MinInt64}
	if len(g.reach) > 0 {
		top = g.top()
	}
	reach := vec.Extend(&g.reach, rows.Len())
	for i, time := range rows.Times {
		top = column.Position{Time: max(top.Time, time), Seq: max(top.Seq, rows.Seqs[i])}
		reach[i], g.oldest = top, min(g.oldest, time)
	}
	vec.AppendRows(&g.rows, rows, 0, rows.Len())
	g.size += size
}

func (g *segment) top() column.Position { return g.reach[len(g.reach)-1] }

// appendWithin lists the rows within a scan's bounds.
func (g *segment) appendWithin(rows []int32, o *ScanOptions) []int32 {
	if o.Through.Time < g.oldest {
		return rows
	}
	start := sort.Search(len(g.reach), func(i int) bool { return o.After.Before(g.reach[i]) && g.reach[i].Seq >= o.MinSeq })
	for row := start; row < len(g.reach); row++ {
		if p := g.rows.Position(row); o.After.Before(p) && !o.Through.Before(p) && o.MinSeq <= p.Seq && p.Seq <= o.MaxSeq {
			rows = append(rows, int32(row))
		}
	}
	return rows
}

// deleteEntries removes a segment's entries from the stored log.
func (s *Store) deleteEntries(batch *pebble.Batch, stream uint64, g *segment) {
	s.deleteSpan(batch, span{idKey(entrySpace, stream, g.firstEntry), idKey(entrySpace, stream, g.lastEntry+1)})
}

func checkBatch(rows *column.Batch) error {
	if len(rows.Seqs) != rows.Len() || len(rows.Columns) > maxColumns {
		return errors.New("storage: a batch lacks sequence numbers or has too many columns")
	}
	for i := range rows.Columns {
		v := &rows.Columns[i]
		if v.Len() != rows.Len() || len(v.Nulls) > v.Len() || v.Kind.HasText() != (len(v.Texts) > 0) {
			return fmt.Errorf("storage: column %d of a batch does not have %d values of its kind", i, rows.Len())
		}
	}
	return nil
}

// appendEntry writes what a column.Encoder would, several times faster for keeping the slice in registers.
func appendEntry(dst []byte, rows *column.Batch) []byte {
	dst = binary.AppendUvarint(dst, uint64(rows.Len()))
	var previous column.Position
	for i, time := range rows.Times {
		dst = binary.AppendVarint(dst, time-previous.Time)
		dst = binary.AppendVarint(dst, int64(rows.Seqs[i]-previous.Seq))
		previous = rows.Position(i)
	}
	dst = binary.AppendUvarint(dst, uint64(len(rows.Columns)))
	for i := range rows.Columns {
		v := &rows.Columns[i]
		for _, n := range [...]int{int(v.Kind), int(v.Scale), len(v.Nulls)} {
			dst = binary.AppendUvarint(dst, uint64(n))
		}
		for _, null := range v.Nulls {
			dst = binary.AppendVarint(dst, column.BoolValue(null).Bits)
		}
		var before int64
		for _, bits := range v.Bits {
			dst, before = binary.AppendVarint(dst, bits-before), bits
		}
		for _, text := range v.Texts {
			dst = append(binary.AppendUvarint(dst, uint64(len(text))), text...)
		}
	}
	return dst
}

func parseEntry(data []byte) (*column.Batch, error) {
	d := column.NewDecoder(data)
	count := d.Count()
	if count < 1 || count > vec.MaxRows {
		return nil, column.ErrCorrupt
	}
	rows := &column.Batch{Times: make([]int64, count), Seqs: make([]uint64, count)}
	var p column.Position
	for i := range count {
		p = column.Position{Time: p.Time + d.Int(), Seq: p.Seq + uint64(d.Int())}
		rows.Times[i], rows.Seqs[i] = p.Time, p.Seq
	}
	for columns := d.Count(); columns > 0 && d.Err() == nil; columns-- {
		v := column.Vector{Kind: column.Kind(d.Uint()), Scale: uint8(d.Uint())}
		for range d.Count() {
			v.Nulls = append(v.Nulls, d.Bool())
		}
		var bits int64
		for range count {
			if v.Kind.HasText() {
				v.Texts = append(v.Texts, d.Text())
			} else {
				bits += d.Int()
				v.Bits = append(v.Bits, bits)
			}
		}
		rows.Columns = append(rows.Columns, v)
	}
	if d.Err() != nil || checkBatch(rows) != nil {
		return nil, column.ErrCorrupt
	}
	return rows, nil
}
