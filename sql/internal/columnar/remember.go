package columnar

import (
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// keysOf returns programs whose values decide those of a call with some arguments.
func (c *compiler) keysOf(args []*Expr) (keys []*program) {
	for _, arg := range args {
		n := arg.Node
		switch {
		case n.Constant:
		case n.Items != nil, n.Branches != nil && (n.Class.IsString() || n.Type.Kind == column.Float):
			keys = append(keys, c.keysOf(arg.Args)...) // the call may convert the branch, whose type the value does not tell
		default:
			keys = append(keys, c.compile(arg))
		}
	}
	return keys
}

// memo has a node evaluated once for each distinct list of keys, or for each row if few repeat.
type memo struct {
	*Pipeline
	node  *scalar.Node
	reads []*Column
	keys  []*program
	// statement, if set, gives the frame to evaluate in. Otherwise that is done on trial.
	statement func() *functions.Frame
	trial     *trial

	vectors []*Vector
	index   Index
	results Vector
	bytes   int
	// asked counts the rows since the index was empty, and direct those still to be evaluated without it.
	asked, direct int
}

func (c *compiler) remembering(e *Expr, keys []*program, statement func() *functions.Frame) *program {
	s := shapeOf(e.Node)
	m := &memo{Pipeline: c.Pipeline, node: e.Node, keys: keys, statement: statement, trial: newTrial(), results: Vector{shape: s}}
	for _, leaf := range leavesOf(e) {
		if read := c.columnOf(leaf.Cell); read != nil {
			m.reads = append(m.reads, read)
		}
	}
	m.forget()
	c.forgets, c.sizes = append(c.forgets, m.forget), append(c.sizes, m.size)
	return c.kernel(s, m.fill)
}

func (m *memo) size() int { return m.index.Size() + m.bytes }

func (m *memo) forget() {
	m.index.Reset()
	m.results = Vector{shape: m.results.shape}
	m.bytes, m.asked = 0, 0
}

// keepWithinBounds does without the index for a while once that has not paid.
func (m *memo) keepWithinBounds() {
	const mostBytes, fairTrial, pause = 8 << 20, 1 << 15, 1 << 19
	hasNotPaid := m.asked >= fairTrial && m.results.Len() > m.asked*3/4
	if hasNotPaid {
		m.direct = pause
	}
	if hasNotPaid || m.size() > mostBytes {
		m.forget()
	}
}

func (m *memo) fill(out *Vector) {
	m.keepWithinBounds()
	if m.direct > 0 {
		m.direct -= m.rows
		for row := range m.rows {
			m.evaluate(row, out, row)
		}
		return
	}
	m.vectors = m.vectors[:0]
	for _, key := range m.keys {
		m.vectors = append(m.vectors, key.eval())
	}
	m.asked += m.rows
	isOpen := false
	answers := m.index.Find(m.vectors, m.rows, func(row int) int32 {
		for _, key := range m.vectors {
			if key.isDoubted(row) {
				isOpen = true
				return unanswered
			}
		}
		return m.learn(row)
	})
	if isOpen {
		m.closeAnswers(answers)
	}
	out.gather(&m.results, answers)
	for _, key := range m.vectors {
		out.inherit(key, doubt)
	}
}

func (m *memo) learn(row int) int32 {
	const bytesEach = 32
	at := m.results.extend()
	m.evaluate(row, &m.results, at)
	m.bytes += bytesEach + len(m.results.At(at).Text)
	return int32(at)
}

// closeAnswers gives the rows that have none, which are doubted, some answer.
func (m *memo) closeAnswers(answers []int32) {
	if m.results.Len() == 0 {
		m.results.mark(m.results.extend(), doubt)
	}
	for row, answer := range answers {
		answers[row] = max(answer, 0)
	}
}

func (m *memo) evaluate(row int, out *Vector, at int) {
	load(m.reads, row)
	if m.statement == nil {
		m.trial.evaluate(m.node, out, at)
	} else if f := m.statement(); f.Err == nil {
		out.set(at, m.node.Eval(f))
	}
}
