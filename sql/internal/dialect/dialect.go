// Package dialect makes MySQL's text mean what it does in MySQL. [Lower] turns the operators and functions of a syntax
// tree into calls of the registry, for both languages. The rest serves the statements that go-mysql-server plans, which
// are all but SELECT: Function as names are bound, Bound before a plan is chosen, and Analyzed after.
package dialect

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"

	"github.com/sequentdb/sequent/sql/internal/builtin"
	"github.com/sequentdb/sequent/sql/syntax"
)

// builder makes a call of the function with a name.
type builder func(ctx *sql.Context, name string, args []sql.Expression) (sql.Expression, error)

var library = function.NewRegistry()

// libraryCall is the builder of go-mysql-server's own functions.
func libraryCall(ctx *sql.Context, name string, args []sql.Expression) (sql.Expression, error) {
	return library[name].NewInstance(ctx, args)
}

var builders = map[string]builder{
	"session_user": sessionUser, "system_user": sessionUser,
	syntax.AssignFunction: newAssignment,
}

// Function returns the function to use in place of the library's, if there is one.
func Function(name string) (sql.Function, bool) {
	name = strings.ToLower(name)
	build, ok := builders[name]
	if !ok {
		return nil, false
	}
	return sql.FunctionN{Name: name, Fn: func(ctx *sql.Context, args ...sql.Expression) (sql.Expression, error) {
		return build(ctx, name, args)
	}}, true
}

func sessionUser(ctx *sql.Context, _ string, args []sql.Expression) (sql.Expression, error) {
	return libraryCall(ctx, "user", args)
}

// Bound corrects a plan whose names are bound.
func Bound(ctx *sql.Context, node sql.Node) (sql.Node, error) {
	node, _, err := Everywhere(ctx, node, func(ctx *sql.Context, n sql.Node) (sql.Node, transform.TreeIdentity, error) {
		switch n.(type) {
		case *plan.Filter, *plan.JoinNode:
			return exposeConditions(ctx, n)
		}
		return n, transform.SameTree, nil
	})
	return node, err
}

// Analyzed corrects a finished plan.
func Analyzed(ctx *sql.Context, node sql.Node) (sql.Node, error) {
	node, _, err := Everywhere(ctx, node, func(ctx *sql.Context, n sql.Node) (sql.Node, transform.TreeIdentity, error) {
		switch library := n.(type) {
		case *plan.JSONTable:
			table, err := newJSONTable(ctx, library)
			return table, transform.NewTree, err
		case *plan.Filter, *plan.JoinNode:
			return transform.OneNodeExprsWithNode(ctx, n, withoutLookups)
		case *plan.Sort, *plan.HashLookup, *plan.CachedResults: // These keep all their input.
			counted, err := n.WithChildren(ctx, held{n.Children()[0]})
			return counted, transform.NewTree, err
		}
		return n, transform.SameTree, nil
	})
	return node, err
}

// FunctionNames lists the functions that SQL can call, for suggestions.
func FunctionNames() []string {
	names := syntax.TemporalFunctions()
	for _, f := range function.BuiltIns {
		names = append(names, strings.ToUpper(f.FunctionName()))
	}
	for _, name := range builtin.Names() {
		names = append(names, strings.ToUpper(name))
	}
	return names
}
