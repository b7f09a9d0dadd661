package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

const matchStart, matchTime = "match_start", "match_time"

// matchColumns are the names that a pattern's table gives its own columns.
var matchColumns = []string{"match_id", matchStart, matchTime, "match_version", "match_events"}

// result is a result column that is not yet compiled.
type result struct {
	syntax.Pos
	// names are tried in turn while they collide. An alias has no other.
	names   []string
	isAlias bool
	compile func() (functions.Expr, column.Type, error)
	// plain returns the field that it shows unchanged, if any.
	plain func() *field
}

// fieldResult shows a field under the first name that collides with no other.
func fieldResult(f *field, names ...string) result {
	return result{
		Pos: f.Pos, names: names, plain: func() *field { return f },
		compile: func() (functions.Expr, column.Type, error) { return f.reader(), f.typ, nil },
	}
}

// exprResult computes an expression, once check has passed each of its fields.
func (p *planner) exprResult(e syntax.Expr, check func(*field) error, names ...string) result {
	var plain *field
	return result{Pos: e.Position(), names: names, plain: func() *field { return plain }, compile: func() (functions.Expr, column.Type, error) {
		s := p.scope
		s.inResult = true
		r, err := s.resolveOutsideAggregate(e)
		if err != nil {
			return nil, column.Type{}, err
		}
		for _, f := range r.fields {
			if err := check(f); err != nil {
				return nil, column.Type{}, err
			}
		}
		if plain = r.fieldOf(r.expr); plain != nil {
			return plain.reader(), plain.typ, nil
		}
		return r.value()
	}}
}

func (p *planner) returnResults(check func(*field) error) []result {
	var results []result
	for _, item := range p.query.Return {
		results = append(results, p.itemResult(item, check))
	}
	return results
}

func (p *planner) itemResult(item syntax.ReturnItem, check func(*field) error) result {
	r := p.exprResult(item.Expr, check, p.namesOf(item)...)
	if item.Alias.Name != "" {
		r.Pos, r.names, r.isAlias = item.Alias.Pos, []string{item.Alias.Name}, true
	}
	return r
}

// namesOf names an item as SELECT would, and then by its variable.
func (p *planner) namesOf(item syntax.ReturnItem) []string {
	switch e := syntax.Unwrap(item.Expr).(type) {
	case *syntax.Column:
		names := []string{e.Name.Name, e.Variable.Name + "_" + e.Name.Name}
		if end := map[syntax.Index]string{syntax.First: "first", syntax.Last: "last"}[e.Index]; end != "" {
			names = append(names, e.Variable.Name+"_"+end+"_"+e.Name.Name)
		}
		return names
	case syntax.Token:
		if f, err := p.scope.bare(identOf(e)); e.IsName() && err == nil {
			return []string{e.Value(), f.variable.label() + "_" + e.Value()}
		}
		return []string{cmp.Or(e.Value(), item.Text)}
	}
	const longestName = 255
	return []string{fmt.Sprintf("%.*s", longestName, item.Text)}
}

// uniqueNames moves all results whose names collide on to their next, and numbers those that have none.
func uniqueNames(results []result) ([]string, error) {
	const mostNames = 3
	for range mostNames - 1 {
		uses := map[string]int{}
		for _, name := range matchColumns {
			uses[name]++
		}
		for _, r := range results {
			uses[strings.ToLower(r.names[0])]++
		}
		for i, r := range results {
			if uses[strings.ToLower(r.names[0])] > 1 && len(r.names) > 1 {
				results[i].names = r.names[1:]
			}
		}
	}
	taken := map[string]bool{}
	take := func(name string) bool {
		lower := strings.ToLower(name)
		free := !taken[lower] && !slices.Contains(matchColumns, lower)
		taken[lower] = true
		return free
	}
	for _, r := range results {
		if r.isAlias && !take(r.names[0]) {
			return nil, r.Errorf("the result already has a column %s", r.names[0]).Hintf("choose another name")
		}
	}
	names := make([]string, len(results))
	for i, r := range results {
		names[i] = r.names[0]
		for n := 2; !r.isAlias && !take(names[i]); n++ {
			names[i] = fmt.Sprintf("%s_%d", r.names[0], n)
		}
	}
	return names, nil
}

// compileResults fills in the columns. The key's follow if another pattern is to read these matches.
func (p *planner) compileResults(results, key []result) error {
	if len(results) > MaxColumns {
		return p.query.Errorf("%w", ErrTooManyColumns).Hintf("choose some with RETURN")
	}
	names, err := uniqueNames(results)
	if err != nil {
		return err
	}
	if p.asInput {
		for _, r := range key {
			results, names = append(results, r), append(names, r.names[0])
		}
	}
	for i, r := range results {
		if p.wanted != nil && !p.wanted[i] {
			p.unwanted = append(p.unwanted, i)
			p.columns = append(p.columns, p.allColumns[i])
			p.returns = append(p.returns, func(*functions.Frame) column.Value { return column.Value{} })
			continue
		}
		value, typ, err := r.compile()
		if err != nil {
			return err
		}
		p.columns, p.returns = append(p.columns, catalog.Column{Name: names[i], Type: typ}), append(p.returns, value)
	}
	if p.asInput {
		p.key = p.columns[len(p.columns)-len(key):]
		p.findShown(results[:len(results)-len(key)], key)
	}
	return nil
}

// plainResults are a variable's declared columns under their own names, but for those that skip picks.
func plainResults(v *variable, at syntax.Pos, skip func(name string) bool) []result {
	var results []result
	for _, name := range v.columnNames() {
		// The times of an inner pattern's match would only stand next to this match's own.
		if ofInner := v.inputs[0].inner != nil && (name == matchStart || name == matchTime); !ofInner && !skip(name) {
			results = append(results, fieldResult(v.column(name, syntax.NoIndex, at), name, v.label()+"_"+name))
		}
	}
	return results
}

func (s *sequencePlanner) addResults() error {
	var partition []result
	for _, c := range slices.Concat(s.byColumns, s.partition) {
		value := c.value
		if s.forAttempts {
			value = c.ofFirst
		}
		partition = append(partition, s.exprResult(value, s.checkReturned, c.name))
	}
	if s.forAttempts {
		err := s.compileResults(partition, nil)
		s.key, s.program.PartitionValues = s.columns, s.returns
		return err
	}
	results := s.returnResults(s.checkReturned)
	if results == nil {
		results = slices.Clone(partition)
		for _, v := range s.positives() {
			results = append(results, s.defaultResults(v)...)
		}
	}
	err := s.compileResults(results, partition)
	s.program.Returns, s.program.Unwanted = s.returns, s.unwanted
	return err
}

func (s *sequencePlanner) checkReturned(f *field) error { return s.checkWhole("RETURN", f) }

// checkWhole is for a clause that reads a finished match.
func (s *sequencePlanner) checkWhole(clause string, f *field) error {
	switch v := f.variable; {
	case v.negated:
		return f.Errorf("%s cannot name the negated variable %s, which is bound to no event", clause, v.name)
	case !v.run || f.index == syntax.First || f.index == syntax.Last || f.index == syntax.All:
		return nil
	case f.index == syntax.NoIndex && s.showsInPartition(v)(f.name):
		return nil // the same in every event
	default:
		name := cmp.Or(f.name, "x")
		return f.Errorf("%s must say which events of the run %s it means", clause, v.name).
			Hintf("write %[1]s[1].%[2]s, %[1]s[%[1]s.LEN].%[2]s or an aggregate such as MAX(%[1]s[].%[2]s)", v.name, name)
	}
}

func (s *sequencePlanner) defaultResults(v *variable) []result {
	at := s.query.Pos
	switch {
	case v.name == "":
		return plainResults(v, at, s.showsInPartition(v))
	case v.run:
		events := result{Pos: at, names: []string{v.name}, compile: func() (functions.Expr, column.Type, error) {
			objects := functions.Aggregate{Func: functions.AggregateJSONArray, Arg: jsonObject(v)}
			f := v.addAggregate("", objects, jsonType, jsonType, syntax.All, at)
			return f.reader(), f.typ, nil
		}}
		return []result{fieldResult(v.length(at), v.name+"_len"), events}
	}
	var results []result
	for _, name := range v.columnNames() {
		if !s.showsInPartition(v)(name) {
			results = append(results, fieldResult(v.column(name, syntax.NoIndex, at), v.name+"_"+name))
		}
	}
	return results
}

// jsonObject gives a variable's event as JSON text, with its keys in MySQL's order.
func jsonObject(v *variable) functions.Expr {
	type member struct {
		prefix []byte
		value  functions.Expr
		codec  *sqltype.Codec
	}
	names := v.columnNames()
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(len(a)-len(b), strings.Compare(a, b)) })
	keys := sqltype.CodecOf(nameType)
	members := make([]member, len(names))
	separator := "{"
	for i, name := range names {
		f := v.column(name, syntax.NoIndex, syntax.Pos{})
		members[i] = member{append(keys.AppendJSON([]byte(separator), column.TextValue(name)), ": "...), f.reader(), sqltype.CodecOf(f.typ)}
		separator = ", "
	}
	var text []byte
	return func(f *functions.Frame) column.Value {
		text = text[:0]
		for _, m := range members {
			text = m.codec.AppendJSON(append(text, m.prefix...), m.value(f))
		}
		text = append(text, '}')
		return column.Value{Kind: column.JSON, Text: string(text)}
	}
}
