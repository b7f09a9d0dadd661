package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// CompileColumn implements [machine.ColumnCompiler].
func (Compiler) CompileColumn(stream *catalog.Stream, index int) (machine.ComputedColumn, error) {
	e, err := syntax.ParseExpr(stream.Columns[index].Computed)
	if err != nil {
		return machine.ComputedColumn{}, err
	}
	m := newMySQL()
	m.ctx = m.ctx.WithContext(adapter.Stored(m.ctx.Context))
	return m.computedColumn(stream, index, e)
}

func (m mysql) computedColumn(stream *catalog.Stream, index int, e syntax.Expr) (c machine.ComputedColumn, err error) {
	if err := checkComputed(e); err != nil {
		return c, err
	}
	in := streamInput(stream, len(stream.Columns))
	in.isResult = true
	r, err := scope{mysql: m, variables: []*variable{{inputs: []*input{in}}}, inResult: true}.resolve(e)
	if err != nil {
		return c, err
	}
	for _, f := range r.fields {
		if at := f.sources[0].column; at >= index && stream.Columns[at].Computed != "" {
			return c, f.Errorf("a computed column can read only the computed columns before it")
		}
	}
	value, typ, err := r.value()
	if err != nil {
		return c, err
	}
	name, codec, sqlType := stream.Columns[index].Name, sqltype.CodecOf(typ), sqltype.SQL(typ)
	into, isText := sqltype.NewInput(&stream.Columns[index], time.UTC), codec.Class() == sqltype.Text
	frame := functions.Frame{Vars: []functions.Binding{{Event: &column.Event{}}}}
	return machine.ComputedColumn{From: in.read, Value: func(from []column.Value) (column.Value, error) {
		frame.Vars[0].Event.Values, frame.Err = from, nil
		switch v := value(&frame); {
		case frame.Err != nil:
			return column.Value{}, &sqltype.Misfit{Column: name, Cause: fmt.Sprint(frame.Err)}
		case v.IsNull():
			return into.Null()
		case isText:
			return into.Text(v.Clone().Text)
		default:
			return into.Typed(codec.Box(v.Clone()), sqlType)
		}
	}}, nil
}

func checkComputed(e syntax.Expr) (err error) {
	syntax.Walk(e, func(e syntax.Expr) bool {
		switch e := e.(type) {
		case *syntax.Aggregate, *syntax.Temporal:
			err = e.Position().Errorf("a computed column reads only its own event").Hintf("write %s in a query", e)
		case syntax.Token:
			if e.IsName() && isBuiltinColumn(e.Value()) {
				err = e.Errorf("%s is not known yet when a column is computed", e.Value())
			}
		}
		return err == nil
	})
	return err
}

// checkComputed is for when the stream has all its columns. The definitions are those of its last.
func (d streamDefiner) checkComputed(definitions []syntax.ColumnDef) error {
	first := len(d.stream.Columns) - len(definitions)
	for i, def := range definitions {
		if def.Computed == nil {
			continue
		}
		if _, err := d.mysql.computedColumn(d.stream, first+i, def.Computed); err != nil {
			return err
		}
	}
	if !slices.ContainsFunc(d.stream.Columns, func(c catalog.Column) bool { return c.Computed == "" }) {
		return definitions[0].Name.Errorf("a stream needs a column that is not computed")
	}
	return nil
}
