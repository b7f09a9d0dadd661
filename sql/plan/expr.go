package plan

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/internal/aggregate"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// resolved is an expression with its names and types known. MySQL sees each field as a column of one table.
type resolved struct {
	syntax.Expr
	ctx  *sql.Context
	expr sql.Expression
	// fields are those that expr reads, under names.
	fields []*field
	names  readNames
	byName map[string]*field
}

// resolve checks an expression and finds its fields. It asks for no column to be read, but
// does register the aggregates and temporal calls that it meets.
func (s scope) resolve(e syntax.Expr) (*resolved, error) {
	if err := checkDeterministic(e); err != nil {
		return nil, err
	}
	t, err := s.translate(e)
	if err != nil {
		return nil, err
	}
	parsed, err := t.parse()
	if err != nil {
		return nil, err
	}
	if err := t.askTables(parsed); err != nil {
		return nil, err
	}
	return t.bind(parsed)
}

// bind resolves the expression's tree, or a part of that.
func (t *translation) bind(parsed sqlparser.Expr) (*resolved, error) {
	s := t.scope
	types := map[string]column.Type{}
	for name, f := range t.fields {
		if f.variable != nil {
			types[name] = f.typ
		}
	}
	bound, err := s.mysql.scalar(parsed, types)
	if err != nil {
		return nil, t.resolutionError(err)
	}
	r := &resolved{Expr: t.Expr, ctx: s.mysql.ctx, byName: t.fields}
	if r.expr, r.names, err = s.mysql.named(t.Translation, bound); err != nil {
		return nil, err
	}
	for _, name := range r.names.inOrder {
		r.fields = append(r.fields, t.fields[name])
	}
	return r, nil
}

// readNames are the names, in small letters, of the columns that an expression reads.
type readNames struct {
	inOrder []string
	byNode  map[*expression.GetField]string
}

// of returns "" for a node that reads no column.
func (n readNames) of(e sql.Expression) string {
	get, _ := e.(*expression.GetField)
	return n.byNode[get]
}

// named checks a bound expression, and gives each stand-in back its text, for the errors of evaluation.
func (m mysql) named(t *grammar.Translation, bound sql.Expression) (sql.Expression, readNames, error) {
	written := map[string]string{}
	for _, standIn := range t.StandIns {
		written[standIn.Name] = standIn.Node.String()
	}
	names := readNames{byNode: map[*expression.GetField]string{}}
	bound, _, err := transform.Expr(m.ctx, bound, func(ctx *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
		get, ok := e.(*expression.GetField)
		if !ok {
			return e, transform.SameTree, nil
		}
		name := strings.ToLower(get.Name())
		renamed := expression.NewGetField(get.Index(), get.Type(ctx), cmp.Or(written[name], get.Name()), true)
		names.inOrder, names.byNode[renamed] = append(names.inOrder, name), name
		return renamed, transform.NewTree, nil
	})
	if err == nil {
		err = m.checkResolved(bound)
	}
	if err != nil {
		return nil, names, t.Expr.Position().Errorf("%w", err)
	}
	return bound, names, nil
}

// resolveOutsideAggregate also refuses b[] and b[..i-1] with no aggregate around them.
func (s scope) resolveOutsideAggregate(e syntax.Expr) (*resolved, error) {
	r, err := s.resolve(e)
	if err != nil {
		return nil, err
	}
	for _, f := range r.fields {
		if f.isRange() && f.ofRun == nil {
			return nil, f.Errorf("this stands for many events, so it needs an aggregate around it").Hintf(aggregate.RunHint)
		}
	}
	return r, nil
}

func (r *resolved) fieldOf(e sql.Expression) *field { return r.byName[r.names.of(e)] }

// part returns one of the expression's own nodes as an expression.
func (r *resolved) part(e sql.Expression) *resolved {
	part := *r
	part.expr, part.fields = e, nil
	sql.Inspect(r.ctx, e, func(_ *sql.Context, e sql.Expression) bool {
		if f := r.fieldOf(e); f != nil {
			part.fields = append(part.fields, f)
		}
		return true
	})
	return &part
}

// takeSlots asks for the columns to be read, in the order of the fields. Saved events have
// their values in that order, so it must not depend on how the expression is compiled.
func (r *resolved) takeSlots() {
	for _, f := range r.fields {
		f.bind()
	}
}

// compile returns a new node, and asks for the columns that it reads.
func (r *resolved) compile() (*scalar.Node, error) {
	r.takeSlots()
	return compileNode(r.ctx, r.Expr, r.expr, func(e sql.Expression) *scalar.Node {
		if f := r.fieldOf(e); f != nil {
			return f.bind()
		}
		return nil
	})
}

func compileNode(ctx *sql.Context, written syntax.Expr, bound sql.Expression, leaves adapter.Leaves) (*scalar.Node, error) {
	n, err := adapter.Compile(ctx, bound, leaves)
	if err != nil {
		return nil, written.Position().Errorf("%w", err)
	}
	return n, nil
}

func (r *resolved) value() (functions.Expr, column.Type, error) {
	n, err := r.compile()
	if err != nil {
		return nil, column.Type{}, err
	}
	return n.Fitted().Eval, n.Type, nil
}

func (r *resolved) predicate() (functions.Predicate, error) {
	n, err := r.compile()
	if err != nil {
		return nil, err
	}
	return n.Holds(), nil
}

func (s scope) predicate(e syntax.Expr) (functions.Predicate, error) {
	r, err := s.resolveOutsideAggregate(e)
	if err != nil {
		return nil, err
	}
	return r.predicate()
}

func (s scope) conjuncts(e syntax.Expr) (all []*resolved, err error) {
	for _, conjunct := range syntax.Conjuncts(e) {
		r, err := s.resolveOutsideAggregate(conjunct)
		if err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, nil
}
