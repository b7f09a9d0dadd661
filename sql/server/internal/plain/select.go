package plain

import (
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/sql/server/internal/access"
	"github.com/sequentdb/sequent/sql/server/internal/action"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// Selection is a SELECT whose names are resolved, and on which the user has the privileges.
type Selection struct{ *selection.Query }

// Select binds a SELECT. Running it leaves the transaction and the process as they are.
func (p *Planner) Select(ctx *sql.Context, parsed sqlparser.SelectStatement, text string) (Selection, error) {
	return p.selectWith(ctx, parsed, text, p.options(ctx, text))
}

// SelectText is Select for a statement that the server has written.
func (p *Planner) SelectText(ctx *sql.Context, text string) (Selection, error) {
	parsed, text, err := Parse(ctx, text)
	if err != nil {
		return Selection{}, err
	}
	return p.Select(ctx, parsed.(sqlparser.SelectStatement), text)
}

func (p *Planner) options(ctx *sql.Context, text string) selection.Options {
	assigns := strings.Contains(text, ":=") || strings.Contains(text, grammar.AssignMarker)
	return selection.Options{Catalog: names{p, p.reader}, Database: ctx.GetCurrentDatabase(), Assigns: assigns}
}

func (p *Planner) selectWith(ctx *sql.Context, parsed sqlparser.SelectStatement, text string, options selection.Options) (Selection, error) {
	if err := p.adapt(ctx, parsed, text, options.Database); err != nil {
		return Selection{}, err
	}
	query, err := selection.Bind(ctx, parsed, options)
	return Selection{query}, err
}

func (p *Planner) selectInTime(ctx *sql.Context, parsed sqlparser.SelectStatement, text string, options selection.Options) (query Selection, err error) {
	err = action.WithinTime(ctx, func(ctx *sql.Context) error {
		query, err = p.selectWith(ctx, parsed, text, options)
		return err
	})
	return query, err
}

// Schema describes the result's columns.
func (s Selection) Schema() sql.Schema {
	schema := make(sql.Schema, len(s.Columns))
	for i, c := range s.Columns {
		schema[i] = &sql.Column{
			Name: c.Name, Type: sqltype.SQL(c.Type), Nullable: !c.NotNull,
			Source: c.Table, DatabaseSource: c.Database, PrimaryKey: c.PrimaryKey, AutoIncrement: c.AutoIncrement,
		}
		if c.Untyped {
			schema[i].Type = types.Null
		}
	}
	return schema
}

func (s Selection) codecs(ctx *sql.Context) []*sqltype.Codec {
	zone := sqltype.Zone(ctx)
	codecs := make([]*sqltype.Codec, len(s.Columns))
	for i, c := range s.Columns {
		codecs[i] = sqltype.CodecOf(c.Type).In(zone)
	}
	return codecs
}

// Each gives the rows as go-mysql-server would hold them.
func (s Selection) Each(ctx *sql.Context, visit func(sql.Schema, sql.Row) error) error {
	schema, codecs := s.Schema(), s.codecs(ctx)
	return s.Run(ctx, func(values []column.Value) error {
		row := make(sql.Row, len(values))
		for i, v := range values {
			row[i] = codecs[i].Box(v)
		}
		return visit(schema, row)
	})
}

func (p *Planner) planSelect(ctx *sql.Context, parsed sqlparser.SelectStatement, text string) (action.Action, error) {
	into := parsed.GetInto()
	if into == nil {
		limitRows(ctx, parsed)
	} else if into.Outfile != "" || into.Dumpfile != "" {
		return action.Action{}, access.ErrServerFiles
	}
	p.lockReadsIfAsked(ctx, parsed)
	query, err := p.selectInTime(ctx, parsed, text, p.options(ctx, text))
	switch {
	case err != nil:
		return action.Action{}, err
	case into != nil:
		return query.into(into.Variables)
	}
	return action.Action{Columns: query.Schema(), Run: action.InTime(query.send)}, nil
}

func (s Selection) send(ctx *sql.Context, out *action.Output) error {
	sql.IncrementStatusVariable(ctx, "Com_select", 1)
	codecs := s.codecs(ctx)
	err := s.Run(ctx, func(row []column.Value) error { return out.Values(codecs, row) })
	if err != nil {
		return err
	}
	ctx.GetLastQueryInfo().FoundRows.Store(int64(s.Found))
	ctx.GetLastQueryInfo().RowCount.Store(-1)
	return ctx.Err()
}

const codeNoData, codeUndeclaredVariable = 1329, 1327

// into plans SELECT ... INTO @a, @b.
func (s Selection) into(variables sqlparser.Variables) (action.Action, error) {
	if len(variables) != len(s.Columns) {
		return action.Action{}, failure.New(mysql.ERWrongNumberOfColumnsInSelect, "The used SELECT statements have a different number of columns")
	}
	for _, name := range variables {
		if !strings.HasPrefix(name.String(), "@") {
			return action.Action{}, failure.New(codeUndeclaredVariable, "Undeclared variable: %s; write @%[1]s", name.String())
		}
	}
	return action.Action{Run: action.InTime(func(ctx *sql.Context, out *action.Output) error {
		var only sql.Row
		err := s.Each(ctx, func(_ sql.Schema, row sql.Row) error {
			if only != nil {
				return failure.New(mysql.ERTooManyRows, "Result consisted of more than one row")
			}
			only = row
			return nil
		})
		for i := 0; i < len(only) && err == nil; i++ {
			err = ctx.SetUserVariable(ctx, strings.Trim(variables[i].String()[1:], "`'\""), only[i], s.Schema()[i].Type)
		}
		if only == nil && err == nil {
			ctx.Warn(codeNoData, "No data - zero rows fetched, selected, or processed")
		}
		ctx.GetLastQueryInfo().RowCount.Store(int64(s.Found))
		out.Columns(nil)
		out.Changed(s.Found, 0, "")
		return err
	})}, nil
}

func (p *Planner) planExplain(ctx *sql.Context, explain *sqlparser.Explain, parsed sqlparser.SelectStatement, text string) (action.Action, error) {
	if format := strings.ToLower(explain.ExplainFormat); format != "" && format != sqlparser.TreeStr && format != "traditional" {
		return action.Action{}, failure.New(mysql.ERNotSupportedYet, "EXPLAIN shows a tree, and has no FORMAT=%s", explain.ExplainFormat)
	}
	options := p.options(ctx, text)
	options.Analyze = explain.Analyze
	query, err := p.selectInTime(ctx, parsed, text, options)
	if err != nil {
		return action.Action{}, err
	}
	listing := action.Listing(sql.Schema{action.TextColumn("plan")}, func(ctx *sql.Context, add func(...any) error) error {
		lines, err := query.Explain(ctx)
		for i := 0; i < len(lines) && err == nil; i++ {
			err = add(lines[i])
		}
		return err
	})
	return listing.InTime(), nil
}

// limitRows gives a SELECT with no LIMIT the session's.
func limitRows(ctx *sql.Context, parsed sqlparser.Statement) {
	var limit **sqlparser.Limit
	switch query := parsed.(type) {
	case *sqlparser.Select:
		limit = &query.Limit
	case *sqlparser.SetOp:
		limit = &query.Limit
	default:
		return
	}
	if rows := action.RowLimit(ctx); rows >= 0 && *limit == nil {
		*limit = &sqlparser.Limit{Rowcount: sqlparser.NewIntVal(strconv.AppendInt(nil, rows, 10))}
	}
}

// lockReadsIfAsked serves FOR UPDATE and LOCK IN SHARE MODE. A user who may only read a table cannot keep others from writing it.
func (p *Planner) lockReadsIfAsked(ctx *sql.Context, parsed sqlparser.Statement) {
	var lock *sqlparser.Lock
	switch query := parsed.(type) {
	case *sqlparser.Select:
		lock = query.Lock
	case *sqlparser.SetOp:
		lock = query.Lock
	}
	if lock == nil || strings.TrimSpace(lock.Type) == "" {
		return
	}
	mayLock := map[catalog.ID]bool{}
	p.txn.Tables.LockReads(func(table *catalog.Table) bool {
		may, known := mayLock[table.ID]
		if !known {
			may = p.scope.Guard.MayLock(ctx, table.Database, table.Name)
			mayLock[table.ID] = may
		}
		if !known && !may {
			failure.Advise(ctx, "table `%s` was read without a lock, which needs the INSERT, UPDATE, DELETE or LOCK TABLES privilege", table.Name)
		}
		return may
	})
}
