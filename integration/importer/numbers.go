package importer

import (
	"strconv"
	"strings"
	"unicode/utf8"
)

// parseNumber rewrites a number with the given decimal mark as SQL spells it. Digits may be grouped
// in threes, and a negative may be written -1, −1, 1- or (1).
func parseNumber(text string, decimalMark byte) (string, bool) {
	if isDigits(text) {
		return text, true
	}
	sign, unsigned := cutSign(text)
	if unsigned == "" || !isDigits(unsigned[:1]) && unsigned[0] != decimalMark {
		return "", false
	}
	mantissa, exponent := unsigned, ""
	if at := strings.IndexAny(unsigned, "eE"); at >= 0 {
		mantissa, exponent = unsigned[:at], unsigned[at:]
		if _, err := strconv.ParseInt(exponent[1:], 10, 16); err != nil {
			return "", false
		}
	}
	whole, fraction, hasMark := strings.Cut(mantissa, string(decimalMark))
	if hasMark && !isDigits(fraction) {
		return "", false
	}
	digits, ok := ungroup(whole, hasMark)
	switch {
	case !ok:
		return "", false
	case decimalMark == '.' && digits == whole && len(sign)+len(unsigned) == len(text) && strings.HasPrefix(text, sign):
		return text, true
	case hasMark:
		return sign + digits + "." + fraction + exponent, true
	default:
		return sign + digits + exponent, true
	}
}

func cutSign(text string) (sign, rest string) {
	if rest, ok := strings.CutPrefix(text, "+"); ok {
		return "", rest
	}
	for _, around := range [...][2]string{{"-", ""}, {"−", ""}, {"", "-"}, {"(", ")"}} {
		if strings.HasPrefix(text, around[0]) && strings.HasSuffix(text, around[1]) {
			return "-", text[len(around[0]) : len(text)-len(around[1])]
		}
	}
	return "", text
}

// ungroup takes the thousands marks out of a number's whole part.
func ungroup(whole string, hasFraction bool) (string, bool) {
	if whole == "" {
		return "0", hasFraction
	}
	first := leadingDigits(whole)
	if first == len(whole) {
		return whole, true
	}
	mark, _ := utf8.DecodeRuneInString(whole[first:])
	if first == 0 || first > 3 || whole[0] == '0' || !strings.ContainsRune(",.'’ \u00a0\u202f", mark) {
		return "", false
	}
	groups := strings.Split(whole, string(mark))
	for _, group := range groups[1:] {
		if len(group) != 3 || !isDigits(group) {
			return "", false
		}
	}
	isAddress := mark == '.' && len(groups) == 4 && !hasFraction
	return strings.Join(groups, ""), !isAddress
}

func leadingDigits(text string) (n int) {
	for n < len(text) && '0' <= text[n] && text[n] <= '9' {
		n++
	}
	return n
}

func isDigits(text string) bool { return text != "" && leadingDigits(text) == len(text) }

// wholeNumber rewrites a parsed number such as 12.0 or 1.2e1 as an integer, if it is one.
func wholeNumber(number string) (string, bool) {
	unsigned := strings.TrimPrefix(number, "-")
	if isDigits(unsigned) {
		return number, true
	}
	shifted, fraction := shiftPoint(unsigned, 0)
	return number[:len(number)-len(unsigned)] + shifted, strings.Trim(fraction, "0") == ""
}

// shiftPoint multiplies a parsed number with no sign by a power of ten, exactly.
func shiftPoint(unsigned string, power int) (whole, fraction string) {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(unsigned), "e")
	shift, _ := strconv.Atoi(exponent)
	whole, fraction, _ = strings.Cut(mantissa, ".")
	digits, point := whole+fraction, len(whole)+shift+power
	switch {
	case point <= 0:
		return "0", digits
	case point >= len(digits):
		return digits + strings.Repeat("0", point-len(digits)), ""
	default:
		return digits[:point], digits[point:]
	}
}

func parseBool(text string) (value, ok bool) {
	value = strings.EqualFold(text, "true")
	return value, value || strings.EqualFold(text, "false")
}

// isMissingMarker knows how tools spell "no value". In a text column these stay text.
func isMissingMarker(text string) bool {
	for _, marker := range [...]string{"", "NA", "N/A", "#N/A", "NULL", "NaN", "NaT", "None", `\N`, "-"} {
		if len(text) == len(marker) && strings.EqualFold(text, marker) {
			return true
		}
	}
	return false
}
