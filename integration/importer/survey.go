package importer

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// survey is what the first pass learned of a file.
type survey struct {
	columns []*profile
	rows    int64
	layout  layout
	// given is the spelling that the user stated.
	given spelling
}

// tally counts the cells of one sort, and keeps the first for messages.
type tally struct {
	count int64
	line  place
	text  string
}

func (t *tally) add(line place, text string) {
	if t.count++; t.count == 1 {
		t.line, t.text = line, excerpt(text)
	}
}

// profile sums up a column in constant space.
type profile struct {
	name  string
	index int
	// declared is its type, if the file has one for it.
	declared string

	// Each cell that is not NULL counts in filled and in one of the others.
	filled, markers, bools, numbers, times, clocks, nested, binary, texts tally
	longest                                                               int

	// digitCodes are numbers that would not survive as numbers, like 007. mixedCodes are like C536.
	digitCodes, mixedCodes tally
	// quotedNumbers are JSON strings, and so count among the texts.
	quotedNumbers tally
	// quantities counts leading texts like "12 kg" and "$5".
	quantities int64
	// longNumbers have a whole part that a DOUBLE would change. notIntegers are those that a BIGINT cannot hold.
	longNumbers, notIntegers tally
	hasFraction              bool
	least, greatest          float64
	// onlyPoint and onlyComma prove a decimal mark. eitherPoint (1.234) and eitherComma (1,234) do not.
	onlyPoint, onlyComma, eitherPoint, eitherComma tally

	// orders are those that fit the dates, up to the first date that fits none of them.
	orders         dateOrder
	ambiguousDates tally
	hasClock       bool
}

var quantityPattern = regexp.MustCompile(`^(-?\p{Sc} ?-?\d[\d.,]*|-?\d[\d.,]*( ?[%\p{Sc}°]\pL?| [\pL/]{1,5}))$`)

func surveyFile(ctx context.Context, src *source, given spelling) (*survey, error) {
	s := &survey{layout: src.layout, given: given}
	grow := func(width int) {
		for i := len(s.columns); i < width; i++ {
			s.columns = append(s.columns, &profile{index: i, orders: anyOrder, least: math.Inf(1), greatest: math.Inf(-1)})
		}
	}
	names, err := src.scan(ctx, "Checking", func(r row) error {
		s.rows++
		grow(len(r.cells))
		for i, c := range r.cells {
			if c.form != formNull {
				s.columns[i].observe(r.line, c, given)
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	grow(len(names))
	all := s.columns
	s.columns = nil
	for i, p := range all {
		if p.name = strings.Join(strings.Fields(names[i]), " "); p.name == "" {
			if p.filled.count == 0 {
				continue
			}
			p.name = fmt.Sprintf("column_%d", i+1)
		}
		isInside := func(name string) bool { return strings.HasPrefix(strings.ToLower(name), strings.ToLower(p.name)+".") }
		if src.flatten && p.filled.count == 0 && slices.ContainsFunc(names, isInside) {
			continue // an object that some records lack
		}
		p.declared = src.declared[strings.ToLower(p.name)]
		s.columns = append(s.columns, p)
	}
	return s, nil
}

// with returns what two files say together of their columns' types. How they spell their values stays each file's own.
func (s *survey) with(other *survey) *survey {
	both := &survey{rows: s.rows + other.rows, given: s.given, columns: slices.Clone(s.columns)}
	for _, c := range other.columns {
		if at := slices.Index(both.columns, s.named(c.name)); at >= 0 {
			both.columns[at] = both.columns[at].with(c)
		} else {
			both.columns = append(both.columns, c)
		}
	}
	return both
}

func (p *profile) tallies() []*tally {
	return []*tally{
		&p.filled, &p.markers, &p.bools, &p.numbers, &p.times, &p.clocks, &p.nested, &p.binary, &p.texts,
		&p.digitCodes, &p.mixedCodes, &p.quotedNumbers, &p.longNumbers, &p.notIntegers,
	}
}

func (p *profile) with(other *profile) *profile {
	both := *p
	for i, t := range both.tallies() {
		if more := other.tallies()[i]; t.count == 0 {
			*t = *more
		} else {
			t.count += more.count
		}
	}
	both.longest, both.quantities = max(p.longest, other.longest), p.quantities+other.quantities
	both.hasFraction, both.hasClock = p.hasFraction || other.hasFraction, p.hasClock || other.hasClock
	if p.declared != other.declared {
		both.declared = ""
	}
	return &both
}

func (p *profile) observe(line place, c cell, given spelling) {
	p.filled.add(line, c.text)
	p.longest = max(p.longest, len(c.text))
	text := strings.TrimSpace(c.text)
	_, isBool := parseBool(text)
	// Digits are a time only in a column that is known to hold times.
	byPattern := given.pattern != "" && isDigits(text)
	switch {
	case c.form == formNested:
		p.nested.add(line, text)
	case c.form == formBinary:
		p.binary.add(line, text)
	case isMissingMarker(text):
		p.markers.add(line, text)
	case isBool && c.form != formString:
		p.bools.add(line, text)
	case p.observeNumber(line, text, c.form):
	case !byPattern && p.observeTime(line, text, given):
	default:
		p.observeText(line, text)
	}
}

func (p *profile) observeNumber(line place, text string, form cellForm) bool {
	number, withPoint := parseNumber(text, '.')
	if form != formLiteral && strings.ContainsAny(text, ".,") {
		other, withComma := parseNumber(text, ',')
		switch {
		case withPoint && withComma && strings.Contains(text, "."):
			p.eitherPoint.add(line, text)
		case withPoint && withComma:
			p.eitherComma.add(line, text)
		case withPoint:
			p.onlyPoint.add(line, text)
		case withComma:
			p.onlyComma.add(line, text)
			number = other
		}
	}
	if number == "" {
		return false
	}
	value, err := strconv.ParseFloat(number, 64)
	p.least, p.greatest = min(p.least, value), max(p.greatest, value)
	if form == formString {
		p.quotedNumbers.add(line, text)
		p.texts.add(line, text)
		return true
	}
	p.numbers.add(line, text)
	fraction := strings.ContainsAny(number, ".eE")
	p.hasFraction = p.hasFraction || fraction
	p.observeDigits(line, text, number, value)
	if !fraction && err == nil && math.Abs(value) >= math.MaxInt64/2 {
		_, err = strconv.ParseInt(number, 10, 64)
	}
	isPhone := text[0] == '+' && len(text) > 8
	if err != nil || !fraction && (isPhone || len(text) > 1 && text[0] == '0') {
		p.digitCodes.add(line, text)
	}
	return true
}

// observeDigits notes which types hold a number exactly, given the nearest double.
func (p *profile) observeDigits(line place, text, number string, value float64) {
	const exactUpTo = 1 << 53
	if math.Abs(value) < exactUpTo {
		if value != math.Trunc(value) {
			p.notIntegers.add(line, text)
		}
		return
	}
	if strings.ContainsAny(number, "eE") {
		p.notIntegers.add(line, text) // It is meant as a double.
		return
	}
	whole, fraction, _ := strings.Cut(number, ".")
	if _, err := strconv.ParseInt(whole, 10, 64); err != nil || strings.Trim(fraction, "0") != "" {
		p.notIntegers.add(line, text)
	}
	if whole != strconv.FormatFloat(value, 'f', 0, 64) && whole != strconv.FormatFloat(value, 'f', -1, 64) {
		p.longNumbers.add(line, text)
	}
}

func (p *profile) observeTime(line place, text string, given spelling) bool {
	t, ok := given.timestamp(text)
	if !ok {
		return false
	}
	p.times.add(line, text)
	p.hasClock = p.hasClock || t.hasClock
	if p.orders&t.orders != 0 {
		p.orders &= t.orders
	}
	if t.ambiguous() {
		p.ambiguousDates.add(line, text)
	}
	return true
}

func (p *profile) observeText(line place, text string) {
	if _, ok := parseClock(text); ok {
		p.clocks.add(line, text)
		return
	}
	if p.quantities == p.texts.count && quantityPattern.MatchString(text) {
		p.quantities++
	}
	p.texts.add(line, text)
	if p.mixedCodes.count == 0 && strings.ContainsAny(text, "0123456789") && !strings.ContainsAny(text, " #") &&
		strings.ContainsFunc(text, unicode.IsLetter) {
		p.mixedCodes.add(line, text)
	}
}

// values counts the cells that say something.
func (p *profile) values() int64 { return p.filled.count - p.markers.count }

// mostly lets a column keep its type despite a few bad cells, so that those are reported.
func (p *profile) mostly(t tally) bool { return 2*t.count > p.values() }

func (p *profile) only(t tally) bool { return t.count > 0 && t.count == p.values() }

// decimalMark decides between 1.5 and 1,5 by the column's own numbers, and then by the others'.
func (s *survey) decimalMark(p *profile) (byte, error) {
	if s.given.decimalMark != 0 {
		return s.given.decimalMark, nil
	}
	points, commas := p.onlyPoint.count, p.onlyComma.count
	if points+commas == 0 {
		for _, other := range s.columns {
			if other.only(other.numbers) {
				points, commas = points+other.onlyPoint.count, commas+other.onlyComma.count
			}
		}
		if points > 0 && commas > 0 {
			points, commas = 0, 0
		}
	}
	doubtful := p.eitherComma
	// Semicolons come from places that write 1.234 for a thousand and more.
	if doubtful.count == 0 && s.layout.separator == ";" {
		doubtful = p.eitherPoint
	}
	switch {
	case commas > points:
		return ',', nil
	case points > 0 || doubtful.count == 0:
		return '.', nil
	default:
		return 0, cellError(doubtful.line, p.name,
			fmt.Errorf("%s may be a fraction or thousands; name the decimal mark with --decimal . or --decimal ,", doubtful.text))
	}
}

// dateOrder decides between day and month by the column's own dates, and then by the others'.
func (s *survey) dateOrder(p *profile) (dateOrder, error) {
	if s.given.order != 0 {
		return s.given.order, nil
	}
	orders := p.orders
	for _, other := range s.columns {
		if other.only(other.times) {
			orders &= other.orders
		}
	}
	if orders == 0 {
		orders = p.orders
	}
	first := orders & -orders
	if orders == first || p.ambiguousDates.count == 0 {
		return first, nil
	}
	var choices []string
	for _, o := range orderNames {
		if orders&o.order != 0 {
			choices = append(choices, fmt.Sprintf("--time-format %s if the %s comes first", o.flag, o.say))
		}
	}
	return 0, cellError(p.ambiguousDates.line, p.name,
		fmt.Errorf("the date %s is ambiguous, and no other row settles it; give %s", p.ambiguousDates.text, strings.Join(choices, ", or ")))
}

// epochUnit decides what the numbers of a time column count. It is zero if they are not times.
func (s *survey) epochUnit(p *profile) (epochUnit, error) {
	if s.given.unit != (epochUnit{}) || s.given.pattern != "" || p.times.count > 0 || p.least > p.greatest {
		return s.given.unit, nil
	}
	if unit, ok := guessEpochUnit(p.least, p.greatest); ok {
		return unit, nil
	}
	return epochUnit{}, cellError(p.filled.line, p.name, fmt.Errorf(
		"the times are numbers, from %s to %s, of an unknown unit; give --time-format s, ms, us or ns (since 1970), excel (a spreadsheet's serial days) or a pattern like %%Y%%m%%d",
		strconv.FormatFloat(p.least, 'f', -1, 64), strconv.FormatFloat(p.greatest, 'f', -1, 64)))
}
