package console

import (
	"iter"
	"net/http"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/sequentdb/sequent/sql/syntax"
)

// script is statements from the page.
type script struct {
	Database string `json:"database"`
	SQL      string `json:"sql"`
	// Limit is the most rows wanted of each result.
	Limit int `json:"limit"`
	// Verbose asks for each statement's warnings, and for the database that is current at the end.
	Verbose bool `json:"verbose"`
	who     credentials
}

// statement is one of a script's. From and To count UTF-16 units, as the page does.
type statement struct {
	From int `json:"from"`
	To   int `json:"to"`
	text string
	last bool
}

func (s script) statements() iter.Seq[statement] {
	return func(yield func(statement) bool) {
		for text, from := s.SQL, 0; text != ""; {
			first, rest := syntax.Split(text)
			if !yield(statement{From: from, To: from + utf16Length(first), text: first, last: rest == ""}) {
				return
			}
			text, from = rest, from+utf16Length(text[:len(text)-len(rest)])
		}
	}
}

func utf16Length(text string) (length int) {
	for _, r := range text {
		length += utf16.RuneLen(r)
	}
	return length
}

// check prepares the first statement, which plans it and changes nothing. The
// others may need what it would create, so only their grammar is checked.
func (c *console) check(w http.ResponseWriter, r *http.Request, s script) {
	conn, err := c.connect(r, s.who, s.Database)
	if err != nil {
		refuse(w, statusOf(err), err)
		return
	}
	defer conn.close()
	for st := range s.statements() {
		if st.From == 0 {
			_, err = conn.PrepareContext(r.Context(), st.text) // closed with the connection
		} else if syntax.Recognize(st.text) {
			_, _, err = syntax.Parse(st.text)
		}
		if err != nil {
			reply(w, http.StatusOK, line{Error: failureOf(err, st)})
			return
		}
	}
	reply(w, http.StatusOK, line{})
}

// outline is what the page needs to know of a statement that runs or defines a query.
type outline struct {
	// Query may be a pattern's name, and then there are no Lanes.
	Query     string    `json:"query"`
	Condition bool      `json:"condition"`
	Lanes     []lane    `json:"lanes,omitempty"`
	Range     [2]string `json:"range"`
	// Types are the TYPE lines in front of the query, and Retention is a defined pattern's.
	Types     string `json:"types"`
	Retention string `json:"retention"`
}

// lane is one variable of a query.
type lane struct {
	Variable string     `json:"variable"`
	Negated  bool       `json:"negated"`
	Streams  [][]string `json:"streams"` // each a name, after its database if that is written
}

// serveOutline describes the last statement, or answers null if it has no query.
func serveOutline(w http.ResponseWriter, _ *http.Request, s script) {
	var last statement
	for st := range s.statements() {
		last = st
	}
	parsed, _, err := syntax.Parse(last.text)
	if err != nil {
		parsed = nil
	}
	reply(w, http.StatusOK, outlineOf(parsed))
}

func outlineOf(parsed syntax.Statement) *outline {
	switch st := parsed.(type) {
	case *syntax.Declare:
		o := outlineOf(st.Then)
		if o != nil {
			o.Types = (&syntax.Declare{Types: st.Types}).String()
		}
		return o
	case *syntax.CreatePattern:
		o := outlineQuery(st.Query)
		if st.Retention != nil {
			o.Retention = st.Retention.String()
		}
		return o
	case *syntax.Backtest:
		o := &outline{Query: st.Target.Name.String()}
		if st.Target.Query != nil {
			o = outlineQuery(st.Target.Query)
		}
		for i, end := range []*syntax.Literal{st.From, st.To} {
			if end != nil {
				o.Range[i] = end.Value
			}
		}
		return o
	}
	return nil
}

func outlineQuery(query *syntax.Query) *outline {
	o := &outline{Query: query.Text, Condition: query.When != nil}
	for _, component := range query.Components {
		for _, variable := range component.Variables {
			o.Lanes = append(o.Lanes, lane{Variable: variable.Name.Name, Negated: component.Negated, Streams: pathsOf(variable.Streams)})
		}
	}
	if query.Rows != nil {
		o.addLanes(query.Rows.Clause.Pattern, pathsOf(query.Inputs()))
	}
	return o
}

// addLanes adds each variable of a row pattern once.
func (o *outline) addLanes(pattern *syntax.RowPattern, streams [][]string) {
	name := pattern.Variable.Name
	if name != "" && !slices.ContainsFunc(o.Lanes, func(l lane) bool { return strings.EqualFold(l.Variable, name) }) {
		o.Lanes = append(o.Lanes, lane{Variable: name, Streams: streams})
	}
	for _, part := range pattern.Parts {
		o.addLanes(part, streams)
	}
}

func pathsOf(streams []syntax.Name) (paths [][]string) {
	for _, stream := range streams {
		path := []string{stream.Database, stream.Name}
		if stream.Database == "" {
			path = path[1:]
		}
		paths = append(paths, path)
	}
	return paths
}
