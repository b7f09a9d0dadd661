package flow

import (
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// store holds rows, each the values of some cells. It grows by pages, so that it never copies much.
type store struct {
	cells []Cell
	pages [][]column.Value
	count int
	claim claim
}

const (
	rowsPerPage = 1024
	valueBytes  = 32
	// rowBytes allows for a row's place in a sort and in a bucket.
	rowBytes = 24
)

func (r *Run) store(cells []Cell) store { return store{cells: cells, claim: r.claim()} }

func (s *store) reset() {
	s.pages, s.count = nil, 0
	s.claim.Release()
}

// save adds the current row. If it does not fit, the frame fails and its text is not copied.
func (s *store) save() {
	bytes := rowBytes + valueBytes*len(s.cells)
	for _, cell := range s.cells {
		bytes += len(cell.Text)
	}
	fits := s.claim.grow(bytes)
	switch {
	case s.count == 0:
		s.pages = append(s.pages, nil)
	case s.count%rowsPerPage == 0:
		s.pages = append(s.pages, make([]column.Value, 0, rowsPerPage*len(s.cells)))
	}
	page := &s.pages[len(s.pages)-1]
	for _, cell := range s.cells {
		v := *cell
		if fits {
			v = v.Clone()
		}
		*page = append(*page, v)
	}
	s.count++
}

func (s *store) row(at int) []column.Value {
	start := at % rowsPerPage * len(s.cells)
	return s.pages[at/rowsPerPage][start : start+len(s.cells)]
}

// restore makes a row the current one.
func (s *store) restore(at int) {
	for i, v := range s.row(at) {
		*s.cells[i] = v
	}
}

// replay emits a row of a store.
func (r *Run) replay(s *store, at int, emit Step) error {
	if err := r.Check(); err != nil {
		return err
	}
	s.restore(at)
	return emit()
}

// hold gives each node a cell of its own.
func hold(nodes ...*scalar.Node) []Assignment {
	held := make([]Assignment, len(nodes))
	for i, n := range nodes {
		held[i] = Assignment{Cell: new(column.Value), Node: n}
	}
	return held
}

func cellsOf(assignments []Assignment) []Cell {
	cells := make([]Cell, len(assignments))
	for i, a := range assignments {
		cells[i] = a.Cell
	}
	return cells
}

// keyer spells the values of some nodes as bytes that are the same for equal values.
type keyer struct {
	evals   []functions.Expr
	appends []func([]byte, column.Value) []byte
	scratch []byte
	claim   claim
}

func (r *Run) keyer(nodes []*scalar.Node) *keyer {
	k := &keyer{claim: r.claim(), evals: scalar.Evals(nodes)}
	for _, n := range nodes {
		k.appends = append(k.appends, n.Key())
	}
	return k
}

// key returns the current row's, which is only lent.
func (k *keyer) key(f *functions.Frame) (key []byte, hasNull bool) {
	k.scratch = k.scratch[:0]
	for i, eval := range k.evals {
		v := eval(f)
		hasNull = hasNull || v.IsNull()
		if k.fits(v) {
			k.scratch = k.appends[i](k.scratch, v)
		}
	}
	return k.scratch, hasNull
}

// fits allows for a collation's weights, and for the old buffer while it grows.
func (k *keyer) fits(v column.Value) bool {
	const longText, growth = 4 << 10, 4
	if len(v.Text) < longText {
		return true
	}
	if err := k.claim.AtLeast(int64(growth * (len(k.scratch) + len(v.Text)))); err != nil {
		k.claim.run.Fail(err)
	}
	return k.claim.run.Err == nil
}

// numbering numbers keys from 0, in the order in which they first come.
type numbering struct {
	numbers map[string]int
	claim   claim
}

func (r *Run) numbering() numbering { return numbering{claim: r.claim()} }

func (n *numbering) reset() {
	n.numbers = nil
	n.claim.Release()
}

func (n *numbering) find(key []byte) (number int, found bool) {
	number, found = n.numbers[string(key)]
	return number, found
}

func (n *numbering) add(key []byte) (number int, isNew bool) {
	if number, found := n.find(key); found {
		return number, false
	}
	if n.numbers == nil {
		n.numbers = map[string]int{}
	}
	const entryBytes = 80 // with the table's room to grow
	n.claim.grow(entryBytes + len(key))
	number = len(n.numbers)
	n.numbers[string(key)] = number
	return number, true
}
