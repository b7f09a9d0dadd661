package compile

import (
	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

var (
	booleanType  = column.Type{Kind: column.Int, SQL: "tinyint(1)"}
	bigintType   = column.Type{Kind: column.Int, SQL: "bigint"}
	unsignedType = column.Type{Kind: column.Uint, SQL: "bigint unsigned"}
	doubleType   = column.Type{Kind: column.Float, SQL: "double"}
	dateType     = column.Type{Kind: column.Time, SQL: "date"}
	instantType  = sqltype.DatetimeType(microDigits)
	textType     = sqltype.TextType(sql.Collation_Default)
)

// Where two strings meet, the collation with the lower coercibility is used.
const (
	explicitCollation = 0
	columnCollation   = 2
	literalCollation  = 4
)

// node is a compiled expression with what is known about it.
type node struct {
	typ   column.Type
	class sqltype.Class
	eval  functions.Expr
	// whole and fraction count digits, as sqltype.Codec.Digits does.
	whole, fraction int
	coercibility    int
	// loose marks a DECIMAL whose values are exact numbers of any kind and
	// scale. They stay unboxed while they are small, however wide the type is.
	loose bool

	// field is set if the node only reads a slot.
	field *Field
	// constant tells that value is the result. An untyped one is the literal NULL.
	constant, untyped bool
	value             column.Value

	// A condition has these: whether it is TRUE, whether it is FALSE, and filters that such events pass.
	holds, fails        functions.Predicate
	whenTrue, whenFalse column.Filter
}

func newNode(t column.Type, eval functions.Expr) *node {
	codec := sqltype.CodecOf(t)
	n := &node{typ: t, class: codec.Class(), eval: eval, coercibility: literalCollation}
	n.whole, n.fraction = codec.Digits()
	return n
}

func constant(t column.Type, value column.Value) *node { return newNode(t, nil).folded(value) }

// folded returns a constant of the node's type.
func (n *node) folded(value column.Value) *node {
	return &node{
		typ: n.typ, class: n.class, whole: n.whole, fraction: n.fraction, coercibility: n.coercibility, loose: n.loose,
		untyped: n.untyped, constant: true, value: value, eval: func(*functions.Frame) column.Value { return value },
	}
}

func fieldNode(field Field) *node {
	n := newNode(field.Type, field.Read)
	n.coercibility = columnCollation
	if field.Read == nil {
		variable, slot := field.Var, field.Slot
		n.field = &field
		n.eval = func(f *functions.Frame) column.Value { return f.Vars[variable].Event.Values[slot] }
	}
	return n
}

// unary returns a node that is NULL when its operand is.
func unary(t column.Type, operand *node, apply func(column.Value) (column.Value, error)) *node {
	eval := operand.eval
	n := newNode(t, func(f *functions.Frame) column.Value {
		v := eval(f)
		if v.IsNull() {
			return v
		}
		v, err := apply(v)
		if err != nil {
			return f.Fail(err)
		}
		return v
	})
	n.coercibility = operand.coercibility
	return n
}

// binary returns a node that is NULL when either operand is.
func binary(t column.Type, left, right *node, apply func(a, b column.Value) (column.Value, error)) *node {
	evalLeft, evalRight := left.eval, right.eval
	return newNode(t, func(f *functions.Frame) column.Value {
		a, b := evalLeft(f), evalRight(f)
		if a.IsNull() || b.IsNull() {
			return column.Value{}
		}
		v, err := apply(a, b)
		if err != nil {
			return f.Fail(err)
		}
		return v
	})
}

func (n *node) loosened() *node {
	n.loose = true
	return n
}

// as returns the node's values in another type.
func (n *node) as(t column.Type) *node {
	if n.typ == t && !n.loose {
		return n
	}
	cast := sqltype.Cast(n.typ, t)
	result := unary(t, n, cast)
	if n.constant {
		if value, err := cast(n.value); err == nil {
			return result.folded(value)
		}
	}
	if n.typ.Kind == t.Kind && (t.Kind == column.Text || t.Kind == column.Float || t == instantType) {
		result.eval, result.field = n.eval, n.field
	}
	return result
}

// fitted returns the node with values of exactly its type's kind and scale.
func (n *node) fitted() *node { return n.as(n.typ) }

// asText returns the node's values as strings, in their own collation.
func (n *node) asText() *node {
	if n.typ.Kind == column.Text {
		return n
	}
	text := n.as(sqltype.TextType(sqltype.CodecOf(n.typ).Collation()))
	if !n.class.IsString() {
		text.coercibility = literalCollation
	}
	return text
}

// commonText returns the type in which strings are compared or joined, and its coercibility.
func commonText(nodes ...*node) (column.Type, int) {
	common, lowest := textType, literalCollation+1
	for _, n := range nodes {
		if !n.class.IsString() || n.untyped {
			continue
		}
		own := sqltype.TextType(sqltype.CodecOf(n.typ).Collation())
		if n.coercibility < lowest {
			common, lowest = own, n.coercibility
		} else if n.coercibility == lowest {
			common = sqltype.Union(common, own)
		}
	}
	return common, min(lowest, literalCollation)
}

// once evaluates a node one time, however often the body reads it.
func once(n *node, body func(*node) *node) *node {
	if n.field != nil || n.constant {
		return body(n)
	}
	var cell column.Value
	reference := n.folded(cell)
	reference.constant, reference.eval = false, func(*functions.Frame) column.Value { return cell }
	inner := body(reference)
	outer := inner.folded(cell)
	outer.constant, outer.eval = false, func(f *functions.Frame) column.Value {
		cell = n.eval(f)
		return inner.eval(f)
	}
	return outer
}
