// Package plan gives statements their meaning. It resolves the names and types
// of a query and turns it into a program for the engine, and it turns the
// statements that define streams and patterns into catalog definitions.
//
// Expressions are resolved and typed by go-mysql-server in a session of their
// own, in UTC, so that a query means the same whoever compiles it. Errors about
// the text are of type [*syntax.Error].
package plan

import (
	"errors"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// Plan is a compiled query, with what there is to say about it.
type Plan struct {
	*machine.Query
	// Pattern is set if the query is a named pattern's.
	Pattern *catalog.Pattern
	// IsCondition tells a query with WHEN from a sequence.
	IsCondition bool
	// Key describes the key's columns of a condition, which EVALUATE returns.
	Key []catalog.Column
	// Warnings say what is legal but seldom meant.
	Warnings []string
	// Steps are the rows of EXPLAIN, the warnings among them.
	Steps []Step
}

// Step is one row of EXPLAIN.
type Step struct{ Step, Detail string }

// Compile plans a query whose names without a database belong to the given one.
func Compile(c *catalog.Catalog, database string, q *syntax.Query) (*Plan, error) {
	return nil, errors.ErrUnsupported
}

// CompileTarget plans a query, or the query of a named pattern.
func CompileTarget(c *catalog.Catalog, database string, t syntax.Target) (*Plan, error) {
	return nil, errors.ErrUnsupported
}

// Compiler implements [machine.Compiler].
type Compiler struct{}

// CompilePattern implements [machine.Compiler].
func (Compiler) CompilePattern(c *catalog.Catalog, p *catalog.Pattern) (*machine.Query, error) {
	return nil, errors.ErrUnsupported
}

// Canonical implements [machine.Compiler].
func (Compiler) Canonical(t column.Type) func(column.Value) column.Value { return sqltype.Canonical(t) }

// DefinePattern checks CREATE PATTERN. It returns the part of the definition that the statement
// gives, and the plan for its warnings and inputs. It does not look whether the name is free.
func DefinePattern(c *catalog.Catalog, database string, s *syntax.CreatePattern) (*catalog.Pattern, *Plan, error) {
	return nil, nil, errors.ErrUnsupported
}
