package importer

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/itchyny/timefmt-go"
)

// epochUnit says what a number in a time column counts.
type epochUnit struct {
	flag, name string
	// toMicros is the power of ten that gives microseconds.
	toMicros int
}

var (
	epochUnits = []epochUnit{{"s", "seconds", 6}, {"ms", "milliseconds", 3}, {"us", "microseconds", 0}, {"ns", "nanoseconds", -3}}
	// excelDays are a spreadsheet's serial numbers.
	excelDays = epochUnit{flag: "excel", name: "days"}
)

// spelling is how a column writes numbers and times. A zero field is not decided.
type spelling struct {
	decimalMark byte
	order       dateOrder
	unit        epochUnit
	pattern     string
}

// newSpelling takes what the user has decided for all columns.
func newSpelling(opts Options) (spelling, error) {
	var s spelling
	switch opts.Decimal {
	case "":
	case ".", ",":
		s.decimalMark = opts.Decimal[0]
	default:
		return s, fmt.Errorf("--decimal is %q, but must be . or ,", opts.Decimal)
	}
	format := strings.ToLower(opts.TimeFormat)
	for _, o := range orderNames {
		if format == o.flag {
			s.order = o.order
		}
	}
	for _, unit := range epochUnits {
		if format == unit.flag || format == unit.name {
			s.unit = unit
		}
	}
	switch {
	case format == excelDays.flag:
		s.unit = excelDays
	case strings.Contains(opts.TimeFormat, "%Z"):
		return s, fmt.Errorf("--time-format %q has %%Z, but a zone's name can mean several places; use %%z for an offset", opts.TimeFormat)
	case strings.Contains(format, "%"):
		s.pattern = opts.TimeFormat
	case format != "" && s.order == 0 && s.unit == epochUnit{}:
		return s, fmt.Errorf("--time-format %q is not dmy, mdy, ymd, s, ms, us, ns, excel or a pattern like '%%d/%%m/%%Y %%H:%%M:%%S'", opts.TimeFormat)
	}
	return s, nil
}

// timestamp reads text by the user's pattern, and else as any spelling that does not contradict it.
func (s spelling) timestamp(text string) (timestamp, bool) {
	if s.pattern == "" {
		return parseTimestamp(text)
	}
	t, err := timefmt.Parse(text, s.pattern)
	if err != nil || s.overflowed(text, t) {
		other, ok := parseTimestamp(text)
		return other, ok && other.settled
	}
	t = t.UTC()
	clock := t.Sub(t.Truncate(24 * time.Hour))
	fields := [3]int{t.Year(), int(t.Month()), t.Day()}
	return timestamp{fields: fields, settled: true, orders: anyOrder, clock: clock, hasClock: clock != 0}, true
}

// overflowed catches 30 February, which the library reads as a day in March: written again, it
// has other digits.
func (s spelling) overflowed(text string, t time.Time) bool {
	significant := func(r rune) rune {
		if r < '1' || r > '9' {
			return -1
		}
		return r
	}
	return t.Day() <= 3 && strings.Map(significant, timefmt.Format(t, s.pattern)) != strings.Map(significant, text)
}

// guessEpochUnit knows a unit when it alone puts every number between 1985 and 2103.
func guessEpochUnit(least, greatest float64) (epochUnit, bool) {
	const earliestMicros, latestMicros = 5e14, 4.2e15
	for _, unit := range epochUnits {
		if scale := math.Pow10(unit.toMicros); least*scale >= earliestMicros && greatest*scale <= latestMicros {
			return unit, true
		}
	}
	return epochUnit{}, false
}

// instant converts a parsed number.
func (u epochUnit) instant(number string) (time.Time, bool) {
	if u == excelDays {
		// Before March 1900 spreadsheets count a leap day that never was.
		const firstSerial, lastSerial, serialOf1970 = 61, 2958465, 25569
		days, err := strconv.ParseFloat(number, 64)
		// Spreadsheets keep milliseconds; finer digits are rounding noise.
		millis := math.Round((days - serialOf1970) * 24 * 60 * 60 * 1000)
		return time.UnixMilli(int64(millis)).UTC(), err == nil && days >= firstSerial && days <= lastSerial
	}
	unsigned, negative := strings.CutPrefix(number, "-")
	whole, _ := shiftPoint(unsigned, u.toMicros)
	micros, err := strconv.ParseInt(whole, 10, 64)
	if negative {
		micros = -micros
	}
	t := time.UnixMicro(micros).UTC()
	return t, err == nil && t.Year() >= 1000 && t.Year() <= 9999
}
