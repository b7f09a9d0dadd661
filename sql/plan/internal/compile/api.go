// Package compile turns go-mysql-server's resolved expressions into closures over unboxed values.
package compile

import (
	"errors"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/functions"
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
	return nil, column.Type{}, errors.ErrUnsupported
}

// Predicate compiles a condition.
func Predicate(e sql.Expression, resolve Resolver) (functions.Predicate, error) {
	return nil, errors.ErrUnsupported
}

// Filter returns a filter passed by every event for which all the conjuncts
// hold, or nil if it would pass all. The resolver claims the stream's declared
// columns, with Slot the column's number, and may leave other fields unclaimed.
func Filter(conjuncts []sql.Expression, resolve Resolver) column.Filter { return nil }
