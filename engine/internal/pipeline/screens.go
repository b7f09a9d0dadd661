package pipeline

import (
	"math"
	"slices"
	"unsafe"

	"github.com/coregx/ahocorasick"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// screens finds the inputs of one stream whose [machine.Screen] an event passes. Each subject is worked out once for the event,
// and one pass over it finds all its literals. A screen is looked at only when one of its rarest tests has passed.
// A subject that fails passes all its tests, so that the query meets the failure itself.
type screens struct {
	source   *Source
	subjects map[string]*subject
	all      []*screened
	// watched are the subjects with tests that call screens up, and uncalled the screens that no test can.
	watched  []*subject
	uncalled []*screened

	// The event being looked at has this number, from 1.
	event  uint64
	batch  *column.Batch
	row    int
	called []*screened
	frame  functions.Frame
	keys   column.KeyBuilder
}

// screened is one input's screen, with its filter as routes.
type screened struct {
	root     screenPart
	routes   []route
	calledAt uint64
}

type screenPart struct {
	parts []screenPart
	any   bool
	test  *screenTest
}

type screenTest struct {
	subject *subject
	literal string
	// ranged is set for a test that is tried when it is asked about. The others are found, and note the event.
	ranged   *column.Test
	passedAt uint64
	uses     int
	calls    []*screened
}

type subject struct {
	*machine.Subject
	of     *subject
	vector int

	equal    column.KeyMap[*screenTest]
	literals []*screenTest
	finder   *ahocorasick.Automaton
	found    []*screenTest

	// The value is that of the event valuedAt, and the tests have been found for searchedAt.
	value                column.Value
	hasFailed            bool
	valuedAt, searchedAt uint64
}

func newScreens(source *Source) *screens {
	s := &screens{source: source, subjects: map[string]*subject{}}
	s.frame.Vars = []functions.Binding{{Event: &column.Event{Values: make([]column.Value, 1)}}}
	return s
}

func (s *screens) add(screen *machine.Screen, routes []route) {
	s.all = append(s.all, &screened{root: s.partOf(screen), routes: routes})
}

func (s *screens) partOf(screen *machine.Screen) screenPart {
	if screen.Subject != nil {
		test := s.testOf(screen)
		test.uses++
		return screenPart{test: test}
	}
	part := screenPart{any: screen.Any}
	for _, inner := range screen.Parts {
		part.parts = append(part.parts, s.partOf(inner))
	}
	return part
}

func (s *screens) subjectOf(given *machine.Subject) *subject {
	if s.subjects[given.Key] == nil {
		made := &subject{Subject: given, vector: slices.Index(s.source.Columns, given.Column)}
		if given.Of != nil {
			made.of = s.subjectOf(given.Of)
		}
		s.subjects[given.Key] = made
	}
	return s.subjects[given.Key]
}

func (s *screens) testOf(screen *machine.Screen) *screenTest {
	of := s.subjectOf(screen.Subject)
	test := &screenTest{subject: of, literal: screen.Literal}
	switch {
	case screen.Literal != "":
		if at := slices.IndexFunc(of.literals, func(other *screenTest) bool { return other.literal == test.literal }); at >= 0 {
			return of.literals[at]
		}
		of.literals = append(of.literals, test)
	case hashable(screen.Test) && len(screen.Test.Operands) == 1:
		key := s.keys.Key(screen.Test.Operands)
		if known := of.equal.Get(key); known != nil {
			return known
		}
		of.equal.Put(key.Clone(), test)
	default:
		test.ranged = &screen.Test
		return test
	}
	of.found = append(of.found, test)
	return test
}

// finish is called after the last add.
func (s *screens) finish() {
	for _, input := range s.all {
		callers, chance := input.root.callers()
		if math.IsInf(chance, 1) {
			s.uncalled = append(s.uncalled, input)
			continue
		}
		for _, test := range callers {
			test.calls = append(test.calls, input)
			if !slices.Contains(s.watched, test.subject) {
				s.watched = append(s.watched, test.subject)
			}
		}
	}
	for _, of := range s.subjects {
		if len(of.literals) == 0 {
			continue
		}
		builder := ahocorasick.NewBuilder()
		for _, test := range of.literals {
			builder.AddPattern([]byte(test.literal))
		}
		of.finder, _ = builder.Build() // which fails only with no literals, or an empty one
	}
}

// callers returns some tests of which one passes whenever the part holds, and a guess at how often that is.
func (p *screenPart) callers() (tests []*screenTest, chance float64) {
	if p.test != nil {
		return []*screenTest{p.test}, p.test.chance()
	}
	if !p.any {
		chance = math.Inf(1)
	}
	for i := range p.parts {
		own, ownChance := p.parts[i].callers()
		if p.any {
			tests, chance = append(tests, own...), chance+ownChance
		} else if ownChance < chance {
			tests, chance = own, ownChance
		}
	}
	return tests, chance
}

// chance takes what many rules ask for to be common.
func (t *screenTest) chance() float64 {
	const tellingLength = 12
	switch {
	case t.ranged != nil:
		return math.Inf(1)
	case t.literal != "":
		return float64(t.uses) / math.Exp2(float64(min(len(t.literal), tellingLength)))
	}
	return 1 / float64(t.subject.equal.Len()+1)
}

// passing returns the inputs whose screens an event passes. The list is lent.
func (s *screens) passing(batch *column.Batch, row int) []*screened {
	s.event++
	s.batch, s.row, s.called = batch, row, append(s.called[:0], s.uncalled...)
	for _, of := range s.watched {
		s.search(of)
	}
	return slices.DeleteFunc(s.called, func(input *screened) bool { return !s.holds(&input.root) })
}

func (s *screens) holds(p *screenPart) bool {
	switch test := p.test; {
	case test == nil:
	case test.ranged != nil:
		s.evaluate(test.subject)
		return test.subject.hasFailed || test.ranged.Holds(test.subject.value)
	default:
		s.search(test.subject)
		return test.passedAt == s.event
	}
	for i := range p.parts {
		if s.holds(&p.parts[i]) == p.any {
			return p.any
		}
	}
	return !p.any
}

func (s *screens) evaluate(of *subject) {
	if of.valuedAt == s.event {
		return
	}
	of.valuedAt = s.event
	if of.of == nil {
		of.value = s.batch.Columns[of.vector].At(s.row)
		return
	}
	s.evaluate(of.of)
	if of.hasFailed = of.of.hasFailed; !of.hasFailed {
		s.frame.Vars[0].Event.Values[0], s.frame.Err = of.of.value, nil
		of.value = of.Value(&s.frame)
		of.hasFailed = s.frame.Err != nil
	}
}

func (s *screens) search(of *subject) {
	if of.searchedAt == s.event {
		return
	}
	of.searchedAt = s.event
	s.evaluate(of)
	switch {
	case of.hasFailed:
		for _, test := range of.found {
			s.pass(test)
		}
	case !of.value.IsNull():
		if of.equal.Len() > 0 {
			s.pass(of.equal.Get(s.keys.Key([]column.Value{of.value})))
		}
		if of.finder != nil {
			s.findLiterals(of)
		}
	}
}

// findLiterals takes a long text in pieces, since the library lists every occurrence.
func (s *screens) findLiterals(of *subject) {
	const piece = 4096
	text := unsafe.Slice(unsafe.StringData(of.value.Text), len(of.value.Text))
	for from := 0; from < len(text); from += piece {
		for _, found := range of.finder.FindAllOverlapping(text[from:min(from+piece+machine.LongestLiteral, len(text))]) {
			s.pass(of.literals[found.PatternID])
		}
	}
}

// pass may be given nil.
func (s *screens) pass(test *screenTest) {
	if test == nil || test.passedAt == s.event {
		return
	}
	test.passedAt = s.event
	for _, input := range test.calls {
		if input.calledAt != s.event {
			input.calledAt = s.event
			s.called = append(s.called, input)
		}
	}
}
