package detection

import (
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
)

// List holds networks or patterns, numbered from 0 as they are added.
type List interface {
	Add(item string)
	// Any offers the number of each item that the text matches to accept, until that takes one.
	Any(f *functions.Frame, text string, accept func(number int) bool) bool
}

// Search is a call taken apart, for one who has many values for its second argument.
type Search struct {
	// Item gives the text to add to a list.
	Item    *scalar.Node
	NewList func() List
	texts   textsOf
}

// SearchOf returns nil unless a function is one of this package's.
func SearchOf(function string, subject, item *scalar.Node) *Search {
	s := &Search{Item: unquoted(item), texts: texts(subject)}
	switch function {
	case "cidr_match":
		s.NewList = func() List { return &networks{} }
	case "wildcard":
		s.NewList = func() List { return &patterns{} }
	default:
		return nil
	}
	return s
}

// Any is List.Any for the call's first argument.
func (s *Search) Any(f *functions.Frame, list List, accept func(number int) bool) bool {
	return s.texts(f, func(text string) bool { return list.Any(f, text, accept) }).Bits != 0
}
