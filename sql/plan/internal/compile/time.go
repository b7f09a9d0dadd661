package compile

import (
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

const (
	microDigits = 6
	second      = int64(1_000_000)
	day         = 86400 * second
)

var (
	microsIn = map[string]int64{
		"MICROSECOND": 1, "SECOND": second, "MINUTE": 60 * second, "HOUR": 3600 * second, "DAY": day, "WEEK": 7 * day,
	}
	monthsIn = map[string]int64{"MONTH": 1, "QUARTER": 3, "YEAR": 12}
)

// shift compiles a time plus or minus an interval.
func (c *compiler) shift(e, start sql.Expression, interval *expression.Interval, backwards bool) *node {
	unit := strings.ToUpper(interval.Unit)
	micros, months := microsIn[unit], monthsIn[unit]
	if micros == 0 && months == 0 {
		return c.fallback(e)
	}
	from, amount := c.compile(start), c.compile(interval.Child)
	if !from.class.IsTime() && from.class != sqltype.Text || !amount.class.IsNumber() && amount.class != sqltype.Text {
		return c.evaluate([]*node{from, amount}, func(operands []sql.Expression) sql.Expression {
			if backwards {
				return expression.NewMinus(operands[0], expression.NewInterval(operands[1], unit))
			}
			return expression.NewPlus(operands[0], expression.NewInterval(operands[1], unit))
		})
	}
	amount = amount.asExact()
	// Only seconds may have a fraction.
	scale, precision := 0, from.fraction
	switch unit {
	case "SECOND":
		scale, micros, precision = microDigits, 1, max(precision, min(amount.fraction, microDigits))
	case "MICROSECOND":
		precision = microDigits
	}
	if from.class == sqltype.Text && (!from.constant || from.asInstant().value.Bits%second != 0) {
		precision = microDigits
	}
	t := sqltype.DatetimeType(precision)
	if from.class == sqltype.Date && micros%day == 0 {
		t = dateType
	}
	if backwards {
		micros, months = -micros, -months
	}
	return binary(t, from.asInstant(), amount, func(at, by column.Value) (column.Value, error) {
		if count, err := functions.RoundDecimal(by, scale, apd.RoundHalfUp); err == nil && count.Kind == column.Decimal {
			return shifted(at.Bits, count.Bits, micros, months), nil
		}
		return column.Value{}, nil
	})
}

// shifted moves a time by a count of microseconds or months. Outside MySQL's years it is NULL.
func shifted(at, count, micros, months int64) column.Value {
	const allMonths = 10000 * 12
	distance, fits := functions.MulInt(count, micros+months)
	if months == 0 {
		at += distance
	} else if fits = fits && -allMonths < distance && distance < allMonths; fits {
		at = expression.TimeDelta{Months: distance}.Add(time.UnixMicro(at).UTC()).UnixMicro()
	}
	if !fits || at < sqltype.MinDatetime || at > sqltype.MaxDatetime {
		return column.Value{}
	}
	return column.TimeValue(at)
}

// timeBetween compiles TIMESTAMPDIFF.
func (c *compiler) timeBetween(e sql.Expression, operands []*node) *node {
	unit := microsIn[strings.TrimPrefix(strings.ToUpper(operands[0].value.Text), "SQL_TSI_")]
	if unit == 0 || !operands[1].isDated() || !operands[2].isDated() {
		return c.evaluateOn(e, operands...)
	}
	return binary(bigintType, operands[1].asInstant(), operands[2].asInstant(), func(from, to column.Value) (column.Value, error) {
		return column.IntValue((to.Bits - from.Bits) / unit), nil
	})
}

func (n *node) isDated() bool { return n.class.IsTime() || n.class == sqltype.Text }

// timeParts holds the functions that take a number from a time.
var timeParts = map[string]func(time.Time) int{
	"year": time.Time.Year, "day": time.Time.Day, "dayofyear": time.Time.YearDay,
	"hour": time.Time.Hour, "minute": time.Time.Minute, "second": time.Time.Second,
	"month":       func(t time.Time) int { return int(t.Month()) },
	"dayofweek":   func(t time.Time) int { return int(t.Weekday()) + 1 },
	"weekday":     func(t time.Time) int { return (int(t.Weekday()) + 6) % 7 },
	"microsecond": func(t time.Time) int { return t.Nanosecond() / 1000 },
}

// ofTime compiles a function of one time, or returns nil.
func ofTime(name string, operand *node) *node {
	if part := timeParts[name]; part != nil {
		return unary(bigintType, operand, func(v column.Value) (column.Value, error) {
			return column.IntValue(int64(part(time.UnixMicro(v.Bits).UTC()))), nil
		})
	}
	switch {
	case name == "date":
		return unary(dateType, operand, func(v column.Value) (column.Value, error) {
			return column.TimeValue(v.Bits - (v.Bits-sqltype.MinDatetime)%day), nil
		})
	case name != "unix_timestamp":
		return nil
	case operand.fraction == 0:
		return unary(bigintType, operand, func(v column.Value) (column.Value, error) {
			return column.IntValue(max(v.Bits, 0) / second), nil
		})
	}
	const secondsDigits = 12
	return unary(sqltype.DecimalType(secondsDigits, operand.fraction), operand, func(v column.Value) (column.Value, error) {
		return column.DecimalValue(max(v.Bits, 0), microDigits), nil
	}).loosened()
}
