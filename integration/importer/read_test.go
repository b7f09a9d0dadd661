package importer

import (
	"context"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// reading is what an import into a new stream would send.
type reading struct {
	columns, time, rows string
}

func readFile(input io.Reader, opts Options) (reading, []string, error) {
	opts.Stream, opts.Input = "s", input
	given, err := newSpelling(opts)
	if err != nil {
		return reading{}, nil, err
	}
	src, err := openSource(opts, nil)
	if err != nil {
		return reading{}, nil, err
	}
	defer src.close()
	file, err := surveyFile(context.Background(), src, given)
	if err != nil {
		return reading{}, nil, err
	}
	designed, err := designStream(file, opts)
	if err != nil {
		return reading{}, nil, err
	}
	p, err := designed.forFile(file, opts)
	if err != nil {
		return reading{}, nil, err
	}
	var columns []string
	for _, t := range p.targets {
		columns = append(columns, t.name+" "+t.sqlType)
	}
	var rows strings.Builder
	_, err = writeRows(context.Background(), &rows, src, p)
	return reading{strings.Join(columns, ", "), designed.timeColumn, strings.ReplaceAll(rows.String(), "\t", "|")}, append(designed.warnings, p.warnings...), err
}

func mustRead(t *testing.T, text string, opts Options) reading {
	t.Helper()
	got, _, err := readFile(strings.NewReader(text), opts)
	require.NoError(t, err)
	return got
}

const clean = `ts,id,name,price,ok
2024-03-14 10:00:00,007,Zoë,1234.5,true
2024-03-02 15:00:01,12,NA,-2.25,false
`

var cleanReading = reading{
	columns: "ts DATETIME(6), id VARCHAR(255), name VARCHAR(255), price DOUBLE, ok BOOLEAN",
	time:    "ts",
	rows:    "2024-03-14 10:00:00|007|Zoë|1234.5|1\n2024-03-02 15:00:01|12|NA|-2.25|0\n",
}

func TestSavedFormsReadLikeTheCleanFile(t *testing.T) {
	with := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(clean) }
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(with(",", "\t", "\n", "\r\n"))
	require.NoError(t, err)
	lines := strings.SplitAfter(clean, "\n")
	for name, text := range map[string]string{
		"clean":               clean,
		"BOM and CRLF":        "\ufeff" + with("\n", "\r\n"),
		"CR":                  with("\n", "\r"),
		"UTF-16 with tabs":    utf16,
		"no last line end":    strings.TrimSpace(clean),
		"pipes":               with(",", "|"),
		"decimal commas":      with(",", ";", "1234.5", "1.234,5", "2.25", "2,25"),
		"spaced thousands":    with(",", ";", "1234.5", "1\u00a0234,5", "-2.25", "−2,25"),
		"accounting":          with("1234.5", `"1,234.5"`, "-2.25", "(2.25)"),
		"quoted":              `"` + strings.TrimSuffix(with(",", `","`, "\n", "\"\n\""), `"`),
		"spaces":              with(",", " , "),
		"empty rows":          "\n" + with("\n", "\n,,,,\n  \n\n"),
		"trailing separators": with("\n", ",\n"),
		"title":               "Sales, March\n" + clean,
		"padded title":        "Sales,,,,\n,,,,\n" + clean,
		"quoted title":        "\"Sales\" in March\n" + clean,
		"export details":      "Exported,2024-04-01,,,\nRows,2,,,\n" + clean,
		"groups of columns":   "Event,,,Sale,\n" + clean,
		"separator line":      "sep=;\n" + with(",", ";"),
		"code fence":          "```csv\n" + clean + "```\n",
		"joined files":        lines[0] + lines[1] + "\ufeff" + lines[0] + lines[2],
		"capital booleans":    with("true", "TRUE", "false", "False"),
		"day first":           with("2024-03-14", "14/03/2024", "2024-03-02", "02/03/2024"),
		"month first":         with("2024-03-14 10:00:00", "3/14/24 10:00 AM", "2024-03-02 15:00:01", "3/2/24 3:00:01 PM"),
		"JSON Lines": `{"ts":"2024-03-14T10:00:00Z","id":"007","name":"Zo\u00eb","price":1234.5,"ok":true}` + "\n\n" +
			`{"OK":false,"price":-2.25,"name":"NA","id":"12","ts":"2024-03-02T20:30:01+05:30"}`,
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, cleanReading, mustRead(t, text, Options{})) })
	}
	assert.Equal(t, cleanReading, mustRead(t, with("ë", "\xeb", ",", "~"), Options{Encoding: "windows-1252", Separator: "~"}))
	assert.Equal(t, cleanReading, mustRead(t, "a,b,c,d,e\n"+clean, Options{HeaderLine: 2}))
}

func TestNarrowTableUnderATitleAsWide(t *testing.T) {
	got := mustRead(t, "Machine 4, March\n\nts,value\n2024-03-14,1\n2024-03-15,2\n", Options{})
	assert.Equal(t, reading{"ts DATETIME(6), value BIGINT", "ts", "2024-03-14 00:00:00|1\n2024-03-15 00:00:00|2\n"}, got)
}

func TestLongNumbersAreNotRoundedInSilence(t *testing.T) {
	for _, text := range []string{"id\n9007199254740993.0\n2.0\n", `{"id": 9007199254740993}` + "\n" + `{"id": 2.0}`} {
		assert.Equal(t, reading{"id BIGINT", "_time", "9007199254740993\n2\n"}, mustRead(t, text, Options{}))
	}
	for text, rounds := range map[string]bool{"9007199254740993\n2.5": true, "9007199254740992\n2.0": false, "1e30\n2": false} {
		got, warnings, err := readFile(strings.NewReader("id\n"+text), Options{})
		require.NoError(t, err)
		assert.Equal(t, "id DOUBLE", got.columns, text)
		assert.Equal(t, rounds, strings.Contains(strings.Join(warnings, ""), `rounds "9007199254740993" on line 2`), text)
	}
}

func TestTimeSpellings(t *testing.T) {
	for _, c := range []struct{ text, format, want string }{
		{"2014/10/22 11:15:41.000", "", "2014-10-22 11:15:41"},
		{"2024-01-31T10:00:00.123456789Z", "", "2024-01-31 10:00:00.123456"},
		{"2024-01-31 10:00:00,5 +0100", "", "2024-01-31 09:00:00.5"},
		{"2024-01-31 23:00:00-05", "", "2024-02-01 04:00:00"},
		{"31.01.2024 9:05", "", "2024-01-31 09:05:00"},
		{"31-Jan-24", "", "2024-01-31 00:00:00"},
		{"January 31, 2024 12:30 am", "", "2024-01-31 00:30:00"},
		{"Wed, 31 Jan 2024 12:30:00 GMT", "", "2024-01-31 12:30:00"},
		{"05/05/2024", "", "2024-05-05 00:00:00"},
		{"01/02/2024", "dmy", "2024-02-01 00:00:00"},
		{"01/02/2024", "MDY", "2024-01-02 00:00:00"},
		{"01/02/03", "ymd", "2001-02-03 00:00:00"},
		{"01/02/2024 10:00", "%d/%m/%Y %H:%M", "2024-02-01 10:00:00"},
		{"01/Oct/2000:13:55:36 -0700", "%d/%b/%Y:%H:%M:%S %z", "2000-10-01 20:55:36"},
		{"20240131", "%Y%m%d", "2024-01-31 00:00:00"},
		{"1706695200.25", "", "2024-01-31 10:00:00.25"},
		{"1706695200001", "", "2024-01-31 10:00:00.001"},
		{"1706695200000001999", "", "2024-01-31 10:00:00.000001"},
		{"1500", "ms", "1970-01-01 00:00:01.5"},
		{"45322.41666666667", "excel", "2024-01-31 10:00:00"},
	} {
		assert.Equal(t, c.want+"|1\n", mustRead(t, "ts\tv\n"+c.text+"\t1\n", Options{TimeFormat: c.format}).rows, c.text)
	}
}

func TestInferredTypes(t *testing.T) {
	for _, c := range []struct{ cells, sqlType, values string }{
		{"1 -2 0", "BIGINT", "1 -2 0"},
		{"1 2 2.5", "DOUBLE", "1 2 2.5"},
		{"1e3 .5 NA", "DOUBLE", `1e3 0.5 \N`},
		{"1 2 03", "VARCHAR(255)", "1 2 03"},
		{"1 9223372036854775807", "BIGINT", "1 9223372036854775807"},
		{"1 9223372036854775808", "VARCHAR(255)", "1 9223372036854775808"},
		{"+4915112345678", "VARCHAR(255)", "+4915112345678"},
		{"536365 536366 C536379", "VARCHAR(255)", "536365 536366 C536379"},
		{"192.168.100.200", "VARCHAR(255)", "192.168.100.200"},
		{"1.2.10 1.2.11", "VARCHAR(255)", "1.2.10 1.2.11"},
		{"NA NA", "VARCHAR(255)", "NA NA"},
		{"true maybe false", "VARCHAR(255)", "true maybe false"},
		{"1990-05-01 NULL", "DATE", `1990-05-01 \N`},
		{`5"nail a\b`, "VARCHAR(255)", `5"nail a\\b`},
		{strings.Repeat("x", 256), "TEXT", strings.Repeat("x", 256)},
	} {
		got := mustRead(t, "x\n"+strings.ReplaceAll(c.cells, " ", "\n"), Options{TimeColumn: "_time"})
		assert.Equal(t, reading{"x " + c.sqlType, "_time", strings.ReplaceAll(c.values, " ", "\n") + "\n"}, got)
	}
}

func TestTheWholeFileDecides(t *testing.T) {
	got := mustRead(t, "ts,v\n"+strings.Repeat("01/02/2024,1\n", 5000)+"01/13/2024,1.5\n", Options{})
	assert.Equal(t, "ts DATETIME(6), v DOUBLE", got.columns)
	assert.Equal(t, "2024-01-02 00:00:00|1\n", strings.SplitAfter(got.rows, "\n")[0])
}

func TestSpecialColumns(t *testing.T) {
	got := mustRead(t, ",Date,Time,note\n0,2024-03-14,9:30 PM,\" a \"\"b\"\"\r\n\tc\"\n", Options{})
	assert.Equal(t, reading{
		"column_1 BIGINT, Date DATETIME(6), Time VARCHAR(255), note VARCHAR(255)", "Date",
		`0|2024-03-14 21:30:00|9:30 PM| a "b"\n\tc` + "\n",
	}, got)

	got = mustRead(t, `{"a":{"b":[1]}}`+"\n"+`{"a":"x","later":""}`, Options{})
	assert.Equal(t, reading{"a JSON, later VARCHAR(255)", "_time", `{"b":[1]}|\N` + "\n" + `"x"|` + "\n"}, got)

	got = mustRead(t, "n,price\n1.0,1.10\n?,2\n", Options{Nulls: []string{"?"}, Types: map[string]string{"N": "INT", "price": "DECIMAL(6,2)"}})
	assert.Equal(t, reading{"n INT, price DECIMAL(6,2)", "_time", "1|1.10\n\\N|2\n"}, got)
}

func TestErrorsNameThePlaceAndCause(t *testing.T) {
	const top = "ts,v\n2024-01-01,1.5\n2024-01-02,2\n\n"
	for _, c := range []struct {
		text string
		opts Options
		want string
	}{
		{text: " \n", want: "the file is empty"},
		{text: "ts,v\n", want: "the file has no values"},
		{text: top + "2024-01-03,#DIV/0!", want: `line 5, column "v": "#DIV/0!" is not a number`},
		{text: top + "2024-02-30,1", want: `line 5, column "ts": "2024-02-30" is not a valid date`},
		{text: top + "Total,3.5", want: `line 5, column "ts": "Total" is not a valid date`},
		{text: top + ",1", want: `line 5, column "ts": the event time is missing`},
		{text: top + "2024-01-03", want: `line 5, column "v": the row ends after 1 of the 2 columns`},
		{text: top + "2024-01-03,1,5", want: `line 5, column 3: "5" lies beyond the 2 columns`},
		{text: top + "2024-01-03,\"1\n2024-01-04,2\n", want: "line 5, column 2: a quote opens here and never closes"},
		{text: top + "2024-01-03,\xe9", want: `line 5, column "v": the text is not UTF-8`},
		{text: top + strings.Repeat("x", maxRowBytes), want: "line 5 is longer than the limit of 16 MiB"},
		{text: top + strings.Repeat("x,", maxColumns), want: "a row may have at most 4096 columns"},
		{text: top, opts: Options{TimeColumn: "at"}, want: `--time names "at", but the file's columns are "ts", "v"`},
		{text: top, opts: Options{Types: map[string]string{"v": "INT"}}, want: `line 2, column "v": "1.5" is not a whole number`},
		{text: top, opts: Options{TimeFormat: "iso"}, want: `--time-format "iso" is not`},
		{text: "a,b\n\"x\ny\",1\n2,3,4\n", want: "line 4, column 3"},
		{text: "2024-01-01,a\n2024-01-02,b\n", want: "line 1 holds values"},
		{text: "1,a\n2,b\n3,4\n", want: "line 1 holds values"},
		{text: "a,A\n1,2\n", want: `line 1: columns 1 and 2 are both named "A"`},
		{text: "a,b\n2024-01-01,2024-01-02\n", want: `the columns "a", "b" all hold times; choose the event time with --time`},
		{text: "ts,v\n01/02/2024,1\n", want: `line 2, column "ts": the date "01/02/2024" is ambiguous, and no other row settles it; ` +
			"give --time-format dmy if the day comes first, or --time-format mdy if the month comes first"},
		{text: "ts,v\n13/02/2024,1\n02/13/2024,1\n", want: `line 3, column "ts": "02/13/2024" is not a date with the day first`},
		{text: "ts,v\n30/02/2024,1\n", opts: Options{TimeFormat: "%d/%m/%Y"}, want: `"30/02/2024" is not a time in the format`},
		{text: "ts,v\n45322.5,1\n", want: "of an unknown unit; give --time-format"},
		{text: "ts,v\n2024-01-01 10:00 IST,1\n", want: "not a date and time in a known spelling"},
		{text: "a;v\nx;1.234\n", want: `line 2, column "v": "1.234" may be a fraction or thousands`},
		{text: "{\"a\":1}\n{\"a\":1,}\n", want: "line 2, character 7: invalid character ','"},
		{text: "{\"a\":\"\\n\xe9\"}\n", want: `line 1, column "a": the text is not UTF-8`},
		{text: "{\"\\n\xe9\":1}\n", want: `line 1, in a field's name: the text is not UTF-8`},
		{text: "{\"a\":1}\n[1]\n", want: `line 2: "[1]" is not a JSON object`},
		{text: "{\"a\":1,\"A\":2}\n", want: `line 1, column "A": the field comes twice`},
		{text: "{\"a\":" + strings.Repeat("[", 20_000), want: "exceeded max depth"},
		{text: "[\n  {\"a\":1},\n 5]\n", want: `record 2: "5" is not a JSON object`},
		{text: `[{"a":1},{"a":]`, want: "record 2 of the array, at byte 15"},
		{text: `[{"a":1}`, want: "record 2 of the array"},
		{text: `[{"a":1}] 5`, want: "more text after the array"},
		{text: "\x1f\x8b\x08", want: "the file is damaged or cut short"},
		{text: "PAR1 and no more", want: "the file is damaged or cut short"},
		{text: "PK\x03\x04", want: "zip archive"},
	} {
		_, _, err := readFile(strings.NewReader(c.text), c.opts)
		assert.ErrorContains(t, err, c.want, "%.80q", c.text)
	}
}

func TestWarningsTellWhatWasReinterpreted(t *testing.T) {
	_, warnings, err := readFile(strings.NewReader("Weights\nv,w\n1,2 kg\nn/a,3 kg\n"), Options{})
	require.NoError(t, err)
	assert.Equal(t, []string{
		"no column holds times, so the server stamped the events as they arrived; --time names a column",
		`column "w" is text, since "2 kg" on line 3 is not a number`,
		"the header is on line 2; the text above it was skipped",
		`column "v": "n/a" on line 4 was read as NULL (1 such in all)`,
	}, warnings)
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{clean, "T\n\na;b\n1,5;\"x\n", `{"ts":1e9,"a":[]}`, "sep=|\nts|v\n1/2/24 1:00 PM +01|(1)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if got, _, err := readFile(strings.NewReader(text), Options{}); err == nil {
			assert.True(t, strings.HasSuffix(got.rows, "\n"))
		}
	})
}

func BenchmarkRead(b *testing.B) {
	var text strings.Builder
	text.WriteString("ts,kind,k,v\n")
	for i := range 100_000 {
		fmt.Fprintf(&text, "2024-03-14 10:%02d:%02d.%03d,E%d,%d,%d.5\n", i/60_000, i/1000%60, i%1000, i%20, i%997, i%89)
	}
	b.SetBytes(int64(text.Len()))
	for b.Loop() {
		_, _, err := readFile(strings.NewReader(text.String()), Options{})
		require.NoError(b, err)
	}
}
