package syntax

import "iter"

// Names yields each word and quoted name of any text, with the name before its dot as the database.
func Names(text string) iter.Seq[Name] {
	return func(yield func(Name) bool) {
		l := lexer{text: text}
		var qualifier, previous Token
		for t := l.next(); t.Kind != End; qualifier, previous, t = previous, t, l.next() {
			if !t.IsName() {
				continue
			}
			name := Name{Pos: t.Pos, Name: t.Value()}
			if previous.Is(".") && qualifier.IsName() {
				name.Database = qualifier.Value()
			}
			if !yield(name) {
				return
			}
		}
	}
}
