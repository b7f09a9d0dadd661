package recognize

import (
	"maps"
	"slices"
	"strings"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/internal/aggregate"
	"github.com/sequentdb/sequent/sql/internal/dialect"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/internal/rowpattern"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/syntax"
)

// compiled is a predicate of DEFINE or a measure.
type compiled struct {
	node *scalar.Node
	text string
	// defines is the number of the variable, or measuring.
	defines int
	reads   rowpattern.Reads
	// columns are those of the input that it reads.
	columns []int
}

const measuring = -1

// parsed is an expression in MySQL's grammar, each column of which stands in for a term.
type parsed struct {
	*grammar.Translation
	tree  ast.Expr
	terms []term
}

// term is a part of an expression that the clause gives a value.
type term struct {
	grammar.StandIn
	kind termKind
	// set is for a term that reads a row, and column for one that reads a value of it.
	set    rowpattern.Set
	column int
}

type termKind uint8

const (
	columnTerm termKind = iota
	classifierTerm
	numberTerm
	// callTerm is a navigation or an aggregate, perhaps after RUNNING or FINAL.
	callTerm
)

func (t *term) readsRow() bool { return t.kind == columnTerm || t.kind == classifierTerm }

func (c *Clause) compile(e syntax.Expr, defines int) (*compiled, error) {
	whole := &compiled{text: e.String(), defines: defines}
	p, err := c.parse(e)
	if err != nil {
		return nil, err
	}
	whole.node, err = c.resolve(p, func(t *term) (*scalar.Node, error) {
		switch t.kind {
		case callTerm:
			return c.call(whole, t.Node)
		case numberTerm:
			return c.read(whole, t, nil), nil
		}
		return c.read(whole, t, c.placeOf(whole, rowpattern.Navigation{Set: t.set}, t.kind == classifierTerm)), nil
	})
	return whole, err
}

// resolve compiles an expression, given how to compile each of its terms.
func (c *Clause) resolve(p *parsed, nodeOf func(*term) (*scalar.Node, error)) (*scalar.Node, error) {
	leaves := make([]Leaf, len(p.terms))
	for i := range p.terms {
		t := &p.terms[i]
		node, err := nodeOf(t)
		if err != nil {
			return nil, err
		}
		leaves[i] = Leaf{Name: t.Name, Written: t.Node.String(), Node: node}
	}
	if p.isOneTerm() {
		return leaves[0].Node, nil
	}
	return c.setting.Resolve(p.Translation, p.tree, leaves)
}

func (p *parsed) isOneTerm() bool {
	_, isName := p.tree.(*ast.ParenExpr).Expr.(*ast.ColName)
	return isName && len(p.terms) == 1
}

func (c *Clause) parse(e syntax.Expr) (p *parsed, err error) {
	if err := checkCalls(e); err != nil {
		return nil, err
	}
	p = &parsed{Translation: grammar.Translate(e, slices.Collect(maps.Keys(c.setting.Computed))...)}
	p.Options = c.setting.Options
	p.StrayWord = "a comma, an operator or a keyword is missing or misspelt here"
	for _, standIn := range p.StandIns {
		t, err := c.termOf(standIn)
		if err != nil {
			return nil, err
		}
		p.terms = append(p.terms, t)
	}
	if p.tree, err = p.Parse(c.hasColumn); err != nil {
		return nil, err
	}
	return p, dialect.Replace(p.tree, func(node any) (any, error) {
		switch n := node.(type) {
		case *ast.Subquery:
			return n, nil // whose names are its own
		case *ast.ColName:
			return nil, c.addBareColumn(p, n)
		}
		return nil, nil
	})
}

// addBareColumn makes a term of a name that MySQL's grammar takes for a column's, and puts a stand-in in its place.
func (c *Clause) addBareColumn(p *parsed, name *ast.ColName) error {
	word, isWord := p.Words[name.Name.Lowered()]
	if !isWord { // a stand-in or a variable of the session
		return nil
	}
	at, err := c.column("", p.Ident(name.Name.String()))
	standIn := grammar.StandIn{Name: p.AddStandIn(word), Node: word}
	p.terms = append(p.terms, term{StandIn: standIn, set: rowpattern.Universal, column: at})
	name.Name = ast.NewColIdent(standIn.Name)
	return err
}

func (c *Clause) termOf(standIn grammar.StandIn) (t term, err error) {
	t = term{StandIn: standIn, set: rowpattern.Universal}
	if computed, ok := c.setting.Computed[standIn.Node]; ok {
		if t.column = computed.Column; computed.Variable.Name != "" {
			t.set, err = c.set(computed.Variable)
		}
		return t, err
	}
	switch e := standIn.Node.(type) {
	case *syntax.Subquery:
		err = e.Errorf("a subquery cannot stand in MEASURES, which are about a whole match").
			Hintf("ask about each row in the input: FROM (SELECT *, (SELECT ...) AS x FROM ...) MATCH_RECOGNIZE")
	case *syntax.Column:
		t.set, t.column, err = c.qualified(e)
	case *syntax.MatchCall:
		t.kind = classifierTerm
		if e.Func == syntax.MatchNumber {
			t.kind = numberTerm
		} else if e.Variable.Name != "" {
			t.set, err = c.set(e.Variable)
		}
	case *syntax.Navigation, *syntax.Extent, *syntax.Aggregate:
		t.kind = callTerm
	case *syntax.Temporal:
		err = e.Errorf("%s cannot stand inside MATCH_RECOGNIZE", e.Func).
			Hintf("compute it in the input: FROM (SELECT *, %s AS x FROM ...) MATCH_RECOGNIZE", e)
	case *syntax.Partition:
		err = e.Errorf("%s belongs in a sequence", e).Hintf("write PARTITION BY")
	default:
		err = e.Position().Errorf("AND THEN can stand only between the parts of a WHEN condition").Hintf("give each part a variable of PATTERN")
	}
	return t, err
}

// qualified also takes the input's own name for the universal set.
func (c *Clause) qualified(e *syntax.Column) (set rowpattern.Set, at int, err error) {
	if e.Index != syntax.NoIndex {
		return 0, 0, e.Errorf("a row pattern's variable takes no index").Hintf("write FIRST(%[1]s.%[2]s), LAST(%[1]s.%[2]s, 1) or MAX(%[1]s.%[2]s)", e.Variable, e.Name)
	}
	table := ""
	set, err = c.set(e.Variable)
	if err != nil && !c.hasTable(e.Variable.Name) {
		return 0, 0, err
	} else if err != nil {
		set, table = rowpattern.Universal, e.Variable.Name
	}
	at, err = c.column(table, e.Name)
	return set, at, err
}

// navigationFor has the standard's names for what other engines call otherwise.
var navigationFor = map[string]string{"LAG": syntax.PrevRow, "LEAD": syntax.NextRow, "FIRST_VALUE": syntax.FirstRow, "LAST_VALUE": syntax.LastRow}

// checkCalls refuses the functions that MySQL's grammar would take over the rows of a SELECT.
func checkCalls(e syntax.Expr) (err error) {
	syntax.Walk(e, func(e syntax.Expr) bool {
		switch e := e.(type) {
		case *syntax.Paren:
			return !grammar.IsSubquery(e)
		case *syntax.Fragment:
			for i := 1; i < len(e.Parts) && err == nil; i++ {
				err = checkCall(e.Parts[i-1], e.Parts[i])
			}
		}
		return err == nil
	})
	return err
}

func checkCall(first, second syntax.Expr) error {
	word, _ := first.(syntax.Token)
	_, isCall := second.(*syntax.Paren)
	switch name := strings.ToUpper(word.Text); {
	case word.Is("OVER"):
		return word.Errorf("a window function cannot stand inside MATCH_RECOGNIZE").Hintf("use PREV, FIRST or an aggregate, or compute it in the input")
	case !isCall:
	case navigationFor[name] != "":
		return word.Errorf("%s is a window function, which cannot stand inside MATCH_RECOGNIZE", name).Hintf("write %s", navigationFor[name])
	case aggregate.Exists(strings.ToLower(name)):
		return word.Errorf("%s is no aggregate of a row pattern", name).Hintf(aggregate.RunHint)
	}
	return nil
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}
