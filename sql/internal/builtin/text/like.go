package text

import (
	"strings"

	"github.com/sequentdb/sequent/sql/internal/collation"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// like takes a string, a pattern and perhaps what ESCAPE gives.
func like(c *scalar.Call) *scalar.Node {
	args := scalar.ComparedText(c.Args[:2])
	w := wildcards{units: unitsOf(args[0]), rules: collation.Of(args[0].Collation), escape: '\\'}
	if len(c.Args) == 3 {
		w.escape = w.escapeOf(c.Args[2].AsText())
	}
	var quick func(s string) bool
	if args[1].Constant && w.rules.InByteOrder {
		quick = w.shortcut(args[1].Value.Text)
	}
	n := scalar.Binary(scalar.Boolean, args[0], args[1], func(s, pattern column.Value) (column.Value, error) {
		if quick != nil {
			return column.BoolValue(quick(s.Text)), nil
		}
		matches, err := w.matches(c, s.Text, pattern.Text)
		return column.BoolValue(matches), err
	})
	n.Boolean = true
	return n
}

// LiteralsOfLike returns a subject as LIKE reads it, and one list: the pieces of a pattern that it must hold. It returns nil unless bytes decide.
func LiteralsOfLike(subject *scalar.Node, constants []*scalar.Node) (form *scalar.Node, literals [][]string) {
	args := scalar.ComparedText([]*scalar.Node{subject, constants[0]})
	w := wildcards{units: unitsOf(args[0]), rules: collation.Of(args[0].Collation), escape: '\\'}
	if len(constants) > 1 {
		w.escape = w.escapeOf(constants[1].AsText())
	}
	if !w.rules.InByteOrder || !args[1].Constant {
		return nil, nil
	}
	pieces, _ := w.pieces(args[1].Value.Text)
	return args[0], [][]string{pieces}
}

// wildcards matches the patterns of LIKE, one character against one.
type wildcards struct {
	units
	rules  *collation.Collation
	escape rune
}

const noEscape = -1

func (w wildcards) escapeOf(given *scalar.Node) rune {
	switch {
	case !given.Constant || w.count(given.Value.Text) > 1:
		scalar.Refuse(scalar.CodeWrongArguments, "ESCAPE takes a constant of one character")
	case given.IsNull():
		return '\\'
	case given.Value.Text == "":
		return noEscape
	}
	escape, _ := w.first(given.Value.Text)
	return escape
}

// The wildcards, as next gives them.
const (
	anyOne  = -1
	anyMany = -2
)

// next reads a character or a wildcard of a pattern. An escape at its very end is itself.
func (w wildcards) next(pattern string) (wanted rune, rest string) {
	wanted, size := w.first(pattern)
	rest = pattern[size:]
	switch {
	case wanted == '%':
		return anyMany, rest
	case wanted == w.escape && rest != "":
		wanted, size = w.first(rest)
		return wanted, rest[size:]
	case wanted == '_':
		return anyOne, rest
	}
	return wanted, rest
}

// pieces returns what stands between the wildcards of a pattern, and whether one of those is _.
func (w wildcards) pieces(pattern string) (pieces []string, hasAnyOne bool) {
	var piece strings.Builder
	for pattern != "" {
		var wanted rune
		wanted, pattern = w.next(pattern)
		switch {
		case wanted == anyOne, wanted == anyMany:
			pieces, hasAnyOne = append(pieces, piece.String()), hasAnyOne || wanted == anyOne
			piece.Reset()
		case w.units == bytes:
			piece.WriteByte(byte(wanted))
		default:
			piece.WriteRune(wanted)
		}
	}
	return append(pieces, piece.String()), hasAnyOne
}

// shortcut returns a faster test for a pattern whose only wildcard is %, where bytes decide, and nil for another.
func (w wildcards) shortcut(pattern string) func(s string) bool {
	parts, hasAnyOne := w.pieces(pattern)
	if hasAnyOne {
		return nil
	}
	parts, last := parts[:len(parts)-1], parts[len(parts)-1]
	switch {
	case len(parts) == 0:
		return func(s string) bool { return s == last }
	case len(parts) == 1 && last == "":
		return func(s string) bool { return strings.HasPrefix(s, parts[0]) }
	case len(parts) == 1 && parts[0] == "":
		return func(s string) bool { return strings.HasSuffix(s, last) }
	case len(parts) == 2 && parts[0] == "" && last == "":
		return func(s string) bool { return strings.Contains(s, parts[1]) }
	}
	return func(s string) bool {
		s, found := strings.CutPrefix(s, parts[0])
		for i := 1; found && i < len(parts); i++ {
			_, s, found = strings.Cut(s, parts[i])
		}
		return found && strings.HasSuffix(s, last)
	}
}

// matches goes back only to the latest %, so its time is at most the product of the lengths. It gives up after scalar.MaxSteps.
func (w wildcards) matches(c *scalar.Call, s, pattern string) (bool, error) {
	var retryText, retryPattern string
	for steps := 0; s != "" || pattern != ""; steps++ {
		if err := c.Step(steps); err != nil {
			return false, err
		}
		if pattern != "" {
			var wanted rune
			wanted, pattern = w.next(pattern)
			if wanted == anyMany {
				if pattern == "" {
					return true, nil
				}
				retryText, retryPattern = s, pattern
				continue
			}
			if s == "" { // A later start leaves even less.
				return false, nil
			}
			if found, size := w.first(s); wanted == anyOne || w.rules.SameCharacter(found, wanted) {
				s = s[size:]
				continue
			}
		}
		if retryText == "" {
			return false, nil
		}
		_, size := w.first(retryText)
		retryText = retryText[size:]
		s, pattern = retryText, retryPattern
	}
	return true, nil
}
