package machine

import (
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// Screen is a condition on one event, in a form that many queries can share the work of.
// It is a test of a Subject, or else joins its Parts.
type Screen struct {
	// Parts must all hold, or with Any, one of them.
	Parts []*Screen
	Any   bool

	Subject *Subject
	// Literal, if set, is text that the subject contains. Otherwise it passes Test, whose Column means nothing.
	Literal string
	Test    column.Test
}

// Subject is a declared column, or a value that is cheap to work out from another subject.
type Subject struct {
	// Key is the same, among the queries on one stream, only for subjects with the same values.
	Key    string
	Column int
	// Of is nil for a column. Value reads its value from Vars[0].Event.Values[0].
	Of    *Subject
	Value functions.Expr
}

// LongestLiteral bounds a Screen's, in bytes.
const LongestLiteral = 24
