package selection

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/internal/flow"
	"github.com/sequentdb/sequent/sql/internal/scalar"
)

// set is a tree of set operations. All of its operands give their rows in the same cells, with the types that hold them all.
type set struct {
	// A leaf has operand, and converted has its columns in the set's types.
	operand   *relation
	converted []*scalar.Node

	kind     string
	distinct bool
	// parts has the two sides, or all that are joined by one kind of UNION.
	parts []*set
}

// ordered binds a set operation. With ORDER BY or LIMIT, it is a SELECT of all the columns of one.
func (b *binder) ordered(around *scope, s *ast.SetOp) *relation {
	if len(s.OrderBy) == 0 && s.Limit == nil {
		return b.united(b.operation(around, s))
	}
	in, k := enter(around)
	from := b.sourceOf(in, b.united(b.operation(around.inner(), s)), "", "")
	k.from, in.columns = from.join, from.namespace
	k.items = listItems(in.columns, ast.SelectExprs{&ast.StarExpr{}})
	for _, it := range k.items {
		b.bindItem(in.in(inItems), it)
	}
	b.bindOrder(in.in(inOrderBy), s.OrderBy)
	if k.isGrouped() {
		scalar.Refuse(codeAggregateInSet, "The ORDER BY of a UNION, EXCEPT or INTERSECT cannot have an aggregate function")
	}
	k.limit = limitOf(s.Limit)
	b.countFound(k, s)
	return b.relationOf(k)
}

func kindOf(s *ast.SetOp) (kind string, distinct bool) {
	kind, quantifier, _ := strings.Cut(strings.ToLower(s.Type), " ")
	return kind, quantifier != "all"
}

// isBare tells a set operation that has no clause of its own.
func isBare(statement ast.SelectStatement) (*ast.SetOp, bool) {
	s, ok := statement.(*ast.SetOp)
	return s, ok && len(s.OrderBy) == 0 && s.Limit == nil && s.With == nil
}

func (b *binder) operation(in *scope, s *ast.SetOp) *set {
	left, right := b.setOf(in, s.Left), b.setOf(in, s.Right)
	kind, distinct := kindOf(s)
	if kind == ast.UnionStr && left.kind == kind && (distinct || !left.distinct) {
		return &set{kind: kind, distinct: distinct, parts: append(left.parts, right)}
	}
	return &set{kind: kind, distinct: distinct, parts: []*set{left, right}}
}

func (b *binder) setOf(in *scope, statement ast.SelectStatement) *set {
	if s, bare := isBare(statement); bare {
		return b.operation(in, s)
	}
	return &set{operand: b.query(in, statement)}
}

func (s *set) leaves() (all []*set) {
	if s.operand != nil {
		return []*set{s}
	}
	for _, part := range s.parts {
		all = append(all, part.leaves()...)
	}
	return all
}

// combining returns a relation that depends on all that some others do. It has no outputs or flow yet.
func combining(operands ...*relation) *relation {
	r, free := &relation{}, fieldSet{}
	for _, operand := range operands {
		if len(operand.outputs) != len(operands[0].outputs) {
			scalar.Refuse(codeUnlikeWidths, "The used SELECT statements have a different number of columns")
		}
		free.addFields(operand.free)
		r.volatile = r.volatile || operand.volatile
		r.rows += operand.rows
	}
	r.free = free.where(func(*field) bool { return true })
	return r
}

func (b *binder) united(s *set) *relation {
	leaves := s.leaves()
	operands := make([]*relation, len(leaves))
	for i, leaf := range leaves {
		operands[i] = leaf.operand
	}
	r := combining(operands...)
	for at, first := range operands[0].outputs {
		c := Column{Column: catalog.Column{Name: first.Name, NotNull: true}}
		nodes := make([]*scalar.Node, len(leaves))
		for i, operand := range operands {
			nodes[i] = operand.outputs[at].node.Fitted()
			c.NotNull = c.NotNull && operand.outputs[at].NotNull
		}
		like, converted := b.unite(nodes)
		r.outputs = append(r.outputs, newOutput(c, like))
		for i, leaf := range leaves {
			leaf.converted = append(leaf.converted, converted[i])
		}
	}
	r.build = func(d demand) *flow.Flow { return b.setFlow(s, r.outputs, d) }
	return r
}

// unite returns the type of a column of a set, and its operands in exactly that type.
func (b *binder) unite(nodes []*scalar.Node) (*scalar.Node, []*scalar.Node) {
	like, converted := scalar.Unite(b.session, nodes)
	converted = scalar.Each(converted, func(n *scalar.Node) *scalar.Node { return like.WithEval(n.Eval).Fitted() })
	like = converted[0].WithEval(nil)
	like.Boolean = false
	if like.Untyped {
		like = scalar.New(scalar.TextType(sql.Collation_binary, 0), nil)
	}
	if like.Class.IsString() {
		like.Coercibility = scalar.Implicit
	}
	return like, converted
}

func (b *binder) setFlow(s *set, outputs []output, d demand) *flow.Flow {
	if s.operand != nil {
		return b.operandFlow(s, outputs, d)
	}
	if s.distinct || s.kind != ast.UnionStr {
		d.read = slices.Repeat([]bool{true}, len(outputs))
	}
	parts := make([]*flow.Flow, len(s.parts))
	for i, part := range s.parts {
		parts[i] = b.setFlow(part, outputs, d)
	}
	values := heldOf(outputs)
	if s.kind == ast.UnionStr {
		parts = []*flow.Flow{b.run.Concat(parts...)}
	}
	if s.distinct {
		parts[0] = b.run.Distinct(parts[0], values, heldByColumn(outputs))
	}
	if s.kind == ast.UnionStr {
		return parts[0]
	}
	return b.run.Matching(parts[0], parts[1], values, s.kind == ast.IntersectStr)
}

func (b *binder) operandFlow(leaf *set, outputs []output, d demand) *flow.Flow {
	d.order = nil
	d.hints = slices.DeleteFunc(slices.Clone(d.hints), func(h hint) bool {
		return leaf.operand.outputs[h.output].node.Type != outputs[h.output].node.Type
	})
	var assignments []flow.Assignment
	for at, isRead := range d.read {
		if isRead {
			from, converted := &leaf.operand.outputs[at], leaf.converted[at]
			assignments = append(assignments, flow.Assignment{Cell: outputs[at].cell, Node: converted, Columnar: from.heldByColumn().As(converted)})
		}
	}
	return b.run.Compute(leaf.operand.build(d), assignments)
}

// values binds VALUES ROW(...), ROW(...).
func (b *binder) values(in *scope, rows ast.Values) *relation {
	var all []*expression
	columns := make([][]*scalar.Node, len(rows[0]))
	for i, row := range rows {
		if len(row) != len(columns) || len(row) == 0 {
			scalar.Refuse(codeValueCount, "Column count doesn't match value count at row %d", i+1)
		}
		for at, e := range b.operands(in, row) {
			all = append(all, e)
			columns[at] = append(columns[at], e.node)
		}
	}
	reads := fieldSet{}
	reads.add(all...)
	r := &relation{free: reads.outside(in.level), volatile: anyVolatile(all), rows: uint64(len(rows))}
	assignments := make([][]flow.Assignment, len(rows))
	for at, nodes := range columns {
		like, converted := b.unite(nodes)
		out := newOutput(Column{Column: catalog.Column{Name: "column_" + strconv.Itoa(at)}}, like)
		r.outputs = append(r.outputs, out)
		for i, n := range converted {
			assignments[i] = append(assignments[i], flow.Assignment{Cell: out.cell, Node: n})
		}
	}
	r.build = func(demand) *flow.Flow { return b.run.Values(assignments) }
	return r
}
