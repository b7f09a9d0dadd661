package importer

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/sequentdb/sequent/integration/internal/jsonrecord"
)

// The server writes these two columns itself.
const (
	stampColumn    = "_time"
	sequenceColumn = "_seq"
)

// plan says which of the file's columns goes into which of the stream's, and how.
type plan struct {
	stream  string
	targets []*target
	// timeColumn is the event time of a new stream.
	timeColumn     string
	timeOfDay      string
	isTable        bool
	skipDuplicates bool
	warnings       []string
}

func newPlan(file *survey, opts Options) *plan {
	p := &plan{stream: opts.Stream, timeOfDay: opts.TimeOfDay, skipDuplicates: opts.SkipDuplicates}
	if file.layout.titled {
		p.warn("the header is on line %d; the text above it was skipped", file.layout.header.line)
	}
	return p
}

func (p *plan) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

// add settles the spelling that the target's type needs, so that a text column raises no questions.
func (p *plan) add(file *survey, t *target) (err error) {
	t.spelling = file.given
	if t.kind == kindTime {
		if t.spelling.order, err = file.dateOrder(t.from); err != nil {
			return err
		}
		if t.spelling.unit, err = file.epochUnit(t.from); err != nil {
			return err
		}
		if t.spelling.unit != file.given.unit {
			p.warn("the numbers in column %q were read as %s since 1970", t.from.name, t.spelling.unit.name)
		}
		switch isDate := t.from.times.count > 0 && !t.from.hasClock; {
		case !t.isEventTime:
		case p.timeOfDay != "" && !isDate:
			return fmt.Errorf("--time-of-day is for an event time that is only a date, and column %q is not", t.from.name)
		case p.timeOfDay != "":
			if t.clockFrom, err = file.require("--time-of-day", p.timeOfDay); err != nil {
				return err
			}
		case isDate:
			p.addClock(file, t)
		}
	}
	if t.kind.isTyped() {
		if t.spelling.decimalMark, err = file.decimalMark(t.from); err != nil {
			return err
		}
		if markers := t.from.markers; markers.count > 0 {
			p.warn("column %q: %s on %s was read as NULL (%d such in all)", t.from.name, markers.text, markers.line, markers.count)
		}
	}
	p.targets = append(p.targets, t)
	return nil
}

// addClock joins a Date column to the Time column beside it, or all events would fall at midnight.
func (p *plan) addClock(file *survey, t *target) {
	clocks := slices.DeleteFunc(slices.Clone(file.columns), func(c *profile) bool { return !c.mostly(c.clocks) })
	for _, c := range clocks {
		if isTimeName(c.name) && (c.index == t.from.index+1 || c.index == t.from.index-1) {
			t.clockFrom = c
			p.warn("the event time is the date in column %q at the time of day in column %q", t.from.name, c.name)
			return
		}
	}
	if len(clocks) > 0 {
		p.warn("the event time is the date in column %q, so every event is at midnight, though there are times of day in %s; --time-of-day names the column to add",
			t.from.name, listNames(clocks))
	}
}

// designStream chooses a new stream's columns. Its plan is for no file yet.
func designStream(file *survey, opts Options) (*plan, error) {
	if file.rows == 0 || len(file.columns) == 0 {
		return nil, fmt.Errorf("the file has no values from which to infer the types of a new stream %s", opts.Stream)
	}
	eventTime, err := chooseEventTime(file, opts.TimeColumn)
	if err != nil {
		return nil, err
	}
	chosenTypes := map[*profile]string{}
	for name, sqlType := range opts.Types {
		c, err := file.require("--type", name)
		if err != nil {
			return nil, err
		}
		chosenTypes[c] = sqlType
	}
	p := &plan{stream: opts.Stream, timeColumn: stampColumn}
	if eventTime == nil && opts.TimeColumn == "" {
		p.warn("no column holds times, so the server stamped the events as they arrived; --time names a column")
	}
	for _, c := range file.columns {
		t := &target{from: c, name: c.name, sqlType: chosenTypes[c], isEventTime: c == eventTime, required: c == eventTime}
		if strings.EqualFold(c.name, stampColumn) || strings.EqualFold(c.name, sequenceColumn) {
			t.name = "source" + c.name
		}
		if t.isEventTime {
			p.timeColumn = t.name
		}
		if t.sqlType == "" {
			t.sqlType, t.inferred = p.inferType(c, t.isEventTime), true
		}
		t.kind = kindOf(t.sqlType)
		p.targets = append(p.targets, t)
	}
	return p, nil
}

// forFile returns the plan of one of the files that a stream was designed for.
func (p *plan) forFile(file *survey, opts Options) (*plan, error) {
	own := newPlan(file, opts)
	var lacking []string
	for _, designed := range p.targets {
		t := *designed
		switch t.from = file.named(designed.from.name); {
		case t.from != nil:
			if err := own.add(file, &t); err != nil {
				return nil, err
			}
		case t.isEventTime && file.rows > 0:
			return nil, fmt.Errorf("the file has no column %q, the event time; it has %s", designed.from.name, listNames(file.columns))
		default:
			lacking = append(lacking, t.name)
		}
	}
	own.warnOfLacking(lacking)
	return own, nil
}

func (p *plan) warnOfLacking(names []string) {
	p.warnOfColumns(names, "the file has no column %s, so it has its default value", "the file lacks %d columns, which have their default values: %s")
}

// warnOfColumns gives one warning, however many there are.
func (p *plan) warnOfColumns(names []string, one, several string) {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = strconv.Quote(name)
	}
	if len(names) == 1 {
		p.warn(one, quoted[0])
	} else if len(names) > 1 {
		p.warn(several, len(names), strings.Join(quoted, ", "))
	}
}

func (p *plan) inferType(c *profile, isEventTime bool) string {
	const varcharLength, textLength = 255, 65535
	hasCodes := c.digitCodes.count > 0 || c.mixedCodes.count > 0 && !c.hasFraction
	switch {
	case c.declared != "" && !isEventTime:
		return c.declared
	case isEventTime, c.mostly(c.times) && c.hasClock:
		return "DATETIME(6)"
	case c.binary.count > 0:
		return "LONGBLOB"
	case c.nested.count > 0:
		return "JSON"
	case c.mostly(c.times):
		return "DATE"
	case c.only(c.bools):
		return "BOOLEAN"
	case c.mostly(c.numbers) && !hasCodes && c.hasFraction && (c.longNumbers.count == 0 || c.notIntegers.count > 0):
		if long := c.longNumbers; long.count > 0 {
			p.warn("column %q is DOUBLE, which rounds %s on %s (%d such in all); --type can make it a DECIMAL", c.name, long.text, long.line, long.count)
		}
		return "DOUBLE"
	case c.mostly(c.numbers) && !hasCodes:
		return "BIGINT"
	}
	if c.only(c.quotedNumbers) {
		p.warn("column %q is text, since its numbers are JSON strings, like %s; --type sets another type", c.name, c.texts.text)
	} else if c.numbers.count > 0 && c.texts.count > 0 && 4*c.numbers.count >= c.values() || c.only(c.texts) && c.quantities == c.texts.count {
		p.warn("column %q is text, since %s on %s is not a number", c.name, c.texts.text, c.texts.line)
	}
	switch {
	case c.longest <= varcharLength:
		return fmt.Sprintf("VARCHAR(%d)", varcharLength)
	case c.longest <= textLength:
		return "TEXT"
	default:
		return "LONGTEXT"
	}
}

var timeNamePattern = regexp.MustCompile(`(?i)^(event|utc|unix|epoch)?(ts|time|timestamp|date|datetime)(utc|ms)?$`)

func isTimeName(name string) bool { return timeNamePattern.MatchString(looseName(name)) }

// chooseEventTime returns nil for a stream that the server stamps.
func chooseEventTime(file *survey, named string) (*profile, error) {
	if named != "" {
		c, err := file.require("--time", named)
		if err != nil && strings.EqualFold(named, stampColumn) {
			return nil, nil
		}
		return c, err
	}
	// Without times, a column that is named like one is taken, so that its spelling is reported.
	for _, isCandidate := range []func(*profile) bool{
		func(c *profile) bool { return c.times.count > 0 && 2*c.times.count >= c.values() },
		func(c *profile) bool { return isTimeName(c.name) },
	} {
		candidates := slices.DeleteFunc(slices.Clone(file.columns), func(c *profile) bool { return !isCandidate(c) })
		if len(candidates) > 1 {
			return nil, fmt.Errorf("the columns %s all hold times; choose the event time with --time", listNames(candidates))
		}
		if len(candidates) == 1 {
			return candidates[0], nil
		}
	}
	return nil, nil
}

func planForExisting(file *survey, stream *streamInfo, opts Options) (*plan, error) {
	if len(opts.Types) > 0 {
		return nil, fmt.Errorf("--type is for a new stream, and %s exists", opts.Stream)
	}
	sources, err := matchColumns(file, stream, opts)
	if err != nil {
		return nil, err
	}
	p := newPlan(file, opts)
	p.isTable = stream.isTable
	var lacking, skipped []string
	for i, column := range stream.columns {
		isEventTime := strings.EqualFold(column.name, stream.timeColumn)
		switch {
		case sources[i] != nil:
			err = p.add(file, &target{
				from: sources[i], name: column.name, sqlType: column.sqlType, kind: kindOf(column.sqlType),
				isEventTime: isEventTime, required: isEventTime || column.notNull && !column.counts,
			})
		case isEventTime && !column.hasDefault:
			err = fmt.Errorf("the file has no column %q, the stream's event time; name one of %s with --time", column.name, listNames(file.columns))
		case column.notNull && !column.hasDefault:
			err = fmt.Errorf("the file has no column %q, which cannot be NULL; it has %s", column.name, listNames(file.columns))
		default:
			if !column.counts {
				lacking = append(lacking, column.name)
			}
		}
		if err != nil {
			return nil, err
		}
	}
	if len(p.targets) == 0 {
		return nil, fmt.Errorf("none of the file's columns (%s) is in the %s (%s)", listNames(file.columns), stream.kind(), strings.Join(stream.columnNames(), ", "))
	}
	nested := jsonrecord.NewNested(stream.columnNames())
	for _, c := range file.columns {
		isParent := c.nested.count > 0 && nested.IsParent(c.name)
		if !isParent && !slices.ContainsFunc(p.targets, func(t *target) bool { return t.from == c || t.clockFrom == c }) {
			skipped = append(skipped, c.name)
		}
	}
	p.warnOfLacking(lacking)
	kind := stream.kind()
	p.warnOfColumns(skipped, "the "+kind+" has no column %s to write, so it was skipped", "the "+kind+" lacks %d of the file's columns, which were skipped: %s")
	return p, nil
}

// matchColumns finds the file's column, if any, for each of the stream's. Exact names go first.
func matchColumns(file *survey, stream *streamInfo, opts Options) ([]*profile, error) {
	sources := make([]*profile, len(stream.columns))
	for i, column := range stream.columns {
		sources[i] = file.named(column.name)
	}
	for i, column := range stream.columns {
		if c := file.namedLoosely(column.name); sources[i] == nil && !slices.Contains(sources, c) {
			sources[i] = c
		}
	}
	if opts.TimeColumn == "" || strings.EqualFold(opts.TimeColumn, stampColumn) && stream.timeColumn == stampColumn {
		return sources, nil
	}
	at := slices.IndexFunc(stream.columns, func(c streamColumn) bool { return strings.EqualFold(c.name, stream.timeColumn) })
	if stream.isTable {
		return nil, errors.New("--time does not apply to a table")
	}
	if at < 0 {
		return nil, errors.New("--time does not apply, since the server stamps this stream's events")
	}
	var err error
	sources[at], err = file.require("--time", opts.TimeColumn)
	return sources, err
}

func (s *survey) named(name string) *profile {
	for _, c := range s.columns {
		if strings.EqualFold(c.name, name) {
			return c
		}
	}
	return nil
}

// namedLoosely finds "Case ID" for case_id, if no other column is as near.
func (s *survey) namedLoosely(name string) (found *profile) {
	name = looseName(name)
	for _, c := range s.columns {
		if name != "" && looseName(c.name) == name {
			if found != nil {
				return nil
			}
			found = c
		}
	}
	return found
}

func (s *survey) require(flag, name string) (*profile, error) {
	if c := cmp.Or(s.named(name), s.namedLoosely(name)); c != nil {
		return c, nil
	}
	return nil, fmt.Errorf("%s names %q, but the file's columns are %s", flag, name, listNames(s.columns))
}

// looseName keeps only letters and digits, in lower case.
func looseName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, norm.NFC.String(name))
}

func listNames(columns []*profile) string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = excerpt(c.name)
	}
	return strings.Join(names, ", ")
}

func quoteName(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (p *plan) createStatement() string {
	columns := make([]string, len(p.targets))
	for i, t := range p.targets {
		columns[i] = "  " + quoteName(t.name) + " " + t.sqlType
	}
	return fmt.Sprintf("CREATE STREAM %s (\n%s\n) TIME %s", quoteName(p.stream), strings.Join(columns, ",\n"), quoteName(p.timeColumn))
}

func (p *plan) columnList() string {
	columns := make([]string, len(p.targets))
	for i, t := range p.targets {
		columns[i] = quoteName(t.name)
	}
	return strings.Join(columns, ", ")
}

func (p *plan) loadStatement(file string) string {
	return fmt.Sprintf("LOAD DATA LOCAL INFILE '%s' INTO TABLE %s (%s)", file, quoteName(p.stream), p.columnList())
}
