package grammar

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/syntax"
)

// Translation is an expression of Sequent's on its way into MySQL's grammar, where a column stands in for each node that MySQL lacks.
type Translation struct {
	Expr syntax.Expr
	// StandIns are in the order written. There is none inside another, or inside a subquery.
	StandIns []StandIn
	// Words has the first of each word that would be a column if MySQL takes it for a name, in small letters.
	Words map[string]syntax.Token
	// Options are for Parse.
	Options Options
	// StrayWord, if set, is the hint for a word at which Parse stops.
	StrayWord string

	names map[syntax.Expr]string
}

// StandIn is the name of the column that stands for a node.
type StandIn struct {
	Name string
	Node syntax.Expr
}

// Translate finds an expression's stand-ins and words. Any nodes that are given as whole get stand-ins too.
func Translate(e syntax.Expr, whole ...syntax.Expr) *Translation {
	t := &Translation{Words: map[string]syntax.Token{}, Expr: e, names: map[syntax.Expr]string{}}
	syntax.Walk(e, func(e syntax.Expr) bool {
		if slices.Contains(whole, e) {
			t.names[e] = t.AddStandIn(e)
			return false
		}
		switch e := e.(type) {
		case syntax.Token:
			t.addWord(e)
			return false
		case *syntax.Paren:
			return !IsSubquery(e)
		case *syntax.Fragment:
			return true
		case *syntax.Logical:
			if e.Op != syntax.AndThen {
				return true
			}
		}
		t.names[e] = t.AddStandIn(e)
		return false
	})
	return t
}

// AddStandIn returns a new name, which is longer than a user's column can have.
func (t *Translation) AddStandIn(e syntax.Expr) string {
	name := fmt.Sprintf("f%0*d", syntax.MaxNameLength, len(t.StandIns))
	t.StandIns = append(t.StandIns, StandIn{name, e})
	return name
}

// IsSubquery reports whether a parenthesis begins with SELECT or WITH.
func IsSubquery(e *syntax.Paren) bool {
	for inside := e.Items; len(inside) > 0; {
		switch first := inside[0].(type) {
		case *syntax.Logical:
			inside = first.Operands
		case *syntax.Fragment:
			inside = first.Parts
		default:
			word, _ := first.(syntax.Token)
			return word.Is("SELECT") || word.Is("WITH")
		}
	}
	return false
}

func (t *Translation) addWord(word syntax.Token) {
	name := strings.ToLower(word.Value())
	if _, seen := t.Words[name]; !seen && word.IsName() {
		t.Words[name] = word
	}
}

// Ident returns a column's name with the place where the expression first has it.
func (t *Translation) Ident(name string) syntax.Ident {
	return syntax.Ident{Pos: t.Words[strings.ToLower(name)].Pos, Name: name}
}

// leaf is a piece of the translated text, and where it came from.
type leaf struct {
	text string
	from syntax.Expr
}

func (t *Translation) render(isQuoted func(word string) bool) (string, []leaf) {
	var leaves []leaf
	text := syntax.Format(t.Expr, func(e syntax.Expr) (string, bool) {
		token, isToken := e.(syntax.Token)
		var text string
		switch {
		case !isToken && t.names[e] == "":
			return "", false
		case !isToken:
			text = syntax.Backquote(t.names[e])
		case token.Kind == syntax.Word && isQuoted(token.Text):
			text = syntax.Backquote(token.Text)
		default:
			text = token.Text
		}
		leaves = append(leaves, leaf{text, e})
		return text, true
	})
	return text, leaves
}

// Parse returns the expression's tree, or a *syntax.Error. A column may have for its name even a word that MySQL reserves.
func (t *Translation) Parse(isColumn func(word string) bool) (ast.Expr, error) {
	text, leaves := t.render(func(string) bool { return false })
	parsed, err := expression(text, t.Options)
	if failure, malformed := errors.AsType[*SyntaxError](err); malformed {
		quoted, _ := t.render(isColumn)
		if parsed, err = expression(quoted, t.Options); err != nil {
			return nil, t.syntaxError(failure, text, leaves)
		}
	} else if err != nil {
		return nil, t.Expr.Position().Errorf("%w", err)
	}
	return parsed, nil
}

// keywordsAfterExpression are what a stray word after an expression may have been meant as.
var keywordsAfterExpression = []string{
	"WHERE", "WITHIN", "STRATEGY", "AFTER", "SUPPRESS", "RETURN", "PARTITION", "WHEN", "EXPIRE", "TIMEOUT", "LIMIT",
	"DURING", "ALWAYS", "NEVER", "BETWEEN",
}

// syntaxError points at the piece that the parser had just read when it gave up.
func (t *Translation) syntaxError(failure *SyntaxError, text string, leaves []leaf) error {
	at, offset := t.Expr, 0
	for _, l := range leaves {
		offset += strings.Index(text[offset:], l.text)
		if offset >= failure.Offset {
			break
		}
		at, offset = l.from, offset+len(l.text)
	}
	err := at.Position().Errorf("syntax error in the expression")
	word, isToken := at.(syntax.Token)
	switch {
	case !isToken:
	case word.Is("="):
		err = err.Hintf("equality is written with one =")
	case slices.ContainsFunc([]string{"ORDER", "GROUP", "HAVING", "JOIN", "UNION"}, word.Is):
		err = err.Hintf("put the query in FROM: SELECT ... FROM (EVENT ...) AS m %s ...", strings.ToUpper(word.Text))
	case word.Is("THEN"):
		err = err.Hintf("did you mean AND THEN?")
	case word.IsUnit():
		err = err.Hintf("in an expression a length of time is MySQL's, as in b.ts < a.ts + INTERVAL 5 MINUTE")
	case word.IsName() && t.StrayWord != "":
		err = err.Hintf("%s", t.StrayWord)
	case word.IsName():
		err = err.Suggest(word.Text, keywordsAfterExpression)
	}
	return err
}

// Place gives a place, and the written names, to an error from resolving the tree. It suggests one of some functions for an unknown one.
func (t *Translation) Place(cause error, functions func() []string) error {
	for name, word := range t.Words {
		if cause.Error() == sql.ErrFunctionNotFound.New(name).Error() {
			return word.Errorf("unknown function %s", word.Value()).Suggest(name, functions())
		}
	}
	message := cause.Error()
	for _, standIn := range t.StandIns {
		message = strings.ReplaceAll(message, standIn.Name, standIn.Node.String())
	}
	if numbered, ok := errors.AsType[*scalar.Error](cause); ok {
		return t.Expr.Position().Errorf("%w", &scalar.Error{Code: numbered.Code, Message: message})
	}
	return t.Expr.Position().Errorf("%s", message)
}

// ErrUnknownColumn is the cause of [UnknownColumn].
var ErrUnknownColumn = errors.New("unknown column")

// UnknownColumn suggests the nearest name, or else lists a few.
func UnknownColumn(name syntax.Ident, owner string, candidates []string) *syntax.Error {
	const listed = 12
	err := name.Errorf("%w %s in %s", ErrUnknownColumn, name.Name, owner)
	if len(candidates) > 0 && len(candidates) <= listed {
		err = err.Hintf("the columns are %s", strings.Join(candidates, ", "))
	}
	return err.Suggest(name.Name, candidates)
}
