package main

import (
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
)

const hitColumns = "ts DATETIME, region VARCHAR(16), host VARCHAR(32), visitor INT, status INT, bytes BIGINT, latency DOUBLE, price DECIMAL(10,2)"

var (
	regions    = []string{"eu-west", "eu-north", "us-east", "us-west", "ap-south", "ap-east", "sa-east", "af-south"}
	statuses   = []int{200, 200, 200, 200, 200, 200, 204, 301, 404, 500}
	firstOfMay = time.Date(2024, time.May, 1, 0, 0, 0, 0, time.UTC)
)

// hitsFile has rows over 30 days, of 200 hosts and 30,000 visitors. One latency in fifty is NULL.
func (t *trial) hitsFile(rows int) (string, error) {
	const month = 30 * 24 * time.Hour
	r := rand.New(rand.NewPCG(t.Seed, 3))
	return t.linesFile("hits.csv", rows, func(out []byte, row int) []byte {
		at := firstOfMay.Add(month / time.Duration(rows) * time.Duration(row))
		latency := fmt.Sprintf("%.3f", r.ExpFloat64()*40)
		if r.IntN(50) == 0 {
			latency = `\N`
		}
		return fmt.Appendf(out, "%s,%s,web-%03d,%d,%d,%d,%s,%d.%02d", at.Format(time.DateTime), regions[r.IntN(len(regions))], r.IntN(200),
			r.IntN(30_000), statuses[r.IntN(len(statuses))], r.IntN(100_000), latency, r.IntN(500), r.IntN(100))
	})
}

// panel is a query on {s}, whose time is {t}. DuckDB's is the same but for what inDuckDB replaces.
type panel struct {
	name, query string
	inDuckDB    []string
}

const oneWeek = "{t} BETWEEN '2024-05-08 00:00:00' AND '2024-05-15 00:00:00'"

var panels = []panel{
	{"totals", "SELECT COUNT(*), SUM(bytes), AVG(latency), MIN(price), MAX(price) FROM {s}", nil},
	{"count by region", "SELECT region, COUNT(*) FROM {s} GROUP BY 1", nil},
	{"hours by DIV", "SELECT UNIX_TIMESTAMP({t}) DIV 3600 * 3600, AVG(latency) FROM {s} GROUP BY 1 ORDER BY 1",
		[]string{"UNIX_TIMESTAMP({t}) DIV 3600", "epoch_ms({t}) // 3600000"}},
	{"a week's hours by FLOOR and region", "SELECT FLOOR(UNIX_TIMESTAMP({t}) / 3600) * 3600, region, SUM(bytes) FROM {s} WHERE " + oneWeek + " GROUP BY 1, 2 ORDER BY 1",
		[]string{"FLOOR(UNIX_TIMESTAMP({t}) / 3600)", "epoch_ms({t}) // 3600000"}},
	{"DATE, region and status", "SELECT DATE({t}), region, status, COUNT(*), SUM(price) FROM {s} GROUP BY 1, 2, 3", []string{"DATE({t})", "{t}::DATE"}},
	{"DATE_FORMAT", "SELECT DATE_FORMAT({t}, '%Y-%m-%d %H:00:00'), MAX(latency) FROM {s} GROUP BY 1",
		[]string{"DATE_FORMAT({t}, '%Y-%m-%d %H:00:00')", "date_trunc('hour', {t})"}},
	{"CONVERT_TZ", "SELECT DATE(CONVERT_TZ({t}, 'UTC', 'Asia/Kolkata')), COUNT(*) FROM {s} GROUP BY 1",
		[]string{"DATE(CONVERT_TZ({t}, 'UTC', 'Asia/Kolkata'))", "({t} + INTERVAL 330 MINUTE)::DATE"}},
	{"CASE", "SELECT host, SUM(CASE WHEN status >= 400 THEN 1 ELSE 0 END), SUM(CASE WHEN status = 200 THEN price * 2 ELSE 0 END) FROM {s} GROUP BY 1", nil},
	{"COUNT DISTINCT", "SELECT COUNT(DISTINCT visitor), COUNT(DISTINCT host) FROM {s}", nil},
	{"COUNT DISTINCT by day", "SELECT DATE({t}), COUNT(DISTINCT visitor) FROM {s} GROUP BY 1", []string{"DATE({t})", "{t}::DATE"}},
	{"top ten of 30,000", "SELECT visitor, SUM(price) FROM {s} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10", nil},
	{"ten slowest", "SELECT latency FROM {s} ORDER BY latency DESC LIMIT 10", nil},
	{"join", "SELECT r.team, COUNT(*), AVG(h.price) FROM {s} h JOIN teams r ON r.region = h.region WHERE h.status = 200 GROUP BY 1", nil},
	{"derived table", "SELECT region, MIN(latency), AVG(bytes) FROM (SELECT * FROM {s}) AS t WHERE " + oneWeek + " AND host LIKE 'web-1%' GROUP BY 1", nil},
	{"view", "SELECT status, SUM(kilobytes) FROM {s}_view WHERE " + oneWeek + " GROUP BY 1", nil},
}

// dashboards uses half the usual number of events.
func dashboards(t *trial) error {
	rows := t.Events / 2
	file, err := t.hitsFile(rows)
	if err != nil {
		return err
	}
	shared := []string{"CREATE TABLE teams (region VARCHAR(16) PRIMARY KEY, team VARCHAR(16))"}
	for i, region := range regions {
		shared = append(shared, fmt.Sprintf("INSERT INTO teams VALUES ('%s', 'team %d')", region, i%3))
	}
	view := func(table string) string {
		return fmt.Sprintf("CREATE VIEW %s_view AS SELECT *, bytes * 0.001 AS kilobytes FROM %[1]s", table)
	}
	c := contest{trial: t}
	if c.sequent, err = t.startSequent(append(shared, "CREATE STREAM hits ("+hitColumns+") TIME ts", view("hits"))...); err != nil {
		return err
	}
	if err := c.sequent.loadFile(file, "hits"); err != nil {
		return err
	}
	if err := c.sequent.exec("CREATE PATTERN matched AS EVENT hits RETURN region, host, visitor, status, bytes, latency, price", view("matched")); err != nil {
		return err
	}
	if t.DuckDB != "" {
		if c.duckDB, err = t.startDuckDB(); err != nil {
			return err
		}
		load := fmt.Sprintf(`CREATE TABLE hits (%s); COPY hits FROM '%s' (HEADER false, AUTO_DETECT false, NULL '\N')`, hitColumns, strings.ReplaceAll(file, "'", "''"))
		if err := c.duckDB.run(strings.Join(append(shared, load, view("hits")), ";"), func([]byte) {}); err != nil {
			return err
		}
	}
	if err := c.sequent.settle(); err != nil {
		return err
	}
	if err := c.comparePanels("a stream", "hits", "ts", rows); err != nil {
		return err
	}
	return c.comparePanels("a pattern's table", "matched", "match_time", rows)
}

func (c contest) comparePanels(of, table, timeColumn string, rows int) error {
	var logOurs, logTheirs float64
	for _, p := range panels {
		var ours, theirs [][]string
		query := strings.NewReplacer("{s}", table, "{t}", timeColumn).Replace(p.query)
		spent, err := c.fastest(c.sequent, func() (err error) {
			ours, err = c.sequent.table(query)
			return err
		})
		if err != nil {
			return err
		}
		r := result{work: "Dashboard of " + of + ": " + p.name, ours: spent.rate(rows), against: "DuckDB", target: target{least: 0.2}}
		if c.duckDB != nil {
			peers := strings.NewReplacer("{s}", "hits", "{t}", "ts").Replace(strings.NewReplacer(p.inDuckDB...).Replace(p.query))
			spent, err = c.fastest(c.duckDB, func() error {
				theirs = nil
				return c.duckDB.run(peers, func(line []byte) {
					theirs = append(theirs, strings.Split(strings.ReplaceAll(string(line), `"`, ""), ","))
				})
			})
			if err = cmp.Or(err, sameRows(query, ours, theirs)); err != nil {
				return err
			}
			r.theirs = spent.rate(rows)
		}
		c.add(r)
		logOurs, logTheirs = logOurs+math.Log(r.ours.value), logTheirs+math.Log(r.theirs.value)
	}
	mean := func(logs float64) figure {
		return figure{value: math.Exp(logs / float64(len(panels))), unit: "events/s"}
	}
	r := result{work: "Dashboard of " + of + ", geometric mean", ours: mean(logOurs), against: "DuckDB", target: target{least: 0.5}}
	if c.duckDB != nil {
		r.theirs = mean(logTheirs)
	}
	c.add(r)
	return nil
}

// table reads a whole result as text.
func (s *server) table(query string) (all [][]string, err error) {
	rows, err := s.db.QueryContext(s.trial.ctx, query)
	if err != nil {
		return nil, s.refusal(query, err)
	}
	defer rows.Close()
	columns, err := rows.Columns()
	values, fields := make([]sql.RawBytes, len(columns)), make([]any, len(columns))
	for i := range fields {
		fields[i] = &values[i]
	}
	for err == nil && rows.Next() {
		err = rows.Scan(fields...)
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = cmp.Or(string(value), "NULL")
		}
		all = append(all, row)
	}
	return all, cmp.Or(err, rows.Err())
}

// sameRows ignores their order, and allows for MySQL's rounding of an average.
func sameRows(query string, ours, theirs [][]string) error {
	slices.SortFunc(ours, slices.Compare)
	slices.SortFunc(theirs, slices.Compare)
	isSame := func(a, b string) bool {
		x, errX := strconv.ParseFloat(a, 64)
		y, errY := strconv.ParseFloat(b, 64)
		return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 1e-4+1e-12*math.Abs(y)
	}
	for i := range min(len(ours), len(theirs)) {
		if !slices.EqualFunc(ours[i], theirs[i], isSame) {
			return fmt.Errorf("the rows differ: %q instead of %q from %s", ours[i], theirs[i], query)
		}
	}
	return agree(query, int64(len(ours)), int64(len(theirs)))
}

// settle waits until the server has done what it does in the background after a load.
func (s *sequentServer) settle() error {
	quiet := min(time.Duration(s.trial.Events)*time.Microsecond, 1200*time.Millisecond)
	return s.trial.poll("the server to come to rest", func() (bool, error) {
		spent, err := s.timed(func() error {
			time.Sleep(quiet)
			return nil
		})
		return spent.cpu <= quiet/20, err
	})
}
