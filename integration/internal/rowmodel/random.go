package rowmodel

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// Columns declares those of a stream or table for the rows.
const Columns = "(id BIGINT, ts BIGINT, k BIGINT, v BIGINT)"

// SQL returns the row as INSERT takes it.
func (r Row) SQL() string { return fmt.Sprintf("(%d, %d, %s, %s)", r.ID, r.Time, r.K, r.V) }

// RandomRows returns some in event order, with ties, NULLs and at most so many keys.
func RandomRows(random *rand.Rand, count, keys int) (rows []Row) {
	time := int64(1)
	for id := range count {
		time += pick[int64](random, 0, 0, 1, 1, 1, 2, 4)
		row := Row{ID: int64(id + 1), Time: time}
		if k := random.IntN(keys); k != 1 {
			row.K = number(k)
		}
		if random.IntN(12) > 0 {
			row.V = number(random.IntN(6))
		}
		rows = append(rows, row)
	}
	return rows
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// Query is a random MATCH_RECOGNIZE.
type Query struct {
	pattern      *pattern
	within       int64
	output, skip string
	skipTo       set
	subset       set
	defines      map[byte]term
	measures     []term
}

const (
	oneRow        = "ONE ROW PER MATCH"
	showEmpty     = "ALL ROWS PER MATCH"
	omitEmpty     = "ALL ROWS PER MATCH OMIT EMPTY MATCHES"
	withUnmatched = "ALL ROWS PER MATCH WITH UNMATCHED ROWS"

	pastLastRow, toNextRow, toFirst, toLast = "PAST LAST ROW", "TO NEXT ROW", "TO FIRST", "TO LAST"
)

// SQL returns the query over an input whose time is ts, in seconds.
func (q *Query) SQL(input string) string {
	items := []string{"k"}
	if q.output != oneRow {
		items = append(items, "id")
	}
	var measures, defines []string
	for i, measure := range q.measures {
		items = append(items, fmt.Sprint("m", i))
		measures = append(measures, fmt.Sprintf("%s AS m%d", measure.sql, i))
	}
	for _, variable := range slices.Sorted(maps.Keys(q.defines)) {
		defines = append(defines, fmt.Sprintf("%c AS %s", variable, q.defines[variable].sql))
	}
	return fmt.Sprintf("SELECT %s FROM %s MATCH_RECOGNIZE (PARTITION BY k ORDER BY ts MEASURES %s %s AFTER MATCH SKIP %s %s PATTERN (%s) %s SUBSET U = (%s) %s)",
		strings.Join(items, ", "), input, strings.Join(measures, ", "), q.output, q.skip, q.skipTo.name, q.pattern,
		either(q.within > 0, fmt.Sprintf("WITHIN %d SECONDS", q.within), ""), strings.Join(strings.Split(q.subset.variables, ""), ", "),
		either(defines != nil, "DEFINE "+strings.Join(defines, ", "), ""))
}

type kind int

const (
	variable kind = iota
	concatenation
	alternation
	permutation
	repetition
	exclusion
	startAnchor
	endAnchor
)

type pattern struct {
	kind     kind
	variable byte
	parts    []*pattern
	// most is negative if there is no limit.
	least, most int
	reluctant   bool
}

func (p *pattern) String() string {
	var parts []string
	for _, part := range p.parts {
		parts = append(parts, part.String())
	}
	switch p.kind {
	case variable:
		return string(p.variable)
	case concatenation:
		return "(" + strings.Join(parts, " ") + ")"
	case alternation:
		return "(" + strings.Join(parts, " | ") + ")"
	case permutation:
		return "PERMUTE(" + strings.Join(parts, ", ") + ")"
	case repetition:
		return "(" + parts[0] + p.quantifier() + either(p.reluctant, "?", "") + ")"
	case exclusion:
		return "{- " + parts[0] + " -}"
	}
	return either(p.kind == startAnchor, "(^)", "($)")
}

func (p *pattern) quantifier() string {
	if short := map[[2]int]string{{0, -1}: "*", {1, -1}: "+", {0, 1}: "?"}[[2]int{p.least, p.most}]; short != "" {
		return short
	}
	return "{" + either(p.least > 0, fmt.Sprint(p.least), "") + "," + either(p.most >= 0, fmt.Sprint(p.most), "") + "}"
}

// maker makes one query.
type maker struct {
	*rand.Rand
	*Query
	live      bool
	variables string
}

// RandomQuery returns one that, if live is set, has nothing that a pattern refuses.
func RandomQuery(random *rand.Rand, live bool) *Query {
	m := &maker{Rand: random, live: live, Query: &Query{defines: map[byte]term{}}}
	m.output = pick(random, oneRow, oneRow, showEmpty, omitEmpty, either(live, showEmpty, withUnmatched))
	m.within = pick[int64](random, 0, 0, 1, 3, 8, 25)
	for m.variables == "" {
		m.pattern = m.newPattern(1 + m.IntN(3))
	}
	if m.IntN(2) == 0 { // A last variable that seldom holds makes the search backtrack.
		m.pattern = &pattern{kind: concatenation, parts: []*pattern{m.pattern, {variable: 'D'}}}
		m.defines['D'] = compared(navigation{cell: cellV}.term(), ">=", constant(4+m.IntN(3)), false)
	}
	m.subset = set{"U", m.variables[:1+m.IntN(len(m.variables))]}
	m.skip = pick(random, pastLastRow, pastLastRow, pastLastRow, toNextRow, toNextRow, toNextRow, toFirst, toLast)
	for (m.skip == toFirst || m.skip == toLast) && m.skipTo.name == "" {
		m.skipTo = m.anySet()
	}
	m.addDefines()
	m.measures = []term{navigation{cell: cellID, first: true}.term(), navigation{cell: cellLabel}.term()}
	for range 3 {
		m.measures = append(m.measures, m.anyTerm(m.IntN(3) == 0))
	}
	return m.Query
}

func (m *maker) newPattern(depth int) *pattern {
	parts := func(count int) (all []*pattern) {
		for range count {
			all = append(all, m.newPattern(depth-1))
		}
		return all
	}
	switch roll := m.IntN(40); {
	case roll == 0:
		return pick(m.Rand, &pattern{kind: startAnchor}, &pattern{kind: concatenation})
	case roll == 1 && !m.live:
		return &pattern{kind: endAnchor}
	case depth == 0 || roll < 5:
		name := pick(m.Rand, "A", "B", "C")
		if !strings.Contains(m.variables, name) {
			m.variables += name
		}
		return &pattern{variable: name[0]}
	case roll < 14:
		return &pattern{kind: concatenation, parts: parts(2 + m.IntN(2))}
	case roll < 21:
		return &pattern{kind: alternation, parts: parts(2 + m.IntN(2))}
	case roll < 23:
		return &pattern{kind: permutation, parts: parts(2 + m.IntN(2))}
	case roll < 25 && m.output != withUnmatched:
		return &pattern{kind: exclusion, parts: parts(1)}
	}
	counts := pick(m.Rand, [2]int{0, -1}, [2]int{0, -1}, [2]int{1, -1}, [2]int{1, -1}, [2]int{0, 1}, [2]int{2, -1}, [2]int{0, 3}, [2]int{2, 2}, [2]int{1, 3})
	return &pattern{kind: repetition, parts: parts(1), least: counts[0], most: counts[1], reluctant: m.IntN(4) == 0}
}

// addDefines makes half of the queries read only a row and its neighbours, which the matcher treats otherwise.
func (m *maker) addDefines() {
	readsPast := m.IntN(2) == 0
	for _, variable := range []byte(m.variables) {
		left := navigation{cell: cellV}.term()
		right := pick(m.Rand, constant(m.IntN(6)), navigation{cell: cellV, shift: m.shift()}.term())
		if readsPast && m.IntN(3) > 0 {
			left, right = m.anyTerm(false), pick(m.Rand, left, right, m.anyTerm(false))
		}
		if m.IntN(6) > 0 {
			m.defines[variable] = compared(left, pick(m.Rand, slices.Sorted(maps.Keys(comparisons))...), right, m.IntN(2) == 0)
		}
	}
}

func (m *maker) shift() int {
	if m.live {
		return pick(m.Rand, -1, -1, -2)
	}
	return pick(m.Rand, -1, -2, 1, 2)
}

func (m *maker) anySet() set {
	name := string(pick(m.Rand, []byte(m.variables)...))
	return pick(m.Rand, set{}, m.subset, set{name, name}, set{name, name})
}

func (m *maker) anyTerm(final bool) term {
	s, c := m.anySet(), pick(m.Rand, cellV, cellV, cellV, cellFilled, cellLabel)
	switch roll := m.IntN(12); {
	case roll == 0:
		return matchNumber
	case roll < 3:
		return rowCount(s, final)
	case roll < 6:
		return aggregate(pick(m.Rand, slices.Sorted(maps.Keys(aggregates))...), s, c, final)
	}
	return navigation{set: s, cell: c, first: m.IntN(3) == 0, final: final, offset: pick(m.Rand, 0, 0, 1, 2), shift: pick(m.Rand, 0, 0, m.shift())}.term()
}
