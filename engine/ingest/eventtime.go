package ingest

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/internal/words"
	"github.com/sequentdb/sequent/storage/column"
)

// ErrBadTime is wrapped by the error for an event whose time cannot be stored.
var ErrBadTime = errors.New("bad event time")

// Every event time must be a DATETIME, as match_time is one.
var (
	earliestTime = time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	latestTime   = time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC).UnixMicro() - 1
)

// EventTime returns the time that a value of a stream's TIME column stands for,
// to the nearest microsecond.
func EventTime(stream *catalog.Stream, v column.Value) (int64, error) {
	if v.IsNull() {
		return 0, fmt.Errorf("%w: column `%s` is the time of %s and cannot be NULL",
			ErrBadTime, stream.Columns[stream.TimeColumn].Name, catalog.Describe(stream))
	}
	micros := toMicros(v, stream.TimeUnit)
	if micros < earliestTime || micros > latestTime {
		direction := "past"
		if micros > 0 {
			direction = "future"
		}
		return 0, fmt.Errorf("%w: column `%s` is too far in the %s to be a date; check the unit after TIME in the definition of %s",
			ErrBadTime, stream.Columns[stream.TimeColumn].Name, direction, catalog.Describe(stream))
	}
	return micros, nil
}

// toMicros gives a time beyond all dates for a number that is too large.
func toMicros(v column.Value, unit int64) int64 {
	switch v.Kind {
	case column.Time:
		return v.Bits
	case column.Int:
		if approximate := float64(v.Bits) * float64(unit); math.Abs(approximate) >= float64(column.Never) {
			return clamp(approximate)
		}
		return v.Bits * unit
	case column.Uint:
		return toMicros(column.IntValue(int64(min(uint64(v.Bits), math.MaxInt64))), unit)
	case column.Float:
		return clamp(math.Round(v.Float() * float64(unit)))
	case column.Decimal:
		divisor := int64(math.Pow10(int(v.Scale)))
		if unit%divisor == 0 {
			return toMicros(column.IntValue(v.Bits), unit/divisor)
		}
		return scaled(big.NewRat(v.Bits, divisor), unit)
	default:
		number, ok := new(big.Rat).SetString(v.Text)
		if !ok {
			return column.Never
		}
		return scaled(number, unit)
	}
}

func scaled(number *big.Rat, unit int64) int64 {
	number.Mul(number, big.NewRat(unit, 1)).Add(number, big.NewRat(1, 2))
	floor := new(big.Int).Div(number.Num(), number.Denom())
	if !floor.IsInt64() {
		return int64(floor.Sign()) * column.Never
	}
	return floor.Int64()
}

func clamp(micros float64) int64 {
	return int64(max(float64(column.Beginning), min(micros, float64(column.Never))))
}

func tooFarAhead(stream *catalog.Stream, at, now int64) error {
	return fmt.Errorf("%w: %s is too far in the future for %s, whose MAX AHEAD is %s, and would make all other events late. "+
		"It is now %s UTC, and times are in UTC: check the time zone",
		ErrBadTime, words.Time(at), catalog.Describe(stream),
		words.Duration(stream.EffectiveMaxAhead()), time.UnixMicro(now).UTC().Format(time.DateTime))
}
