package rowpattern

import (
	"fmt"
	"slices"
	"strings"
	"unsafe"

	"github.com/sequentdb/sequent/sql/syntax"
)

// Limits on a pattern.
const (
	MaxVariables = 64
	// MaxSteps counts the pattern with its quantifiers and PERMUTEs written out.
	MaxSteps = 100_000
)

// Code is a row pattern as steps, which the search begins at the first of.
type Code struct {
	// Variables are in the order, and the spelling, in which the pattern first has them.
	Variables []string

	steps           []step
	anchoredAtStart bool
	anchoredAtEnd   bool
	// loops tells that a search can take any number of rows.
	loops bool
	// testedUntil has for each variable a step after which no search comes to test it.
	testedUntil []int32
}

type op uint8

const (
	opTest   op = iota // take the next row if it fits the variable
	opSplit            // go to next, and if that fails to other
	opJump             // go to next
	opJoin             // nothing; several ways lead here, so the search may have been here before
	opEnter            // begin an iteration that can be empty
	opLeave            // end it, and if it was empty leave its quantifier for other
	opStart            // ^
	opEnd              // $
	opAccept           // the match is complete
)

type step struct {
	op          op
	label       label
	next, other int32
}

// label is what a match makes of a row: its variable, and whether it is excluded from the result.
type label uint8

const excluded label = 1 << 7

func (l label) variable() int { return int(l &^ excluded) }

// Compile returns the code of a pattern, or the limit that it is past.
func Compile(pattern *syntax.RowPattern) (*Code, error) {
	c := &compiler{Code: &Code{}, numbers: map[*syntax.RowPattern]int{}, nullable: map[*syntax.RowPattern]bool{}}
	if _, err := c.survey(pattern); err != nil {
		return nil, err
	}
	c.testedUntil = make([]int32, len(c.Variables))
	c.emit(pattern)
	c.add(opAccept)
	return c.Code, nil
}

// Variable returns the number of the variable with a name, or -1.
func (c *Code) Variable(name string) int {
	return slices.IndexFunc(c.Variables, func(v string) bool { return strings.EqualFold(v, name) })
}

// Size returns the bytes that the code, and a matcher's marks on it, take.
func (c *Code) Size() int64 { return int64(cap(c.steps)) * int64(unsafe.Sizeof(step{})+1) }

type compiler struct {
	*Code
	numbers map[*syntax.RowPattern]int
	// nullable has the parts that can match no row.
	nullable  map[*syntax.RowPattern]bool
	exclusion label
}

// survey numbers the variables, and returns at least as many steps as a pattern will have, without making them.
func (c *compiler) survey(r *syntax.RowPattern) (size int, err error) {
	allNullable, anyNullable := true, false
	for _, part := range r.Parts {
		partSize, err := c.survey(part)
		if err != nil {
			return 0, err
		}
		size += partSize
		allNullable = allNullable && c.nullable[part]
		anyNullable = anyNullable || c.nullable[part]
	}
	c.nullable[r] = allNullable
	switch r.Kind {
	case syntax.RowVariable:
		c.nullable[r] = false
		return 1, c.number(r)
	case syntax.RowAlternation:
		c.nullable[r] = anyNullable
		size += 2 * len(r.Parts)
	case syntax.RowPermutation:
		size += 2
		for n := 2; n <= len(r.Parts) && size <= MaxSteps; n++ {
			size *= n
		}
		size++
	case syntax.RowRepetition:
		c.nullable[r] = allNullable || r.Min == 0
		size = repeatedSize(r, size, allNullable)
	}
	if size > MaxSteps {
		return 0, r.Errorf("written out, this pattern would have more than %d steps", MaxSteps).
			Hintf("PERMUTE can take up to 7 variables, and a count can go in DEFINE, as in PATTERN (a+ b) DEFINE b AS COUNT(a.*) >= 1000000")
	}
	return max(size, 1), nil
}

func repeatedSize(r *syntax.RowPattern, body int, nullable bool) int {
	const aroundLoop, aroundNullable = 4, 2
	if nullable {
		body += aroundNullable
	}
	if r.Max == syntax.Unbounded {
		return max(r.Min, 1)*body + aroundLoop
	}
	return r.Max*body + r.Max - r.Min + 1
}

func (c *compiler) number(r *syntax.RowPattern) error {
	if c.Variable(r.Variable.Name) < 0 {
		c.Variables = append(c.Variables, r.Variable.Name)
	}
	if len(c.Variables) > MaxVariables {
		return r.Errorf("a row pattern may have at most %d variables", MaxVariables)
	}
	c.numbers[r] = c.Variable(r.Variable.Name)
	return nil
}

func (c *compiler) here() int32 { return int32(len(c.steps)) }

// add returns the place of a new step, which goes on to the one after it.
func (c *compiler) add(o op) int32 {
	c.steps = append(c.steps, step{op: o, next: c.here() + 1})
	return c.here() - 1
}

func (c *compiler) emit(r *syntax.RowPattern) {
	switch r.Kind {
	case syntax.RowVariable:
		at := c.add(opTest)
		c.steps[at].label = label(c.numbers[r]) | c.exclusion
		c.testedUntil[c.numbers[r]] = at
	case syntax.RowStart:
		c.anchoredAtStart = true
		c.add(opStart)
	case syntax.RowEnd:
		c.anchoredAtEnd = true
		c.add(opEnd)
	case syntax.RowConcatenation:
		c.emitAll(r.Parts)
	case syntax.RowAlternation:
		c.emitAlternatives(slices.Collect(slices.Chunk(r.Parts, 1)))
	case syntax.RowPermutation:
		c.emitAlternatives(permutations(r.Parts))
	case syntax.RowExclusion:
		outer := c.exclusion
		c.exclusion = excluded
		c.emit(r.Parts[0])
		c.exclusion = outer
	case syntax.RowRepetition:
		c.emitRepetition(r)
	default:
		panic(fmt.Sprintf("a row pattern of kind %d", r.Kind))
	}
}

func (c *compiler) emitAll(parts []*syntax.RowPattern) {
	for _, part := range parts {
		c.emit(part)
	}
}

func (c *compiler) emitAlternatives(alternatives [][]*syntax.RowPattern) {
	var jumps []int32
	last := len(alternatives) - 1
	for _, parts := range alternatives[:last] {
		split := c.add(opSplit)
		c.emitAll(parts)
		jumps = append(jumps, c.add(opJump))
		c.steps[split].other = c.here()
	}
	c.emitAll(alternatives[last])
	end := c.add(opJoin)
	for _, jump := range jumps {
		c.steps[jump].next = end
	}
}

// permutations are in lexicographic order, which is that of preference.
func permutations(parts []*syntax.RowPattern) (all [][]*syntax.RowPattern) {
	if len(parts) == 1 {
		return [][]*syntax.RowPattern{parts}
	}
	for i := range parts {
		for _, rest := range permutations(slices.Concat(parts[:i], parts[i+1:])) {
			all = append(all, slices.Concat(parts[i:i+1], rest))
		}
	}
	return all
}

// emitRepetition writes out each iteration, and makes the last a loop if there is no upper bound.
// Once the lower bound is met, an empty iteration is the last one.
func (c *compiler) emitRepetition(r *syntax.RowPattern) {
	body, loops := r.Parts[0], r.Max == syntax.Unbounded
	iterations := r.Max
	if loops {
		iterations = max(r.Min, 1)
	}
	// exits are the splits and leaves whose other step is the end.
	var exits []int32
	for i := 1; i <= iterations; i++ {
		if i > r.Min {
			exits = append(exits, c.add(opSplit))
		}
		top, isLoop := c.here(), loops && i == iterations
		if isLoop {
			c.add(opJoin)
		}
		if c.nullable[body] && i >= r.Min {
			c.add(opEnter)
			c.emit(body)
			exits = append(exits, c.add(opLeave))
		} else {
			c.emit(body)
		}
		if isLoop {
			exits = append(exits, c.closeLoop(top))
		}
	}
	c.exitTo(exits, r.Reluctant)
}

func (c *compiler) closeLoop(top int32) (split int32) {
	split = c.add(opSplit)
	c.steps[split].next = top
	for variable, until := range c.testedUntil {
		if until > top {
			c.testedUntil[variable] = split
			c.loops = true
		}
	}
	return split
}

func (c *compiler) exitTo(exits []int32, reluctant bool) {
	end := c.here()
	if onlyWayOn := len(exits) == 1 && exits[0] == end-1 && c.steps[end-1].next != end; len(exits) > 0 && !onlyWayOn {
		c.add(opJoin)
	}
	for _, at := range exits {
		s := &c.steps[at]
		s.other = end
		if reluctant && s.op == opSplit {
			s.next, s.other = s.other, s.next
		}
	}
}
