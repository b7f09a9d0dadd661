package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/sequentdb/sequent/engine/temporal/temporaltest"
	"github.com/sequentdb/sequent/integration/servertest"
)

var windowRounds = flag.Uint64("window-rounds", 5, "how many random histories the test of windows tries")

// windowQuery has windows of some microseconds. With no step they are sessions.
type windowQuery struct {
	length, step, leastEvents int64
	filtered                  bool
}

func (q windowQuery) sql() string {
	shape := fmt.Sprintf("HOP %d MICROSECONDS EVERY %d MICROSECONDS", q.length, q.step)
	switch q.step {
	case 0:
		shape = fmt.Sprintf("SESSION %d MICROSECONDS", q.length)
	case q.length:
		shape = fmt.Sprintf("TUMBLE %d MICROSECONDS", q.length)
	}
	return fmt.Sprintf("EVENT s WHERE %s WINDOW %s HAVING COUNT(*) >= %d RETURN IFNULL(k, -1) AS k, JSON_ARRAYAGG(id) AS ids, COUNT(v) AS n, "+
		"COUNT(DISTINCT v) AS kinds, SUM(v) AS total, MIN(v) AS low, MAX(v) AS high, FIRST(v) AS opening, LAST(v) AS closing, PERCENTILE(v, 25) AS quarter, "+
		"ROUND(POW(STDDEV(v) * COUNT(v), 2)) AS spread", map[bool]string{true: "v > 1", false: "TRUE"}[q.filtered], shape, q.leastEvents)
}

type modelWindow struct {
	start, end int64
	events     []temporaltest.Event
}

// windows tries every start, for every key.
func (q windowQuery) windows(events []temporaltest.Event, clock int64) (all []modelWindow) {
	byKey := map[int64][]temporaltest.Event{}
	for _, e := range events {
		if !q.filtered || e.V > 1 {
			byKey[e.K] = append(byKey[e.K], e)
		}
	}
	for _, own := range byKey {
		for start := own[0].Time - q.length; start < clock; start++ {
			w := modelWindow{start: start, end: start + q.length - 1}
			for i, e := range own {
				beginsSession := e.Time == start && (i == 0 || e.Time-own[i-1].Time > q.length)
				switch {
				case q.step > 0 && start%q.step == 0 && e.Time >= start && e.Time <= w.end:
					w.events = append(w.events, e)
				case q.step == 0 && (beginsSession || w.events != nil && e.Time <= w.end):
					w.events, w.end = append(w.events, e), e.Time+q.length
				}
			}
			if int64(len(w.events)) >= q.leastEvents && w.end < clock {
				all = append(all, w)
			}
		}
	}
	slices.SortFunc(all, func(a, b modelWindow) int {
		return cmp.Or(cmp.Compare(a.end, b.end), cmp.Compare(a.events[0].ID, b.events[0].ID))
	})
	return all
}

func (w modelWindow) line() string {
	var ids []string
	var values []float64
	var sum, squares float64
	for _, e := range w.events {
		if ids = append(ids, fmt.Sprint(e.ID)); e.V != temporaltest.Null {
			values, sum, squares = append(values, float64(e.V)), sum+float64(e.V), squares+float64(e.V*e.V)
		}
	}
	slices.Sort(values)
	cells := []float64{float64(len(values)), float64(len(slices.Compact(slices.Clone(values)))), -1, -1, -1, float64(w.events[0].V), float64(w.events[len(ids)-1].V), -1, -1}
	if n := len(values); n > 0 {
		whole, part := math.Modf(float64(n-1) / 4)
		cells[2], cells[3], cells[4], cells[8] = sum, values[0], values[n-1], float64(n)*squares-sum*sum
		cells[7] = values[int(whole)]*(1-part) + values[min(int(whole)+1, n-1)]*part
	}
	line := fmt.Sprintf("%s | %s | %d | [%s]", instantText(w.start), instantText(w.end), w.events[0].K, strings.Join(ids, ", "))
	for _, cell := range cells {
		line += " | " + strings.Replace(strconv.FormatFloat(cell, 'f', -1, 64), "-1", "NULL", 1)
	}
	return line
}

func TestWindowsEqualTheModelLiveAndBacktestedThroughRestarts(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	for seed := range *windowRounds {
		random, database := rand.New(rand.NewPCG(seed, 6)), fmt.Sprint("round", seed)
		c := server.Connect()
		c.Script(fmt.Sprintf("CREATE DATABASE %s;\nUSE %[1]s;\n%s;", database, temporaltest.CreateStream("s")))
		events := temporaltest.RandomEvents(random, 70, random.Int64N(60)-50)
		var queries []windowQuery
		for batch := range slices.Chunk(events, 3+random.IntN(6)) {
			q := windowQuery{length: 1 + random.Int64N(pick[int64](random, 4, 30)), leastEvents: pick[int64](random, 1, 1, 3), filtered: random.IntN(3) == 0}
			q.step = pick(random, 0, q.length, 1+random.Int64N(q.length), 1+random.Int64N(min(3, q.length)))
			c.Exec(fmt.Sprintf("CREATE PATTERN %s AS %s", patternName(len(queries)), q.sql()))
			c.Exec(temporaltest.Insert("s", batch))
			if queries = append(queries, q); random.IntN(5) == 0 {
				c.Disconnect()
				server.Restart()
				c = server.Connect(servertest.In(database))
			}
		}
		clock := events[len(events)-1].Time + random.Int64N(20)
		c.Exec(fmt.Sprintf("ADVANCE STREAM s TO '%s'", instantText(clock)))
		for i, q := range queries {
			var want, wantRange []string
			from := events[random.IntN(len(events))].Time
			for _, w := range q.windows(events, clock) {
				if want = append(want, w.line()); w.end >= from {
					wantRange = append(wantRange, w.line())
				}
			}
			about, backtest := fmt.Sprintf("seed %d: %s", seed, q.sql()), c.Query(q.sql())
			sameLines(t, want, backtest.Lines(), about)
			sameLines(t, want, c.Query("SELECT * FROM "+patternName(i)).Only(backtest.Columns...).Lines(), "live, "+about)
			sameLines(t, wantRange, c.Lines(fmt.Sprintf("BACKTEST %s FROM '%s'", patternName(i), instantText(from))), "in a range, "+about)
		}
		c.Exec("DROP DATABASE " + database)
		c.Disconnect()
	}
}

// The rolling functions that the model of conditions lacks are held to the aggregates of plain SQL.
func TestRollingSpreadAndValuesEqualPlainSQL(t *testing.T) {
	t.Parallel()
	c := servertest.Start(t).Connect()
	random := rand.New(rand.NewPCG(1, 7))
	for i := range 6 {
		stream, period := fmt.Sprint("s", i), 1+random.IntN(30)
		c.Exec(temporaltest.CreateStream(stream))
		c.Exec(temporaltest.Insert(stream, temporaltest.RandomEvents(random, 150, 1000)))
		recent := fmt.Sprintf("FROM %s b WHERE b.k <=> a.k AND b.id <= a.id AND b.t > a.t - %d", stream, period)
		want := c.Lines(fmt.Sprintf("SELECT (SELECT ROUND(STDDEV_POP(v + 1e9), 5) %[1]s), "+
			"(SELECT CAST(CONCAT('[', IFNULL(GROUP_CONCAT(DISTINCT v ORDER BY v), ''), ']') AS JSON) %[1]s) FROM %s a ORDER BY id", recent, stream))
		got := c.Lines(fmt.Sprintf("SELECT ROUND(STDDEV_DURING(v + 1e9, %[1]d MICROSECONDS), 5), VALUES_DURING(v, %[1]d MICROSECONDS) FROM %s ORDER BY id", period, stream))
		sameLines(t, want, got, stream)
	}
}
