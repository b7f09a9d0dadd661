package backtest

import (
	"sync"
	"unsafe"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// parcel is some matches on their way from one goroutine to another. It leaves out their NULLs, which all values are that nobody reads.
type parcel struct {
	heads  []matchHead
	values []placedValue
	width  int
	bytes  int64
	// time is how far history has been read.
	time int64
}

type matchHead struct {
	start, time int64
	seq         uint64
	values      int32
	atEnd       bool
}

type placedValue struct {
	column.Value
	place int
}

var parcels = sync.Pool{New: func() any { return new(parcel) }}

func newParcel() *parcel { return parcels.Get().(*parcel) }

func (p *parcel) recycle() {
	clear(p.values)
	*p = parcel{heads: p.heads[:0], values: p.values[:0]}
	parcels.Put(p)
}

func (p *parcel) add(m *machine.Match) {
	before := len(p.values)
	for place := range m.Values {
		if v := &m.Values[place]; !v.IsNull() {
			p.values = append(p.values, placedValue{v.Clone(), place})
			p.bytes += int64(unsafe.Sizeof(placedValue{})) + int64(len(v.Text))
		}
	}
	p.heads = append(p.heads, matchHead{m.Start, m.Time, m.Seq, int32(len(p.values) - before), m.AtEnd})
	p.width = len(m.Values)
	p.bytes += int64(unsafe.Sizeof(matchHead{}))
}

// each lends the matches in m.
func (p *parcel) each(m *machine.Match, visit func(*machine.Match) error) error {
	m.Values = append(m.Values[:0], make([]column.Value, p.width)...)
	rest := p.values
	for _, head := range p.heads {
		m.Start, m.Time, m.Seq, m.AtEnd = head.start, head.time, head.seq, head.atEnd
		own := rest[:head.values]
		for _, v := range own {
			m.Values[v.place] = v.Value
		}
		if err := visit(m); err != nil {
			return err
		}
		for _, v := range own {
			m.Values[v.place] = column.Value{}
		}
		rest = rest[len(own):]
	}
	return nil
}
