package columnar

import (
	"slices"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

const (
	// batchRows keeps a few vectors in the processor's nearest caches.
	batchRows = 1024
	// mostRows bounds a batch that joins have multiplied.
	mostRows = 4 * batchRows
)

// Field is a cell, with a node of its values' type.
type Field struct {
	Cell *column.Value
	Node *scalar.Node
}

// Column is a vector that follows the rows of a batch through filters and joins.
type Column struct {
	Field
	shape
	values *Vector
	// own are filled in turn, since each is gathered from the other.
	own  [2]Vector
	part Vector
}

// Rows returns some of the current batch, which is lent.
func (c *Column) Rows(from, to int) *Vector {
	c.part = c.values.slice(from, to)
	return &c.part
}

func (c *Column) spare() *Vector {
	if c.values == &c.own[0] {
		return &c.own[1]
	}
	return &c.own[0]
}

// Pipeline takes batches of stored rows through the stages that have been added to it.
type Pipeline struct {
	// frame returns the statement's.
	frame  func() *functions.Frame
	stages []func() error
	// columns begin with the stored ones. The stages add the others in this order.
	columns []*Column
	stored  []Vector
	// forgets are called at the end of a scan, and sizes tell what the pipeline remembers.
	forgets []func()
	sizes   []func() int
	kernels int
	claim   memory.Claim

	// rows counts the batch's, which have the first filled columns.
	rows, filled int
	// origins has the stored row that each comes from, and doubted lists those that go the general way.
	origins, spareOrigins, doubted []int32
	kept                           []int32
	// evaluation tells one of a stage's expressions from the next.
	evaluation int
}

// NewPipeline returns one for a table's columns.
func NewPipeline(stored []Field, frame func() *functions.Frame, holder *memory.Holder) *Pipeline {
	p := &Pipeline{frame: frame, claim: holder.Claim(), stored: make([]Vector, len(stored))}
	for i, field := range stored {
		p.stored[i].shape = shapeOf(field.Node)
		p.addColumn(field, p.stored[i].shape)
	}
	return p
}

func (p *Pipeline) addColumn(field Field, s shape) *Column {
	c := &Column{Field: field, shape: s}
	p.columns = append(p.columns, c)
	p.kernels += len(c.own)
	return c
}

func (p *Pipeline) columnOf(cell *column.Value) *Column {
	for _, c := range slices.Backward(p.columns) {
		if cell != nil && c.Cell == cell {
			return c
		}
	}
	return nil
}

// Filter adds a stage that keeps the rows for which a condition is true.
func (p *Pipeline) Filter(condition *Expr) {
	if condition.HasOpaque() { // to evaluate no more of it than a filter does
		condition = condition.As(scalar.IsTrue(condition.Node))
	}
	holds := p.compileWhole(condition.asCondition())
	p.stages = append(p.stages, func() error {
		v := holds()
		kept, count := resize(&p.kept, p.rows), 0
		if len(v.Marks) == 0 {
			for row, truth := range v.Bits {
				kept[count] = int32(row)
				count += int(bit(truth != 0))
			}
		} else {
			for row, mark := range v.Marks {
				kept[count] = int32(row)
				count += int(bit(v.Bits[row] != 0) & bit(mark == 0))
			}
			p.noteDoubts(v)
		}
		p.keep(kept[:count])
		return nil
	})
}

// Compute adds a stage that gives an expression's values a column. If cell is set, later expressions read them there.
func (p *Pipeline) Compute(e *Expr, cell *column.Value) *Column {
	if c := p.columnOf(e.Cell); c != nil && cell == nil && c.Node.Loose == e.Node.Loose {
		return c
	}
	program := p.compiler().whole(e)
	eval, c := p.anew(program), p.addColumn(Field{cell, e.Node}, program.shape)
	p.stages = append(p.stages, func() error {
		v := eval()
		c.values = v
		p.filled++
		if p.noteDoubts(v) {
			p.keep(slices.DeleteFunc(append(p.kept[:0], allRows[:p.rows]...), func(row int32) bool { return v.isDoubted(int(row)) }))
		}
		return nil
	})
	return c
}

var allRows = func() (rows [mostRows]int32) {
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

func (p *Pipeline) noteDoubts(v *Vector) (found bool) {
	var all uint8
	for _, mark := range v.Marks {
		all |= mark
	}
	if all&doubt == 0 {
		return false
	}
	for row, mark := range v.Marks {
		if mark&doubt != 0 {
			p.doubted = append(p.doubted, p.origins[row])
		}
	}
	return true
}

// keep takes a list of different rows.
func (p *Pipeline) keep(rows []int32) {
	if len(rows) < p.rows {
		p.rearrange(rows)
	}
}

func (p *Pipeline) rearrange(rows []int32) {
	for _, c := range p.columns[:p.filled] {
		c.values = c.spare().gather(c.values, rows)
	}
	gather(&p.spareOrigins, p.origins, rows)
	p.origins, p.spareOrigins, p.rows = p.spareOrigins, p.origins, len(rows)
}

// Load puts a row of the batch in the cells.
func (p *Pipeline) Load(row int) { load(p.columns, row) }

func load(columns []*Column, row int) {
	for _, c := range columns {
		if c.Cell != nil {
			*c.Cell = c.values.At(row)
		}
	}
}

// Index returns one that the pipeline counts, bounds, and resets at the end of a scan.
func (p *Pipeline) Index() *Index {
	const mostBytes = 16 << 20
	x := &Index{}
	p.forgets = append(p.forgets, x.Reset)
	p.sizes = append(p.sizes, func() int {
		if x.Size() > mostBytes {
			x.Reset()
		}
		return x.Size()
	})
	return x
}

// EndScan forgets what holds for one scan only, and gives the memory back.
func (p *Pipeline) EndScan() {
	for _, forget := range p.forgets {
		forget()
	}
	p.claim.Release()
}

// Sink is what becomes of the rows, in their order.
type Sink struct {
	// Take is for some rows of the batch that have come through all stages.
	Take func(from, to int) error
	// General is for a doubted row, whose stored values are in their cells.
	General func() error
}

// Push takes some stored rows through the stages.
func (p *Pipeline) Push(columns []column.Vector, rows int, sink Sink) error {
	for from := 0; from < rows; from += batchRows {
		p.begin(columns, from, min(from+batchRows, rows))
		if err := p.runStages(); err != nil {
			return err
		}
		if err := p.deliver(sink); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) begin(columns []column.Vector, from, to int) {
	p.rows, p.filled, p.doubted = to-from, len(p.stored), p.doubted[:0]
	p.origins = append(p.origins[:0], allRows[:p.rows]...)
	for i := range p.stored {
		v, stored := &p.stored[i], &columns[i]
		v.Bits, v.Texts, v.Marks = clip(stored.Bits, from, to), clip(stored.Texts, from, to), v.Marks[:0]
		if nulls := clip(stored.Nulls, from, to); slices.Contains(nulls, true) {
			marks := v.allMarks()[:len(nulls)]
			for row, isNull := range nulls {
				marks[row] = uint8(bit(isNull))
			}
		}
		p.columns[i].values = v
	}
}

func (p *Pipeline) runStages() error {
	const bytesPerValue = 24
	size := p.kernels * p.rows * bytesPerValue
	for _, sizeOf := range p.sizes {
		size += sizeOf()
	}
	if err := p.claim.AtLeast(int64(size)); err != nil {
		return err
	}
	for i := 0; i < len(p.stages) && p.rows > 0; i++ {
		if err := p.stages[i](); err != nil {
			return err
		}
		if err := p.frame().Err; err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) deliver(sink Sink) error {
	slices.Sort(p.doubted)
	next := 0
	for _, origin := range slices.Compact(p.doubted) {
		end, _ := slices.BinarySearch(p.origins, origin)
		if err := take(sink, next, end); err != nil {
			return err
		}
		next, _ = slices.BinarySearch(p.origins, origin+1) // a join may have left others of that origin
		for i := range p.stored {
			*p.columns[i].Cell = p.stored[i].At(int(origin))
		}
		if err := sink.General(); err != nil {
			return err
		}
	}
	return take(sink, next, p.rows)
}

func take(sink Sink, from, to int) error {
	if from == to {
		return nil
	}
	return sink.Take(from, to)
}
