// Package compile turns go-mysql-server's resolved expressions into closures
// over unboxed values.
//
// Types and results follow MySQL's rules, worked out here from the types of the
// fields. What has no closure of its own is evaluated by go-mysql-server, in
// UTC, on arguments that are still compiled.
package compile

import (
	"fmt"
	"math"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// Field says how a part of an expression is read from a frame.
type Field struct {
	Type column.Type
	// Var and Slot mean Vars[Var].Event.Values[Slot], the fastest thing to read.
	Var, Slot int
	// Read, if set, gives the value instead. It is NULL or of Type.
	Read functions.Expr
}

// Resolver is asked about every node of an expression, outermost first. It
// claims each GetField, and any other node whose value the caller supplies.
type Resolver func(sql.Expression) (Field, bool)

// Expr compiles an expression, and returns the type of its values.
func Expr(e sql.Expression, resolve Resolver) (functions.Expr, column.Type, error) {
	n, err := compileRoot(e, resolve)
	if err != nil {
		return nil, column.Type{}, err
	}
	return n.fitted().eval, n.typ, nil
}

// Predicate compiles a condition.
func Predicate(e sql.Expression, resolve Resolver) (functions.Predicate, error) {
	n, err := compileRoot(e, resolve)
	if err != nil {
		return nil, err
	}
	return n.condition().holds, nil
}

// compiler holds what the nodes of one expression share.
type compiler struct {
	resolve Resolver
	ctx     *sql.Context
	// variables counts the nodes so far that are no constants.
	variables int
}

// compileRoot also catches refusals, which leave the recursion by a panic as go-mysql-server's own faults do.
func compileRoot(e sql.Expression, resolve Resolver) (n *node, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = asError(cause)
		}
	}()
	c := &compiler{resolve: resolve, ctx: sqltype.NewUTCContext()}
	return c.compile(e), nil
}

func refuse(format string, arguments ...any) { panic(fmt.Errorf(format, arguments...)) }

func asError(cause any) error {
	if err, ok := cause.(error); ok {
		return err
	}
	return fmt.Errorf("%v", cause)
}

func (c *compiler) compile(e sql.Expression) *node {
	if field, ok := c.resolve(e); ok {
		c.variables++
		return fieldNode(field)
	}
	before := c.variables
	if varying, ok := e.(sql.NonDeterministicExpression); ok && varying.IsNonDeterministic() {
		c.variables++
	}
	n := c.operator(e)
	if n == nil {
		n = c.function(e)
	}
	if c.variables == before && !n.constant {
		// A constant that fails stays as it is, since its branch may never be taken.
		var frame functions.Frame
		if value := n.eval(&frame); frame.Err == nil {
			return n.folded(value)
		}
		c.variables++
	}
	return n
}

func (c *compiler) compileAll(all []sql.Expression) []*node {
	nodes := make([]*node, len(all))
	for i, e := range all {
		nodes[i] = c.compile(e)
	}
	return nodes
}

// operator compiles all but calls of functions, for which it returns nil.
func (c *compiler) operator(e sql.Expression) *node {
	switch e := e.(type) {
	case *expression.Literal:
		return c.literal(e)
	case *expression.Alias:
		return c.compile(e.Child)
	case *expression.GetField, *expression.BindVar, *plan.Subquery, expression.Tuple:
		refuse("%s cannot be used here", e)
	case *expression.CollatedExpression:
		collation, _ := e.CollationCoercibility(c.ctx)
		n := *c.compile(e.Child()).as(sqltype.TextType(collation))
		n.coercibility = explicitCollation
		return &n
	case *expression.And:
		return and(c.compile(e.LeftChild), c.compile(e.RightChild))
	case *expression.Or:
		return or(c.compile(e.LeftChild), c.compile(e.RightChild))
	case *expression.Xor:
		return compareNodes(c.compile(e.LeftChild).truth(), less|greater, c.compile(e.RightChild).truth())
	case *expression.Not:
		return not(c.compile(e.Child))
	case *expression.IsNull:
		return isNull(c.compile(e.Child))
	case *expression.IsTrue:
		return c.isTrue(e)
	case *expression.Between:
		return c.between(e)
	case *expression.InTuple:
		return c.in(e)
	case *expression.Like:
		return c.like(e)
	case *expression.Case:
		return c.choice(e)
	case *expression.UnaryMinus:
		return c.negation(e)
	case expression.ArithmeticOp:
		return c.arithmetic(e)
	case expression.Comparer:
		return c.comparison(e)
	}
	return nil
}

func (c *compiler) literal(e *expression.Literal) *node {
	value, err := sqltype.Natural(e.Val)
	if err != nil {
		panic(err)
	}
	declared := e.Type(c.ctx)
	t, err := sqltype.Of(declared)
	switch {
	case value.IsNull():
		n := constant(textType, value)
		n.untyped = true
		return n
	case types.IsBoolean(declared):
		return constant(booleanType, value)
	case types.IsInteger(declared) && declared != types.Uint64:
		// go-mysql-server takes 200 for an unsigned byte, but MySQL's literals are signed.
		t, value.Kind = bigintType, column.Int
	case value.Kind == column.Decimal || value.Kind == column.WideDecimal:
		d := functions.ToAPD(value)
		n := constant(sqltype.DecimalType(max(int(d.NumDigits())+int(d.Exponent), 1), -int(d.Exponent)), value)
		n.loose = true
		return n
	case types.IsTextOnly(declared):
		t = textType // Not the collation of the session that happened to parse it.
	case err != nil:
		panic(err)
	default:
		if value, err = sqltype.CodecOf(t).Unbox(e.Val); err != nil {
			panic(err)
		}
	}
	n := constant(t, value)
	if t == bigintType {
		n.whole = int(math.Log10(math.Abs(float64(value.Bits))+1)) + 1
	}
	return n
}
