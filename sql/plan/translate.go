package plan

import (
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/syntax"
)

// translation is an expression on its way into MySQL's grammar, with what its names stand for.
type translation struct {
	*grammar.Translation
	scope scope
	// fields has the stand-ins, and each word that would be a column if MySQL takes it for a name.
	fields map[string]*field
}

func (s scope) translate(e syntax.Expr) (t *translation, err error) {
	t = &translation{grammar.Translate(e), s, map[string]*field{}}
	if s.inResult {
		t.StrayWord = "an alias in RETURN needs AS"
	}
	for name, word := range t.Words {
		if f, err := s.bare(identOf(word)); err == nil {
			t.fields[name] = f
		}
	}
	for _, standIn := range t.StandIns {
		if _, isSubquery := standIn.Node.(*syntax.Subquery); isSubquery {
			t.fields[standIn.Name] = &field{} // until askTables
		} else if t.fields[standIn.Name], err = s.field(standIn.Node); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func identOf(t syntax.Token) syntax.Ident { return syntax.Ident{Pos: t.Pos, Name: t.Value()} }

func (t *translation) parse() (sqlparser.Expr, error) {
	parsed, err := t.Parse(func(word string) bool { return t.fields[strings.ToLower(word)] != nil })
	if err != nil {
		return nil, err
	}
	return parsed, sqlparser.Walk(func(node sqlparser.SQLNode) (bool, error) {
		if c, ok := node.(*sqlparser.ColName); ok && c != nil && t.fields[c.Name.Lowered()] == nil {
			_, err := t.scope.bare(t.Ident(c.Name.String()))
			return false, err
		}
		return true, nil
	}, parsed)
}

// resolutionError finds the word that go-mysql-server did not know, if that is the cause.
func (t *translation) resolutionError(cause error) error {
	for _, word := range t.Words {
		if cause.Error() != sql.ErrColumnNotFound.New(word.Value()).Error() {
			continue
		}
		if _, err := t.scope.bare(identOf(word)); err != nil {
			return err
		}
	}
	return t.Place(cause, FunctionNames)
}
