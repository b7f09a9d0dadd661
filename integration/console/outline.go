package console

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/sql/syntax"
)

// outline is what the page needs to know of a script's last statement.
type outline struct {
	Statement statement `json:"statement"`
	// Database is the one that its names belong to.
	Database string `json:"database"`
	// Settings are the SET and USE statements before it. If IsRepeatable, it can be run again with those alone.
	Settings     string `json:"settings"`
	IsRepeatable bool   `json:"isRepeatable"`
	// Query is nil unless it runs or defines one.
	Query *query `json:"query,omitempty"`
}

type query struct {
	// Kind is sequence, condition, rows or window, or name if Text is a pattern's name.
	Kind string `json:"kind"`
	Text string `json:"text"`
	// From is where it stands in the script.
	From int `json:"from"`
	// IsBacktest is false for a definition, and for a row pattern's plain SELECT.
	IsBacktest bool      `json:"isBacktest"`
	Range      [2]string `json:"range"`
	// Inputs are the streams and patterns that it names, with those that can start a match first. Each is a name, after its database if that is written.
	Inputs [][]string `json:"inputs"`
	// Types are the TYPE lines in front of it.
	Types      string      `json:"types"`
	Definition *definition `json:"definition,omitempty"`
}

// definition is what CREATE PATTERN says besides its query.
type definition struct {
	Name      string `json:"name"`
	database  string
	FromNow   bool   `json:"fromNow"`
	Retention string `json:"retention"`
	Comment   string `json:"comment"`
}

func serveOutline(w http.ResponseWriter, _ *http.Request, s script) {
	o := outline{Database: s.Database, IsRepeatable: true}
	var settings strings.Builder
	if s.Database != "" {
		settings.WriteString("USE " + syntax.Backquote(s.Database) + ";")
	}
	for st := range s.statements() {
		o.Statement = st
		switch b := bearingOf(st.text); {
		case st.last:
			o.IsRepeatable = o.IsRepeatable && !b.verb.Is("SUBSCRIBE")
		case b.verb.Is("USE"):
			o.Database = b.object.Value()
			fallthrough
		case b.verb.Is("SET") && !b.outlastsSession:
			settings.WriteString(st.text + "\n;")
		case b.verb.Is("SET"), b.verb.Is("PREPARE"), b.assignsVariable:
			o.IsRepeatable = false
		}
	}
	o.Settings, o.Query = settings.String(), queryIn(o.Statement)
	if o.Query != nil && o.Query.Definition != nil {
		o.Database = cmp.Or(o.Query.Definition.database, o.Database)
	}
	reply(w, http.StatusOK, o)
}

// bearing is what a statement's tokens say of its effect on those that follow.
type bearing struct {
	// verb and object are the first two.
	verb, object                     syntax.Token
	outlastsSession, assignsVariable bool
}

var lastingScope = regexp.MustCompile(`(?i)^(@@)?(GLOBAL|PERSIST(_ONLY)?|PASSWORD)\b`)

func bearingOf(text string) (b bearing) {
	var before syntax.Token
	count := 0
	for t := range syntax.Tokens(text) {
		if count++; count == 1 {
			b.verb = t
		} else if count == 2 {
			b.object = t
		}
		b.outlastsSession = b.outlastsSession || b.verb.Is("SET") && lastingScope.MatchString(t.Text)
		b.assignsVariable = b.assignsVariable || strings.HasPrefix(t.Text, ":") || before.Is("INTO") && strings.HasPrefix(t.Text, "@")
		before = t
	}
	return b
}

func queryIn(st statement) *query {
	if syntax.Recognize(st.text) {
		parsed, _, _ := syntax.Parse(st.text)
		return queryOf(parsed, st)
	}
	if rows, err := syntax.ParseQuery(st.text); err == nil {
		return describeQuery(rows, st)
	}
	return nil
}

func queryOf(parsed syntax.Statement, in statement) *query {
	switch st := parsed.(type) {
	case *syntax.Declare:
		q := queryOf(st.Then, in)
		if q != nil {
			q.Types = (&syntax.Declare{Types: st.Types}).String()
		}
		return q
	case *syntax.CreatePattern:
		q := describeQuery(st.Query, in)
		q.Definition = &definition{Name: st.Name.Name, database: st.Name.Database, FromNow: st.FromNow, Comment: st.Comment}
		if st.Retention != nil {
			q.Definition.Retention = st.Retention.String()
		}
		return q
	case *syntax.Backtest:
		q := &query{Kind: "name", Text: st.Target.Name.String()}
		if st.Target.Query != nil {
			q = describeQuery(st.Target.Query, in)
		}
		q.IsBacktest = true
		for i, end := range []*syntax.Literal{st.From, st.To} {
			if end != nil {
				q.Range[i] = end.Value
			}
		}
		return q
	}
	return nil
}

func describeQuery(parsed *syntax.Query, in statement) *query {
	q := &query{Kind: "sequence", Text: parsed.Text, From: in.From + utf16Length(in.text[:parsed.Offset]), Inputs: [][]string{}}
	switch {
	case parsed.When != nil:
		q.Kind = "condition"
	case parsed.Window != nil:
		q.Kind = "window"
	case parsed.Rows != nil:
		q.Kind = "rows"
	}
	var names []syntax.Name
	for _, component := range parsed.Components {
		if !component.Negated && names == nil {
			names = component.Variables[0].Streams
		}
	}
	for _, name := range slices.Concat(names, parsed.Inputs()) {
		path := []string{name.Database, name.Name}
		if name.Database == "" {
			path = path[1:]
		}
		if !slices.ContainsFunc(q.Inputs, func(other []string) bool { return slices.EqualFunc(other, path, strings.EqualFold) }) {
			q.Inputs = append(q.Inputs, path)
		}
	}
	return q
}
