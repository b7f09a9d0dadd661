package plan

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/dolthub/go-mysql-server/sql/types"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// The columns that every variable has.
const (
	timeColumn   = "_time"
	seqColumn    = "_seq"
	streamColumn = "_stream"
)

const primaryKey = "PRIMARY"

// DefineStream checks CREATE STREAM or TYPE and returns the definition, without an ID.
// It does not look whether the name is free.
func DefineStream(c *catalog.Catalog, database string, s *syntax.CreateStream) (*catalog.Stream, error) {
	database, err := databaseOf(database, s.Name)
	if err != nil {
		return nil, err
	}
	if len(s.Columns) == 0 {
		return nil, s.Name.Errorf("a stream needs at least one column")
	}
	stream := &catalog.Stream{Object: catalog.Object{Database: database, Name: s.Name.Name}}
	d := streamDefiner{newMySQL(), stream, tableOptions(c, database)}
	for _, def := range s.Columns {
		if err := d.addColumn(def); err != nil {
			return nil, err
		}
	}
	if err := d.checkComputed(s.Columns); err != nil {
		return nil, err
	}
	for _, constraint := range s.Constraints {
		if err := d.addConstraint(constraint); err != nil {
			return nil, err
		}
	}
	if err := setTime(stream, s); err != nil {
		return nil, err
	}
	if stream.Key, err = keyColumns(s.Options.Key, stream.Columns, stream.Name); err != nil {
		return nil, err
	}
	setDurations(stream, s.Options)
	return stream, nil
}

// SameStream reports whether two definitions agree in all but their identity, as TYPE asks.
func SameStream(a, b *catalog.Stream) bool {
	meaning := func(s catalog.Stream) catalog.Stream {
		s.Object, s.Columns, s.Dropped, s.Revision = catalog.Object{}, slices.Clone(s.Columns), nil, 0
		s.Lateness, s.MaxAhead = s.EffectiveLateness(), s.EffectiveMaxAhead()
		for i := range s.Columns {
			s.Columns[i].Name, s.Columns[i].Missing = strings.ToLower(s.Columns[i].Name), nil
		}
		return s
	}
	return reflect.DeepEqual(meaning(*a), meaning(*b))
}

func setTime(stream *catalog.Stream, s *syntax.CreateStream) error {
	name, unit := s.Options.Time, s.Options.TimeUnit
	stream.TimeColumn = catalog.Stamped
	if name.Name == "" {
		for i, c := range stream.Columns {
			if c.Type.Kind == column.Time {
				return s.Columns[i].Name.Errorf("stream %s has a date column, so it must choose its event time", stream.Name).
					Hintf("add TIME %s to use that column, or TIME _time to let the server stamp each event", syntax.QuoteName(c.Name))
			}
		}
		return nil
	}
	if strings.EqualFold(name.Name, timeColumn) {
		if unit != 0 {
			return name.Errorf("TIME _time takes no unit")
		}
		return nil
	}
	i := columnIndex(stream.Columns, name.Name)
	if i < 0 {
		return grammar.UnknownColumn(name, stream.Name, columnNames(stream.Columns))
	}
	c := &stream.Columns[i]
	switch t := sqltype.SQL(c.Type); {
	case c.Type.Kind == column.Time && unit != 0:
		return name.Errorf("%s is a %s, so it takes no unit", c.Name, strings.ToUpper(c.Type.SQL))
	case c.Type.Kind == column.Time:
	case !types.IsInteger(t) && !types.IsFloat(t) && !types.IsDecimal(t):
		return name.Errorf("the TIME column must be a DATETIME, a TIMESTAMP or a number, and %s is %s", c.Name, strings.ToUpper(c.Type.SQL))
	case unit == 0:
		return name.Errorf("%s is a number, so TIME needs its unit", c.Name).Hintf("write TIME %s SECONDS, or MILLISECONDS and so on", name)
	}
	c.NotNull = true
	stream.TimeColumn, stream.TimeUnit = i, unit.Microseconds()
	return nil
}

func setDurations(stream *catalog.Stream, o syntax.StreamOptions) {
	set := func(option *int64, given *syntax.Duration) {
		if given != nil {
			*option = micros(given)
		}
	}
	set(&stream.Lateness, o.Lateness)
	set(&stream.MaxDelay, o.MaxDelay)
	set(&stream.MaxAhead, o.MaxAhead)
	set(&stream.Retention, o.Retention)
}

// micros is 0 for a duration that was not given.
func micros(d *syntax.Duration) int64 {
	if d == nil {
		return 0
	}
	return d.Value.Microseconds()
}

func formatMicros(micros int64) string {
	return syntax.FormatDuration(time.Duration(micros) * time.Microsecond)
}
