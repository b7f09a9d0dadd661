package compile

import (
	"fmt"
	"math"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// isSyntax reports whether a child is a part of its parent's syntax and no value of its own.
func isSyntax(e sql.Expression) bool {
	switch e.(type) {
	case nil, expression.Tuple, *expression.Interval:
		return true
	}
	return false
}

// fallback has go-mysql-server evaluate one node, whose operands are compiled here.
func (c *compiler) fallback(e sql.Expression) *node {
	return c.evaluateOn(e, c.compileAll(operandsOf(e))...)
}

func operandsOf(e sql.Expression) (operands []sql.Expression) {
	for _, child := range e.Children() {
		if !isSyntax(child) {
			operands = append(operands, child)
		} else if child != nil {
			operands = append(operands, operandsOf(child)...)
		}
	}
	return operands
}

// evaluateOn is fallback for operands that are compiled already.
func (c *compiler) evaluateOn(e sql.Expression, operands ...*node) *node {
	return c.evaluate(operands, func(standIns []sql.Expression) sql.Expression { return c.withOperands(e, &standIns) })
}

func (c *compiler) withOperands(e sql.Expression, operands *[]sql.Expression) sql.Expression {
	children := slices.Clone(e.Children())
	if len(children) == 0 {
		return e
	}
	for i, child := range children {
		if !isSyntax(child) {
			// Some functions look into their literals.
			if _, isLiteral := child.(*expression.Literal); !isLiteral {
				children[i] = (*operands)[0]
			}
			*operands = (*operands)[1:]
		} else if child != nil {
			children[i] = c.withOperands(child, operands)
		}
	}
	rebuilt, err := e.WithChildren(c.ctx, children...)
	if err != nil {
		panic(err)
	}
	if char, ok := rebuilt.(*function.Char); ok {
		char.Collation = e.(*function.Char).Collation // WithChildren forgets USING.
	}
	return rebuilt
}

// evaluate returns a node for the expression that build makes from stand-ins for the operands.
func (c *compiler) evaluate(operands []*node, build func([]sql.Expression) sql.Expression) *node {
	row, standIns := make(sql.Row, len(operands)), make([]sql.Expression, len(operands))
	var loads []func(*functions.Frame)
	for i, operand := range operands {
		operand, codec, t := operand.fitted(), sqltype.CodecOf(operand.typ), sqltype.SQL(operand.typ)
		if operand.constant {
			standIns[i] = expression.NewLiteral(codec.Box(operand.value), t)
			continue
		}
		standIns[i] = expression.NewGetField(i, t, fmt.Sprintf("argument %d", i+1), true)
		loads = append(loads, func(f *functions.Frame) { row[i] = codec.Box(operand.eval(f)) })
	}
	e, ctx := build(standIns), c.ctx
	n := resultOf(e.Type(ctx), operands)
	unbox := sqltype.CodecOf(n.typ).Unbox
	n.eval = func(f *functions.Frame) (v column.Value) {
		for _, load := range loads {
			load(f)
		}
		defer func() {
			if cause := recover(); cause != nil {
				v = f.Fail(fmt.Errorf("%s failed: %w", e, asError(cause)))
			}
		}()
		boxed, err := e.Eval(ctx, row)
		if ctx.WarningCount() > 0 {
			ctx.ClearWarnings() // Nobody reads them, and they would pile up.
		}
		if err == nil {
			v, err = unbox(boxed)
		}
		if err != nil {
			return f.Fail(err)
		}
		if v.Kind == column.Float && !(math.Abs(v.Float()) <= math.MaxFloat64) {
			return column.Value{}
		}
		return v
	}
	return n
}

// resultOf returns a node, still without eval, for the values of a declared
// type. It is wider than that, since functions return more than they declare.
func resultOf(declared sql.Type, operands []*node) *node {
	t, err := sqltype.Of(declared)
	if types.IsNullType(declared) {
		t = textType
	} else if err != nil {
		panic(err)
	}
	n := newNode(t, nil)
	switch n.class {
	case sqltype.Integer:
		if t.Kind == column.Uint && declared == types.Uint64 || t == booleanType {
			return n
		}
		return newNode(bigintType, nil)
	case sqltype.Float:
		return newNode(doubleType, nil)
	case sqltype.Datetime, sqltype.Timestamp:
		for _, operand := range operands {
			if operand.class.IsTime() {
				n.fraction = max(n.fraction, operand.fraction)
			}
		}
		return newNode(sqltype.DatetimeType(n.fraction), nil)
	case sqltype.Text:
		common, coercibility := commonText(operands...)
		if sqltype.CodecOf(common).Class() == sqltype.Binary {
			common = textType
		}
		n = newNode(common, nil)
		n.coercibility = coercibility
	}
	return n
}
