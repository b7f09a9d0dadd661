package importer

import (
	"strconv"
	"strings"
	"time"
)

// dateOrder is a set of ways to read a date such as 01/02/03.
type dateOrder uint8

const (
	dayFirst dateOrder = 1 << iota
	monthFirst
	yearFirst
	anyOrder = dayFirst | monthFirst | yearFirst
)

var orderNames = []struct {
	order     dateOrder
	flag, say string
}{{dayFirst, "dmy", "day"}, {monthFirst, "mdy", "month"}, {yearFirst, "ymd", "year"}}

// timestamp is a date and time whose day and month may not be told apart yet.
type timestamp struct {
	// fields are year, month and day if settled, and otherwise as they were written.
	fields  [3]int
	settled bool
	// orders are those that give a real date.
	orders dateOrder
	// clock is the time since midnight, less any offset from UTC.
	clock    time.Duration
	hasClock bool
}

// parseTimestamp reads the common spellings of a date, with or without a time and an offset.
func parseTimestamp(text string) (timestamp, bool) {
	const shortest, longest = len("1/2/06"), 64
	if len(text) < shortest || len(text) > longest {
		return timestamp{}, false
	}
	var t timestamp
	date := text
	if colon := strings.IndexByte(text, ':'); colon >= 0 {
		date = strings.TrimRight(text[:colon], "0123456789")
		if t.clock, t.hasClock = parseClock(text[len(date):]); !t.hasClock {
			return timestamp{}, false
		}
		if last := len(date) - 1; last > 0 && (date[last] == 'T' || date[last] == 't') {
			date = date[:last]
		}
	}
	return t, t.readDate(strings.TrimRight(date, " ,"))
}

func (t *timestamp) readDate(date string) bool {
	parts, ok := splitDate(date)
	if !ok {
		return false
	}
	if month := monthNumber(parts[0]); month != "" {
		return t.settle(parts[2], month, parts[1])
	}
	month := monthNumber(parts[1])
	switch {
	case month != "" && len(parts[0]) == 4:
		return t.settle(parts[0], month, parts[2])
	case month != "":
		return t.settle(parts[2], month, parts[0])
	case len(parts[0]) == 4:
		return t.settle(parts[0], parts[1], parts[2])
	}
	padded := len(parts[0]) == 2 && len(parts[1]) == 2
	// With a short year, 1.2.10 is more likely a version and 1-2-10 a score.
	if len(parts[2]) != 4 && (len(parts[2]) != 2 || !padded && !t.hasClock && !strings.Contains(date, "/")) {
		return false
	}
	if !t.setFields(parts) {
		return false
	}
	for _, o := range orderNames {
		if _, valid := t.date(o.order); valid && (o.order != yearFirst || padded && len(parts[2]) == 2) {
			t.orders |= o.order
		}
	}
	return t.orders != 0
}

// splitDate finds a date's three parts, after any weekday.
func splitDate(date string) (parts [3]string, ok bool) {
	n := 0
	for part := range strings.FieldsFuncSeq(date, isDateSeparator) {
		if n == 0 && isWeekday(part) {
			continue
		}
		if n == len(parts) {
			return parts, false
		}
		parts[n] = part
		n++
	}
	return parts, n == len(parts)
}

func isDateSeparator(r rune) bool { return r == '-' || r == '/' || r == '.' || r == ' ' || r == ',' }

func isWeekday(word string) bool {
	for day := time.Sunday; day <= time.Saturday && !isDigits(word); day++ {
		if abbreviates(word, day.String()) {
			return true
		}
	}
	return false
}

func monthNumber(word string) string {
	for month := time.January; month <= time.December && !isDigits(word); month++ {
		if abbreviates(word, month.String()) {
			return strconv.Itoa(int(month))
		}
	}
	return ""
}

func abbreviates(word, name string) bool {
	return len(word) >= 3 && len(word) <= len(name) && strings.EqualFold(word, name[:len(word)])
}

func (t *timestamp) settle(year, month, day string) bool {
	t.settled, t.orders = true, anyOrder
	if len(year) != 2 && len(year) != 4 || !t.setFields([3]string{year, month, day}) {
		return false
	}
	_, valid := t.date(yearFirst)
	return valid
}

func (t *timestamp) setFields(parts [3]string) bool {
	for i, part := range parts {
		if len(part) > 4 || !isDigits(part) || len(part) > 2 && part[0] == '0' {
			return false
		}
		t.fields[i], _ = strconv.Atoi(part)
	}
	return true
}

func (t *timestamp) date(order dateOrder) (time.Time, bool) {
	year, month, day := t.fields[0], t.fields[1], t.fields[2]
	if !t.settled && order == dayFirst {
		year, day = day, year
	} else if !t.settled && order == monthFirst {
		year, month, day = day, year, month
	}
	// Two-digit years follow MySQL: 1970 to 2069.
	if year < 70 {
		year += 2000
	} else if year < 100 {
		year += 1900
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date, month >= 1 && month <= 12 && date.Day() == day
}

// in gives the instant for one order.
func (t *timestamp) in(order dateOrder) (time.Time, bool) {
	date, valid := t.date(order)
	return date.Add(t.clock), valid && t.orders&order != 0
}

// ambiguous says that the orders which fit give different dates.
func (t *timestamp) ambiguous() bool {
	several := t.orders&(t.orders-1) != 0
	return !t.settled && several && (t.fields[0] != t.fields[1] || t.orders&yearFirst != 0)
}

// parseClock reads 9:05, 09:05:07.25, 9:05 PM and the like, with any offset, as time since midnight UTC.
func parseClock(text string) (time.Duration, bool) {
	hourText, rest, _ := strings.Cut(text, ":")
	hour, hourOK := smallNumber(hourText, 23)
	minute, rest, minuteOK := cutTwoDigits(rest, 59)
	if !hourOK || !minuteOK {
		return 0, false
	}
	clock := time.Duration(minute) * time.Minute
	if after, hasSeconds := strings.CutPrefix(rest, ":"); hasSeconds {
		second, after, ok := cutTwoDigits(after, 59)
		if !ok {
			return 0, false
		}
		var fraction time.Duration
		fraction, rest = cutFraction(after)
		clock += time.Duration(second)*time.Second + fraction
	}
	rest = strings.ToUpper(strings.TrimSpace(rest))
	if strings.HasPrefix(rest, "AM") || strings.HasPrefix(rest, "PM") {
		if hour > 12 {
			return 0, false
		}
		if hour %= 12; rest[0] == 'P' {
			hour += 12
		}
		rest = strings.TrimSpace(rest[2:])
	}
	offset, ok := parseOffset(rest)
	return clock + time.Duration(hour)*time.Hour - offset, ok
}

func cutFraction(text string) (fraction time.Duration, rest string) {
	if len(text) < 2 || text[0] != '.' && text[0] != ',' || !isDigits(text[1:2]) {
		return 0, text
	}
	end := 1 + leadingDigits(text[1:])
	scale := time.Second
	for _, digit := range text[1:end] {
		scale /= 10
		fraction += time.Duration(digit-'0') * scale
	}
	return fraction, text[end:]
}

// parseOffset refuses names of zones other than UTC: many, like IST and CST, mean several places.
func parseOffset(text string) (time.Duration, bool) {
	text = strings.TrimPrefix(strings.TrimPrefix(text, "UTC"), "GMT")
	if text == "" || text == "Z" {
		return 0, true
	}
	hours, rest, ok := cutTwoDigits(text[1:], 14)
	minutes := 0
	if ok && rest != "" {
		minutes, rest, ok = cutTwoDigits(strings.TrimPrefix(rest, ":"), 59)
	}
	offset := time.Duration(hours)*time.Hour + time.Duration(minutes)*time.Minute
	if text[0] == '-' {
		offset = -offset
	}
	return offset, ok && rest == "" && (text[0] == '+' || text[0] == '-')
}

func cutTwoDigits(text string, most int) (n int, rest string, ok bool) {
	if len(text) < 2 {
		return 0, text, false
	}
	n, ok = smallNumber(text[:2], most)
	return n, text[2:], ok
}

func smallNumber(text string, most int) (int, bool) {
	if len(text) > 2 || !isDigits(text) {
		return 0, false
	}
	n, _ := strconv.Atoi(text)
	return n, n <= most
}
