package grammar

import (
	"fmt"
	"strings"

	"github.com/sequentdb/sequent/sql/internal/lex"
	"github.com/sequentdb/sequent/sql/syntax"
)

// longestColumnName is where MySQL cuts the text that names a result column.
const longestColumnName = 255

// naming is a column or a string, with any parentheses around it. Selected alone, it is named by one token.
type naming struct {
	start, end int
	by         token
}

func (s *speller) selectList() {
	s.selectOptions()
	for more := true; more; more = s.accept(",") {
		if !s.accept("*") {
			s.selectItem()
		}
	}
}

func (s *speller) selectOptions() {
	for {
		switch {
		case s.tok.is("HIGH_PRIORITY", "SQL_SMALL_RESULT", "SQL_BIG_RESULT", "SQL_BUFFER_RESULT"):
			s.drop(1)
		case s.tok.is("DISTINCTROW"):
			s.replace("DISTINCT")
		case s.tok.is("SQL_CACHE", "SQL_NO_CACHE") && !s.quoteNames:
			s.next()
		case !s.accept("ALL", "DISTINCT", "STRAIGHT_JOIN", "SQL_CALC_FOUND_ROWS"):
			return
		}
	}
}

// selectItem gives an item MySQL's name for an alias, where the library would name it otherwise.
func (s *speller) selectItem() {
	from, first, edited := s.previous.end(), s.tok, len(s.edits)
	s.expression()
	end := s.previous.end()
	if s.tok.kind == lex.String {
		s.next()
		return
	}
	if s.alias() || end <= first.start {
		return
	}
	isNamed := s.named.start == first.start && s.named.end == end
	switch by := s.named.by; {
	case isNamed && by.kind == lex.String && s.text[first.start:end] != "'"+by.value()+"'", isNamed && first.is("(", "+"):
		s.nameItem(by.value())
	case isNamed:
	case len(s.edits) > edited, first.key == "NOT", s.tok.key == "FOR", hasComment(s.text[from:first.start]), hasComment(s.text[end:s.tok.start]):
		s.nameItem(s.text[first.start:end])
	}
}

// hasComment reports whether there is one in the gap between two tokens.
func hasComment(gap string) bool { return strings.TrimSpace(gap) != "" }

func (s *speller) nameItem(name string) {
	s.insert(" AS " + syntax.Backquote(fmt.Sprintf("%.*s", longestColumnName, name)))
}

// keys passes the list after GROUP BY, ORDER BY or PARTITION BY.
func (s *speller) keys(grouping bool) {
	if grouping && (s.at("CUBE", "(") || s.at("GROUPING", "SETS")) {
		panic(unsupported("grouping by CUBE or GROUPING SETS"))
	}
	asCall := grouping && s.at("ROLLUP", "(")
	if asCall {
		s.drop(2)
	}
	for more := true; more; more = s.accept(",") {
		s.expression()
		s.accept("ASC", "DESC")
	}
	switch {
	case asCall && s.tok.key == ")":
		s.replace(", " + RollupMarker + "()")
	case grouping && s.at("WITH", "ROLLUP"):
		s.replace(",")
		s.replace(RollupMarker + "()")
	}
}

func (s *speller) commonTables() {
	s.accept("RECURSIVE")
	for more := true; more && s.name(); more = s.accept(",") {
		s.parenthesis()
		s.accept("AS")
		s.subqueryOrList()
	}
}

// lock passes the start of a locking clause, if one comes next.
func (s *speller) lock() bool {
	switch {
	case s.at("FOR", "SHARE"):
		s.replace("LOCK IN")
		s.replace("SHARE MODE")
	case s.at("FOR", "UPDATE"):
		s.next()
		s.next()
	default:
		return false
	}
	return true
}

// tables passes a list of tables with their joins.
func (s *speller) tables() {
	// waiting has the start of the right side of each JOIN that has no condition yet.
	var waiting []int
	isLatest := false
	for s.table(); ; {
		switch natural := s.previous.is("NATURAL"); {
		case s.at("ON", "DUPLICATE", "KEY"):
			return
		case s.tok.is("ON", "USING"):
			if last := len(waiting) - 1; last >= 0 {
				if !isLatest { // In a JOIN b JOIN c ON x ON y, the library wants the inner join enclosed.
					s.enclose(waiting[last], "")
				}
				waiting, isLatest = waiting[:last], false
			}
			s.joinCondition()
		case s.tok.is("USE", "FORCE", "IGNORE"):
			s.indexHint()
		case s.accept(","):
			waiting = nil
			s.table()
		case s.tok.is("JOIN", "STRAIGHT_JOIN"):
			s.join()
			waiting, isLatest = append(waiting, s.tok.start), true
			s.table()
		case natural && s.tok.is("INNER"):
			s.drop(1)
		case !s.accept("INNER", "CROSS", "LEFT", "RIGHT", "FULL", "OUTER", "NATURAL"):
			return
		}
	}
}

// join passes the word of a join. STRAIGHT_JOIN is only a hint, and the library has no USING for it.
func (s *speller) join() {
	if !s.accept("JOIN") {
		s.replace("JOIN")
	}
}

func (s *speller) joinCondition() {
	if s.accept("ON") {
		s.expression()
	} else if s.next(); !s.parenthesis() { // the USING of a DELETE
		s.table()
	}
}

// indexHint drops a hint, which changes no answer.
func (s *speller) indexHint() {
	if !s.peek().is("INDEX", "KEY") {
		s.next()
		return
	}
	for !s.atClose() {
		s.drop(1)
	}
	if s.tok.key == ")" {
		s.drop(1)
	}
}

func (s *speller) table() {
	s.enter()
	defer s.leave()
	s.accept("LATERAL")
	start, needsAlias := s.tok.start, false
	switch {
	case s.at("{", "OJ"):
		s.drop(1)
		s.replace("(")
		s.tables()
		s.closeBrace()
	case s.at("JSON_TABLE", "("):
		s.jsonTable()
	case s.at("(", "(") && holdsOnlyQuery(s.ahead):
		s.subqueryOrList()
		needsAlias = true
	case s.accept("("):
		needsAlias = s.atQuery()
		if !s.sortedQuery() {
			s.tables()
		}
		s.closeParenthesis()
	case s.atName():
		s.qualifiedName()
		s.accept("PARTITION")
		s.parenthesis()
	default:
		return
	}
	if hasAlias := s.tableAlias(); needsAlias && !hasAlias && s.atRecognize() {
		s.insertAlias("input")
	}
	for s.atRecognize() {
		s.recognize(start)
	}
}
