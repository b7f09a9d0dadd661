package syntax

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

type unit struct {
	name   string
	length time.Duration
}

// units are in falling order.
var units = []unit{
	{"WEEK", 7 * 24 * time.Hour},
	{"DAY", 24 * time.Hour},
	{"HOUR", time.Hour},
	{"MINUTE", time.Minute},
	{"SECOND", time.Second},
	{"MILLISECOND", time.Millisecond},
	{"MICROSECOND", time.Microsecond},
}

// MaxDuration is the longest duration: 36,500 days.
const MaxDuration = 36500 * 24 * time.Hour

func singular(t Token) string { return strings.TrimSuffix(strings.ToUpper(t.Text), "S") }

func unitOf(t Token) (time.Duration, bool) {
	name := singular(t)
	for _, u := range units {
		if t.Kind == Word && u.name == name {
			return u.length, true
		}
	}
	return 0, false
}

// IsUnit reports whether t is a unit of a duration.
func (t Token) IsUnit() bool {
	_, ok := unitOf(t)
	return ok
}

// largestUnit is the largest unit that divides d.
func largestUnit(d time.Duration) unit {
	for _, u := range units {
		if d%u.length == 0 {
			return u
		}
	}
	return units[len(units)-1]
}

// FormatDuration writes d as a duration of the language, such as 90 SECONDS.
func FormatDuration(d time.Duration) string {
	u := largestUnit(d)
	if d == u.length {
		return "1 " + u.name
	}
	return fmt.Sprintf("%d %sS", d/u.length, u.name)
}

// FormatUnit writes the unit of a TIME option, such as SECONDS.
func FormatUnit(length time.Duration) string { return largestUnit(length).name + "S" }

func (d Duration) String() string {
	if d.Value == 0 {
		return "NONE"
	}
	return FormatDuration(d.Value)
}

func (p *parser) durationOrNone() *Duration {
	if p.tok.Is("NONE") {
		return &Duration{Pos: p.next().Pos}
	}
	return p.duration()
}

// mysqlInterval writes d in MySQL's grammar, which has no milliseconds.
func mysqlInterval(d time.Duration) string {
	u := largestUnit(d)
	if u.length == time.Millisecond {
		u = units[len(units)-1]
	}
	return fmt.Sprintf("INTERVAL %d %s", d/u.length, u.name)
}

func (p *parser) duration() *Duration {
	pos := p.tok.Pos
	p.accept("INTERVAL")
	if p.tok.Is("-") {
		panic(pos.Errorf("a duration must be positive"))
	}
	amount := p.number("a duration such as 5 MINUTES")
	micros := amount.Mul(amount, big.NewRat(p.unit().Microseconds(), 1))
	switch {
	case micros.Cmp(big.NewRat(MaxDuration.Microseconds(), 1)) > 0:
		panic(pos.Errorf("a duration may be at most %s", FormatDuration(MaxDuration)))
	case micros.Sign() == 0:
		panic(pos.Errorf("a duration must be positive"))
	case micros.Cmp(big.NewRat(1, 1)) < 0:
		panic(pos.Errorf("a duration must be at least 1 MICROSECOND"))
	}
	rounded, _ := strconv.ParseInt(micros.FloatString(0), 10, 64) // in range, as just checked
	return &Duration{pos, time.Duration(rounded) * time.Microsecond}
}

func (p *parser) unit() time.Duration {
	if length, ok := unitOf(p.tok); ok {
		p.next()
		return length
	}
	if name := singular(p.tok); name == "MONTH" || name == "QUARTER" || name == "YEAR" {
		panic(p.tok.Errorf("a %s has no fixed length", name).Hintf("use DAYS or WEEKS"))
	}
	var names []string
	for _, u := range units {
		names = append(names, u.name+"S")
	}
	panic(p.expected("a unit from MICROSECONDS to WEEKS").Suggest(p.tok.Text, names))
}

// number reads a number that is not negative. It may be quoted, as drivers send parameters.
func (p *parser) number(what string) *big.Rat {
	const maxLength = 64
	text := strings.TrimSpace(p.tok.Value())
	if (p.tok.Kind == Number || p.tok.Kind == String) && len(text) <= maxLength {
		// The float shows cheaply that the exponent is a sane one.
		if f, err := strconv.ParseFloat(text, 64); err == nil && f >= 0 && !math.IsInf(f, 0) {
			n := new(big.Rat)
			if f == 0 {
				p.next()
				return n
			}
			if _, ok := n.SetString(text); ok {
				p.next()
				return n
			}
		}
	}
	panic(p.expected(what))
}

func (p *parser) integer(what string) int64 {
	pos := p.tok.Pos
	n := p.number(what)
	if !n.IsInt() || !n.Num().IsInt64() {
		panic(pos.Errorf("%s must be a whole number below 2^63", what))
	}
	return n.Num().Int64()
}
