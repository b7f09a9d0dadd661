package importer

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

// The layout is judged on the start of the file.
const (
	sampleLines = 100
	sampleBytes = 1 << 20
)

// separators are in order of preference: text and decimals hold commas more often than semicolons.
var separators = []string{"\t", ";", ",", "|"}

var (
	jsonObjectStart = regexp.MustCompile(`(?m)^\s*\{\s*["}]`)
	jsonArrayStart  = regexp.MustCompile(`^\s*\[\s*([{\[]|\]\s*$)`)
	separatorHint   = regexp.MustCompile(`^"?sep=(.)`)
)

// layout says how a file's text divides into rows. It is JSON when there is no separator.
type layout struct {
	separator string
	header    record
	// titled says that there is text above the header.
	titled bool
	// isArray says that the file is one JSON array.
	isArray bool
}

func detectLayout(text io.Reader, opts Options, known []string) (layout, error) {
	// An array may be one line of any length.
	buffered := bufio.NewReader(text)
	start, err := buffered.Peek(buffered.Size())
	if errors.Is(err, errDamaged) {
		return layout{}, err
	}
	if opts.Separator == "" && jsonArrayStart.Match(start) {
		return layout{isArray: true}, nil
	}
	sample, err := readSample(newLineReader(buffered), opts.HeaderLine)
	if err != nil {
		return layout{}, err
	}
	candidates := separators
	switch hint := separatorHint.FindStringSubmatch(sample); {
	case strings.TrimSpace(sample) == "":
		return layout{}, errors.New("the file is empty")
	case opts.Separator == "tab" || opts.Separator == `\t`:
		candidates = []string{"\t"}
	case opts.Separator != "":
		if utf8.RuneCountInString(opts.Separator) != 1 || strings.ContainsAny(opts.Separator, "\"\r\n") {
			return layout{}, fmt.Errorf("--separator %q is not one character, other than a quote, or the word tab", opts.Separator)
		}
		candidates = []string{opts.Separator}
	case hint != nil:
		candidates = hint[1:]
		sample = sample[strings.IndexByte(sample, '\n'):]
	case isJSONLines(sample):
		return layout{}, nil
	}
	return detectTable(sample, candidates, opts.HeaderLine, known)
}

// readSample returns the file's start. Lines above first are blank, so that numbers stay right.
func readSample(lines *lineReader, first int) (string, error) {
	var sample strings.Builder
	for filled := 0; filled < sampleLines && (filled < 2 || sample.Len() < sampleBytes); {
		text, err := lines.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return "", err
		}
		if lines.number >= first && strings.TrimSpace(text) != "" {
			sample.WriteString(text)
			filled++
		}
		sample.WriteByte('\n')
	}
	if lines.number < first {
		return "", fmt.Errorf("--header-line is %d, but the file has %d lines", first, lines.number)
	}
	return sample.String(), nil
}

// isJSONLines also holds when objects follow a comment or a code fence, which is then the error.
func isJSONLines(sample string) bool {
	start := strings.TrimSpace(sample)
	at := jsonObjectStart.FindStringIndex(start)
	return at != nil && (at[0] == 0 || strings.ContainsRune("/#`", rune(start[0])))
}

func detectTable(sample string, candidates []string, headerLine int, known []string) (layout, error) {
	var best sampledTable
	for i, separator := range candidates {
		if table := splitSample(sample, separator); i == 0 || table.beats(best) {
			best = table
		}
	}
	if best.agreeing == 0 && len(candidates) > 1 {
		best = splitSample(sample, ",")
	}
	if best.firstErr != nil && (len(best.records) == 0 || best.agreeing == 0 && best.errAtTop) {
		return layout{}, best.firstErr
	}
	if len(best.records) == 0 {
		return layout{}, errors.New("the file has only empty rows")
	}
	at := 0
	if headerLine == 0 {
		at = best.findHeader(known)
	}
	header := best.records[at]
	if err := checkHeader(header, headerLine > 0); err != nil {
		if best.errAtTop {
			err = best.firstErr
		}
		return layout{}, err
	}
	return layout{separator: best.separator, header: header, titled: at > 0 || best.errAtTop}, nil
}

// sampledTable is the start of a file as one separator divides it.
type sampledTable struct {
	separator string
	records   []record
	// width is the commonest number of cells above one, and agreeing counts the records that have it.
	width, agreeing int
	firstErr        error
	errAtTop        bool
}

func splitSample(sample, separator string) sampledTable {
	table := sampledTable{separator: separator, width: 1}
	reader := recordReader{lines: newLineReader(strings.NewReader(sample)), separator: separator}
	counts := map[int]int{}
	for range sampleLines {
		rec, err := reader.next()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			if table.firstErr == nil {
				table.firstErr, table.errAtTop = err, len(table.records) == 0
			}
			continue
		}
		table.records = append(table.records, record{rec.line, slices.Clone(rec.cells)})
		width := len(rec.cells)
		counts[width]++
		if width > 1 && (counts[width] > table.agreeing || counts[width] == table.agreeing && width > table.width) {
			table.width, table.agreeing = width, counts[width]
		}
	}
	return table
}

func (t sampledTable) beats(other sampledTable) bool {
	return t.agreeing > other.agreeing || t.agreeing == other.agreeing && t.width > other.width
}

// findHeader picks the first record with the most known names, or else with the most cells that
// could be names. It looks no further than the data, so that no row is mistaken for a title.
func (t sampledTable) findHeader(known []string) int {
	isKnown := map[string]bool{}
	for _, name := range known {
		isKnown[looseName(name)] = true
	}
	best, bestScore := 0, -1
	for i, rec := range t.records {
		if t.startsData(i) {
			break
		}
		names := min(countFunc(rec.cells, couldBeName), t.width)
		score := names + maxColumns*countFunc(rec.cells, func(text string) bool { return isKnown[looseName(text)] })
		// A title can be as wide as a narrow table. An empty line sets it apart.
		setApart := i > 0 && rec.line > t.records[i-1].line+1 && !holdsValue(rec) && t.startsData(i+1)
		if score > bestScore || score == bestScore && setApart {
			best, bestScore = i, score
		}
	}
	return best
}

// startsData says that record i is a full row with a number or time, and any next record is too.
func (t sampledTable) startsData(i int) bool {
	if i >= len(t.records) {
		return false
	}
	for _, rec := range t.records[i:min(i+2, len(t.records))] {
		// Details of an export, such as "Rows:,12", fill two cells, and end their label with a colon.
		filled := countFunc(rec.cells, isFilled)
		if len(rec.cells) < t.width || !holdsValue(rec) || strings.HasSuffix(rec.cells[0], ":") ||
			filled <= 2 && t.width > 2 {
			return false
		}
	}
	return true
}

func holdsValue(rec record) bool {
	return slices.ContainsFunc(rec.cells, func(text string) bool { return text != "" && !couldBeName(text) })
}

func couldBeName(text string) bool {
	_, withPoint := parseNumber(text, '.')
	_, withComma := parseNumber(text, ',')
	_, isBool := parseBool(text)
	_, isTime := parseTimestamp(text)
	return text != "" && !withPoint && !withComma && !isBool && !isTime
}

func countFunc(cells []string, match func(string) bool) (n int) {
	for _, text := range cells {
		if match(text) {
			n++
		}
	}
	return n
}

func checkHeader(header record, chosenByUser bool) error {
	seen := map[string]int{}
	for i, name := range header.cells {
		if !utf8.ValidString(name) || strings.ContainsRune(name, 0) {
			return fmt.Errorf("line %d, column %d: %w", header.line, i+1, errNotUTF8)
		}
		if !chosenByUser && name != "" && !couldBeName(name) {
			return fmt.Errorf("line %d holds values, such as %s, where a header should name the columns; add one, or give the header's line, even this one, with --header-line",
				header.line, excerpt(name))
		}
		if first, twice := seen[strings.ToLower(name)]; twice && name != "" {
			return fmt.Errorf("line %d: columns %d and %d are both named %s; rename one", header.line, first+1, i+1, excerpt(name))
		}
		seen[strings.ToLower(name)] = i
	}
	return nil
}
