package rules

import (
	"errors"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/sql/syntax"
)

// Kind is what a statement creates.
type Kind string

// The kinds.
const (
	Table   Kind = "table"
	Index   Kind = "index"
	Stream  Kind = "stream"
	Source  Kind = "source"
	Pattern Kind = "pattern"
	View    Kind = "view"
	Sink    Kind = "sink"
)

// Kinds are in the order of their creation. Sources come before patterns, so that no source's backlog is late for one.
var Kinds = []Kind{Table, Index, Stream, Source, Pattern, View, Sink}

// Definition is one CREATE statement.
type Definition struct {
	// Place is just after CREATE and any OR REPLACE.
	Place
	Kind Kind
	// Database is empty unless it is written.
	Database, Name string
	// body is the text from Place on, with blanks for IF NOT EXISTS and the database. rest has the tokens after the name.
	body string
	rest []syntax.Token
}

// Key tells the definitions of one database apart.
type Key struct {
	Kind Kind
	Name string
}

// Key returns the definition's.
func (d *Definition) Key() Key { return Key{d.Kind, strings.ToLower(d.Name)} }

func (d *Definition) String() string { return string(d.Kind) + " " + syntax.QuoteName(d.Name) }

// Statement returns the text after some words, such as CREATE.
func (d *Definition) Statement(words string) string { return words + " " + d.body }

// Aligned is Statement for errors that go to Locate.
func (d *Definition) Aligned(words string) string { return d.Place.Aligned(words, d.body) }

// Create returns the words that create it where there is none. A pattern's let it have FORCE.
func (d *Definition) Create() string {
	if d.Kind == Pattern {
		return "CREATE OR REPLACE"
	}
	return "CREATE"
}

// Rest returns the tokens after the name.
func (d *Definition) Rest() []syntax.Token { return d.rest }

// Parse is for a stream, a pattern, a source or a sink. Its error has its place.
func Parse[S syntax.Statement](d *Definition) (statement S, err error) {
	parsed, _, err := syntax.Parse(d.Aligned(d.Create()))
	if err != nil {
		return statement, d.Locate(err)
	}
	statement, ok := parsed.(S)
	if !ok {
		return statement, d.Errorf("TYPE cannot stand in a rule; write CREATE STREAM")
	}
	return statement, nil
}

// Read returns the definitions in some files, which are for one database, and all the mistakes that it finds.
func Read(paths []string, database string) (definitions []*Definition, mistakes error) {
	first := map[Key]*Definition{}
	for _, path := range paths {
		file, err := ReadFile(path)
		if err != nil {
			mistakes = errors.Join(mistakes, err)
			continue
		}
		for _, tokens := range file.Statements() {
			d, err := file.definition(tokens)
			switch {
			case err != nil:
			case d.Database != "" && !strings.EqualFold(d.Database, database):
				err = d.Errorf("%s is for the database %s, and --database is %s; leave the database out of its name", d, d.Database, database)
			case first[d.Key()] != nil && d.Kind != Index:
				err = d.Errorf("%s is defined twice, first at %s", d, first[d.Key()].Place)
			default:
				first[d.Key()], definitions = d, append(definitions, d)
			}
			mistakes = errors.Join(mistakes, err)
		}
	}
	return definitions, mistakes
}

// Of returns the definition in a text that a server has shown.
func Of(text string) (*Definition, error) {
	file := &File{Path: "the server's definition", Text: text}
	return file.definition(slices.Collect(syntax.Tokens(text)))
}

func (f *File) definition(tokens []syntax.Token) (*Definition, error) {
	start, last := Place{f, tokens[0].Offset}, tokens[len(tokens)-1]
	tokens, isCreate := cutWords(tokens, "CREATE")
	tokens, _ = cutWords(tokens, "OR", "REPLACE")
	at := slices.IndexFunc(tokens, func(t syntax.Token) bool {
		return t.Kind == syntax.Word && slices.Contains(Kinds, Kind(strings.ToLower(t.Text)))
	})
	if !isCreate || at < 0 || at > 0 && !slices.ContainsFunc([]string{"UNIQUE", "ALGORITHM", "DEFINER", "SQL"}, tokens[0].Is) {
		return nil, start.Errorf("a file of rules holds only CREATE STREAM, TABLE, INDEX, VIEW, PATTERN, SOURCE and SINK")
	}
	d := &Definition{Place: Place{f, tokens[0].Offset}, Kind: Kind(strings.ToLower(tokens[at].Text)), body: f.Span(tokens[0], last)}
	rest, _ := cutWords(tokens[at+1:], "IF", "NOT", "EXISTS")
	if len(rest) > 2 && rest[1].Is(".") {
		d.Database, rest = rest[0].Value(), rest[2:]
	}
	for _, t := range tokens[at+1 : len(tokens)-len(rest)] {
		offset := t.Offset - d.Offset
		d.body = d.body[:offset] + strings.Repeat(" ", len(t.Text)) + d.body[offset+len(t.Text):]
	}
	if len(rest) == 0 || !rest[0].IsName() {
		return nil, d.Errorf("expected the name of the %s", d.Kind)
	}
	d.Name, d.rest = rest[0].Value(), rest[1:]
	return d, nil
}

func cutWords(tokens []syntax.Token, words ...string) ([]syntax.Token, bool) {
	if len(tokens) < len(words) || !slices.EqualFunc(tokens[:len(words)], words, syntax.Token.Is) {
		return tokens, false
	}
	return tokens[len(words):], true
}

// InOrder returns definitions by kind, and each pattern and view after those that it mentions, unless they mention it too.
func InOrder(definitions []*Definition) (ordered []*Definition) {
	byKind := slices.SortedStableFunc(slices.Values(definitions), func(a, b *Definition) int { return slices.Index(Kinds, a.Kind) - slices.Index(Kinds, b.Kind) })
	named, placed := ByName(definitions), map[*Definition]bool{}
	var place func(*Definition)
	place = func(d *Definition) {
		if placed[d] {
			return
		}
		placed[d] = true
		for _, needed := range named.In(d.rest) {
			if needed.Kind == d.Kind && (d.Kind == Pattern || d.Kind == View) {
				place(needed)
			}
		}
		ordered = append(ordered, d)
	}
	for _, d := range byKind {
		place(d)
	}
	return ordered
}

// Names finds definitions by their names in small letters.
type Names map[string][]*Definition

// ByName indexes some definitions.
func ByName(definitions []*Definition) Names {
	names := Names{}
	for _, d := range definitions {
		names[d.Key().Name] = append(names[d.Key().Name], d)
	}
	return names
}

// In returns the definitions whose names stand among some tokens, also in quotes as in backtest('name').
// So it has all that they need, and more where a column has such a name.
func (n Names) In(tokens []syntax.Token) (mentioned []*Definition) {
	for _, t := range tokens {
		if t.IsName() || t.Kind == syntax.String {
			mentioned = append(mentioned, n[strings.ToLower(t.Value())]...)
		}
	}
	return mentioned
}
