package calendar

import (
	"strconv"
	"time"
)

func appendTwo(dst []byte, n int) []byte { return append(dst, '0'+byte(n/10), '0'+byte(n%10)) }

// appendPadded appends a number with at least so many digits.
func appendPadded(dst []byte, n, digits int) []byte {
	switch {
	case digits == 2 && uint(n) < 100:
		return appendTwo(dst, n)
	case digits == 4 && uint(n) < 10000:
		return appendTwo(appendTwo(dst, n/100), n%100)
	}
	for ; digits > 1 && n >= 0 && int64(n) < powersOfTen[digits-1]; digits-- {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

// AppendDate appends the date of a moment.
func AppendDate(dst []byte, moment int64) []byte {
	date := DateOf(moment)
	dst = append(appendPadded(dst, date.Year, 4), '-')
	dst = append(appendTwo(dst, date.Month), '-')
	return appendTwo(dst, date.Day)
}

// AppendDatetime appends a moment with so many digits of a second.
func AppendDatetime(dst []byte, moment int64, digits int) []byte {
	return AppendSpan(append(AppendDate(dst, moment), ' '), ClockOf(moment), digits)
}

// AppendSpan appends a TIME with so many digits of a second.
func AppendSpan(dst []byte, span int64, digits int) []byte {
	if span < 0 {
		dst, span = append(dst, '-'), -span
	}
	seconds := int(span / Second)
	dst = append(appendPadded(dst, seconds/3600, 2), ':')
	dst = append(appendTwo(dst, seconds/60%60), ':')
	dst = appendTwo(dst, seconds%60)
	if digits == 0 {
		return dst
	}
	micros := int(span % Second)
	dst = appendTwo(appendTwo(appendTwo(append(dst, '.'), micros/10000), micros/100%100), micros%100)
	return dst[:len(dst)-MaxDigits+digits]
}

// NeededDigits returns the digits of a second that MySQL prints of a moment or span with no type: all or none.
func NeededDigits(micros int64) int {
	if micros%Second == 0 {
		return 0
	}
	return MaxDigits
}

// Spell gives an instant for a message, without the zeros that end its fraction.
func Spell(instant int64) string {
	return time.UnixMicro(instant).UTC().Format("2006-01-02 15:04:05.999999")
}
