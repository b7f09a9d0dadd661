package selection

import (
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/internal/dialect"
	"github.com/sequentdb/sequent/sql/internal/flow"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/syntax"
)

// commonTable is a table of WITH. It is bound when it is first read.
type commonTable struct {
	name    string
	columns ast.Columns
	query   ast.SelectStatement
	// earlier is the table declared before it.
	earlier *commonTable
	// scope is that of its query.
	scope *scope
	// isShared tells that it is named more than once, so that its rows are kept.
	isShared, isRecursive bool

	relation *relation
	shared   *flow.Shared

	// While it is being bound, binding is set, and previous gives the rows of the round before once their types are known.
	binding  bool
	previous func(*scope) *relation
}

// declare returns a scope that has the tables of a WITH.
func (b *binder) declare(around *scope, with *ast.With, statement any) *scope {
	if with == nil {
		return around
	}
	in := *around
	mentions := mentionsIn(statement)
	for i, written := range with.Ctes {
		query, ok := written.Expr.(*ast.Subquery)
		name := strings.ToLower(written.As.String())
		if !ok {
			scalar.Refuse(codeSyntax, "the table %s of WITH needs a query", name)
		}
		if slices.ContainsFunc(with.Ctes[:i], func(earlier *ast.CommonTableExpr) bool { return strings.EqualFold(earlier.As.String(), name) }) {
			scalar.Refuse(codeDuplicateAlias, "Not unique table/alias: '%s'", written.As.String())
		}
		c := &commonTable{name: name, columns: written.Columns, query: query.Select, earlier: in.common, scope: in.inner()}
		inside := 0
		if with.Recursive {
			inside = mentionsIn(query.Select)[name]
			c.scope.common = c
		}
		c.isRecursive, c.isShared = inside > 0, mentions[name]-inside > 1
		in.common = c
	}
	return &in
}

// mentionsIn counts the names that stand for tables with no database.
func mentionsIn(statement any) map[string]int {
	mentions := map[string]int{}
	_ = dialect.Replace(statement, func(node any) (any, error) { // the visitor never fails
		if table, ok := node.(*ast.AliasedTableExpr); ok && table != nil {
			if name, isName := table.Expr.(ast.TableName); isName && name.DbQualifier.IsEmpty() {
				mentions[strings.ToLower(name.Name.String())]++
			}
		}
		if query, ok := node.(*ast.Select); ok && query != nil {
			countInClause(query, mentions)
		}
		return nil, nil
	})
	return mentions
}

// countInClause counts each name in a subquery of a MATCH_RECOGNIZE, which is still text. One too many only keeps some rows.
func countInClause(query *ast.Select, mentions map[string]int) {
	clause, _, _ := clauseIn(query)
	if strings.Contains(strings.ToUpper(clause), "SELECT") {
		for name := range syntax.Names(clause) {
			mentions[strings.ToLower(name.Name)]++
		}
	}
}

func (s *scope) commonNamed(name ast.TableName) *commonTable {
	for c := s.common; c != nil && name.DbQualifier.IsEmpty(); c = c.earlier {
		if strings.EqualFold(c.name, name.Name.String()) {
			return c
		}
	}
	return nil
}

func (b *binder) readCommon(in *scope, c *commonTable) *relation {
	switch {
	case c.previous != nil:
		return c.previous(in)
	case c.binding:
		scalar.Refuse(codeNeedsStart, "The recursive table '%s' must begin with a query that does not read it", c.name)
	case c.relation == nil:
		b.bindCommon(c)
	}
	if !c.isShared {
		return c.relation
	}
	reader := *c.relation
	reader.outputs, reader.count, reader.volatile = b.copies(c.relation.outputs), nil, false
	reader.events = func() *events { return b.keptEvents(c.relation, &reader) }
	reader.build = func(demand) *flow.Flow {
		if c.shared == nil {
			c.shared = b.run.Share(c.relation.build(c.relation.everything()), cellsOf(c.relation.outputs), nodesOf(c.relation.free))
		}
		return c.shared.Reader(cellsOf(reader.outputs), "The rows of "+c.name)
	}
	return &reader
}

func (b *binder) bindCommon(c *commonTable) {
	c.binding = true
	if c.isRecursive {
		c.relation = b.recursive(c)
	} else {
		c.relation = b.query(c.scope, c.query).renamed(c.columns)
	}
	c.binding = false
}

// copies returns like outputs in other cells.
func (b *binder) copies(outputs []output) []output {
	copies := make([]output, len(outputs))
	for i, out := range outputs {
		copies[i] = b.copied(out)
	}
	return copies
}
