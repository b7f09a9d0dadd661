package syntax

import "strings"

// Calls returns the text of each call of a temporal or rolling function in plain
// SQL, except for those inside another.
func Calls(text string) []string {
	var calls []string
	var previous Token
	l, start, depth := lexer{text: text}, 0, 0
	for t := l.next(); !endsStatement(t); previous, t = t, l.next() {
		switch {
		case t.Is("(") && depth > 0:
			depth++
		case t.Is("(") && temporalName(previous) != "":
			start, depth = previous.Offset, 1
		case t.Is(")") && depth > 0:
			if depth--; depth == 0 {
				calls = append(calls, text[start:t.end()])
			}
		}
	}
	return calls
}

// BindVariables puts in place of each user variable the literal that value gives for its name.
func BindVariables(text string, value func(name string) (string, error)) (string, error) {
	var out strings.Builder
	l, copied := lexer{text: text}, 0
	for t := l.next(); !endsStatement(t); t = l.next() {
		if t.Kind != UserVariable || strings.HasPrefix(t.Text, "@@") {
			continue
		}
		literal, err := value(t.Text[1:])
		if err != nil {
			return "", err
		}
		out.WriteString(text[copied:t.Offset] + "(" + literal + ")")
		copied = t.end()
	}
	return out.String() + text[copied:], nil
}
