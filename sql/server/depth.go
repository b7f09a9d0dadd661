package server

import (
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/vt/sqlparser"
)

// Limits on how deep the plan of a statement can get. go-mysql-server recurses over it,
// and Go cannot recover from a full stack.
const (
	maxExpressionTokens = 50_000
	maxSelects          = 2_000
)

var errTooDeep = mysql.NewSQLError(codeTooDeep, mysql.SSUnknownSQLState,
	"the statement is too complex: it may have %d tokens in one expression, and %d SELECTs and JOINs", maxExpressionTokens, maxSelects)

// checkDepth refuses a statement past those limits. Of a list in parentheses, the longest item counts.
func checkDepth(text string) error {
	if len(text) < maxSelects*len("JOIN") {
		return nil
	}
	type list struct{ before, longest int }
	lists := []list{{}}
	tokens, selects := 0, 0
	for tokenizer := sqlparser.NewStringTokenizer(text); tokens <= maxExpressionTokens && selects <= maxSelects; {
		kind, _ := tokenizer.Scan()
		top := &lists[len(lists)-1]
		switch tokens++; {
		case kind == 0 || kind == sqlparser.LEX_ERROR:
			return nil
		case kind == '(':
			lists = append(lists, list{before: tokens})
		case kind == ')' && len(lists) > 1:
			tokens, lists = max(tokens, top.longest), lists[:len(lists)-1]
		case kind == ',':
			top.longest, tokens = max(tokens, top.longest), top.before
		case kind == sqlparser.SELECT || kind == sqlparser.TABLE || kind == sqlparser.JOIN:
			selects++
		}
	}
	return errTooDeep
}
