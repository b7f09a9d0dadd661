package columnar

import (
	"slices"
	"time"

	"github.com/sequentdb/sequent/sql/internal/builtin/datetime"
	"github.com/sequentdb/sequent/sql/internal/calendar"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// Hardly two times are alike, but most functions of one read only its day or its hour, or move it as they do its neighbours.

func timeKernels() map[string]kernel {
	all := map[string]kernel{
		"hour": byGrain(calendar.Hour), "minute": byGrain(calendar.Minute),
		"second": byGrain(calendar.Second), "time_to_sec": byGrain(calendar.Second), "to_seconds": byGrain(calendar.Second),
		"extract": extract, "date_format": formatted, "time_format": formatted, "timestampdiff": timestampDiff,
		"date_add": shifted, "date_sub": shifted, "adddate": shifted, "subdate": shifted,
		OnClock: onClock, "convert_tz": convertZone, "unix_timestamp": unixTimestamp, "from_unixtime": fromUnixTime,
	}
	for _, name := range []string{
		"date", "year", "quarter", "month", "day", "dayofmonth", "dayofweek", "weekday", "dayofyear", "to_days",
		"week", "weekofyear", "yearweek", "dayname", "monthname", "last_day", "datediff",
	} {
		all[name] = byDay
	}
	return all
}

// moment returns nil unless an expression is a date or a date with a time.
func (c *compiler) moment(e *Expr) *program {
	if !e.Node.Class.IsTime() {
		return nil
	}
	return c.compile(e)
}

// grains numbers the stretches of some length, of which a day is a multiple.
func (c *compiler) grains(p *program, length int64) *program {
	d := dividerBy(uint64(length))
	return c.unary(integers, p, func(out, a *Vector) {
		bits := out.Bits[:len(a.Bits)]
		for row, moment := range a.Bits {
			grain, _ := d.divide(uint64(moment - calendar.ZeroDate))
			bits[row] = int64(grain)
		}
	})
}

// keysByGrain is keysOf for a call that cannot tell the times of one grain apart, in the arguments at some places.
func (c *compiler) keysByGrain(args []*Expr, length int64, places ...int) (keys []*program) {
	for i, arg := range args {
		if slices.Contains(places, i) && arg.Node.Class.IsTime() && !arg.Node.Constant {
			keys = append(keys, c.grains(c.compile(arg), length))
		} else {
			keys = append(keys, c.keysOf(args[i:i+1])...)
		}
	}
	return keys
}

func byGrain(length int64) kernel {
	return func(c *compiler, e *Expr) *program {
		return c.remembering(e, c.keysByGrain(e.Args, length, 0), nil)
	}
}

func byDay(c *compiler, e *Expr) *program {
	if e.Function == "datediff" {
		return c.remembering(e, c.keysByGrain(e.Args, calendar.Day, 0, 1), nil)
	}
	return byGrain(calendar.Day)(c, e)
}

func unitOf(e *Expr) calendar.Unit {
	unit, _ := calendar.FindUnit(e.Node.Value.Text) // the call has checked it
	return unit
}

func extract(c *compiler, e *Expr) *program {
	least := min(unitOf(e.Args[0]).Smallest, calendar.Days)
	return c.remembering(e, c.keysByGrain(e.Args, calendar.Unit{Largest: least, Smallest: least, Times: 1}.Size(), 1), nil)
}

// grainOf returns that of a format, or false if it is no constant.
func grainOf(format *Expr) (int64, bool) {
	text, isPlain := plainConstant(format.Node.AsText())
	return calendar.FormatGrain(text.Text), isPlain
}

func formatted(c *compiler, e *Expr) *program {
	if length, isKnown := grainOf(e.Args[1]); isKnown {
		return byGrain(length)(c, e)
	}
	return nil
}

// isOrdinary reports whether a moment is clear of the calendar's ends, where MySQL has rules of its own.
func isOrdinary(moment int64) bool {
	return calendar.YearOne+calendar.Day <= moment && moment <= calendar.MaxMoment-calendar.Day
}

// shifted remembers how far a day's times are moved.
func shifted(c *compiler, e *Expr) *program {
	start := c.moment(e.Args[0])
	if start == nil || !e.Node.Class.IsTime() {
		return nil
	}
	distance := scalar.Binary(scalar.Bigint, e.Node, e.Args[0].Node, func(end, start column.Value) (column.Value, error) {
		if !isOrdinary(start.Bits) || !isOrdinary(end.Bits) {
			return column.Value{}, scalar.TimeOverflow
		}
		return column.IntValue(end.Bits - start.Bits), nil
	})
	distances := c.remembering(&Expr{Node: distance, Args: e.Args}, c.keysByGrain(e.Args, calendar.Day, 0), nil)
	return c.binary(moments, start, distances, func(out, start, distances *Vector) {
		for row, moment := range start.Bits {
			out.Bits[row] = moment + distances.Bits[row]
		}
	})
}

func timestampDiff(c *compiler, e *Expr) *program {
	unit := unitOf(e.Args[0])
	if unit.CountsMonths() {
		return nil
	}
	d := dividerBy(uint64(unit.Size()))
	return c.binary(integers, c.moment(e.Args[1]), c.moment(e.Args[2]), func(out, from, to *Vector) {
		for row, start := range from.Bits {
			end := to.Bits[row]
			if min(start, end) < calendar.YearOne {
				out.giveUp(row)
			}
			count, _ := d.divide(magnitude(end - start))
			out.Bits[row] = signed(count, end-start)
		}
	})
}

// steadyShift gives the values of a function of times that moves nearly all those of a stretch alike, as a change of zone does.
type steadyShift struct {
	apply  func(int64) int64
	length divider
	known  []stretch
}

type stretch struct {
	start, shift     int64
	isKnown, isAlike bool
}

func steadily(length int64, apply func(int64) int64) *steadyShift {
	const stretches = 1024
	return &steadyShift{apply: apply, length: dividerBy(uint64(length)), known: make([]stretch, stretches)}
}

func (s *steadyShift) stretchOf(moment int64) *stretch {
	number, length := s.length.floor(moment), int64(s.length.by)
	start, known := number*length, &s.known[uint64(number)%uint64(len(s.known))]
	if !known.isKnown || known.start != start {
		shift, end := s.apply(start)-start, start+length-1
		*known = stretch{start: start, shift: shift, isKnown: true, isAlike: s.apply(end)-end == shift}
	}
	return known
}

func (s *steadyShift) at(moment int64) int64 {
	if known := s.stretchOf(moment); known.isAlike {
		return moment + known.shift
	}
	return s.apply(moment)
}

// zoned applies such a function. Days with a change of the clock go by quarters of an hour.
func (c *compiler) zoned(p *program, apply func(int64) int64) *program {
	days := steadily(calendar.Day, steadily(15*calendar.Minute, apply).at)
	return c.unary(moments, p, func(out, a *Vector) {
		var day stretch
		bits := out.Bits[:len(a.Bits)]
		for row, moment := range a.Bits {
			if !day.isAlike || uint64(moment-day.start) >= uint64(calendar.Day) {
				if day = *days.stretchOf(moment); !day.isAlike {
					day.shift = days.apply(moment) - moment
				}
			}
			bits[row] = moment + day.shift
		}
	})
}

func (c *compiler) toWall(instants *program, zone *time.Location) *program {
	if zone == time.UTC {
		return instants
	}
	return c.zoned(instants, func(instant int64) int64 { return calendar.ToWall(instant, zone) })
}

func onClock(c *compiler, e *Expr) *program { return c.toWall(c.compile(e.Args[0]), e.Session.Zone) }

func convertZone(c *compiler, e *Expr) *program {
	var zones [2]*time.Location
	for i := range zones {
		name, isPlain := plainConstant(e.Args[1+i].Node.AsText())
		zone, isZone := calendar.FindZone(name.Text, datetime.SystemZone(e.Session))
		if !isPlain || !isZone {
			return nil
		}
		zones[i] = zone
	}
	dated := c.unary(moments, c.moment(e.Args[0]), func(out, a *Vector) {
		copy(out.Bits, a.Bits)
		for row, moment := range a.Bits {
			if !calendar.HasDate(moment) {
				out.giveUp(row)
			}
		}
	})
	return c.zoned(dated, func(moment int64) int64 { return datetime.Converted(moment, zones[0], zones[1]) })
}

func unixTimestamp(c *compiler, e *Expr) *program {
	zone := e.Session.Zone
	instants := c.zoned(c.moment(e.Args[0]), func(moment int64) int64 { return datetime.UnixMicros(moment, zone) })
	tick := dividerBy(uint64(calendar.Tick(e.Node.Fraction)))
	return c.unary(shapeOf(e.Node), instants, func(out, a *Vector) {
		bits := out.Bits[:len(a.Bits)]
		for row, instant := range a.Bits {
			ticks, _ := tick.divide(uint64(instant))
			bits[row] = int64(ticks) * bit(instant >= calendar.Second) // the first second is 0, though its ends lie on the line
		}
	})
}

func fromUnixTime(c *compiler, e *Expr) *program {
	seconds := c.exact(e.Args[0])
	if seconds == nil || e.Args[0].Node.Fraction > calendar.MaxDigits {
		return nil
	}
	instants := c.unary(moments, c.atScale(seconds, calendar.MaxDigits), func(out, a *Vector) {
		for row, instant := range a.Bits {
			if out.Bits[row] = instant; instant < 0 || instant > calendar.MaxInstant {
				out.Bits[row] = 0
				out.giveUp(row)
			}
		}
	})
	wall := c.toWall(instants, e.Session.Zone)
	if len(e.Args) == 1 {
		return wall
	}
	if length, isKnown := grainOf(e.Args[1]); isKnown {
		return c.remembering(e, []*program{c.grains(wall, length)}, nil)
	}
	return nil
}
