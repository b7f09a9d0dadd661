package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	"github.com/dolthub/vitess/go/vt/sqlparser"
	"github.com/dolthub/vitess/go/vt/vterrors"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/plan/internal/compile"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// resolved is an expression with its names and types known. MySQL sees each field as a column of one table.
type resolved struct {
	syntax.Expr
	expr sql.Expression
	// fields are those that expr reads, and byName finds them by their name in that table.
	fields []*field
	byName map[string]*field
	// byNode tells apart the fields of several expressions, whose names may be the same.
	byNode map[*expression.GetField]*field
}

// resolve checks an expression and finds its fields. It asks for no column to be read, but
// does register the aggregates and temporal calls that it meets.
func (s scope) resolve(e syntax.Expr) (*resolved, error) {
	if err := checkDeterministic(e); err != nil {
		return nil, err
	}
	t, err := s.translate(e)
	if err != nil {
		return nil, err
	}
	parsed, err := t.parse()
	if err != nil {
		return nil, err
	}
	var schema sql.Schema
	for name, f := range t.fields {
		schema = append(schema, &sql.Column{Name: name, Source: scratchTable, Type: sqltype.SQL(f.typ), Nullable: true})
	}
	r := &resolved{Expr: e, byName: t.fields, byNode: map[*expression.GetField]*field{}}
	if r.expr, err = s.mysql.scalar(parsed, schema); err != nil {
		return nil, t.resolutionError(err)
	}
	if err := s.mysql.checkResolved(r.expr); err != nil {
		return nil, e.Position().Errorf("%w", err)
	}
	sql.Inspect(s.mysql.ctx, r.expr, func(_ *sql.Context, e sql.Expression) bool {
		if f := r.fieldOf(e); f != nil {
			r.fields, r.byNode[e.(*expression.GetField)] = append(r.fields, f), f
		}
		return true
	})
	return r, nil
}

// resolveOutsideAggregate also refuses b[] and b[..i-1] with no aggregate around them.
func (s scope) resolveOutsideAggregate(e syntax.Expr) (*resolved, error) {
	r, err := s.resolve(e)
	if err != nil {
		return nil, err
	}
	for _, f := range r.fields {
		if f.isRange() && f.ofRun == nil {
			return nil, f.Errorf("this stands for many events, so it needs an aggregate around it").Hintf(aggregatesHint)
		}
	}
	return r, nil
}

func (r *resolved) fieldOf(e sql.Expression) *field {
	if get, ok := e.(*expression.GetField); ok {
		return r.byName[strings.ToLower(get.Name())]
	}
	return nil
}

func (r *resolved) bind(e sql.Expression) (compile.Field, bool) {
	if f := r.fieldOf(e); f != nil {
		return f.bind(), true
	}
	return compile.Field{}, false
}

func (r *resolved) value() (functions.Expr, column.Type, error) {
	value, typ, err := compile.Expr(r.expr, r.bind)
	if err != nil {
		return nil, typ, r.Position().Errorf("%w", err)
	}
	return value, typ, nil
}

func (r *resolved) predicate() (functions.Predicate, error) {
	holds, err := compile.Predicate(r.expr, r.bind)
	if err != nil {
		return nil, r.Position().Errorf("%w", err)
	}
	return holds, nil
}

func (s scope) predicate(e syntax.Expr) (functions.Predicate, error) {
	r, err := s.resolveOutsideAggregate(e)
	if err != nil {
		return nil, err
	}
	return r.predicate()
}

// translation is an expression on its way into MySQL's grammar.
type translation struct {
	scope scope
	expr  syntax.Expr
	// placeholders are the column names that stand for Sequent's nodes.
	placeholders map[syntax.Expr]string
	// fields has the placeholders, and each word that would be a column if MySQL takes it for a name.
	fields map[string]*field
	words  map[string]syntax.Token
}

func (s scope) translate(e syntax.Expr) (t *translation, err error) {
	t = &translation{s, e, map[syntax.Expr]string{}, map[string]*field{}, map[string]syntax.Token{}}
	syntax.Walk(e, func(e syntax.Expr) bool {
		switch e := e.(type) {
		case syntax.Token:
			t.addWord(e)
			return false
		case *syntax.Fragment, *syntax.Paren:
			return true
		case *syntax.Logical:
			if e.Op != syntax.AndThen {
				return true
			}
		}
		if err == nil {
			// No user's column can have so long a name.
			name := fmt.Sprintf("f%0*d", syntax.MaxNameLength, len(t.placeholders))
			t.placeholders[e] = name
			t.fields[name], err = s.field(e)
		}
		return false
	})
	return t, err
}

func (t *translation) addWord(word syntax.Token) {
	name := strings.ToLower(word.Value())
	if _, seen := t.words[name]; seen || !word.IsName() {
		return
	}
	t.words[name] = word
	if f, err := t.scope.bare(identOf(word)); err == nil {
		t.fields[name] = f
	}
}

func identOf(t syntax.Token) syntax.Ident { return syntax.Ident{Pos: t.Pos, Name: t.Value()} }

// leaf is a piece of the translated text, and where it came from.
type leaf struct {
	text string
	from syntax.Expr
}

func (t *translation) render(quoteColumns bool) (string, []leaf) {
	var leaves []leaf
	text := syntax.Format(t.expr, func(e syntax.Expr) (string, bool) {
		token, isToken := e.(syntax.Token)
		var text string
		switch {
		case !isToken && t.placeholders[e] == "":
			return "", false
		case !isToken:
			text = syntax.Backquote(t.placeholders[e])
		case quoteColumns && token.Kind == syntax.Word && t.fields[strings.ToLower(token.Text)] != nil:
			text = syntax.Backquote(token.Text)
		default:
			text = token.Text
		}
		leaves = append(leaves, leaf{text, e})
		return text, true
	})
	return "SELECT (" + text + ")", leaves
}

func (t *translation) parse() (sqlparser.Expr, error) {
	text, leaves := t.render(false)
	statement, err := sqlparser.Parse(text)
	if err != nil {
		// The parser reserves more words than MySQL does, and a column may have one for its name.
		quoted, _ := t.render(true)
		var quotedErr error
		if statement, quotedErr = sqlparser.Parse(quoted); quotedErr != nil {
			return nil, t.syntaxError(err, text, leaves)
		}
	}
	parsed := statement.(*sqlparser.Select).SelectExprs[0].(*sqlparser.AliasedExpr).Expr
	return parsed, sqlparser.Walk(func(node sqlparser.SQLNode) (bool, error) {
		if c, ok := node.(*sqlparser.ColName); ok && c != nil && t.fields[c.Name.Lowered()] == nil {
			_, err := t.scope.bare(syntax.Ident{Pos: t.words[c.Name.Lowered()].Pos, Name: c.Name.String()})
			return false, err
		}
		return true, nil
	}, parsed)
}

// resolutionError finds the word that go-mysql-server did not know, if that is the cause.
func (t *translation) resolutionError(cause error) error {
	for name, word := range t.words {
		switch cause.Error() {
		case sql.ErrFunctionNotFound.New(name).Error():
			return word.Errorf("unknown function %s", word.Value()).Suggest(name, functionNames())
		case sql.ErrColumnNotFound.New(word.Value()).Error():
			if _, err := t.scope.bare(identOf(word)); err != nil {
				return err
			}
		}
	}
	return t.expr.Position().Errorf("%w", cause)
}

// keywordsAfterExpression are what a stray word after an expression may have been meant as.
var keywordsAfterExpression = []string{
	"WHERE", "WITHIN", "STRATEGY", "AFTER", "SUPPRESS", "RETURN", "PARTITION", "WHEN", "EXPIRE", "TIMEOUT", "LIMIT",
	"DURING", "ALWAYS", "NEVER", "BETWEEN",
}

// syntaxError points at the piece that the parser had just read when it gave up.
func (t *translation) syntaxError(cause error, text string, leaves []leaf) error {
	failure, _ := vterrors.AsSyntaxError(cause)
	at, offset := t.expr, len("SELECT (")
	for _, l := range leaves {
		offset += strings.Index(text[offset:], l.text)
		if offset >= failure.Position-1 {
			break
		}
		at, offset = l.from, offset+len(l.text)
	}
	err := at.Position().Errorf("syntax error in the expression")
	word, isToken := at.(syntax.Token)
	switch {
	case !isToken:
	case word.Is("="):
		err.Hintf("equality is written with one =")
	case slices.ContainsFunc([]string{"ORDER", "GROUP", "HAVING", "JOIN", "UNION"}, word.Is):
		err.Hintf("put the query in FROM: SELECT ... FROM (EVENT ...) AS m %s ...", strings.ToUpper(word.Text))
	case word.Is("THEN"):
		err.Hintf("did you mean AND THEN?")
	case word.IsUnit():
		err.Hintf("in an expression a length of time is MySQL's, as in b.ts < a.ts + INTERVAL 5 MINUTE")
	case word.IsName() && t.scope.inResult:
		err.Hintf("an alias in RETURN needs AS")
	case word.IsName():
		err.Suggest(word.Text, keywordsAfterExpression)
	}
	return err
}
