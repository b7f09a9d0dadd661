package rowpattern

import (
	"fmt"
	"strings"

	"github.com/sequentdb/sequent/sql/syntax"
)

// Line is one of EXPLAIN's.
type Line struct{ Step, Detail string }

// Describe says what the program does, and what bounds its time and memory.
func (p *Program) Describe() []Line {
	lines := []Line{{"pattern", fmt.Sprintf("%s: %d steps", p.Clause.Pattern, len(p.Code.steps))}}
	for _, text := range p.Code.listing() {
		lines = append(lines, Line{"program", text})
	}
	for variable, d := range p.Defines {
		text := "any row"
		if d.Holds != nil {
			text = d.Text
		}
		lines = append(lines, Line{"define", p.Code.Variables[variable] + ": " + text})
	}
	return append(lines,
		Line{"search", p.searchText()},
		Line{"output", string(p.Clause.Output) + ", " + p.Clause.Skip.String()},
		Line{"state", p.stateText()})
}

// listing has a line for each of the first steps, less the joins, which do nothing that a reader can see.
func (c *Code) listing() (lines []string) {
	const mostLines = 40
	numbers := make([]int, len(c.steps))
	count := 0
	for at, s := range c.steps {
		numbers[at] = count + 1
		if s.op != opJoin {
			count++
		}
	}
	for at, s := range c.steps {
		if len(lines) == mostLines {
			return append(lines, "...")
		}
		if s.op != opJoin {
			lines = append(lines, fmt.Sprintf("%d: %s", numbers[at], c.stepText(s, numbers)))
		}
	}
	return lines
}

func (c *Code) stepText(s step, numbers []int) string {
	switch s.op {
	case opTest:
		if s.label&excluded != 0 {
			return "take a row as " + c.Variables[s.label.variable()] + ", excluded"
		}
		return "take a row as " + c.Variables[s.label.variable()]
	case opSplit:
		return fmt.Sprintf("try %d, and else %d", numbers[s.next], numbers[s.other])
	case opJump:
		return fmt.Sprintf("go to %d", numbers[s.next])
	case opEnter:
		return "begin an iteration"
	case opLeave:
		return fmt.Sprintf("if the iteration was empty, go to %d", numbers[s.other])
	case opStart:
		return "be at the partition's start"
	case opEnd:
		return "be at the partition's end"
	}
	return "match"
}

func (p *Program) searchText() string {
	var names []string
	for _, r := range newPasts(p).readers {
		names = append(names, p.Code.Variables[r.variable])
	}
	if names == nil {
		return "linear in the rows: DEFINE reads only the current row and its neighbours, so no failure is tried twice"
	}
	return "can take more than linear time: the DEFINE of " + strings.Join(names, ", ") +
		" reads the match so far, so a failure is tried again wherever that differs"
}

// IsUnbounded reports whether a search can hold any number of rows, for any length of time.
func (p *Program) IsUnbounded() bool { return p.Code.loops && p.Clause.Within == nil }

func (p *Program) stateText() string {
	var text string
	switch {
	case p.Clause.Within != nil:
		text = "a partition holds the rows of its open search, for at most " + p.Clause.Within.String() + " (WITHIN)"
	case p.Code.loops:
		text = "no bound: a partition holds all rows of its open search, and there is no WITHIN"
	default:
		text = fmt.Sprintf("a partition holds the rows of its open search, at most %d, until another row decides it", p.Code.mostRows())
	}
	var lasting []string
	if behind, _ := p.reach(); behind == 1 {
		lasting = append(lasting, "its latest row (PREV)")
	} else if behind > 1 {
		lasting = append(lasting, fmt.Sprintf("its latest %d rows (PREV)", behind))
	}
	if p.isNumbered() {
		lasting = append(lasting, "its count of matches (MATCH_NUMBER)")
	}
	if p.Code.anchoredAtStart {
		lasting = append(lasting, "that it has begun (^)")
	}
	if lasting == nil {
		return text + "; one with no open search takes no memory"
	}
	return text + "; each also keeps " + strings.Join(lasting, " and ") + " for good"
}

// mostRows returns the length of the longest match, of a pattern with no loop that takes a row.
func (c *Code) mostRows() int {
	rows := make([]int, len(c.steps)+1)
	for at := len(c.steps) - 1; at >= 0; at-- {
		s := c.steps[at]
		rows[at] = rows[s.next]
		switch s.op {
		case opTest:
			rows[at]++
		case opSplit, opLeave:
			rows[at] = max(rows[at], rows[s.other])
		}
	}
	return rows[0]
}

// SkipsNowhere reports whether every match that has a row would fail SKIP TO, because only its first row can be the target.
func (p *Program) SkipsNowhere() bool {
	to := p.Clause.Skip.To
	if to != syntax.SkipToFirst && to != syntax.SkipToLast {
		return false
	}
	// Walk all ways from the start, but for SKIP TO FIRST not beyond a first row that is the target.
	type state struct {
		at      int32
		hasRows bool
	}
	seen := map[state]bool{}
	for open := []state{{}}; len(open) > 0; {
		now := open[len(open)-1]
		open = open[:len(open)-1]
		if seen[now] {
			continue
		}
		seen[now] = true
		s := p.Code.steps[now.at]
		isTarget := s.op == opTest && p.SkipTo.has(s.label.variable())
		switch {
		case isTarget && now.hasRows:
			return false
		case isTarget && to == syntax.SkipToFirst, s.op == opAccept:
		case s.op == opSplit, s.op == opLeave:
			open = append(open, state{s.next, now.hasRows}, state{s.other, now.hasRows})
		default:
			open = append(open, state{s.next, now.hasRows || s.op == opTest})
		}
	}
	return true
}

func (p *Program) withinText() string {
	if p.Clause.Within == nil {
		return ""
	}
	return "WITHIN " + p.Clause.Within.String()
}

// hidingText lists what can leave a match with no row in the result.
func (p *Program) hidingText() string {
	var reasons []string
	if p.Keep != nil {
		reasons = append(reasons, "WHERE "+p.KeepText+" is not true")
	}
	if p.Clause.Output == syntax.OmitEmptyMatches {
		reasons = append(reasons, "it is empty (OMIT EMPTY MATCHES)")
	}
	if p.Clause.Output != syntax.OneRow && p.Code.Excludes() {
		reasons = append(reasons, "its rows are excluded by {- -}")
	}
	return strings.Join(reasons, ", or ")
}

// Excludes reports whether the pattern leaves any row out of the result.
func (c *Code) Excludes() bool {
	for _, s := range c.steps {
		if s.label&excluded != 0 {
			return true
		}
	}
	return false
}
