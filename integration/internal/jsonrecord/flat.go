package jsonrecord

// flat is the short way for the commonest record: strings of plain ASCII and whole numbers, with at most a space after
// each colon and comma. It judges nothing: any other text, valid or not, is the decoder's, which takes four times as long.
func flat(fields []Field, text []byte) (_ []Field, isFlat bool) {
	for at, opener := 0, byte('{'); at < len(text) && text[at] == opener; opener = ',' {
		name := afterSpace(text, at+1)
		colon := endOfPlainString(text, name)
		if colon == name || colon == len(text) || text[colon] != ':' {
			break
		}
		value := afterSpace(text, colon+1)
		if at = max(endOfPlainString(text, value), endOfWholeNumber(text, value)); at == value {
			break
		}
		fields = append(fields, Field{Name: text[name+1 : colon-1], Value: text[value:at]})
		if at == len(text)-1 {
			return fields, text[at] == '}'
		}
	}
	return nil, false
}

func afterSpace(text []byte, at int) int {
	if at < len(text) && text[at] == ' ' {
		return at + 1
	}
	return at
}

// endOfPlainString returns start if none begins there.
func endOfPlainString(text []byte, start int) int {
	if start == len(text) || text[start] != '"' {
		return start
	}
	for at := start + 1; at < len(text); at++ {
		if c := text[at]; c == '"' {
			return at + 1
		} else if c < ' ' || c > '~' || c == '\\' {
			break
		}
	}
	return start
}

// endOfWholeNumber returns start if none begins there.
func endOfWholeNumber(text []byte, start int) int {
	at := start
	for at < len(text) && text[at] >= '0' && text[at] <= '9' {
		at++
	}
	if at > start+1 && text[start] == '0' {
		return start
	}
	return at
}
