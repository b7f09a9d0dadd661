package selection

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/internal/dialect"
	"github.com/sequentdb/sequent/sql/internal/flow"
	"github.com/sequentdb/sequent/sql/internal/scalar"
)

// block is one SELECT.
type block struct {
	level int
	// from has the conjuncts of WHERE too.
	from      join
	fullJoins int

	keys       []groupKey
	aggregates []*aggregateCall
	// rollup is set by WITH ROLLUP, and holds how many of the keys a row is grouped by.
	rollup *field
	having []*expression

	definitions ast.Window
	windows     []*window

	items    []*item
	distinct bool
	orderBy  []sortKey
	limit    *flow.Limit
}

// item is an expression of the SELECT list.
type item struct {
	name string
	// An item is written out, or it is a column of *.
	written ast.Expr
	column  *expression
	// binding keeps an item from standing for its own name.
	binding bool

	value     *expression
	hasWindow bool
	// field holds the value from its stage on. Where the item only reads a field, it is that.
	field *field
	stage stage
}

// stage is when an item is computed: as late as can be, so that rows beyond a LIMIT cost nothing.
type stage int

const (
	beforeHaving stage = iota
	beforeSort
	last
)

type sortKey struct {
	*expression
	descending bool
}

// query binds any form of SELECT, in a scope of its own.
func (b *binder) query(in *scope, statement ast.SelectStatement) *relation {
	b.countRelation()
	if statement.GetInto() != nil && statement != b.top {
		scalar.Refuse(codeSyntax, "only the outermost SELECT can have INTO")
	}
	switch s := statement.(type) {
	case *ast.ParenSelect:
		if statement == b.top {
			b.top = s.Select
		}
		return b.query(in, s.Select)
	case *ast.Select:
		return b.selected(b.declare(in, s.With, s), s)
	case *ast.SetOp:
		return b.ordered(b.declare(in, s.With, s), s)
	}
	check(sql.ErrUnsupportedSyntax.New(ast.String(statement)))
	return nil
}

func enter(around *scope) (*scope, *block) {
	k := &block{level: around.level}
	in := around.seeing(&namespace{})
	in.block, in.clause = k, inFrom
	return in, k
}

func (b *binder) selected(around *scope, s *ast.Select) *relation {
	if clause, options, found := clauseIn(s); found {
		return b.recognized(around, s.From, clause, options)
	}
	in, k := enter(around)
	k.definitions, k.distinct = s.Window, s.QueryOpts.Distinct
	if !isDual(s.From) {
		from := b.tables(in, s.From)
		k.from, in.columns = from.join, from.namespace
	}
	checkLocked(in.columns, s.Lock)
	if s.Where != nil {
		k.from.conjuncts = slices.Concat(k.from.conjuncts, b.value(in.in(inWhere), s.Where.Expr).conjuncts())
	}
	k.items = listItems(in.columns, s.SelectExprs)
	b.groupBy(in.in(inGroupBy), s.GroupBy)
	k.checkWindows()
	for _, it := range k.items {
		b.bindItem(in.in(inItems), it)
	}
	if s.Having != nil {
		k.having = b.value(in.in(inHaving), s.Having.Expr).conjuncts()
	}
	wasGrouped := k.isGrouped()
	b.bindOrder(in.in(inOrderBy), s.OrderBy)
	if !wasGrouped && k.isGrouped() && !in.stored && slices.ContainsFunc(k.items, func(it *item) bool { return !it.value.readsNothing() }) {
		scalar.Refuse(codeAggregateInOrder, "ORDER BY has an aggregate function, and the query is not grouped; add GROUP BY")
	}
	if k.isGrouped() && len(k.keys) == 0 {
		k.orderBy = nil // of one row
	}
	k.limit = limitOf(s.Limit)
	b.countFound(k, s)
	if !in.stored && sql.LoadSqlMode(b.ctx).ModeEnabled(sql.OnlyFullGroupBy) {
		k.checkDetermined()
	}
	return b.relationOf(k)
}

func isDual(from ast.TableExprs) bool {
	if len(from) != 1 {
		return len(from) == 0
	}
	table, ok := from[0].(*ast.AliasedTableExpr)
	if !ok {
		return false
	}
	name, ok := table.Expr.(ast.TableName)
	return ok && name.DbQualifier.IsEmpty() && strings.EqualFold(name.Name.String(), "dual")
}

func checkLocked(columns *namespace, lock *ast.Lock) {
	if lock == nil {
		return
	}
	for _, name := range lock.Tables {
		if len(columns.tablesNamed(name)) == 0 {
			scalar.Refuse(codeUnknownLock, "Unresolved table name `%s` in locking clause.", name.Name.String())
		}
	}
}

func listItems(columns *namespace, list ast.SelectExprs) (items []*item) {
	for _, e := range list {
		switch e := e.(type) {
		case *ast.AliasedExpr:
			items = append(items, &item{name: nameOf(e), written: e.Expr, stage: last})
		case *ast.StarExpr:
			for _, c := range columns.starred(e.TableName) {
				if !c.hidden {
					items = append(items, &item{name: c.name, column: c.value, stage: last})
				}
			}
		default:
			check(sql.ErrUnsupportedSyntax.New(ast.String(e)))
		}
	}
	if len(items) == 0 {
		scalar.Refuse(codeSyntax, "* finds no column, since MATCH_RECOGNIZE has neither PARTITION BY nor MEASURES; add one, or ALL ROWS PER MATCH")
	}
	return items
}

func (n *namespace) starred(table ast.TableName) (columns []named) {
	switch tables := n.tablesNamed(table); {
	case len(n.tables) == 0 && table.IsEmpty():
		scalar.Refuse(codeNoTables, "No tables used")
	case table.IsEmpty():
		return n.plain
	case len(tables) == 0:
		scalar.Refuse(codeUnknownTable, "Unknown table '%s'", table.Name.String())
	default:
		for _, f := range tables[0].fields {
			columns = append(columns, named{f.Name, reading(f), f.Hidden})
		}
	}
	return columns
}

func nameOf(e *ast.AliasedExpr) string {
	name, isColumn := e.Expr.(*ast.ColName)
	call, isCall := e.Expr.(*ast.FuncExpr)
	switch {
	case !e.As.IsEmpty():
		return e.As.String()
	case isCall && call.Name.EqualString("name_const") && len(call.Exprs) > 0:
		return strings.Trim(ast.String(call.Exprs[0]), "'")
	case e.InputExpression != "":
		return e.InputExpression
	case isColumn && !isVariable(name):
		return name.Name.String()
	}
	if text, isText := dialect.TextOf(e.Expr); isText {
		return text
	}
	return ast.String(e.Expr)
}

func (b *binder) bindItem(in *scope, it *item) {
	b.grow()
	k := in.block
	it.binding = true
	if it.written == nil {
		it.value = in.asGrouped(it.column)
	} else {
		it.value = b.value(in, it.written)
	}
	it.binding = false
	it.hasWindow = it.value.readsAny(k.isWindowResult)
	if f := it.value.field; f != nil && f.level == k.level {
		it.field = f
		return
	}
	c := Column{Column: catalog.Column{Name: it.name, NotNull: it.value.node.Constant && !it.value.node.IsNull()}}
	it.field = b.newField(newOutput(c, it.value.node), k.level)
}

// isComputed reports whether the item's field is its own.
func (it *item) isComputed() bool { return it.field != it.value.field }

// position returns the item that a bare integer stands for, or nil for any other expression.
func (k *block) position(e ast.Expr, place clause) *item {
	if at, ok := positionIn(e, len(k.items), place); ok {
		return k.items[at]
	}
	return nil
}

func isPosition(e ast.Expr) bool {
	literal, ok := e.(*ast.SQLVal)
	return ok && literal.Type == ast.IntVal && literal.Val[0] != '-'
}

// positionIn counts from 0.
func positionIn(e ast.Expr, count int, place clause) (int, bool) {
	if !isPosition(e) {
		return 0, false
	}
	position, err := strconv.Atoi(ast.String(e))
	if err != nil || position < 1 || position > count {
		scalar.Refuse(codeUnknownColumn, "Unknown column '%s' in '%s'; a position is from 1 to %d", ast.String(e), clauseNames[place], count)
	}
	return position - 1, true
}

func (b *binder) bindOrder(in *scope, order ast.OrderBy) {
	k := in.block
	for _, key := range order {
		it := k.position(key.Expr, inOrderBy)
		if name, isName := unparenthesized(key.Expr).(*ast.ColName); isName {
			it = k.itemNamed(name, inOrderBy)
		}
		var value *expression
		if it == nil {
			value = b.value(in, key.Expr)
			it = k.itemLike(value)
		}
		if it != nil {
			value = b.refer(in, it)
		}
		if !value.node.Constant {
			k.orderBy = append(k.orderBy, sortKey{value, key.Direction == ast.DescScr})
		}
	}
}

func unparenthesized(e ast.Expr) ast.Expr {
	if paren, ok := e.(*ast.ParenExpr); ok {
		return unparenthesized(paren.Expr)
	}
	return e
}

func (k *block) itemLike(e *expression) *item {
	for _, it := range k.items {
		if it.value.function == e.function && it.value.identity() == e.identity() {
			return it
		}
	}
	return nil
}

func limitOf(written *ast.Limit) *flow.Limit {
	if written == nil {
		return nil
	}
	count := func(e ast.Expr, otherwise uint64) uint64 {
		if e == nil {
			return otherwise
		}
		n, err := strconv.ParseUint(strings.Trim(ast.String(e), "'"), 10, 64) // some drivers bind a string
		if err != nil {
			scalar.Refuse(codeSyntax, "LIMIT and OFFSET take a whole number, and not %s", ast.String(e))
		}
		return n
	}
	return &flow.Limit{Offset: count(written.Offset, 0), Count: count(written.Rowcount, math.MaxUint64)}
}

// countFound serves SQL_CALC_FOUND_ROWS, which a set operation has in its first SELECT.
func (b *binder) countFound(k *block, s ast.SelectStatement) {
	if s != b.top || k.limit == nil {
		return
	}
	k.limit.Found = b.found
	for {
		switch first := s.(type) {
		case *ast.SetOp:
			s = first.Left
		case *ast.ParenSelect:
			s = first.Select
		case *ast.Select:
			k.limit.CountsAll = first.QueryOpts.SQLCalcFoundRows
			return
		default:
			return
		}
	}
}

func (k *block) isGrouped() bool { return len(k.keys) > 0 || len(k.aggregates) > 0 }

// results returns the expressions of the steps after grouping.
func (k *block) results() (all []*expression) {
	for _, it := range k.items {
		all = append(all, it.value)
	}
	for _, key := range k.orderBy {
		all = append(all, key.expression)
	}
	for _, w := range k.windows {
		all = append(all, w.inputs()...)
	}
	return append(all, k.having...)
}

// isMerged tells a SELECT that MySQL would make a part of the one around it, where a quotient keeps its hidden digits.
func (k *block) isMerged() bool {
	return len(k.from.units) > 0 && !k.isGrouped() && !k.distinct && k.limit == nil && k.having == nil && k.windows == nil
}

func (b *binder) relationOf(k *block) *relation {
	all := k.results()
	for _, key := range k.keys {
		all = append(all, key.source)
	}
	for _, call := range k.aggregates {
		all = append(all, call.args...)
	}
	reads := fieldSet{}
	reads.add(all...)
	k.from.addReads(reads)
	r := &relation{
		free: reads.outside(k.level), volatile: anyVolatile(all) || k.from.isVolatile(), rows: k.estimate(),
		build: func(d demand) *flow.Flow { return b.steps(k, d) }, determine: k.determiner(), events: k.passedEvents(),
	}
	for _, it := range k.items {
		r.outputs = append(r.outputs, k.outputOf(it))
	}
	if k.isMerged() && !r.volatile {
		r.count = k.from.counter()
	}
	return r
}

func (k *block) outputOf(it *item) output {
	out := it.field.output
	out.Name, out.Hidden = it.name, false
	if it.field.unit != nil && (k.rollup != nil || k.isGrouped() && len(k.keys) == 0) {
		out.NotNull = false
	}
	if !k.isMerged() {
		out.node = out.node.Fitted()
	}
	return out
}

func (k *block) estimate() uint64 {
	rows := k.from.rows()
	switch {
	case len(k.keys) > 0:
		rows = rows/10 + 1
	case k.isGrouped():
		rows = 1
	}
	if k.limit != nil {
		rows = min(rows, k.limit.Count)
	}
	return rows
}

// counter returns the count of a join that is all of one relation, or nil.
func (j *join) counter() func() (int64, error) {
	if len(j.units) != 1 || len(j.conjuncts) > 0 || j.units[0].relation == nil {
		return nil
	}
	return j.units[0].relation.count
}
