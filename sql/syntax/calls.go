package syntax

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
