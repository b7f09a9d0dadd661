package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/importer"
)

func (it importTarget) loadAll(options importer.Options, texts ...string) (importer.Result, error) {
	for i, text := range texts {
		options.Files = append(options.Files, importer.File{Name: fmt.Sprint("file", i+1), Input: strings.NewReader(text)})
	}
	return importer.Import(it.t.Context(), it.db, options)
}

func TestImportTakesSeveralFilesAsOneTransaction(t *testing.T) {
	it := newImportTarget(t)
	files := []string{
		gzipped(t, "Prices\nts;v\n31.01.2024 10:00;1,234\n31.01.2024 11:00;2,5\n"),
		zstdPacked(t, "V,TS,note\n\"1,234.5\",01/13/2024 10:00,x\n"),
		`[{"ts": "2024-01-01T00:00:00Z", "v": 3}]`,
		"ts,v\n",
	}
	_, err := it.loadAll(importer.Options{Stream: "s"}, append(files, "ts,v\n2024-01-01,1\n2024-01-01,oops\n")...)
	require.ErrorContains(t, err, `file5: line 3, column "v": "oops" is not a number`)
	_, err = it.loadAll(importer.Options{Stream: "s"}, files[1], files[0][:len(files[0])-9])
	require.ErrorContains(t, err, "file2: the file is damaged or cut short")
	require.Empty(t, it.Lines("SHOW TABLES"))

	result, err := it.loadAll(importer.Options{Stream: "s"}, files...)
	require.NoError(t, err)
	require.Contains(t, result.Warnings, `file1 and 2 more: the file has no column "note", so it has its default value`)
	require.Equal(t, []string{"2024-01-01 00:00:00 | 3 | NULL", "2024-01-13 10:00:00 | 1234.5 | x", "2024-01-31 10:00:00 | 1.234 | NULL", "2024-01-31 11:00:00 | 2.5 | NULL"},
		it.Lines("SELECT ts, v, note FROM s"))
}

func TestImportFlattensObjects(t *testing.T) {
	it := newImportTarget(t)
	const records = `{"@timestamp": "2024-01-01T00:00:00Z", "@version": "1", "source": {"ip": "::1", "geo": {"lat": 1.5}}, "tags": [{"a": 1}]}
		{"@timestamp": "2024-01-02T00:00:00Z", "@version": "1", "source": null}`
	_, err := it.loadAll(importer.Options{Stream: "s", Flatten: true}, records)
	require.NoError(t, err)
	all := it.Query("SELECT * FROM s")
	require.Equal(t, []string{"@timestamp", "@version", "source.ip", "source.geo.lat", "tags", "_seq"}, all.Columns)
	require.Equal(t, `2024-01-01 00:00:00 | 1 | ::1 | 1.5 | [{"a": 1}] | 1`, all.Lines()[0])

	it.Exec("CREATE STREAM known (`source.geo` JSON)")
	result, err := it.loadAll(importer.Options{Stream: "known", Flatten: true}, records)
	require.NoError(t, err)
	require.Equal(t, []string{`the stream lacks 4 of the file's columns, which were skipped: "@timestamp", "@version", "source.ip", "tags"`}, result.Warnings)
	require.Equal(t, []string{`{"lat": 1.5}`, "NULL"}, it.Lines("SELECT `source.geo` FROM known"))
}

func TestImportWarnsOfEventsAtMidnight(t *testing.T) {
	it := newImportTarget(t)
	const shifts = "date,start,stop\n2024-01-31,09:00,17:30\n"
	result, err := it.load("s", shifts)
	require.NoError(t, err)
	require.Regexp(t, `midnight.*"start", "stop"; --time-of-day`, result.Warnings[0])
	_, err = it.loadAll(importer.Options{Stream: "s", TimeOfDay: "stop"}, shifts)
	require.NoError(t, err)
	require.Equal(t, []string{"2024-01-31 00:00:00", "2024-01-31 17:30:00"}, it.Lines("SELECT date FROM s"))
}

func TestImportFillsATable(t *testing.T) {
	it := newImportTarget(t)
	it.Exec("CREATE TABLE allowed (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(12) NOT NULL UNIQUE, since DATE, size INT AS (LENGTH(name)))")
	const good = "Name;Since\n\"it's\t\\N');\";31.01.2024\nb;\n"
	for more, want := range map[string]string{"far too long a name;": "^line 4: ", "b;": "^line 4: .*--skip-duplicates", ";31.01.2024": `^line 4, column "Name"`} {
		_, err := it.load("allowed", good+more)
		require.Error(t, err)
		require.Regexp(t, want, err.Error())
		require.Empty(t, it.Lines("SELECT * FROM allowed"))
	}
	result, err := it.loadAll(importer.Options{Stream: "allowed", SkipDuplicates: true}, good+"b;")
	require.NoError(t, err)
	require.Equal(t, importer.Result{Rows: 2, Warnings: []string{"1 of the rows had a unique key that was taken, and were skipped"}}, result)
	require.Equal(t, []string{"it's\t\\N'); | 2024-01-31 | 10", "b | NULL | 1"}, it.Lines("SELECT name, since, size FROM allowed ORDER BY id"))
}

// testdata/types.parquet was written by DuckDB, from testdata/types.parquet.sql.
func TestImportReadsParquetOfAnotherWriter(t *testing.T) {
	it := newImportTarget(t)
	content, err := os.ReadFile("testdata/types.parquet")
	require.NoError(t, err)
	result, err := it.loadAll(importer.Options{Stream: "s", TimeColumn: "ts", Flatten: true}, string(content))
	require.NoError(t, err)
	require.Contains(t, strings.Join(strings.Fields(result.Created), " "), "`day` DATE, `clock` TIME(6), `price` DECIMAL(6,2), `wide` DECIMAL(30,5), `big` BIGINT UNSIGNED, `ratio` DOUBLE")
	require.Equal(t, []string{
		`1969-12-31 23:59:59.250000 | 1969-12-31 | 13:45:00.500000 | -1.5 | -12345678901234567890.12345 | 18446744073709551615 | 2 | 007 | FF00 | ` +
			`6ba7b810-9dad-11d1-80b4-00c04fd430c8 | [[1, null], [], null] | {"1": "a"} | x | [{"n": 1}, {"n": null}] | {"a": 1}`,
		"2024-01-01 00:00:00" + strings.Repeat(" | NULL", 14),
	}, it.Lines("SELECT ts, day, clock, price, wide, big, ratio, code, HEX(raw), id, lists, JSON_OBJECT('1', `pairs.1`), `nested.name`, `nested.items`, JSON_OBJECT('a', `doc.a`) FROM s WHERE code = '007'"+
		" UNION ALL SELECT ts, day, clock, price, wide, big, ratio, code, HEX(raw), id, lists, `pairs.1`, `nested.name`, `nested.items`, `doc.a` FROM s WHERE code IS NULL"))
	for at := 4; at < len(content); at += 7 {
		damaged := bytes.Clone(content)
		damaged[at] ^= 0x55
		_, err = it.loadAll(importer.Options{Stream: "absent", TimeColumn: "none"}, string(damaged))
		require.Error(t, err, "it is read to its end, or refused, and does not panic")
	}
}

func TestExportRoundTrips(t *testing.T) {
	r := newRuleRepository(t, nil)
	const columns = "(ts DATETIME(6), z TEXT, n BIGINT, u BIGINT UNSIGNED, d DECIMAL(40,3), f DOUBLE, day DATE, doc JSON) TIME ts"
	r.Exec("CREATE STREAM s " + columns)
	r.Exec(`INSERT INTO s VALUES ('1969-01-01 00:00:00.000001', '=1+1,"é"\n', -9007199254740993, 18446744073709551615, -123456789012345678901234567890.125, 1e300, '1950-02-03', '{"a": [1]}'),
		('2024-01-01', NULL, NULL, NULL, NULL, NULL, NULL, NULL)`)
	const query = "SELECT ts, z, n, u, d, f, day, doc FROM "
	for _, format := range []string{"csv", "jsonl", "parquet"} {
		require.Equal(t, "Wrote 2 rows to out."+format+".\n", r.run(0, "export", "--raw", query+"s", "out."+format))
		r.Exec("CREATE STREAM " + format + " " + columns)
		r.run(0, "import", format, "out."+format)
		require.Equal(t, r.Lines(query+"s"), r.Lines(query+format), format)
	}
	require.Equal(t, "'=x,n,n_2\n'@a,-1,'-1\n", r.run(0, "export", "SELECT '@a' AS `=x`, -1 AS n, '-1' AS n"))
	require.Equal(t, `{"e":"","b":"/wA=","t":"01:00:00"}`+"\n", r.run(0, "export", "--format", "jsonl", "SELECT '' AS e, X'FF00' AS b, TIME '01:00:00' AS t"))

	before := readText(t, filepath.Join(r.folder, "out.csv"))
	require.Contains(t, r.run(1, "export", "SELECT n - 9223372036854775807 FROM s", "out.csv"), "out of range")
	require.Equal(t, before, readText(t, filepath.Join(r.folder, "out.csv")))
	left, err := os.ReadDir(r.folder)
	require.NoError(t, err)
	require.Len(t, left, 3)
}
