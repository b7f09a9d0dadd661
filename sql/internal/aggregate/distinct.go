package aggregate

import (
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/columnar"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// distinct passes on the rows whose first inputs are new to their group. It numbers the values from 1, and then notes pairs of numbers.
type distinct struct {
	Totals
	call *Call
	keys []func([]byte, column.Value) []byte
	// byBits tells that there is one input, whose values are equal only if their bits are.
	byBits bool
	seenValues

	scratch []byte
	row     []column.Value
	numbers []int32
}

type seenValues struct {
	words columnar.Words
	texts map[string]int32
	// known spares the rows of a batch the making of their keys.
	known columnar.Index
	// firstGroups has, by number less 1, the group that had the value first. pairs has the others.
	firstGroups []int32
	pairs       columnar.Words
	// textBytes is the size of texts, and held what has been claimed in all.
	textBytes, held int
}

func newDistinct(c *Call, totals Totals, compared []*scalar.Node) *distinct {
	d := &distinct{Totals: totals, call: c}
	for _, n := range compared {
		d.keys = append(d.keys, n.Key())
	}
	n := compared[0]
	d.byBits = len(compared) == 1 && !n.Loose && !n.Type.Kind.HasText() && n.Type.Kind != column.Float
	return d
}

func (d *distinct) Resize(groups int) {
	if groups == 0 {
		d.seenValues = seenValues{}
	}
	d.Totals.Resize(groups)
}

func (d *distinct) Add(f *functions.Frame, group int, inputs []column.Value) {
	if d.isNew(group, d.number(inputs)) {
		d.claim(f)
		d.Totals.Add(f, group, inputs)
	}
}

// number returns 0 if an input is NULL, which no aggregate with DISTINCT counts.
func (d *distinct) number(inputs []column.Value) int32 {
	switch {
	case hasNull(inputs[:len(d.keys)]):
		return 0
	case d.byBits:
		return d.words.Number(inputs[0].Bits)
	}
	d.scratch = d.scratch[:0]
	for i, key := range d.keys {
		d.scratch = key(d.scratch, inputs[i])
	}
	number, found := d.texts[string(d.scratch)]
	if !found {
		const entryBytes = 64
		if d.texts == nil {
			d.texts = map[string]int32{}
		}
		number = int32(len(d.texts) + 1)
		d.texts[string(d.scratch)] = number
		d.textBytes += entryBytes + len(d.scratch)
	}
	return number
}

func (d *distinct) isNew(group int, number int32) bool {
	const none = -1
	if number == 0 {
		return false
	}
	for len(d.firstGroups) < int(number) {
		d.firstGroups = append(d.firstGroups, none)
	}
	switch first := &d.firstGroups[number-1]; int(*first) {
	case none:
		*first = int32(group)
		return true
	case group:
		return false
	}
	before := d.pairs.Len()
	return int(d.pairs.Number(int64(group)<<32|int64(number))) > before
}

func (d *distinct) claim(f *functions.Frame) {
	size := d.words.Size() + d.textBytes + d.known.Size() + 4*cap(d.firstGroups) + d.pairs.Size()
	d.call.hold(f, size-d.held)
	d.held = size
}

func (d *distinct) addColumns(f *functions.Frame, groups []int32, inputs []*columnar.Vector) bool {
	counted, isCount := d.Totals.(*counts)
	for row, number := range d.numberAll(inputs) {
		switch group := groupAt(groups, row); {
		case !d.isNew(group, number):
		case isCount:
			counted.of[group]++
		default:
			d.row = valuesAt(d.row, inputs, row)
			d.Totals.Add(f, group, d.row)
		}
	}
	d.claim(f)
	return true
}

func (d *distinct) numberAll(inputs []*columnar.Vector) []int32 {
	const mostKnown = 16 << 20
	v := inputs[0]
	if d.byBits {
		d.numbers = append(d.numbers[:0], make([]int32, v.Len())...)
		d.words.NumberAll(v.Bits, d.numbers)
		for row, mark := range v.Marks {
			d.numbers[row] &= int32(mark) - 1
		}
		return d.numbers
	}
	if d.known.Size() > mostKnown {
		d.known.Reset()
	}
	compared := inputs[:len(d.keys)]
	return d.known.Find(compared, v.Len(), func(row int) int32 {
		d.row = valuesAt(d.row, compared, row)
		return d.number(d.row)
	})
}
