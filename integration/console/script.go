package console

import (
	"iter"
	"net/http"
	"slices"
	"unicode/utf16"

	"github.com/sequentdb/sequent/sql/syntax"
)

// script is statements from the page.
type script struct {
	Database string `json:"database"`
	SQL      string `json:"sql"`
	// Limit is the most rows wanted of each result.
	Limit int `json:"limit"`
	// Verbose asks for the run's connection, its progress, and each statement's warnings and fate.
	Verbose bool `json:"verbose"`
	// User is who the page takes itself to be. A browser's tabs share their cookie, so that may have changed.
	User string `json:"user"`
	// ID is the page's name for a run, by which it is cancelled and is never run twice.
	ID      string `json:"id"`
	session *session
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
	conn, ok := c.open(w, r, s)
	if !ok {
		return
	}
	defer conn.close()
	var err error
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

// allowed prepares each statement, since that checks its privileges by the server's own rules.
func (c *console) allowed(w http.ResponseWriter, r *http.Request, s script) {
	conn, ok := c.open(w, r, s)
	if !ok {
		return
	}
	defer conn.close()
	answers := []bool{}
	for st := range s.statements() {
		prepared, err := conn.PrepareContext(r.Context(), st.text)
		if err == nil {
			_ = prepared.Close()
		}
		answers = append(answers, !slices.Contains([]uint16{codeDatabaseDenied, codeAccessDenied, codeTableDenied, codePrivilegeDenied}, codeOf(err)))
	}
	reply(w, http.StatusOK, answers)
}
