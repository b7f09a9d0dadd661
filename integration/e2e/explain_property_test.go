package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

var explainRounds = flag.Uint64("explain-rounds", 13, "how many random histories the test of explanations tries")

// explainedQueries all return the ids of a match's first and last event, so that any can replace another.
// In those over pairs, several inner matches share their last event, and the id tells them apart. Time alone decides those of lone.
var explainedQueries = []string{
	"EVENT SEQ(a x, b y) WHERE [k] WITHIN 6 SECONDS RETURN %[1]sx.id%[2]sy.id%[3]s",
	"EVENT SEQ(a x, !(c z), b y) WHERE [k] WITHIN 8 SECONDS RETURN %[1]sx.id%[2]sy.id%[3]s",
	"EVENT SEQ(!(c z), a x, b y) WHERE x.v < y.v WITHIN 5 SECONDS STRATEGY skip_till_next_match RETURN %[1]sx.id%[2]sy.id%[3]s",
	"EVENT SEQ(a x, !(b y)) WHERE [k] WITHIN 4 SECONDS SUPPRESS FOR 3 SECONDS RETURN %[1]sx.id%[2]sx.id%[3]s",
	"EVENT SEQ(a+ x[], OPTIONAL(c z), b y) WHERE [k] WITHIN 7 SECONDS STRATEGY skip_till_next_match AFTER MATCH SKIP PAST LAST EVENT RETURN %[1]sx[1].id%[2]sy.id%[3]s",
	"EVENT a WHEN v > 1 DURING LAST 3 SECONDS RETURN %[1]sid%[2]sid%[3]s",
	"EVENT b WHEN v > 0 AT LEAST 2 TIMES DURING LAST 5 SECONDS RETURN %[1]sid%[2]sid%[3]s",
	"SELECT %[1]sf%[2]sl%[3]s FROM a MATCH_RECOGNIZE (PARTITION BY k MEASURES FIRST(x.id) AS f, LAST(y.id) AS l PATTERN (x y+) WITHIN 6 SECONDS DEFINE y AS v >= PREV(v))",
	"EVENT SEQ(pairs x, c y) WHERE [k] WITHIN 5 SECONDS RETURN %[1]sx.id%[2]sy.id%[3]s",
	"EVENT pairs WHEN id %% 2 = 0 RETURN %[1]sid%[2]sid%[3]s",
	"SELECT %[1]sf%[2]sl%[3]s FROM pairs MATCH_RECOGNIZE (MEASURES x.id AS f, y.id AS l PATTERN (x y) WITHIN 3 SECONDS DEFINE y AS y.id > x.id)",
	"EVENT SEQ(lone x, b y) WHERE [k] WITHIN 5 SECONDS RETURN %[1]sx.id%[2]sy.id%[3]s",
	"EVENT lone WHEN id %% 2 = 0 RETURN %[1]sid%[2]sid%[3]s",
}

// explainTrial is a history of one pattern, whose explanations are held against its table.
type explainTrial struct {
	*rand.Rand
	t      *testing.T
	client *servertest.Client
	log    []string
	// events counts them, and now is the second that they come around.
	events, now int
	mayErase    bool
	// settled has the events that were said to have no match, since the pattern was last defined.
	settled map[string]bool
}

type namedEvent struct {
	Seq      json.Number `json:"_seq"`
	Variable string
}

func TestExplanationsSpeakOfTheTable(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	for seed := *firstSeed; seed < *firstSeed+*explainRounds; seed++ {
		database := fmt.Sprint("round", seed)
		trial := &explainTrial{Rand: rand.New(rand.NewPCG(seed, 19)), t: t, client: server.Connect(), now: 100, mayErase: seed%4 == 3}
		trial.exec("CREATE DATABASE " + database)
		trial.exec("USE " + database)
		for _, stream := range []string{"a", "b", "c"} {
			trial.exec("CREATE STREAM " + stream + " (id INT, t INT, k INT, v INT) TIME t SECONDS KEY k" + trial.oneOf("", "", " LATENESS 2 SECONDS"))
		}
		for range 8 {
			trial.insert()
		}
		trial.exec("CREATE PATTERN pairs FROM NOW AS EVENT SEQ(a x, b y) WHERE [k] WITHIN 5 SECONDS RETURN x.k, x.id")
		trial.exec("CREATE PATTERN lone AS EVENT SEQ(a x, b y, !(c z) FOR 2 SECONDS) WHERE [k] WITHIN 4 SECONDS STRATEGY skip_till_next_match RETURN x.k, x.id")
		trial.define(int(seed))
		for step := range 60 {
			if trial.step(); step%20 == 19 {
				trial.check()
			}
		}
		if seed%3 == 0 {
			trial.client.Disconnect()
			server.Restart()
			trial.client = server.Connect(servertest.In(database))
		}
		promised := trial.check()
		trial.exec("ALTER PATTERN p REBUILD")
		clear(trial.settled)
		started, _ := trial.table()
		for seq, explanation := range promised {
			require.Equal(t, strings.Contains(explanation, "would match it"), started[seq], "%s\n%s", explanation, trial)
		}
		trial.check()
	}
}

func (x *explainTrial) String() string { return strings.Join(x.log, ";\n") }

func (x *explainTrial) exec(statement string) {
	x.log = append(x.log, statement)
	x.client.Exec(statement)
}

func (x *explainTrial) oneOf(choices ...string) string { return choices[x.IntN(len(choices))] }

func (x *explainTrial) insert() {
	x.events++
	x.now += x.IntN(2)
	second := x.now
	if x.IntN(5) == 0 {
		second -= x.IntN(7)
	}
	x.exec(fmt.Sprintf("INSERT INTO %s VALUES (%d, %d, %d, %d)", x.oneOf("a", "a", "a", "b", "b", "c"), x.events, second, x.IntN(2), x.IntN(4)))
}

func (x *explainTrial) define(choice int) {
	query := fmt.Sprintf(explainedQueries[choice%len(explainedQueries)], "CAST(", " AS SIGNED) AS first_id, CAST(", " AS SIGNED) AS last_id")
	x.exec("CREATE OR REPLACE PATTERN p" + x.oneOf("", "", " FROM NOW") + " AS " + query)
	x.settled = map[string]bool{}
}

func (x *explainTrial) step() {
	switch choice := x.IntN(40); {
	case choice < 2:
		x.define(x.Int())
	case choice < 3:
		x.exec("ALTER PATTERN p REBUILD")
		clear(x.settled)
	case choice < 6:
		x.exec("ALTER PATTERN p " + x.oneOf("PAUSE", "RESUME", "RESUME"))
	case choice < 7:
		x.exec(fmt.Sprintf("CREATE OR REPLACE PATTERN pairs AS EVENT SEQ(a x, b y) WHERE [k] WITHIN %d SECONDS RETURN x.k, x.id", 2+x.IntN(5)))
		clear(x.settled)
	case choice < 10 && x.mayErase:
		x.exec(fmt.Sprintf("DELETE FROM %s WHERE id = %d", x.oneOf("a", "b", "c"), x.events-x.IntN(6)))
	default:
		x.insert()
	}
}

// table returns the events that started a row, and those that are in one.
func (x *explainTrial) table() (started, joined map[string]bool) {
	started, joined = map[string]bool{}, map[string]bool{}
	for _, row := range x.client.Query("SELECT match_events FROM p").Rows {
		for i, e := range x.named(row[0]) {
			started[e.Seq.String()] = started[e.Seq.String()] || i == 0
			joined[e.Seq.String()] = true
		}
	}
	return started, joined
}

func (x *explainTrial) named(matchEvents string) (events []namedEvent) {
	require.NoError(x.t, json.Unmarshal([]byte(matchEvents), &events))
	return events
}

// check returns the explanations that say what REBUILD would do, by _seq.
func (x *explainTrial) check() (promised map[string]string) {
	promised = map[string]string{}
	started, joined := x.table()
	pending := x.client.Lines("SELECT _seq FROM pending('p') AS t WHERE state = 'open'")
	last, _ := strconv.Atoi(x.client.Value("SELECT MAX(_seq) FROM (SELECT _seq FROM a UNION SELECT _seq FROM b UNION SELECT _seq FROM c) AS e"))
	for n := max(last-x.events, 0) + 1; n <= last; n++ {
		seq := strconv.Itoa(n)
		result, err := x.client.Try(x.t.Context(), "EXPLAIN MISS p FOR "+seq)
		if err != nil {
			require.ErrorContains(x.t, err, "no such event", x)
			require.False(x.t, joined[seq], "_seq %s\n%s", seq, x)
			continue
		}
		verdict, explanation := result.Rows[0][1], result.Rows[0][4]
		context := fmt.Sprintf("_seq %s: %s: %s\n%s", seq, verdict, explanation, x)
		require.Equal(x.t, started[seq], verdict == "matched", context)
		require.Equal(x.t, joined[seq] && !started[seq], slices.ContainsFunc(result.Rows, func(row []string) bool { return row[1] == "in match" }), context)
		if x.mayErase {
			continue
		}
		require.NotRegexp(x.t, "erased|no such row|no longer give|cannot be run", explanation, context)
		require.False(x.t, slices.Contains(pending, seq) && verdict == "no match", context)
		require.False(x.t, x.settled[seq] && verdict != "no match", context)
		x.settled[seq] = verdict == "no match"
		if strings.Contains(explanation, "it begins a match") && strings.HasSuffix(explanation, "would match it.") || strings.HasSuffix(explanation, "would remove the row.") {
			promised[seq] = explanation
		}
	}
	x.checkFunnel()
	x.checkTimelines()
	return promised
}

func (x *explainTrial) checkFunnel() {
	funnel := x.client.Query("EXPLAIN ANALYZE p").Only("measure", "count").Lines()
	require.Contains(x.t, funnel, "matches | "+x.client.Value("SELECT COUNT(*) FROM p"), x)
	if !x.mayErase {
		require.NotRegexp(x.t, "rows (not found|missing|dropped)", strings.Join(funnel, "\n"), x)
	}
}

func (x *explainTrial) checkTimelines() {
	for _, row := range x.client.Query("SELECT match_id, match_events, first_id, last_id, match_time, match_version FROM p").Rows {
		context := fmt.Sprintf("match %s\n%s", row[0], x)
		timeline := "match_timeline('p', " + row[0] + ") AS t"
		var want []string
		for _, e := range x.named(row[1]) {
			want = append(want, e.Variable+" | "+e.Seq.String())
		}
		require.Equal(x.t, want, x.client.Lines("SELECT variable, _seq FROM "+timeline+" WHERE event_index IS NOT NULL"), context)
		ids := x.client.Lines("SELECT event->>'$.id' FROM " + timeline + " WHERE event_index IS NOT NULL")
		for i, id := range []string{ids[0], ids[len(ids)-1]} {
			if id != "NULL" || !x.mayErase {
				require.Equal(x.t, row[2+i], id, context)
			}
		}
		if !x.mayErase && x.client.Value("SELECT MIN(kind) FROM "+timeline) == "condition" {
			require.NotEmpty(x.t, x.client.Lines("SELECT 1 FROM timeline('p', ?, NULL, NULL, ?) AS t WHERE part_index = 0 AND holds AND from_time = ?",
				x.named(row[1])[0].Seq.String(), row[5], row[4]), context)
		}
	}
}
