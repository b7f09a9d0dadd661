package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/internal/builtin/operator"
	"github.com/sequentdb/sequent/sql/internal/dialect"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// This file finds an expression's subqueries and the event that each is about. The answer becomes one more value of that event.

// lookup is a subquery that is answered for each event of an input.
type lookup struct {
	machine.Lookup
	// text is the same for those with the same answers.
	text   string
	typ    column.Type
	method string
}

// askTables gives each subquery's stand-in its field. With IN, ANY and ALL it then stands for the whole comparison.
func (t *translation) askTables(tree sqlparser.Expr) error {
	var all []*subquery
	for _, standIn := range t.StandIns {
		if written, ok := standIn.Node.(*syntax.Subquery); ok {
			q, err := t.scope.newSubquery(written)
			if err != nil {
				return err
			}
			q.standIn, all = standIn.Name, append(all, q)
		}
	}
	if all == nil {
		return nil
	}
	around := t.fieldsIn(tree)
	if err := dialect.Replace(tree, func(node any) (any, error) { return t.takeComparison(node, all) }); err != nil {
		return err
	}
	for _, q := range all {
		around = append(around, q.eventFields()...)
	}
	for _, q := range all {
		subject, err := q.subject(around)
		if err != nil {
			return err
		}
		if t.fields[q.standIn], err = q.answerFor(subject); err != nil {
			return err
		}
	}
	return nil
}

// fieldsIn leaves out the subqueries that have no field yet.
func (t *translation) fieldsIn(tree sqlparser.Expr) (fields []*field) {
	_ = dialect.Replace(tree, func(node any) (any, error) { // it fails only if this function does
		if name, ok := node.(*sqlparser.ColName); ok && t.fields[name.Name.Lowered()].variable != nil {
			fields = append(fields, t.fields[name.Name.Lowered()])
		}
		return nil, nil
	})
	return fields
}

// takeComparison hands a comparison with a subquery's rows over to the subquery, and returns what stands in its place, or nil.
func (t *translation) takeComparison(node any, all []*subquery) (any, error) {
	comparison, ok := node.(*sqlparser.ComparisonExpr)
	if !ok {
		return nil, nil
	}
	right := comparison.Right
	if list, ok := right.(sqlparser.ValTuple); ok && len(list) == 1 {
		right = list[0]
	}
	name, _ := right.(*sqlparser.ColName)
	at := slices.IndexFunc(all, func(q *subquery) bool { return name != nil && name.Name.EqualString(q.standIn) && q.isCompared() })
	if at < 0 {
		return nil, nil
	}
	q := all[at]
	q.relation, ok = operator.Relations[comparison.Operator]
	isNegated := comparison.Operator == sqlparser.NotInStr || q.Keyword == syntax.KeywordAll
	switch {
	case q.Keyword == syntax.KeywordIn:
		q.relation = scalar.Equal
	case !ok:
		return nil, nil
	case q.Keyword == syntax.KeywordAll:
		q.relation = q.relation.Negated()
	}
	if err := t.bindLeft(q, comparison.Left, all); err != nil || !isNegated {
		return name, err
	}
	return &sqlparser.NotExpr{Expr: name}, nil
}

func (t *translation) bindLeft(q *subquery, left sqlparser.Expr, all []*subquery) error {
	q.leftText = sqlparser.String(left)
	for _, standIn := range t.StandIns {
		if !strings.Contains(q.leftText, standIn.Name) {
			continue
		}
		if slices.ContainsFunc(all, func(other *subquery) bool { return other.standIn == standIn.Name }) {
			return q.Errorf("one subquery cannot be looked up in another").Hintf("keep what the two say together in one table")
		}
		q.leftText = strings.ReplaceAll(q.leftText, standIn.Name, q.spell(standIn.Node))
	}
	items, isRow := left.(sqlparser.ValTuple)
	if !isRow {
		items = sqlparser.ValTuple{left}
	}
	for _, item := range items {
		r, err := t.bind(item)
		if err != nil {
			return err
		}
		q.left = append(q.left, r)
	}
	return nil
}

// spell prints a part of the subquery without the name of the event's variable, so that variables can share an answer.
func (q *subquery) spell(e syntax.Expr) string {
	return syntax.Format(e, func(e syntax.Expr) (string, bool) {
		c, ok := e.(*syntax.Column)
		if !ok || strings.EqualFold(c.Variable.Name, q.row.label()) {
			return "", false
		}
		return "." + c.Name.String(), true
	})
}

func isSameEvent(a, b *field) bool {
	return a.variable == b.variable && parts[a.index] == parts[b.index] && a.ofRun == nil && b.ofRun == nil
}

// subject returns a field of the event that the subquery is about, given those of the expression around it.
func (q *subquery) subject(around []*field) (*field, error) {
	fields, s := q.eventFields(), q.outer
	if at := slices.IndexFunc(fields, func(f *field) bool { return f.ofRun != nil || f.isCall() }); at >= 0 {
		return nil, fields[at].Errorf("a subquery can be asked only about an event's own columns").
			Hintf("put it inside the function, as in PREVIOUS(ip IN (SELECT ...)), or have it give a value to compare with")
	}
	const (
		several = "a subquery is asked about one event, and %s more than one"
		remedy  = "compare one event's columns inside it, as in (SELECT top FROM limits WHERE limits.sensor = a.sensor)"
	)
	cause := "this one names"
	if len(fields) == 0 {
		fields, cause = around, "this one names none, while the expression around it names"
	}
	switch {
	case len(fields) == 0 && len(s.variables) == 1 && !s.variables[0].run:
		return s.variables[0].column(seqColumn, syntax.NoIndex, q.Pos), nil
	case len(fields) == 0:
		return nil, q.Errorf("a subquery is asked about one event, and neither it nor the expression around it names any").Hintf(remedy)
	case slices.ContainsFunc(fields, func(f *field) bool { return !isSameEvent(f, fields[0]) }):
		return nil, q.Errorf(several, cause).Hintf(remedy)
	}
	return fields[0], nil
}

// answerFor has the subquery answered for each input that the subject can come from.
func (q *subquery) answerFor(subject *field) (*field, error) {
	v := subject.variable
	inputs := slices.DeleteFunc(slices.Clone(v.inputs), func(in *input) bool {
		return slices.ContainsFunc(q.eventFields(), func(f *field) bool { _, has := f.sourceIn(in); return !has })
	})
	if len(inputs) == 0 {
		return nil, q.Errorf("no one stream has all the columns that the subquery names")
	}
	text := fmt.Sprintf("%s %d %s of %s, in DEFINE %t", q.leftText, q.relation, q.spell(q.Subquery), v.streamNames(), q.outer.define != nil)
	var made *lookup
	var sources []source
	for _, in := range inputs {
		if in.inner != nil {
			return nil, q.Errorf("a subquery is asked about an event as of its commit, and %s is a match of a pattern", v.label()).
				Hintf("ask in the RETURN of %s, and read that column here", in.object.Name)
		}
		n := slices.IndexFunc(in.lookups, func(l lookup) bool { return l.text == text })
		if n < 0 && made == nil {
			var err error
			if made, err = q.compile(text); err != nil {
				return nil, err
			}
		}
		if n < 0 {
			n, in.lookups = len(in.lookups), append(in.lookups, *made)
		}
		// How many columns come first is known only when the whole query has been planned.
		get := func(e *column.Event) column.Value { return e.Values[len(in.read)+n] }
		sources = append(sources, source{input: in, typ: in.lookups[n].typ, get: get})
	}
	return v.eventField(sources, subject.index, q.Pos), nil
}
