package sqltype

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/vitess/go/mysql"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// smallInteger reads digits that fit in 63 bits, perhaps behind a minus.
func smallInteger(text string) (n int64, ok bool) {
	digits := text
	if text != "" && text[0] == '-' {
		digits = text[1:]
	}
	if digits == "" || len(digits) > narrowDigits+1 {
		return 0, false
	}
	for i := range len(digits) {
		digit := digits[i] - '0'
		if digit > 9 {
			return 0, false
		}
		n = n*10 + int64(digit)
	}
	if n < 0 { // so many digits cannot go round twice
		return 0, false
	}
	if len(digits) < len(text) {
		n = -n
	}
	return n, true
}

func (in *Input) fitInteger(n int64, text string) (column.Value, error) {
	if n < in.codec.lowest || n > 0 && uint64(n) > in.codec.highest {
		return in.outOfRange(text)
	}
	if in.codec.class == Year {
		switch {
		case 0 < n && n < 70, n == 0 && len(text) < 4:
			n += 2000
		case 70 <= n && n < 100:
			n += 1900
		case n != 0 && n < 1901:
			return in.outOfRange(text)
		}
	}
	return column.Value{Kind: in.codec.typ.Kind, Bits: n}, nil
}

func (in *Input) integer(text string) (column.Value, error) {
	if n, ok := smallInteger(text); ok {
		return in.fitInteger(n, text)
	}
	if in.codec.highest == math.MaxInt8 { // BOOLEAN is a TINYINT
		if truth := strings.EqualFold(text, "true"); truth || strings.EqualFold(text, "false") {
			return column.BoolValue(truth), nil
		}
	}
	v, err := in.wholeNumber(text)
	if err != nil {
		return v, err
	}
	if v.Kind == column.Decimal {
		return in.fitInteger(v.Bits, text)
	}
	if n, err := strconv.ParseUint(v.Text, 10, 64); err == nil && n <= in.codec.highest {
		return column.UintValue(n), nil
	}
	if n, err := strconv.ParseInt(v.Text, 10, 64); err == nil {
		return in.fitInteger(n, text)
	}
	return in.outOfRange(text)
}

// wholeNumber reads a number that has no fraction, as a decimal of scale 0.
func (in *Input) wholeNumber(text string) (column.Value, error) {
	v, err := in.exact(text)
	if err != nil {
		return v, err
	}
	whole, err := functions.RoundDecimal(v, 0, apd.RoundDown)
	if err != nil || functions.CompareDecimal(v, whole) != 0 {
		return in.refuse(mysql.ERTruncatedWrongValueForField, "%s has a fraction, which %s cannot hold", quote(text), in.codec.typ.SQL)
	}
	return whole, nil
}

// isNumeral reports whether text has only the characters of a decimal number.
// The parsers also take "inf", "nan" and hexadecimal.
func isNumeral(text string) bool {
	for i := range len(text) {
		if c := text[i]; c-'0' > 9 && c != '.' && c != '-' && c != '+' && c|0x20 != 'e' {
			return false
		}
	}
	return true
}

func (in *Input) notNumber(text string) (column.Value, error) {
	return in.refuse(mysql.ERTruncatedWrongValueForField, "%s is not a number, which %s needs", quote(text), in.codec.typ.SQL)
}

// exact reads a number of any form, with all its digits.
func (in *Input) exact(text string) (column.Value, error) {
	const longest = 1100 // Longer than any double written in full, and quick to parse.
	numeral := strings.TrimSpace(text)
	_, err := strconv.ParseFloat(numeral, 64)
	if errors.Is(err, strconv.ErrSyntax) || !isNumeral(numeral) {
		return in.notNumber(text)
	}
	if err != nil || len(numeral) > longest {
		return in.outOfRange(text)
	}
	d, _, err := apd.NewFromString(numeral)
	if err != nil || d.Exponent < -longest || d.Exponent > longest {
		return in.outOfRange(text)
	}
	v, err := functions.Exact(d)
	if err != nil {
		return in.outOfRange(text)
	}
	return v, nil
}

// smallDecimal reads a plain number that fits a narrow DECIMAL without rounding.
func (in *Input) smallDecimal(text string) (column.Value, bool) {
	digits := strings.TrimPrefix(text, "-")
	var n int64
	point := len(digits)
	for i := range len(digits) {
		if digit := digits[i] - '0'; digit <= 9 {
			n = n*10 + int64(digit)
		} else if digits[i] == '.' && point == len(digits) {
			point = i
		} else {
			return column.Value{}, false
		}
	}
	fraction := max(len(digits)-point-1, 0)
	if in.codec.typ.Kind != column.Decimal || point == 0 || point > in.codec.whole || fraction > in.codec.fraction {
		return column.Value{}, false
	}
	if len(digits) < len(text) {
		n = -n
	}
	return column.DecimalValue(n*powersOfTen[in.codec.fraction-fraction], in.codec.typ.Scale), true
}

func (in *Input) decimal(text string) (column.Value, error) {
	if v, ok := in.smallDecimal(text); ok {
		return v, nil
	}
	read := in.exact
	if in.codec.fraction == 0 {
		read = in.wholeNumber
	}
	v, err := read(text)
	if err != nil {
		return v, err
	}
	if v, err = functions.FitDecimal(v, in.codec.typ); err == nil {
		if d := functions.ToAPD(v); d.NumDigits() <= int64(in.codec.whole+in.codec.fraction) {
			return v, nil
		}
	}
	return in.outOfRange(text)
}

func (in *Input) float(text string) (column.Value, error) {
	numeral := strings.TrimSpace(text)
	f, err := strconv.ParseFloat(numeral, 64)
	if err != nil && errors.Is(err, strconv.ErrSyntax) || !isNumeral(numeral) {
		return in.notNumber(text)
	}
	if in.codec.class == Float {
		f = float64(float32(f))
	}
	if math.IsInf(f, 0) {
		return in.outOfRange(text)
	}
	if f == 0 {
		f = 0 // -0 and 0 are one value.
	}
	return column.FloatValue(f), nil
}

// number converts a value of a numeric kind.
func (in *Input) number(v column.Value) (column.Value, error) {
	var buf [32]byte
	text := string(appendNatural(buf[:0], v))
	switch in.codec.class {
	case Enum, Set, Bit, Year:
		whole, err := in.wholeNumber(text)
		if err != nil {
			return whole, err
		}
		n, err := strconv.ParseUint(string(appendNatural(nil, whole)), 10, 64)
		switch {
		case err != nil, in.codec.class == Enum && n > math.MaxUint16:
			return in.outOfRange(text)
		case in.codec.class != Year:
			return in.member(n, text)
		case n == 0:
			return column.IntValue(0), nil // The number 0 is the year 0000, but the text '0' is 2000.
		}
	}
	return in.Text(text)
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}
