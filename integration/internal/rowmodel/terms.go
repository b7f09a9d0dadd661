package rowmodel

import (
	"fmt"
	"slices"
	"strings"
)

// view is a match so far, as expressions see it.
type view struct {
	rows  []Row
	start int
	// labels has each row's variable, and running counts them up to the current row.
	labels  []byte
	running int
	number  int64
}

// set is a name that can qualify a column, with its variables. That of all rows has no name.
type set struct{ name, variables string }

func (s set) qualifier() string {
	if s.name == "" {
		return ""
	}
	return s.name + "."
}

func (v *view) rowsOf(s set, final bool) (rows []int) {
	for at, label := range v.labels {
		if (final || at < v.running) && (s.name == "" || strings.IndexByte(s.variables, label) >= 0) {
			rows = append(rows, v.start+at)
		}
	}
	return rows
}

// term is an expression with its meaning.
type term struct {
	sql   string
	value func(*view) Value
}

// cell is what a navigation or an aggregate reads of a row.
type cell struct {
	sql  func(set) string
	read func(v *view, at int) Value
}

var (
	cellV  = cell{func(s set) string { return s.qualifier() + "v" }, func(v *view, at int) Value { return v.rows[at].V }}
	cellID = cell{func(s set) string { return s.qualifier() + "id" }, func(v *view, at int) Value { return number(v.rows[at].ID) }}
	// cellFilled is never NULL in a row that exists.
	cellFilled = cell{func(s set) string { return "IFNULL(" + s.qualifier() + "v, 3)" }, func(v *view, at int) Value {
		if !v.rows[at].V.Known {
			return number(3)
		}
		return v.rows[at].V
	}}
	cellLabel = cell{func(s set) string { return "ASCII(CLASSIFIER(" + s.name + ")) - 64" }, func(v *view, at int) Value {
		if at < v.start || at >= v.start+len(v.labels) {
			return Value{}
		}
		return number(int(v.labels[at-v.start] - 64))
	}}
)

// navigation is FIRST or LAST, inside PREV or NEXT if it has a shift.
type navigation struct {
	set
	cell
	first, final  bool
	offset, shift int
}

func (n navigation) term() term {
	sql := n.sql(n.set)
	if n.first || n.final || n.offset > 0 || n.shift == 0 && strings.HasPrefix(sql, "IFNULL") {
		sql = fmt.Sprintf("%s%s(%s, %d)", either(n.final, "FINAL ", ""), either(n.first, "FIRST", "LAST"), sql, n.offset)
	}
	if n.shift != 0 {
		sql = fmt.Sprintf("%s(%s, %d)", either(n.shift < 0, "PREV", "NEXT"), sql, max(n.shift, -n.shift))
	}
	return term{sql, func(v *view) Value {
		rows := v.rowsOf(n.set, n.final)
		if !n.first {
			slices.Reverse(rows)
		}
		if n.offset >= len(rows) || rows[n.offset]+n.shift < 0 || rows[n.offset]+n.shift >= len(v.rows) {
			return Value{}
		}
		return n.read(v, rows[n.offset]+n.shift)
	}}
}

func either(condition bool, yes, no string) string {
	if condition {
		return yes
	}
	return no
}

// aggregates have a place for their argument, and get its values that are not NULL.
var aggregates = map[string]func(values []int64) Value{
	"COUNT(%s)":          func(values []int64) Value { return number(len(values)) },
	"COUNT(DISTINCT %s)": func(values []int64) Value { return number(len(slices.Compact(slices.Sorted(slices.Values(values))))) },
	"SUM(%s)":            fold(func(a, b int64) int64 { return a + b }),
	"MIN(%s)":            fold(func(a, b int64) int64 { return min(a, b) }),
	"MAX(%s)":            fold(func(a, b int64) int64 { return max(a, b) }),
}

func fold(combine func(a, b int64) int64) func([]int64) Value {
	return func(values []int64) Value {
		if len(values) == 0 {
			return Value{}
		}
		total := values[0]
		for _, value := range values[1:] {
			total = combine(total, value)
		}
		return number(total)
	}
}

func aggregate(function string, s set, c cell, final bool) term {
	return term{either(final, "FINAL ", "") + fmt.Sprintf(function, c.sql(s)), func(v *view) Value {
		var values []int64
		for _, at := range v.rowsOf(s, final) {
			if value := c.read(v, at); value.Known {
				values = append(values, value.N)
			}
		}
		return aggregates[function](values)
	}}
}

func rowCount(s set, final bool) term {
	return term{either(final, "FINAL ", "") + "COUNT(" + s.qualifier() + "*)", func(v *view) Value { return number(len(v.rowsOf(s, final))) }}
}

func constant(n int) term { return term{fmt.Sprint(n), func(*view) Value { return number(n) }} }

var matchNumber = term{"MATCH_NUMBER()", func(v *view) Value { return number(v.number) }}

var comparisons = map[string]func(a, b int64) bool{
	"<": func(a, b int64) bool { return a < b }, "<=": func(a, b int64) bool { return a <= b },
	">=": func(a, b int64) bool { return a >= b }, "<>": func(a, b int64) bool { return a != b },
}

// compared holds for NULL too, if lenient.
func compared(left term, operator string, right term, lenient bool) term {
	sql := left.sql + " " + operator + " " + right.sql
	if lenient {
		sql = "(" + sql + ") IS NOT FALSE"
	}
	return term{sql, func(v *view) Value {
		a, b := left.value(v), right.value(v)
		if known := a.Known && b.Known; known && comparisons[operator](a.N, b.N) || !known && lenient {
			return number(1)
		}
		return number(0)
	}}
}
