package plan

import (
	"fmt"
	"slices"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/internal/builtin/detection"
	"github.com/sequentdb/sequent/sql/internal/builtin/operator"
	"github.com/sequentdb/sequent/sql/internal/builtin/text"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// In this file a nil screen passes every event.

// A shorter literal tells too little, and a screen with more tests costs too much to prepare.
const shortestLiteral, mostScreenTests = 3, 1024

// screen is prefilter for what storage cannot test: the literals of LIKE and WILDCARD, and the parts of JSON.
func screen(in *input, variables []*variable, conjuncts []*resolved) *machine.Screen {
	if in.stream == nil {
		return nil
	}
	var byVariable []*machine.Screen
	for _, v := range variables {
		if !slices.Contains(v.inputs, in) {
			continue
		}
		var own []*machine.Screen
		for _, r := range conjuncts {
			if isOwn(r, in, v) {
				own = append(own, screener{r, in}.of(r.expr))
			}
		}
		byVariable = append(byVariable, allOf(own))
	}
	whole := anyOf(byVariable)
	if tests, beyondStorage := weigh(whole); tests > mostScreenTests || !beyondStorage {
		return nil
	}
	return whole
}

func weigh(s *machine.Screen) (tests int, beyondStorage bool) {
	if s == nil {
		return 0, false
	}
	if s.Subject != nil {
		return 1, s.Literal != "" || s.Subject.Of != nil
	}
	for _, part := range s.Parts {
		own, beyond := weigh(part)
		tests, beyondStorage = tests+own, beyondStorage || beyond
	}
	return tests, beyondStorage
}

func allOf(parts []*machine.Screen) *machine.Screen {
	return joinScreens(slices.DeleteFunc(parts, func(s *machine.Screen) bool { return s == nil }), false)
}

func anyOf(parts []*machine.Screen) *machine.Screen {
	if slices.Contains(parts, nil) {
		return nil
	}
	return joinScreens(parts, true)
}

func joinScreens(parts []*machine.Screen, isAny bool) *machine.Screen {
	switch len(parts) {
	case 0:
		return nil
	case 1:
		return parts[0]
	}
	return &machine.Screen{Parts: parts, Any: isAny}
}

// screener reads a conjunct about one event.
type screener struct {
	*resolved
	in *input
}

func (s screener) of(e sql.Expression) *machine.Screen {
	call, isCall := e.(*adapter.Call)
	if !isCall {
		return nil
	}
	args := call.Children()
	if r, compares := operator.Relations[call.Name()]; compares {
		return allOf([]*machine.Screen{s.compared(args[0], r, args[1:]), s.compared(args[1], r.Mirrored(), args[:1])})
	}
	switch call.Name() {
	case "and":
		return allOf(s.each(args))
	case "or":
		return anyOf(s.each(args))
	case "in":
		return s.compared(args[0], scalar.Equal, args[1:])
	case "like":
		return s.holding(args, "text", text.LiteralsOfLike)
	case "wildcard":
		return s.holding(args, "folded", detection.LiteralsOfWildcard)
	}
	return nil
}

func (s screener) each(all []sql.Expression) (screens []*machine.Screen) {
	for _, e := range all {
		screens = append(screens, s.of(e))
	}
	return screens
}

// constants returns nil unless all are, and none is NULL.
func (s screener) constants(all []sql.Expression) (nodes []*scalar.Node) {
	for _, e := range all {
		if len(s.part(e).fields) > 0 {
			return nil
		}
		n, err := adapter.Compile(s.ctx, e, func(sql.Expression) *scalar.Node { return nil })
		if err != nil || !n.Constant || n.IsNull() {
			return nil
		}
		nodes = append(nodes, n)
	}
	return nodes
}

// subject is one with a node that reads its value, for what is made from that.
type subject struct {
	*machine.Subject
	node *scalar.Node
}

// then returns the subject whose values a node makes from this one's.
func (s *subject) then(how string, n *scalar.Node) *subject {
	if n == s.node {
		return s
	}
	key := fmt.Sprintf("%s, %q as %s %s", s.Key, how, n.Type.SQL, n.Collation)
	return &subject{&machine.Subject{Key: key, Column: s.Column, Of: s.Subject, Value: n.Eval}, n.WithEval(scalar.ColumnAt(n.Type, scalar.Slot{}).Eval)}
}

// cheapFunctions take time in proportion to their first argument, and give no choice among types.
var cheapFunctions = []string{"json_extract", "json_unquote", "json_value", "lower", "lcase", "upper", "ucase", "trim", "collate"}

// subjectOf returns nil for an expression that can be none.
func (s screener) subjectOf(e sql.Expression) *subject {
	if f := s.fieldOf(e); f != nil {
		from, _ := f.sourceIn(s.in)
		if from.get != nil || from.typ != f.typ {
			return nil
		}
		return &subject{&machine.Subject{Key: fmt.Sprint(from.column), Column: from.column}, scalar.ColumnAt(f.typ, scalar.Slot{})}
	}
	call, isCall := e.(*adapter.Call)
	if !isCall || !slices.Contains(cheapFunctions, call.Name()) {
		return nil
	}
	args := call.Children()
	of, rest := s.subjectOf(args[0]), s.constants(args[1:])
	if of == nil || len(rest) < len(args)-1 {
		return nil
	}
	n, err := adapter.Compile(s.ctx, call, func(e sql.Expression) *scalar.Node {
		if e == args[0] {
			return of.node
		}
		return nil
	})
	if err != nil {
		return nil
	}
	how := call.Name()
	for _, constant := range rest {
		how += fmt.Sprintf(" %#v", constant.Value)
	}
	return of.then(how, n)
}

// compared is for a comparison with one constant, or for IN.
func (s screener) compared(left sql.Expression, r scalar.Relation, right []sql.Expression) *machine.Screen {
	of, operands := s.subjectOf(left), s.constants(right)
	isUnlike := func(n *scalar.Node) bool {
		return n.Class != operands[0].Class || n.Collating() != operands[0].Collating()
	}
	// IN reads its list otherwise where that is mixed, or its subject is a time.
	if of == nil || operands == nil || len(operands) > 1 && (of.node.IsTemporal() || slices.ContainsFunc(operands, isUnlike)) {
		return nil
	}
	tests := make([]*machine.Screen, len(operands))
	_, err := scalar.Compiling(func() *scalar.Node {
		for i, operand := range operands {
			tests[i] = of.test(adapter.SessionOf(s.ctx), r, operand)
		}
		return nil
	})
	if err != nil {
		return nil
	}
	return anyOf(tests)
}

func (s *subject) test(session *scalar.Session, r scalar.Relation, operand *scalar.Node) *machine.Screen {
	form, constant, _ := scalar.Compared(session, s.node, operand)
	if !constant.Constant || constant.IsNull() {
		return nil
	}
	compared := s.then(fmt.Sprint("beside ", operand.Class), form)
	if restated, value, ok := scalar.Restate(form, r, constant); ok && (r != scalar.Equal || value.Kind != column.Float) {
		return &machine.Screen{Subject: compared.Subject, Test: column.Test{Op: restated.Op(), Operands: []column.Value{value}}}
	}
	if r != scalar.Equal {
		return nil
	}
	key := form.Key()
	var scratch []byte
	keyOf := func(v column.Value) (column.Value, error) {
		scratch = key(scratch[:0], v)
		return column.TextValue(string(scratch)), nil
	}
	keyed := compared.then("key", scalar.Unary(scalar.TextType(sql.Collation_binary, scalar.Unbounded), compared.node, keyOf))
	wanted, _ := keyOf(constant.Value)
	return &machine.Screen{Subject: keyed.Subject, Test: column.Test{Op: column.In, Operands: []column.Value{wanted}}}
}

// literalsOf gives a form of a call's subject, and lists of which that holds all the literals of one if the call is true.
type literalsOf func(subject *scalar.Node, constants []*scalar.Node) (form *scalar.Node, literals [][]string)

func (s screener) holding(args []sql.Expression, how string, find literalsOf) *machine.Screen {
	of, constants := s.subjectOf(args[0]), s.constants(args[1:])
	if of == nil || constants == nil {
		return nil
	}
	var lists [][]string
	form, err := scalar.Compiling(func() (form *scalar.Node) {
		form, lists = find(of.node, constants)
		return form
	})
	if err != nil || form == nil {
		return nil
	}
	of = of.then(how, form)
	var alternatives []*machine.Screen
	for _, literals := range lists {
		var all []*machine.Screen
		for _, literal := range literals {
			if len(literal) >= shortestLiteral { // the end of a path or a name tells more than its start
				all = append(all, &machine.Screen{Subject: of.Subject, Literal: literal[max(len(literal)-machine.LongestLiteral, 0):]})
			}
		}
		alternatives = append(alternatives, allOf(all))
	}
	return anyOf(alternatives)
}
