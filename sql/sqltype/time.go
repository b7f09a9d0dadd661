package sqltype

import (
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // Named zones work on machines that have no database of them.

	"github.com/dolthub/go-mysql-server/sql"
)

const (
	microDigits     = 6
	microsPerSecond = int64(time.Second / time.Microsecond)
	microsPerDay    = 86400 * microsPerSecond
)

// The first and last instants of MySQL's times.
const (
	MinDatetime  = -62135596800 * microsPerSecond
	MaxDatetime  = 253402300800*microsPerSecond - 1
	minTimestamp = microsPerSecond
	maxTimestamp = 1<<31*microsPerSecond - 1
	maxTimespan  = (839*3600 - 1) * microsPerSecond
)

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

func floorMod(n, unit int64) int64 { return (n%unit + unit) % unit }

var zones sync.Map

// Zone returns the session's time zone. It returns the same pointer for the same setting.
func Zone(ctx *sql.Context) *time.Location {
	setting, _ := ctx.GetSessionVariable(ctx, "time_zone")
	name, _ := setting.(string)
	if zone, ok := zones.Load(name); ok {
		return zone.(*time.Location)
	}
	zone := time.UTC
	if strings.EqualFold(name, "SYSTEM") {
		zone = time.Local
	} else if offset, err := sql.MySQLOffsetToDuration(name); err == nil && offset != 0 {
		zone = time.FixedZone(name, int(offset.Seconds()))
	} else if named, err := time.LoadLocation(name); err == nil {
		zone = named
	}
	zones.Store(name, zone)
	return zone
}

// toWall returns what a clock in the zone shows at a time. A nil zone is UTC.
func toWall(micros int64, zone *time.Location) int64 {
	if zone == nil {
		return micros
	}
	_, offset := time.UnixMicro(micros).In(zone).Zone()
	return micros + int64(offset)*microsPerSecond
}

// fromWall is the reverse of toWall.
func fromWall(micros int64, zone *time.Location) int64 {
	if zone == nil {
		return micros
	}
	t := time.UnixMicro(micros).UTC()
	return time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), t.Nanosecond(), zone).UnixMicro()
}

// ParseTime reads a date with the year first, then perhaps a time of day, then
// perhaps Z or an offset. With none of these last two it is in UTC.
func ParseTime(text string) (micros int64, ok bool) {
	micros, _, ok = parseTime(text)
	return micros, ok
}

// parseTime also tells whether the text states its zone.
func parseTime(text string) (micros int64, zoned, ok bool) {
	// Nearly all times begin like this, and reading fixed places is twice as fast.
	if len(text) >= len(time.DateTime) && text[4] == '-' && text[7] == '-' && text[13] == ':' && text[16] == ':' &&
		(text[10] == ' ' || text[10] == 'T') {
		century, year := twoDigits(text, 0), twoDigits(text, 2)
		if micros, ok = civil(century*100+year, twoDigits(text, 5), twoDigits(text, 8),
			twoDigits(text, 11), twoDigits(text, 14), twoDigits(text, 17)); ok {
			return finishTime(micros, &cursor{rest: text[len(time.DateTime):]}, true)
		}
	}
	c := &cursor{rest: strings.TrimSpace(text)}
	year := c.number(4, 4)
	least := 2
	if c.skipAny("-/.") {
		least = 1
	}
	month := c.number(least, 2)
	c.failed = c.failed || c.skipAny("-/.") != (least == 1)
	day := c.number(least, 2)
	var hour, minute, second int
	hasSeconds := false
	if c.skipAny(" Tt") || least == 2 && c.atDigit() {
		c.rest = strings.TrimLeft(c.rest, " ")
		hour = c.number(1, 2)
		c.skipAny(":")
		minute = c.number(1, 2)
		if hasSeconds = c.skipAny(":") || c.atDigit(); hasSeconds {
			second = c.number(1, 2)
		}
	}
	if micros, ok = civil(year, month, day, hour, minute, second); !ok {
		return 0, false, false
	}
	return finishTime(micros, c, hasSeconds)
}

// finishTime reads what may follow the seconds.
func finishTime(micros int64, c *cursor, hasSeconds bool) (_ int64, zoned, ok bool) {
	if hasSeconds && c.rest != "" && (c.rest[0] == '.' || c.rest[0] == ',') {
		c.rest = c.rest[1:]
		micros += c.fraction()
	}
	if c.rest == "" {
		return micros, false, !c.failed
	}
	switch c.rest = strings.TrimSpace(c.rest); c.rest {
	case "", "Z", "z", "UTC", "GMT":
		return micros, c.rest != "", !c.failed
	}
	east := c.rest[0] == '+'
	if !c.skipAny("+-") {
		return 0, false, false
	}
	hours, minutes := c.number(2, 2), 0
	if c.skipAny(":") || c.atDigit() {
		minutes = c.number(2, 2)
	}
	offset := int64(hours*60+minutes) * 60 * microsPerSecond
	if east {
		offset = -offset
	}
	return micros + offset, true, !c.failed && c.rest == "" && hours <= 14 && minutes < 60
}

// twoDigits returns a number that no field allows if the digits are not there.
func twoDigits(text string, at int) int {
	tens, ones := text[at]-'0', text[at+1]-'0'
	if tens > 9 || ones > 9 {
		return 1 << 20
	}
	return int(tens)*10 + int(ones)
}

var daysBeforeMonth = [...]int{0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365}

// civil returns a time in UTC, if there is such a day and time.
func civil(year, month, day, hour, minute, second int) (int64, bool) {
	if year < 1 || year > 9999 || month < 1 || month > 12 || day < 1 || hour > 23 || minute > 59 || second > 59 {
		return 0, false
	}
	start, end := daysBeforeMonth[month-1], daysBeforeMonth[month]
	if month >= 2 && year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		end++
		if month > 2 {
			start++
		}
	}
	past := uint(year - 1)
	days := int64(past*365+past/4-past/100+past/400) + int64(start+day-1)
	return MinDatetime + days*microsPerDay + int64(hour*3600+minute*60+second)*microsPerSecond, start+day <= end
}

// parseTimespan reads a TIME: [-][days ]hours:minutes[:seconds[.fraction]], or the digits hhmmss[.fraction].
func parseTimespan(text string) (int64, bool) {
	c := &cursor{rest: strings.TrimSpace(text)}
	negative := c.skipAny("-")
	var minutes, seconds int
	hours := c.number(1, 7)
	if c.skipAny(" ") {
		hours = hours*24 + c.number(1, 2)
	} else if !strings.HasPrefix(c.rest, ":") {
		hours, minutes, seconds = hours/10000, hours/100%100, hours%100
	}
	if c.skipAny(":") {
		minutes = c.number(1, 2)
		if c.skipAny(":") {
			seconds = c.number(1, 2)
		}
	}
	micros := int64(hours*3600+minutes*60+seconds) * microsPerSecond
	if c.skipAny(".") {
		micros += c.fraction()
	}
	ok := !c.failed && c.rest == "" && minutes < 60 && seconds < 60 && micros <= maxTimespan
	if negative {
		micros = -micros
	}
	return micros, ok
}

// cursor reads the fields of a time.
type cursor struct {
	rest   string
	failed bool
}

func (c *cursor) atDigit() bool { return c.rest != "" && c.rest[0]-'0' <= 9 }

func (c *cursor) skipAny(characters string) bool {
	found := c.rest != "" && strings.IndexByte(characters, c.rest[0]) >= 0
	if found {
		c.rest = c.rest[1:]
	}
	return found
}

func (c *cursor) number(least, most int) (n int) {
	digits := 0
	for ; digits < most && c.atDigit(); digits++ {
		n, c.rest = n*10+int(c.rest[0]-'0'), c.rest[1:]
	}
	c.failed = c.failed || digits < least
	return n
}

// fraction reads the digits of a second, and rounds them to microseconds.
func (c *cursor) fraction() (micros int64) {
	rest, digits := c.rest, 0
	for ; digits < len(rest) && rest[digits]-'0' <= 9; digits++ {
		if digits < microDigits {
			micros = micros*10 + int64(rest[digits]-'0')
		} else if digits == microDigits && rest[digits] >= '5' {
			micros++
		}
	}
	c.rest = rest[digits:]
	return micros * powersOfTen[microDigits-min(digits, microDigits)]
}
