package write

import (
	"math/big"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// rowsPerEvaluation is how many rows of VALUES share one SELECT for their expressions.
const rowsPerEvaluation = 16

// planInsert checks an INSERT of any form.
func (w *Writer) planInsert(ctx *sql.Context, stream *catalog.Stream, p *sqlparser.Insert, text string) (action.Action, error) {
	const advice = "use INSERT IGNORE to skip the rows that are there already"
	switch {
	case p.Action == sqlparser.ReplaceStr:
		return action.Action{}, appendOnly(stream, "REPLACE", advice)
	case len(p.OnDup) > 0:
		return action.Action{}, appendOnly(stream, "ON DUPLICATE KEY UPDATE", advice)
	case len(p.Returning) > 0 || len(p.Partitions) > 0:
		return action.Action{}, failure.New(mysql.ERNotSupportedYet, "an INSERT into a stream takes no RETURNING or PARTITION clause")
	}
	var columns []string
	for _, name := range p.Columns {
		columns = append(columns, name.String())
	}
	target, err := w.targetOf(ctx, stream, columns)
	if err != nil {
		return action.Action{}, err
	}
	var fill func(*sql.Context) error
	switch rows := p.Rows.(type) {
	case *sqlparser.AliasedValues:
		fill = func(ctx *sql.Context) error { return w.insertValues(ctx, target, rows.Values, text) }
	case sqlparser.Values:
		fill = func(ctx *sql.Context) error { return w.insertValues(ctx, target, rows, text) }
	case sqlparser.SelectStatement:
		if p.With != nil {
			rows.SetWith(p.With)
		}
		fill, err = w.planInsertSelect(ctx, target, rows, text)
	default:
		err = failure.New(mysql.ERNotSupportedYet, "an INSERT into a stream takes VALUES, SET or a SELECT")
	}
	return action.Action{Run: func(ctx *sql.Context, out *action.Output) error {
		return w.writeRows(ctx, target, p.Ignore != "", out, func() error { return fill(ctx) })
	}}, err
}

func (w *Writer) planInsertSelect(ctx *sql.Context, target *Target, query sqlparser.SelectStatement, text string) (func(*sql.Context) error, error) {
	if query.GetInto() != nil {
		return nil, failure.New(mysql.ERParseError, "the SELECT of an INSERT cannot have INTO")
	}
	rows, err := w.plain.Select(ctx, query, text)
	if err != nil {
		return nil, err
	}
	return func(ctx *sql.Context) error {
		if err := target.CheckWidth(len(rows.Columns)); err != nil {
			return err
		}
		return rows.Each(ctx, func(schema sql.Schema, row sql.Row) error {
			for place := range target.Columns {
				v, err := target.Input(place).Typed(row[place], schema[place].Type)
				if err := target.Set(place, v.Clone(), err); err != nil {
					return err
				}
			}
			return target.Append()
		})
	}, nil
}

func (w *Writer) insertValues(ctx *sql.Context, target *Target, rows sqlparser.Values, text string) error {
	for some := range slices.Chunk(rows, rowsPerEvaluation) {
		schema, computed, err := w.evaluate(ctx, slices.DeleteFunc(slices.Concat(some...), needsNoEvaluation), text)
		if err != nil {
			return err
		}
		for _, row := range some {
			if len(row) == 0 && len(target.omitted) == 0 { // VALUES ()
				row = slices.Repeat(sqlparser.ValTuple{&sqlparser.Default{}}, len(target.Columns))
			}
			if err := target.CheckWidth(len(row)); err != nil {
				return err
			}
			for place, e := range row {
				var v column.Value
				if needsNoEvaluation(e) {
					v, err = literalValue(target.Input(place), e)
				} else {
					v, err = target.Input(place).Typed(hexAsMeant(target, place, e, computed[0]), schema[0].Type)
					schema, computed = schema[1:], computed[1:]
				}
				if err := target.Set(place, v, err); err != nil {
					return err
				}
			}
			if err := target.Append(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Writer) evaluate(ctx *sql.Context, all []sqlparser.Expr, text string) (schema sql.Schema, values sql.Row, err error) {
	if len(all) == 0 {
		return nil, nil, nil
	}
	query, err := w.plain.Select(ctx, SelectOf(all...), text)
	if err != nil {
		return nil, nil, err
	}
	err = query.Each(ctx, func(types sql.Schema, row sql.Row) error {
		schema, values = types, row
		return nil
	})
	return schema, values, err
}

func needsNoEvaluation(e sqlparser.Expr) bool {
	switch e := e.(type) {
	case *sqlparser.ParenExpr:
		_, isTruth := e.Expr.(sqlparser.BoolVal)
		return isTruth
	case *sqlparser.SQLVal:
		return e.Type == sqlparser.StrVal || e.Type == sqlparser.IntVal || e.Type == sqlparser.FloatVal
	case *sqlparser.Default, *sqlparser.NullVal, sqlparser.BoolVal:
		return true
	}
	return false
}

func literalValue(input *sqltype.Input, e sqlparser.Expr) (column.Value, error) {
	switch e := e.(type) {
	case *sqlparser.SQLVal:
		if e.Type == sqlparser.StrVal {
			return input.Text(string(e.Val))
		}
		return input.Number(string(e.Val))
	case *sqlparser.ParenExpr:
		return literalValue(input, e.Expr)
	case sqlparser.BoolVal:
		return input.Boxed(bool(e))
	case *sqlparser.Default:
		if e.ColName != "" {
			return column.Value{}, failure.New(mysql.ERNotSupportedYet, "DEFAULT(%s) is not supported; write DEFAULT", e.ColName)
		}
		return input.Default()
	}
	return input.Null()
}

// hexAsMeant makes a hexadecimal literal a number where the column holds numbers.
func hexAsMeant(target *Target, place int, e sqlparser.Expr, value any) any {
	_, isLiteral := e.(*sqlparser.SQLVal)
	bytes, isBytes := value.([]byte)
	if isLiteral && isBytes && len(bytes) <= 8 && sqltype.CodecOf(target.Stream.Columns[target.Columns[place]].Type).Class().IsNumber() {
		return new(big.Int).SetBytes(bytes).Uint64()
	}
	return value
}
