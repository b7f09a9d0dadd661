package e2e

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/engine/temporal/temporaltest"
	"github.com/sequentdb/sequent/integration/servertest"
)

// instantText writes microseconds since 1970 as servertest shows a time.
func instantText(micros int64) string {
	return strings.TrimSuffix(time.UnixMicro(micros).UTC().Format("2006-01-02 15:04:05.000000"), ".000000")
}

func modelMatchLines(q *temporaltest.Query, matches []temporaltest.Match) (lines []string) {
	for _, m := range matches {
		state := ""
		if q.WithResolved {
			state = map[bool]string{false: "firing | ", true: "resolved | "}[m.Resolved]
		}
		lines = append(lines, fmt.Sprintf("%s | %s | %s%d", instantText(m.Start), instantText(m.Time), state, m.ID))
	}
	return lines
}

func modelStartLines(starts []temporaltest.Start) (lines []string) {
	for _, start := range starts {
		key := "NULL"
		if start.K != temporaltest.Null {
			key = strconv.FormatInt(start.K, 10)
		}
		lines = append(lines, key+" | "+instantText(start.Time))
	}
	return lines
}

func sameLines(t *testing.T, want, got []string, about string) {
	t.Helper()
	require.Equal(t, strings.Join(want, "\n"), strings.Join(got, "\n"), about)
}

// conditionTrial is a stream of random events with random patterns on it.
type conditionTrial struct {
	stream  string
	events  []temporaltest.Event
	queries []*temporaltest.Query
}

func (trial *conditionTrial) pattern(i int) string { return fmt.Sprintf("%s_p%d", trial.stream, i) }

func TestConditionsEqualTheModelLiveAndBacktestedThroughRestarts(t *testing.T) {
	const phases, eventsPerPhase = 3, 16
	r := rand.New(rand.NewPCG(3, 1))
	server := servertest.Start(t)
	c := server.Connect()
	trials := make([]conditionTrial, 8)
	for i := range trials {
		trial := &trials[i]
		trial.stream, trial.events = fmt.Sprintf("s%d", i), temporaltest.RandomEvents(r, phases*eventsPerPhase, 1000)
		c.Exec(temporaltest.CreateStream(trial.stream))
		for j := range 10 {
			trial.queries = append(trial.queries, temporaltest.RandomQuery(r, j%4))
			c.Exec("CREATE PATTERN " + trial.pattern(j) + " AS " + trial.queries[j].SQL(trial.stream, j%2 == 0))
		}
	}
	for phase := range phases {
		for _, trial := range trials {
			for batch := range slices.Chunk(trial.events[phase*eventsPerPhase:][:eventsPerPhase], 1+r.IntN(eventsPerPhase)) {
				c.Exec(temporaltest.Insert(trial.stream, batch))
			}
		}
		server.Restart()
		c = server.Connect()
	}
	for _, trial := range trials {
		checkConditionTrial(t, c, r, &trial)
	}
}

func checkConditionTrial(t *testing.T, c *servertest.Client, r *rand.Rand, trial *conditionTrial) {
	first := trial.events[0].Time
	clock := trial.events[len(trial.events)-1].Time + r.Int64N(30)
	c.Exec(fmt.Sprintf("ADVANCE STREAM %s TO '%s'", trial.stream, instantText(clock)))
	for j, q := range trial.queries {
		text := q.SQL(trial.stream, j%2 == 1)
		want := modelMatchLines(q, q.Matches(trial.events, clock))
		backtest := c.Query(text)
		sameLines(t, want, backtest.Lines(), text)
		sameLines(t, want, c.Query("SELECT * FROM "+trial.pattern(j)+" ORDER BY match_id").Only(backtest.Columns...).Lines(), "live "+text)
		at := first + r.Int64N(clock-first)
		evaluate := fmt.Sprintf("EVALUATE %s AT '%s'", trial.pattern(j), instantText(at))
		sameLines(t, modelStartLines(q.Evaluate(trial.events, at)), c.Lines(evaluate), evaluate+": "+text)
	}
}

func TestCallsInSelectAndSequencesEqualTheModel(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 2))
	c := servertest.Start(t).Connect()
	for i := range 4 {
		stream, events := fmt.Sprintf("s%d", i), temporaltest.RandomEvents(r, 60, 1000)
		c.Exec(temporaltest.CreateStream(stream))
		c.Exec(temporaltest.Insert(stream, events))
		for j := range 25 {
			call, from := temporaltest.RandomCall(r, j%3), events[r.IntN(len(events))].Time
			want := call.Values(events)[slices.IndexFunc(events, func(e temporaltest.Event) bool { return e.Time == from }):]
			for _, query := range []string{
				fmt.Sprintf("SELECT IFNULL(%s, -1) AS value FROM %s WHERE t >= %d ORDER BY id", call.SQL(), stream, from),
				fmt.Sprintf("EVENT %s WHERE t >= %d RETURN IFNULL(%s, -1) AS value", stream, from, call.SQL()),
			} {
				var got []float64
				for _, cell := range c.Query(query).Only("value").Lines() {
					value, err := strconv.ParseFloat(cell, 64)
					require.NoError(t, err, query)
					got = append(got, value)
				}
				require.InDeltaSlice(t, want, got, 1e-4, query) // a mean of integers has four decimals
			}
		}
	}
}

func TestCallsTakeParameters(t *testing.T) {
	c := servertest.Start(t).Connect()
	c.Exec(temporaltest.CreateStream("s"))
	c.Exec("INSERT INTO s VALUES (1, 1000000, 1, 5), (2, 2000000, 1, 7), (3, 3000000, 1, 9)")
	const query = "SELECT COUNT_DURING(v > ?, ? SECONDS), AT_LEAST_TIMES(v > ?, ?, INTERVAL ? SECOND) FROM s WHERE id = ?"
	require.Equal(t, []string{"3 | 1"}, c.Lines(query, 4, 2.5, 6, 2, 2, 3))
	require.Equal(t, []string{"1 | 0"}, c.Lines(query, 4, 1, 6, 3, 5, 3))
}

func TestAViewWithCallsReadsItsOwnDatabaseAndChecksPrivileges(t *testing.T) {
	server := servertest.Start(t)
	server.Connect().Script(`
		CREATE DATABASE other;
		USE other;
		CREATE STREAM s (t INT, secret INT) TIME t SECONDS;
		INSERT INTO s VALUES (1, 5), (2, 7);
		CREATE VIEW totals AS SELECT SUM_DURING(secret, 5 SECONDS) AS total FROM s;
		CREATE USER guest;
		GRANT SELECT ON sequent.* TO guest;
	`)
	server.Restart()
	c := server.Connect()
	require.Equal(t, []string{"5", "12"}, c.Lines("SELECT total FROM other.totals"))
	require.Equal(t, []string{"5", "12"}, c.Lines("SELECT SUM_DURING(s.secret, 5 SECONDS) FROM other.s"))
	require.NotContains(t, strings.Join(c.Lines("SHOW CREATE VIEW other.totals"), ""), "hidden")
	refusal := server.Connect(servertest.As("guest", "")).Error("SELECT SUM_DURING(secrt, 5 SECONDS) FROM other.s")
	require.Contains(t, refusal.Message, "denied")
}

func TestSilenceReachesASubscriber(t *testing.T) {
	server := servertest.Start(t)
	c := server.Connect()
	c.Script(`
		CREATE STREAM beats (device VARCHAR(8)) KEY device;
		CREATE PATTERN silent AS EVENT beats WHEN NEVER(TRUE, 2 SECONDS) RETURN device, _time AS heard;
		INSERT INTO beats VALUES ('pump');
	`)
	row := c.Query("SUBSCRIBE silent AFTER 0 LIMIT 1 TIMEOUT 1 MINUTE").Only("device", "heard", "match_time").Rows[0]
	received := time.Now()
	heard, err := time.Parse(time.DateTime, row[1])
	require.NoError(t, err)
	due := heard.Add(2 * time.Second)
	require.Equal(t, []string{"pump", row[1], instantText(due.UnixMicro())}, row)
	require.True(t, received.After(due), "the match came before its time")
	t.Log("arrived after", received.Sub(due))
}

// The readings are those of the Numenta Anomaly Benchmark, which is not part of this repository.
func TestAFailingMachineRunsColdThreeTimes(t *testing.T) {
	file, err := os.Open("../../../shared/data/machine_temperature.csv")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("machine_temperature.csv is not beside the checkout")
	}
	require.NoError(t, err)
	defer file.Close()
	records, err := csv.NewReader(file).ReadAll()
	require.NoError(t, err)
	var rows []string
	for _, record := range records[1:] {
		rows = append(rows, fmt.Sprintf("('%s', %s)", record[0], record[1]))
	}

	const query = "EVENT readings WHEN value < 50 DURING LAST 2 HOURS"
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM readings (ts DATETIME, value DOUBLE) TIME ts")
	c.Exec("CREATE PATTERN early AS " + query)
	c.Exec("INSERT INTO readings VALUES " + strings.Join(rows, ", "))
	c.Exec("CREATE PATTERN late AS " + query)
	for _, source := range []string{"early", "late", "(" + query + ") m"} {
		want := []string{"2013-12-16 11:50:00", "2014-02-03 11:00:00", "2014-02-07 23:15:00"}
		require.Equal(t, want, c.Lines("SELECT match_time FROM "+source), source)
	}
}
