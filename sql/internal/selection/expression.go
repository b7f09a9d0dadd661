package selection

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql"
	gms "github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/expression/function"
	"github.com/dolthub/go-mysql-server/sql/plan"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/internal/aggregate"
	"github.com/sequentdb/sequent/sql/internal/builtin"
	"github.com/sequentdb/sequent/sql/internal/columnar"
	"github.com/sequentdb/sequent/sql/internal/dialect"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// expression is a compiled node, with what planning must know of it.
type expression struct {
	node *scalar.Node
	// function names the call in the registry, if it is one.
	function string
	args     []*expression
	// spell writes the expression, given the texts of its arguments.
	spell func(args []string) string

	// field is set if the expression only reads that. reads has the fields that a subquery takes from around it.
	field *field
	reads []*field

	volatile bool
	// anyValue lets the arguments differ within a group.
	anyValue bool
	// key is made by identity.
	key string
	// session is what a call was built with, and columnar is made by byColumn.
	session  *scalar.Session
	columnar *columnar.Expr
}

func reading(f *field) *expression { return &expression{node: f.node, field: f} }

func leaf(node *scalar.Node, written ast.SQLNode) *expression {
	return &expression{node: node, spell: func([]string) string { return ast.String(written) }}
}

func (e *expression) String() string {
	switch {
	case e.field == nil:
		return e.spelled((*expression).String)
	case e.field.Table != "":
		return e.field.Table + "." + e.field.Name
	}
	return e.field.Name
}

func (e *expression) spelled(textOf func(*expression) string) string {
	args := make([]string, len(e.args))
	for i, arg := range e.args {
		args[i] = textOf(arg)
	}
	return e.spell(args)
}

// identity is the same for two expressions that are the same once their names are resolved.
func (e *expression) identity() string {
	switch {
	case e.key != "":
	case e.field != nil:
		e.key = "\x00" + strconv.Itoa(e.field.id)
	default:
		e.key = e.spelled((*expression).identity)
	}
	return e.key
}

func (e *expression) eachField(visit func(*field)) {
	if e.field != nil {
		visit(e.field)
	}
	for _, f := range e.reads {
		visit(f)
	}
	for _, arg := range e.args {
		arg.eachField(visit)
	}
}

func (e *expression) readsAny(is func(*field) bool) (found bool) {
	e.eachField(func(f *field) { found = found || is(f) })
	return found
}

func (e *expression) readsNothing() bool { return !e.readsAny(func(*field) bool { return true }) }

// held is the node to sort and group by: in the hour that a clock shows twice, a TIMESTAMP column goes by its instants.
func (e *expression) held() *scalar.Node {
	if e.field != nil {
		return e.field.held()
	}
	return e.node
}

// conjuncts splits a condition at its ANDs.
func (e *expression) conjuncts() (all []*expression) {
	if e.function != "and" {
		return []*expression{e}
	}
	for _, arg := range e.args {
		all = append(all, arg.conjuncts()...)
	}
	return all
}

func compiled(all []*expression) []*scalar.Node {
	nodes := make([]*scalar.Node, len(all))
	for i, e := range all {
		nodes[i] = e.node
	}
	return nodes
}

func anyVolatile(all []*expression) bool {
	return slices.ContainsFunc(all, func(e *expression) bool { return e.volatile })
}

// value binds an expression that must not be a row.
func (b *binder) value(in *scope, e ast.Expr) *expression {
	bound := b.operand(in, e)
	scalar.RefuseRows(bound.node)
	return bound
}

func (b *binder) operands(in *scope, all []ast.Expr) []*expression {
	bound := make([]*expression, len(all))
	for i, e := range all {
		bound[i] = b.operand(in, e)
	}
	return bound
}

// operand binds an expression or a row of them.
func (b *binder) operand(in *scope, e ast.Expr) *expression {
	b.grow()
	return in.asGrouped(b.ungrouped(in, e))
}

func (b *binder) ungrouped(in *scope, e ast.Expr) *expression {
	switch e := e.(type) {
	case *ast.ParenExpr:
		return b.ungrouped(in, e.Expr)
	case *ast.ColName:
		if isVariable(e) {
			return b.byLibrary(e, nil)
		}
		return b.column(in, e)
	case *ast.NullVal:
		return leaf(scalar.Null(), e)
	case *ast.SQLVal:
		if lowered, ok := dialect.LowerExpr(e).(ast.InjectedExpr); ok {
			return b.injected(in, lowered)
		}
	case ast.InjectedExpr:
		return b.injected(in, e)
	case ast.ValTuple:
		return b.call("row", b.operands(in, e)...)
	case *ast.FuncExpr:
		return b.function(in, e)
	case *ast.GroupConcatExpr:
		return b.concatenation(in, e)
	case *ast.Subquery:
		return b.onlyRow(in, e)
	case *ast.ExistsExpr:
		return b.exists(in, e)
	case *ast.ComparisonExpr:
		return b.comparisonWithRows(in, e)
	case *ast.ValuesFuncExpr:
		if b.outside != nil {
			return b.outside(e)
		}
		b.column(in, e.Name)
		return leaf(scalar.Null(), e)
	case *ast.Default:
		scalar.Refuse(scalar.CodeUnsupported, "DEFAULT() is not supported in a SELECT")
	case ast.BoolVal:
		return leaf(scalar.Condition(nil).WithValue(column.BoolValue(bool(e))), e)
	}
	return b.byLibrary(e, nil)
}

func isVariable(name *ast.ColName) bool {
	return strings.HasPrefix(name.Name.String(), "@") || strings.HasPrefix(name.Qualifier.Name.String(), "@")
}

func (b *binder) injected(in *scope, e ast.InjectedExpr) *expression {
	form, isCall := dialect.FormOf(e)
	if !isCall {
		resolved, err := e.Expression.WithResolvedChildren(b.ctx, nil)
		check(err)
		return leaf(adapter.NodeOf(b.ctx, resolved.(sql.Expression)), e)
	}
	if quantified := b.quantified(in, form.Function.Name, e.Children); quantified != nil {
		return quantified
	}
	if in.stored {
		return b.applyStored(form, b.operands(in, e.Children))
	}
	return b.apply(b.session, form, b.operands(in, e.Children))
}

// applyStored is for a call in a view, which was accepted once and must not be refused now.
func (b *binder) applyStored(form adapter.Form, args []*expression) (e *expression) {
	session := *b.session
	session.Stored = true
	_, refusal := scalar.Compiling(func() *scalar.Node {
		e = b.apply(&session, form, args)
		return e.node
	})
	if refusal == nil {
		return e
	}
	released, err := form.AsReleased(b.ctx, b.boxed(args), refusal)
	check(err)
	return &expression{node: adapter.NodeOf(b.ctx, released), args: args, spell: form.Text, volatile: anyVolatile(args)}
}

// boxed returns some arguments for one of the library's functions.
func (b *binder) boxed(args []*expression) []sql.Expression {
	boxed := make([]sql.Expression, len(args))
	for i, arg := range args {
		boxed[i] = adapter.Operand(arg.node, b.run.Frame, arg)
	}
	return boxed
}

// call applies a function of the registry.
func (b *binder) call(name string, args ...*expression) *expression {
	return b.apply(b.session, dialect.FormNamed(name), args)
}

func (b *binder) apply(session *scalar.Session, form adapter.Form, args []*expression) *expression {
	e := &expression{function: form.Function.Name, args: args, spell: form.Text, volatile: form.Function.Volatile || anyVolatile(args)}
	nodes := compiled(args)
	if e.readsInstants() {
		session, nodes[0] = new(*session), args[0].held()
		session.Zone = time.UTC
	}
	e.node, e.session = form.Function.Call(session, nodes, e), session
	return e
}

// readsInstants tells UNIX_TIMESTAMP of a TIMESTAMP column, which needs no zone.
func (e *expression) readsInstants() bool {
	return e.function == "unix_timestamp" && len(e.args) == 1 && e.args[0].held() != e.args[0].node
}

// arguments returns those of a call. A star is left out.
func arguments(items ast.SelectExprs) (args []ast.Expr, hasStar bool) {
	for _, item := range items {
		if aliased, ok := item.(*ast.AliasedExpr); ok {
			args = append(args, aliased.Expr)
		} else {
			hasStar = true
		}
	}
	return args, hasStar
}

// function binds a call that lowering has left.
func (b *binder) function(in *scope, call *ast.FuncExpr) *expression {
	name := call.Name.Lowered()
	args, hasStar := arguments(call.Exprs)
	switch {
	case hasStar && (name != "count" || len(call.Exprs) > 1 || call.Distinct):
		scalar.Refuse(codeSyntax, "* can only be the one argument of COUNT")
	case hasStar:
		args = []ast.Expr{ast.BoolVal(true)}
	}
	switch {
	case !call.Qualifier.IsEmpty():
		check(sql.ErrFunctionNotFound.New(call.Qualifier.String() + "." + name))
	case call.Over != nil:
		return b.windowCall(in, call, args)
	case aggregate.Exists(name):
		return b.aggregate(in, &aggregate.Call{Name: name, Distinct: call.Distinct}, args, nil)
	case call.Distinct, builtin.Lookup(name) != nil:
		scalar.Refuse(codeSyntax, "%s takes no DISTINCT", strings.ToUpper(name))
	case name == "grouping":
		return b.grouping(in, args)
	case name == "any_value" && len(args) == 1:
		arg := b.value(in, args[0])
		return &expression{node: arg.node, args: []*expression{arg}, spell: calling(name), volatile: arg.volatile, anyValue: true}
	case name == grammar.AllMarker, name == grammar.AnyMarker, name == grammar.RollupMarker:
		scalar.Refuse(codeSyntax, "ALL, ANY and WITH ROLLUP cannot stand here")
	}
	if slices.ContainsFunc(args, isInterval) { // which none of them takes; the likelier mistake is in the name
		b.byLibrary(&ast.FuncExpr{Name: call.Name, Auth: call.Auth}, nil)
	}
	return b.libraryCall(call, b.operands(in, args))
}

func isInterval(e ast.Expr) bool {
	_, is := e.(*ast.IntervalExpr)
	return is
}

func calling(name string) func([]string) string {
	return func(args []string) string { return fmt.Sprintf("%s(%s)", name, strings.Join(args, ", ")) }
}

// libraryCall has go-mysql-server evaluate one of its own functions.
func (b *binder) libraryCall(call *ast.FuncExpr, args []*expression) *expression {
	scalar.RefuseRows(compiled(args)...)
	standIn := *call
	standIn.Exprs = nil
	for _, arg := range b.boxed(args) {
		standIn.Exprs = append(standIn.Exprs, &ast.AliasedExpr{Expr: dialect.Resolved(arg)})
	}
	e := b.byLibrary(&standIn, args)
	e.spell = calling(call.Name.Lowered())
	return e
}

func (b *binder) byLibrary(written ast.Expr, args []*expression) *expression {
	bound, err := b.Catalog.Resolve(b.ctx, &ast.Select{SelectExprs: ast.SelectExprs{&ast.AliasedExpr{Expr: written}}})
	check(err)
	project, ok := bound.(*plan.Project)
	if !ok || !plan.IsDualTable(tableOf(project.Child)) {
		scalar.Refuse(codeSyntax, "%s needs an OVER clause", ast.String(written))
	}
	resolved := project.Projections[0]
	e := leaf(adapter.NodeOf(b.ctx, resolved), written)
	e.args = args
	e.volatile = anyVolatile(args) || b.isVolatile(resolved)
	return e
}

func tableOf(n sql.Node) sql.Table {
	if table, ok := n.(*plan.ResolvedTable); ok {
		return table.Table
	}
	return nil
}

func (b *binder) isVolatile(resolved sql.Expression) bool {
	switch e := resolved.(type) {
	case *gms.Alias:
		return b.isVolatile(e.Child)
	case *gms.UserVar:
		return b.Assigns
	case *function.Sleep:
		return true
	case *function.Database, function.User, function.ConnectionID:
		return false
	case sql.NonDeterministicExpression:
		return e.IsNonDeterministic()
	}
	return false
}

// constant returns the value of an expression that reads no column.
func (b *binder) constant(e *expression, what string) column.Value {
	if !e.readsNothing() || e.volatile {
		scalar.Refuse(scalar.CodeWrongArguments, "%s must be constant", what)
	}
	v := e.node.Eval(b.run.Frame)
	check(b.run.Err)
	return v
}
