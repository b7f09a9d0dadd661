package ruletest

import (
	"slices"

	"github.com/sequentdb/sequent/cmd/sequent/internal/rules"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/syntax"
)

// test is the statements from one TEST up to the next.
type test struct {
	rules.Place
	name  string
	steps []step
}

// step is AT if it has a time, EXPECT if it has an expectation, and otherwise SQL.
type step struct {
	rules.Place
	tokens []syntax.Token
	time   *int64
	expect *expectation
}

type expectation struct {
	pattern syntax.Token
	// columns is nil for all the result columns.
	columns []syntax.Token
	// rows have the tokens between each pair of parentheses.
	rows [][]syntax.Token
}

func readTests(path string) (tests []*test, err error) {
	file, err := rules.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for _, tokens := range file.Statements() {
		s := step{Place: rules.Place{File: file, Offset: tokens[0].Offset}, tokens: tokens}
		switch first := tokens[0]; {
		case first.Is("TEST") || first.Is("AT"):
			if len(tokens) != 2 || tokens[1].Kind != syntax.String {
				return nil, s.Errorf("write TEST 'name'; or AT 'time'; with the semicolon")
			}
		case first.Is("EXPECT"):
			s.expect, err = (&reader{file: file, tokens: tokens[1:], last: first}).expectation()
		}
		if tokens[0].Is("TEST") {
			tests = append(tests, &test{Place: s.Place, name: tokens[1].Value()})
			continue
		}
		if tokens[0].Is("AT") {
			s.time = new(int64)
			if *s.time, err = plan.Time(syntax.Literal{Value: tokens[1].Value()}); err != nil {
				err = s.Blame(err)
			}
		}
		if err == nil && tests == nil {
			err = s.Errorf("a file of tests begins with TEST 'name';")
		}
		if err != nil {
			return nil, err
		}
		tests[len(tests)-1].steps = append(tests[len(tests)-1].steps, s)
	}
	for _, t := range tests {
		if !slices.ContainsFunc(t.steps, func(s step) bool { return s.expect != nil }) {
			return nil, t.Errorf("the test has no EXPECT")
		}
	}
	return tests, nil
}

// reader takes an EXPECT apart.
type reader struct {
	file   *rules.File
	tokens []syntax.Token
	last   syntax.Token
}

func (r *reader) take(fits func(syntax.Token) bool) bool {
	if len(r.tokens) == 0 || !fits(r.tokens[0]) {
		return false
	}
	r.last, r.tokens = r.tokens[0], r.tokens[1:]
	return true
}

func (r *reader) accept(word string) bool {
	return r.take(func(t syntax.Token) bool { return t.Is(word) })
}

func (r *reader) mistake() error {
	at := r.last
	if len(r.tokens) > 0 {
		at = r.tokens[0]
	}
	return rules.Place{File: r.file, Offset: at.Offset}.Errorf("write EXPECT pattern NOTHING; or EXPECT pattern (column, ...) VALUES (value, ...), ...;")
}

func (r *reader) expectation() (*expectation, error) {
	if !r.take(syntax.Token.IsName) {
		return nil, r.mistake()
	}
	e := &expectation{pattern: r.last}
	if r.accept("NOTHING") && len(r.tokens) == 0 {
		return e, nil
	}
	if r.accept("(") {
		for more := true; more && r.take(syntax.Token.IsName); more = r.accept(",") {
			e.columns = append(e.columns, r.last)
		}
		if e.columns == nil || !r.accept(")") {
			return nil, r.mistake()
		}
	}
	for more := r.accept("VALUES"); more; more = r.accept(",") {
		row := r.row()
		if row == nil {
			return nil, r.mistake()
		}
		e.rows = append(e.rows, row)
	}
	if e.rows == nil || len(r.tokens) > 0 {
		return nil, r.mistake()
	}
	return e, nil
}

// row returns nil if no row follows.
func (r *reader) row() (row []syntax.Token) {
	if !r.accept("(") {
		return nil
	}
	for depth := 1; r.take(func(syntax.Token) bool { return true }); row = append(row, r.last) {
		if r.last.Is("(") {
			depth++
		} else if r.last.Is(")") {
			depth--
		}
		if depth == 0 {
			return row
		}
	}
	return nil
}
