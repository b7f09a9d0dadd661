package compile

import (
	"strings"
	"unicode/utf8"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

func (c *compiler) like(e *expression.Like) *node {
	subject, pattern := c.compile(e.LeftChild), c.compile(e.RightChild)
	common, _ := commonText(subject, pattern)
	codec := sqltype.CodecOf(common)
	w := wildcards{escape: '\\', next: utf8.DecodeRuneInString, weigh: func(r rune) int32 { return r }}
	if common.Collation != "" {
		w.weigh = codec.Collation().Sorter()
	} else if codec.Class() == sqltype.Binary {
		w.next = func(s string) (rune, int) { return rune(s[0]), 1 }
	}
	if e.Escape != nil {
		escape := c.compile(e.Escape).asText()
		if !escape.constant || utf8.RuneCountInString(escape.value.Text) > 1 {
			refuse("ESCAPE takes a constant of one character")
		}
		if !escape.value.IsNull() {
			w.escape, _ = utf8.DecodeRuneInString(escape.value.Text)
		}
	}
	matches := w.matches
	if pattern = pattern.asText(); pattern.constant && common.Collation == "" {
		matches = w.shortcut(pattern.value.Text)
	}
	return binary(booleanType, subject.asText(), pattern, func(text, pattern column.Value) (column.Value, error) {
		return column.BoolValue(matches(text.Text, pattern.Text)), nil
	})
}

// wildcards matches the patterns of LIKE.
type wildcards struct {
	escape rune
	next   func(string) (rune, int)
	weigh  sql.CollationSorter
}

// shortcut returns a faster test for a pattern that has wildcards only as a % at its ends.
func (w wildcards) shortcut(pattern string) func(text, pattern string) bool {
	rest, anyStart := strings.CutPrefix(pattern, "%")
	fixed, anyEnd := strings.CutSuffix(rest, "%")
	switch {
	case strings.ContainsAny(fixed, "%_") || strings.ContainsRune(pattern, w.escape) || !anyStart && !anyEnd:
		return w.matches
	case !anyStart:
		return func(text, _ string) bool { return strings.HasPrefix(text, fixed) }
	case !anyEnd:
		return func(text, _ string) bool { return strings.HasSuffix(text, fixed) }
	}
	return func(text, _ string) bool { return strings.Contains(text, fixed) }
}

// matches goes back only to the latest %, so its time is at most the product of the lengths.
func (w wildcards) matches(text, pattern string) bool {
	var retryText, retryPattern string
	canRetry := false
	for text != "" || pattern != "" {
		if pattern != "" {
			wanted, size := w.next(pattern)
			pattern = pattern[size:]
			escaped := wanted == w.escape && pattern != ""
			if escaped {
				wanted, size = w.next(pattern)
				pattern = pattern[size:]
			} else if wanted == '%' {
				retryText, retryPattern, canRetry = text, pattern, true
				continue
			}
			if text != "" {
				if found, size := w.next(text); wanted == '_' && !escaped || w.weigh(found) == w.weigh(wanted) {
					text = text[size:]
					continue
				}
			}
		}
		if !canRetry || retryText == "" {
			return false
		}
		_, size := w.next(retryText)
		retryText = retryText[size:]
		text, pattern = retryText, retryPattern
	}
	return true
}

func concat(operands []*node) *node {
	evals := make([]functions.Expr, len(operands))
	for i, operand := range operands {
		evals[i] = operand.asText().eval
	}
	var scratch []byte
	t, coercibility := commonText(operands...)
	n := newNode(t, func(f *functions.Frame) column.Value {
		scratch = scratch[:0]
		for _, eval := range evals {
			v := eval(f)
			if v.IsNull() {
				return v
			}
			scratch = append(scratch, v.Text...)
		}
		return column.TextValue(string(scratch))
	})
	n.coercibility = coercibility
	return n
}

// ofText compiles a function of one character string, or returns nil.
func ofText(name string, operand *node) *node {
	if change := map[string]func(string) string{"lower": strings.ToLower, "upper": strings.ToUpper}[name]; change != nil {
		return unary(operand.typ, operand, func(v column.Value) (column.Value, error) { return column.TextValue(change(v.Text)), nil })
	}
	if name != "character_length" {
		return nil
	}
	return unary(bigintType, operand, func(v column.Value) (column.Value, error) {
		return column.IntValue(int64(utf8.RuneCountInString(v.Text))), nil
	})
}
