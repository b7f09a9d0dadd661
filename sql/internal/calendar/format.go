package calendar

import (
	"strings"
	"time"
)

// specifiers calls a function with each letter that follows a % in a format, and counts the other bytes.
func specifiers(format string, visit func(letter byte)) (others int) {
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			others++
			continue
		}
		i++
		visit(format[i])
	}
	return others
}

// MaxGrowth is the most bytes that one byte of a format becomes, rounded up.
const MaxGrowth = 6

// FormattedLength returns the most bytes that AppendFormat makes of a format.
func FormattedLength(format string) int {
	length := 0
	others := specifiers(format, func(letter byte) {
		switch letter {
		case 'r', 'T':
			length += len("12:00:00 AM")
		case 'M', 'W':
			length += len("September")
		case 'f':
			length += MaxDigits
		default:
			length += len("2024")
		}
	})
	return len("-") + length + others
}

// FormatGrain returns the length of the stretches within which a format gives all moments the same text.
func FormatGrain(format string) int64 {
	grain := Day
	specifiers(format, func(letter byte) {
		switch letter {
		case 'H', 'k', 'h', 'I', 'l', 'p':
			grain = min(grain, Hour)
		case 'i':
			grain = min(grain, Minute)
		case 'S', 's', 'T', 'r':
			grain = min(grain, Second)
		case 'f':
			grain = 1
		}
	})
	return grain
}

// NamesDays reports whether a format has the name of a day or a month.
func NamesDays(format string) (names bool) {
	specifiers(format, func(letter byte) { names = names || strings.IndexByte("MWab", letter) >= 0 })
	return names
}

// AppendFormat appends a reading as DATE_FORMAT and TIME_FORMAT do. It
// fails if the format asks for a name or a week that the reading does not have.
func (r *Reading) AppendFormat(dst []byte, format string) (_ []byte, ok bool) {
	span := r.Clock
	if span < 0 {
		dst, span = append(dst, '-'), -span
	}
	for i := 0; i < len(format); i++ {
		if format[i] != '%' || i+1 == len(format) {
			dst = append(dst, format[i])
			continue
		}
		i++
		if dst, ok = r.appendField(dst, format[i], span); !ok {
			return dst, false
		}
	}
	return dst, true
}

func (r *Reading) appendField(dst []byte, letter byte, span int64) (_ []byte, ok bool) {
	switch letter {
	case 'Y':
		return appendPadded(dst, r.Date.Year, 4), true
	case 'y':
		return appendTwo(dst, r.Date.Year%100), true
	case 'm':
		return appendTwo(dst, r.Date.Month), true
	case 'c':
		return appendPadded(dst, r.Date.Month, 1), true
	case 'd':
		return appendTwo(dst, r.Date.Day), true
	case 'e':
		return appendPadded(dst, r.Date.Day, 1), true
	case 'M', 'b':
		return appendName(dst, time.Month(max(r.Date.Month, 1)).String(), letter == 'b'), r.Date.Month != 0
	case 'D':
		return append(appendPadded(dst, r.Date.Day, 1), ordinalSuffix(r.Date.Day)...), r.Shape != TimeOnly
	case 'j':
		return appendPadded(dst, r.Date.DayOfYear(), 3), r.Shape != TimeOnly
	case 'W', 'a':
		return appendName(dst, Weekday(r.Date.Number()).String(), letter == 'a'), r.hasWeekday()
	case 'w':
		return append(dst, '0'+byte(Weekday(r.Date.Number()))), r.hasWeekday()
	case 'U', 'u', 'V', 'v':
		_, week := r.Date.Week(weekModeOf(letter))
		return appendPadded(dst, week, 2), r.hasWeek()
	case 'X', 'x':
		year, _ := r.Date.Week(weekModeOf(letter))
		return appendPadded(dst, year, 4), r.hasWeek()
	}
	return appendClockField(dst, letter, span), true
}

func (r *Reading) hasWeek() bool { return r.Shape != TimeOnly && r.Date.Month != 0 }

func (r *Reading) hasWeekday() bool {
	return r.Shape != TimeOnly && (r.Date.Year != 0 || r.Date.Month != 0)
}

func appendClockField(dst []byte, letter byte, span int64) []byte {
	hours := int(span / Hour)
	switch letter {
	case 'H':
		return appendPadded(dst, hours, 2)
	case 'k':
		return appendPadded(dst, hours, 1)
	case 'h', 'I':
		return appendTwo(dst, (hours+11)%12+1)
	case 'l':
		return appendPadded(dst, (hours+11)%12+1, 1)
	case 'i':
		return appendTwo(dst, int(span/Minute%60))
	case 'S', 's':
		return appendTwo(dst, int(span/Second%60))
	case 'f':
		return appendPadded(dst, int(span%Second), MaxDigits)
	case 'p':
		return append(dst, "AP"[hours%24/12], 'M')
	case 'T':
		return AppendSpan(dst, span, 0)
	case 'r':
		dst = AppendSpan(dst, int64((hours+11)%12+1)*Hour+span%Hour, 0)
		return appendClockField(append(dst, ' '), 'p', span)
	}
	return append(dst, letter)
}

const abbreviated = len("Jan")

func appendName(dst []byte, name string, short bool) []byte {
	if short {
		name = name[:abbreviated]
	}
	return append(dst, name...)
}

func ordinalSuffix(day int) string {
	if last := day % 10; day/10 != 1 && last <= 3 {
		return [...]string{"th", "st", "nd", "rd"}[last]
	}
	return "th"
}

// weekModeOf returns the weeks that a letter of a format counts in.
func weekModeOf(letter byte) (mode WeekMode) {
	if 'a' <= letter {
		mode = fromMonday
	}
	if strings.IndexByte("VvXx", letter) >= 0 {
		mode |= WholeWeeks
	}
	return mode
}
