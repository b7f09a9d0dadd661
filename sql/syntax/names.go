package syntax

import "iter"

// Tokens yields those of a text, without its comments and white space.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		l := lexer{text: text}
		for t := l.next(); t.Kind != End && yield(t); {
			t = l.next()
		}
	}
}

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
