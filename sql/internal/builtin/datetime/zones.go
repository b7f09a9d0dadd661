package datetime

import (
	"strings"
	"time"

	"github.com/sequentdb/sequent/sql/internal/calendar"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

var zoneFunctions = []scalar.Function{
	function("convert_tz", 3, 3, convertZone),
	function("from_unixtime", 1, 2, fromUnixTime),
	function("unix_timestamp", 0, 1, unixTimestamp),
	function("sequent_at_time_zone", 2, 2, inUniversalTime),
}

const codeUnknownZone = 1298

// ZoneSetting gives the name under which SET time_zone keeps a zone, or fails if there is no such zone.
var ZoneSetting = &scalar.Function{Name: "time_zone", MinArgs: 1, MaxArgs: 1, Build: zoneSetting}

func zoneSetting(c *scalar.Call) *scalar.Node {
	const longestName = 64
	system := time.FixedZone("SYSTEM", 0)
	return scalar.Unary(textType(longestName), c.Args[0].AsText(), func(name column.Value) (column.Value, error) {
		zone, ok := calendar.FindZone(name.Text, system)
		switch {
		case !ok:
			return name, scalar.Errorf(codeUnknownZone, "Unknown or incorrect time zone: '%.64s'", name.Text)
		case zone == time.UTC && !strings.EqualFold(name.Text, "UTC"):
			return column.TextValue("+00:00"), nil
		}
		return column.TextValue(zone.String()), nil
	})
}

// isUnixTime reports whether an instant is one that MySQL converts between zones.
func isUnixTime(instant int64) bool {
	return calendar.Second <= instant && instant <= calendar.MaxInstant
}

// zoneFinder remembers the last name, since most rows have the same.
type zoneFinder struct {
	system *time.Location
	name   string
	zone   *time.Location
}

// find returns nil for a name that is no zone's.
func (z *zoneFinder) find(name string) *time.Location {
	if name != z.name {
		z.name = strings.Clone(name)
		z.zone, _ = calendar.FindZone(name, z.system)
	}
	return z.zone
}

// SystemZone returns what the name SYSTEM stands for.
func SystemZone(s *scalar.Session) *time.Location {
	if s.Timeless {
		return time.UTC
	}
	return time.Local
}

// Converted is CONVERT_TZ, which leaves a time as it is if it is before 1970 or after 3001.
func Converted(moment int64, from, to *time.Location) int64 {
	if instant := calendar.FromWall(moment, from); isUnixTime(instant) {
		return calendar.ToWall(instant, to)
	}
	return moment
}

// UnixMicros returns the microseconds since 1970 of a time in a zone, or 0 if it is before then or after 3001.
func UnixMicros(moment int64, zone *time.Location) int64 {
	if instant := calendar.FromWall(moment, zone); isUnixTime(instant) {
		return instant
	}
	return 0
}

func convertZone(c *scalar.Call) *scalar.Node {
	system := SystemZone(c.Session)
	sources, targets := zoneFinder{system: system}, zoneFinder{system: system}
	operands := []*scalar.Node{c.Args[0].AsDatetime(c.Session), c.Args[1].AsText(), c.Args[2].AsText()}
	return scalar.Strict(sqltype.DatetimeType(momentDigits(c, c.Args[0])), operands, func(values []column.Value) (column.Value, error) {
		moment, from, to := values[0].Bits, sources.find(values[1].Text), targets.find(values[2].Text)
		if from == nil || to == nil || !calendar.HasDate(moment) {
			return column.Value{}, nil
		}
		return column.TimeValue(Converted(moment, from, to)), nil
	})
}

// inUniversalTime is the AT TIME ZONE of a CAST, which takes only a TIMESTAMP and only UTC, and drops the fraction of a second.
func inUniversalTime(c *scalar.Call) *scalar.Node {
	const codeNoTimestamp = 3998
	moment, zone := c.Args[0], c.Zone
	if name := c.Word(1); name != "UTC" && name != "+00:00" {
		scalar.Refuse(codeUnknownZone, "Unknown or incorrect time zone: '%.64s'; AT TIME ZONE takes only UTC", c.Args[1].Value.Text)
	}
	if moment.Class != sqltype.Timestamp && !moment.Untyped && (moment.Class != sqltype.Datetime || !moment.Constant) {
		scalar.Refuse(codeNoTimestamp, "AT TIME ZONE takes a TIMESTAMP, not a %s", moment.Type.SQL)
	}
	return scalar.Unary(sqltype.DatetimeType(0), moment, func(v column.Value) (column.Value, error) {
		return column.TimeValue(calendar.Truncate(calendar.FromWall(v.Bits, zone), 0)), nil
	})
}

func fromUnixTime(c *scalar.Call) *scalar.Node {
	zone, digits := c.Zone, c.Args[0].SecondDigits()
	moment := scalar.Unary(sqltype.DatetimeType(digits), c.Args[0].AsExact(), func(seconds column.Value) (column.Value, error) {
		whole, nanos := scalar.SplitNumber(seconds)
		instant := calendar.Round(microsIn(seconds), digits)
		if whole < 0 || nanos < 0 || instant > calendar.MaxInstant {
			return column.Value{}, nil
		}
		return column.TimeValue(calendar.ToWall(instant, zone)), nil
	})
	if len(c.Args) == 2 {
		return formatDate(c, moment, c.Args[1])
	}
	return moment
}

// unixTimestamp is 0 for what is no time from 1970 to 3001.
func unixTimestamp(c *scalar.Call) *scalar.Node {
	if len(c.Args) == 0 {
		return scalar.Constant(scalar.Bigint, column.IntValue(c.Now/calendar.Second))
	}
	instant, digits := instantOf(c, c.Args[0]), momentDigits(c, c.Args[0])
	if digits == 0 {
		return scalar.Unary(scalar.Bigint, instant, func(v column.Value) (column.Value, error) {
			return column.IntValue(v.Bits / calendar.Second), nil
		})
	}
	const wholeDigits = 11
	tick := calendar.Tick(digits)
	return scalar.Unary(sqltype.DecimalType(wholeDigits, digits), instant, func(v column.Value) (column.Value, error) {
		return column.DecimalValue(v.Bits/tick, uint8(digits)), nil
	})
}

// instantOf returns the microseconds since 1970 of a time in the session's zone, or 0.
func instantOf(c *scalar.Call, arg *scalar.Node) *scalar.Node {
	zone, reader := c.Zone, dateReader(c, arg)
	return scalar.Unary(scalar.Bigint, reader.Source, func(v column.Value) (_ column.Value, warning error) {
		moment := v.Bits
		if v.Kind != column.Time {
			var reading calendar.Reading
			var ok bool
			reading, warning = reader.Read(v)
			if moment, ok = reading.Moment(); !ok {
				return column.IntValue(0), warning
			}
		}
		return column.IntValue(UnixMicros(moment, zone)), warning
	})
}
