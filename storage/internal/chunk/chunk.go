// Package chunk encodes one column of one block so that any row can be read
// without its neighbours.
//
// Everything is built from one list of integers, "ints":
//
//	ints    = varint base, varint step, varint unit, byte width, codes
//
// Item i is base + step*i + unit*code[i], modulo 2^64. The codes have width
// bits each (0 to 56, or 64), packed from the lowest bit of the first byte. If
// the width byte has 0x80 set, the codes are left out: they are those of the
// block's times, as happens for the column that the times were taken from.
//
//	chunk   = byte (form | 0x80 if it has NULLs), [NULL bitmap], body
//	form 0  = ints                             the values' bits
//	form 1  = byte places, ints                floats equal to item / 10^places
//	form 2  = uvarint n, ints, ints            an entry's number per row, then n entries
//	form 3  = uvarint n, ints, ints, bytes     likewise, then where n texts end in the bytes
//
// The number of rows is not in the chunk. Nothing here is checksummed, as
// Pebble does that; damaged input gives an error or arbitrary values, in memory
// proportional to its size and the rows.
package chunk

import (
	"encoding/binary"
	"math"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

type form byte

const (
	plain form = iota
	decimal
	numberDictionary
	textDictionary

	hasNulls = 0x80
)

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12}

func fromDecimal(digits int64, power float64) int64 {
	return int64(math.Float64bits(float64(digits) / power))
}

// Chunk is a parsed chunk. It never changes, so goroutines may share it.
type Chunk struct {
	form    form
	items   ints
	nulls   []byte
	power   float64
	numbers []int64 // the dictionary's entries, or 0 and where each of its texts ends
	text    string
	size    int
}

// Parse reads a chunk of so many rows, and keeps no reference to data. Times
// is the chunk of the block's times, or nil when reading that.
func Parse(data []byte, rows int, times *Chunk) (*Chunk, error) {
	if len(data) == 0 || rows < 1 || rows > vec.MaxRows {
		return nil, column.ErrCorrupt
	}
	c := &Chunk{form: form(data[0] &^ hasNulls), size: len(data)}
	r := reader{rest: data[1:]}
	if data[0]&hasNulls != 0 {
		c.nulls = r.padded(packedSize(rows, 1))
	}
	switch c.form {
	case plain:
		c.items = r.ints(rows, times)
	case decimal:
		c.power = powersOfTen[r.below(uint64(len(powersOfTen)))]
		c.items = r.ints(rows, nil)
	case numberDictionary, textDictionary:
		c.parseDictionary(&r, rows)
	default:
		r.damaged = true
	}
	if r.damaged || len(r.rest) > 0 {
		return nil, column.ErrCorrupt
	}
	return c, nil
}

func (c *Chunk) parseDictionary(r *reader, rows int) {
	count := r.below(uint64(rows) + 1)
	c.items = r.ints(rows, nil)
	entries := r.ints(count, nil)
	if r.damaged = r.damaged || count == 0; r.damaged {
		return
	}
	c.numbers = make([]int64, count+1)
	c.size += 8 * count
	gather(&entries, c.numbers[1:], vec.Span(0, count), 0)
	if c.form == numberDictionary {
		c.numbers = c.numbers[1:]
		return
	}
	for i, end := range c.numbers[1:] {
		r.damaged = r.damaged || end < c.numbers[i]
	}
	r.damaged = r.damaged || c.numbers[count] != int64(len(r.rest))
	c.text, r.rest = string(r.rest), nil
}

// Size returns about how much memory the chunk takes.
func (c *Chunk) Size() int { return c.size + 256 }

// HasText reports whether the chunk holds text.
func (c *Chunk) HasText() bool { return c.form == textDictionary }

// Int returns one row of a chunk of times or sequence numbers.
func (c *Chunk) Int(row int) int64 { return c.items.at(row) }

// Ascends reports whether a chunk of times is known to have no two alike.
func (c *Chunk) Ascends() bool { return c.items.width == 0 && c.items.step > 0 }

// AppendInts appends the listed rows of a chunk of times or sequence numbers, plus an offset.
func AppendInts[T int64 | uint64](dst *[]T, c *Chunk, rows []int32, offset T) {
	gather(&c.items, vec.Extend(dst, len(rows)), rows, offset)
}

// Append appends the listed rows to dst, which has text if the chunk has.
func (c *Chunk) Append(dst *column.Vector, rows []int32) {
	start := dst.Len()
	if c.nulls == nil {
		c.appendItems(dst, &c.items, rows)
		return
	}
	nulls := vec.ExtendNulls(dst, len(rows))
	c.appendItems(dst, &c.items, rows)
	for i, row := range rows {
		switch nulls[i] = c.isNull(row); {
		case !nulls[i]:
		case c.HasText():
			dst.Texts[start+i] = ""
		default:
			dst.Bits[start+i] = 0
		}
	}
}

func (c *Chunk) isNull(row int32) bool { return c.nulls[row/8]>>(row%8)&1 != 0 }

func (c *Chunk) appendItems(dst *column.Vector, items *ints, rows []int32) {
	if c.HasText() {
		out, ends, last := vec.Extend(&dst.Texts, len(rows)), c.numbers, uint64(len(c.numbers)-2)
		var entries [256]uint64
		for text := c.text; len(rows) > 0; {
			n := min(len(rows), len(entries))
			gather(items, entries[:], rows[:n], 0)
			for i, entry := range entries[:n] {
				entry = min(entry, last)
				out[i] = text[ends[entry]:ends[entry+1]]
			}
			out, rows = out[n:], rows[n:]
		}
		return
	}
	out := vec.Extend(&dst.Bits, len(rows))
	gather(items, out, rows, 0)
	switch c.form {
	case decimal:
		for i, digits := range out {
			out[i] = fromDecimal(digits, c.power)
		}
	case numberDictionary:
		for i, entry := range out {
			out[i] = c.numbers[min(uint64(entry), uint64(len(c.numbers)-1))]
		}
	}
}

var noCodes [padding]byte

// AppendDomain appends the value that each possible code stands for. It reports
// false if there are more than limit, or if a code alone does not tell the value.
func (c *Chunk) AppendDomain(dst *column.Vector, limit int) bool {
	if c.items.step != 0 || c.items.mask() >= uint64(min(limit, vec.MaxRows)) {
		return false
	}
	byCode := ints{base: c.items.base, step: c.items.unit, packed: noCodes[:]}
	c.appendItems(dst, &byCode, vec.Span(0, 1<<c.items.width))
	return true
}

// KeepCodes writes to out, which may be rows itself, those of some ascending rows
// that are not NULL and whose code has a 1 in pass, which covers the domain.
func (c *Chunk) KeepCodes(out, rows []int32, pass []uint8) []int32 {
	packed, width, mask := c.items.packed, c.items.width, c.items.mask()
	n := 0
	if last := len(rows) - 1; last > 0 && int(rows[last]-rows[0]) == last && width <= widestPacked/4 {
		n = keepRun(out, rows[0], len(rows)/4, &c.items, pass)
		rows = rows[len(rows)&^3:]
	}
	for _, row := range rows {
		out[n] = row
		n += int(pass[code(packed, uint(row), width, mask)])
	}
	if c.nulls == nil {
		return out[:n]
	}
	kept := out[:0]
	for _, row := range out[:n] {
		if !c.isNull(row) {
			kept = append(kept, row)
		}
	}
	return kept
}

// keepRun is KeepCodes for groups of four consecutive rows, whose codes fit one load.
func keepRun(out []int32, row int32, groups int, items *ints, pass []uint8) (kept int) {
	packed, width, mask := items.packed, items.width&63, items.mask()
	for ; groups > 0; groups-- {
		word := code(packed, uint(row), width, math.MaxUint64)
		out[kept] = row
		kept += int(pass[word&mask])
		word >>= width
		out[kept] = row + 1
		kept += int(pass[word&mask])
		word >>= width
		out[kept] = row + 2
		kept += int(pass[word&mask])
		word >>= width
		out[kept] = row + 3
		kept += int(pass[word&mask])
		row += 4
	}
	return kept
}

// reader consumes a chunk. Once damaged, what it returns must not be used.
type reader struct {
	rest    []byte
	damaged bool
}

func (r *reader) uvarint() uint64 {
	n, size := binary.Uvarint(r.rest)
	if size <= 0 {
		r.damaged = true
		return 0
	}
	r.rest = r.rest[size:]
	return n
}

func (r *reader) varint() int64 {
	n := r.uvarint()
	return int64(n>>1) ^ -int64(n&1)
}

func (r *reader) below(limit uint64) int {
	n := r.uvarint()
	if n >= limit {
		r.damaged = true
		return 0
	}
	return int(n)
}

func (r *reader) padded(size int) []byte {
	if size > len(r.rest) {
		r.damaged = true
		return nil
	}
	own := make([]byte, size+padding)
	copy(own, r.rest)
	r.rest = r.rest[size:]
	return own
}

func (r *reader) ints(count int, times *Chunk) ints {
	p := ints{base: r.varint(), step: r.varint(), unit: r.varint()}
	if len(r.rest) == 0 {
		r.damaged = true
		return p
	}
	shared := r.rest[0]&sharedCodes != 0
	p.width, r.rest = uint(r.rest[0]&^sharedCodes), r.rest[1:]
	switch {
	case p.width > widestPacked && p.width != 64, shared && (times == nil || times.items.width != p.width):
		r.damaged = true
	case shared:
		p.packed = times.items.packed
	default:
		p.packed = r.padded(packedSize(count, p.width))
	}
	return p
}
