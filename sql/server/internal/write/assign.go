package write

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// Binder resolves a SELECT as the session's user.
type Binder func(*ast.Select) (sql.Node, error)

// NewLoader checks a statement against its stream. The assignments are those of its SET clause.
func NewLoader(ctx *sql.Context, stream *catalog.Stream, load *Load, set ast.AssignmentExprs, bind Binder) (*Loader, error) {
	l := &Loader{load: load}
	fields := load.Fields
	if fields == nil {
		for i := range stream.Columns {
			if stream.Columns[i].Computed == "" {
				fields = append(fields, Destination{Name: stream.Columns[i].Name})
			}
		}
	}
	names := []string{}
	for _, field := range fields {
		index := -1
		if !field.IsVariable {
			index, _ = FindColumn(stream, field.Name) // NewTarget reports it.
			names = append(names, field.Name)
		}
		l.slots = append(l.slots, index)
	}
	for _, assignment := range set {
		if name := assignment.Name.Name; !slices.ContainsFunc(names, name.EqualString) {
			names = append(names, name.String())
		}
	}
	var err error
	if l.Target, err = NewTarget(stream, names, sqltype.Zone(ctx)); err != nil {
		return nil, err
	}
	if len(set) > 0 {
		if l.assignments, err = newAssignments(ctx, l.Target, fields, set, bind); err != nil {
			return nil, err
		}
	}
	if l.decoder, err = decoderOf(load.CharacterSet); err != nil {
		return nil, err
	}
	return l, load.Check()
}

// assignments evaluates a SET clause, on a row that has a line's fields and then the stream's columns.
type assignments struct {
	ctx     *sql.Context
	columns []int
	// values is nil for DEFAULT.
	values []sql.Expression
	row    sql.Row
	// fields lists the variables that are read, and codecs has an entry for each column that is.
	fields []int
	codecs []*sqltype.Codec
}

func newAssignments(ctx *sql.Context, t *Target, fields []Destination, set ast.AssignmentExprs, bind Binder) (*assignments, error) {
	a := &assignments{ctx: ctx, row: make(sql.Row, len(fields)+len(t.row)), codecs: make([]*sqltype.Codec, len(t.row))}
	for _, assignment := range set {
		index, _ := FindColumn(t.Stream, assignment.Name.Name.String()) // NewTarget has found it.
		var value sql.Expression
		if _, isDefault := assignment.Expr.(*ast.Default); !isDefault {
			source, err := a.withOperands(assignment.Expr, t, fields)
			if err == nil {
				value, err = resolve(ctx, source, bind)
			}
			if err != nil {
				return nil, err
			}
		}
		a.columns, a.values = append(a.columns, index), append(a.values, value)
	}
	return a, nil
}

// withOperands makes the names in an expression read the row.
func (a *assignments) withOperands(e ast.Expr, t *Target, fields []Destination) (ast.Expr, error) {
	var names []*ast.ColName
	err := ast.Walk(func(node ast.SQLNode) (bool, error) {
		switch node := node.(type) {
		case *ast.Subquery:
			return false, errors.New("the SET clause of LOAD DATA cannot have a subquery")
		case *ast.ColName:
			if node != nil {
				names = append(names, node)
			}
		}
		return true, nil
	}, e)
	for _, name := range names {
		var read *expression.GetField
		if index, err := FindColumn(t.Stream, name.Name.String()); err == nil {
			declared := &t.Stream.Columns[index]
			a.codecs[index] = sqltype.CodecOf(declared.Type).In(t.zone)
			read = expression.NewGetField(len(fields)+index, sqltype.SQL(declared.Type), declared.Name, true)
		} else if index := slices.IndexFunc(fields, func(d Destination) bool { return name.Name.EqualString(d.Name) }); index >= 0 {
			a.fields = append(a.fields, index)
			read = expression.NewGetField(index, types.LongText, fields[index].Name, true)
		} else {
			continue
		}
		e = ast.ReplaceExpr(e, name, ast.InjectedExpr{Expression: operand{read}, Auth: ast.AuthInformation{AuthType: ast.AuthType_IGNORE}})
	}
	return e, err
}

// operand hides a field from the planner, which would look for it in a table.
type operand struct{ sql.Expression }

func (o operand) WithResolvedChildren(context.Context, []any) (any, error) { return o, nil }

func resolve(ctx *sql.Context, e ast.Expr, bind Binder) (sql.Expression, error) {
	node, err := bind(SelectOf(e))
	if err != nil {
		return nil, err
	}
	projection, ok := node.(sql.Projector)
	if !ok || !projection.ProjectedExprs()[0].Resolved() {
		return nil, errors.New("the SET clause of LOAD DATA takes expressions on one row")
	}
	resolved, _, err := transform.Expr(ctx, projection.ProjectedExprs()[0],
		func(_ *sql.Context, e sql.Expression) (sql.Expression, transform.TreeIdentity, error) {
			if hidden, ok := e.(operand); ok {
				return hidden.Expression, transform.NewTree, nil
			}
			return e, transform.SameTree, nil
		})
	return resolved, err
}

// SelectOf returns the SELECT that evaluates some expressions.
func SelectOf(all ...ast.Expr) *ast.Select {
	query := &ast.Select{}
	for i, e := range all {
		query.SelectExprs = append(query.SelectExprs, &ast.AliasedExpr{Expr: e, As: ast.NewColIdent(fmt.Sprint("value ", i))})
	}
	return query
}

func (a *assignments) apply(l *Loader, fields []field) error {
	for _, i := range a.fields {
		if a.row[i] = fields[i].text; fields[i].null {
			a.row[i] = nil
		}
	}
	for _, index := range a.columns {
		if !slices.Contains(l.slots, index) {
			l.row[index] = column.Value{} // It still has the value of the row before.
		}
	}
	for i, index := range a.columns {
		for read, codec := range a.codecs {
			if codec != nil {
				a.row[len(l.slots)+read] = codec.Box(l.row[read])
			}
		}
		var err error
		if l.row[index], err = a.evaluate(a.values[i], l.inputs[index]); err != nil {
			return err
		}
		l.keep(&l.row[index])
	}
	return nil
}

func (a *assignments) evaluate(value sql.Expression, input *sqltype.Input) (column.Value, error) {
	if value == nil {
		return input.Default()
	}
	boxed, err := value.Eval(a.ctx, a.row)
	if err != nil {
		return column.Value{}, err
	}
	// As in MySQL's strict mode, a value that was cut or could not be read is an error. STR_TO_DATE only warns.
	if a.ctx.WarningCount() > 0 {
		return column.Value{}, &sqltype.Misfit{Code: a.ctx.Warnings()[0].Code, Cause: a.ctx.Warnings()[0].Message}
	}
	return input.Typed(boxed, value.Type(a.ctx))
}
