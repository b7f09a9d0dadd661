package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/engine/sequence/sequencetest"
	"github.com/sequentdb/sequent/integration/servertest"
)

var sequenceRounds = flag.Uint64("sequence-rounds", 8, "how many random histories TestRandomSequences tries")

// TestRandomSequences holds live patterns, backtests and explanations to a brute-force matcher.
func TestRandomSequences(t *testing.T) {
	t.Parallel()
	server := servertest.Start(t)
	for seed := range *sequenceRounds {
		round := &sequenceRound{t: t, server: server, database: fmt.Sprintf("round%d", seed), random: rand.New(rand.NewPCG(seed, 2))}
		round.prepare()
		round.feed()
		for i, q := range round.queries {
			round.check(patternName(i), q)
		}
		round.client.Exec("DROP DATABASE " + round.database)
		round.client.Disconnect()
	}
}

// sequenceRound is some random queries over one random history.
type sequenceRound struct {
	t        *testing.T
	server   *servertest.Server
	client   *servertest.Client
	database string
	random   *rand.Rand
	queries  []*sequencetest.Query
	events   []sequencetest.Event
	clock    int64
}

func patternName(i int) string { return fmt.Sprintf("p%d", i) }

func secondsText(seconds int64) string { return time.Unix(seconds, 0).UTC().Format(time.DateTime) }

func (r *sequenceRound) prepare() {
	r.client = r.server.Connect()
	r.client.Script(fmt.Sprintf("CREATE DATABASE %s;\nUSE %[1]s;", r.database))
	options := fmt.Sprintf("LATENESS %d SECONDS", 1+r.random.IntN(3))
	for stream := range sequencetest.Streams {
		r.client.Exec(sequencetest.CreateStream(stream, options))
	}
	r.events = sequencetest.RandomEvents(r.random, 30)
	r.clock = r.events[len(r.events)-1].Time + 1 + r.random.Int64N(4)
	for range 12 {
		r.queries = append(r.queries, sequencetest.RandomQuery(r.random))
	}
}

// feed writes the events in random batches, with patterns created and the server restarted between them.
func (r *sequenceRound) feed() {
	created := 0
	createUpTo := func(count int) {
		for ; created < min(count, len(r.queries)); created++ {
			r.client.Exec(fmt.Sprintf("CREATE PATTERN %s AS %s", patternName(created), r.queries[created].SQL()))
		}
	}
	createUpTo(len(r.queries) / 2)
	for rest := r.events; len(rest) > 0; {
		size := min(len(rest), 1+r.random.IntN(6))
		r.insert(rest[:size])
		rest = rest[size:]
		createUpTo(created + r.random.IntN(2))
		if r.random.IntN(8) == 0 {
			r.client.Disconnect()
			r.server.Restart()
			r.client = r.server.Connect(servertest.In(r.database))
		}
	}
	createUpTo(len(r.queries))
	for _, stream := range sequencetest.Streams {
		r.client.Exec(fmt.Sprintf("ADVANCE STREAM %s TO '%s'", stream, secondsText(r.clock)))
	}
}

// insert commits events with their instants shuffled, which leaves event order as it is.
func (r *sequenceRound) insert(events []sequencetest.Event) {
	events, turn := slices.Clone(events), r.random.Perm(7)
	slices.SortStableFunc(events, func(a, b sequencetest.Event) int { return turn[a.Time%7] - turn[b.Time%7] })
	r.client.Exec("BEGIN")
	for _, e := range events {
		r.client.Exec(fmt.Sprintf("INSERT INTO %s VALUES %s", sequencetest.Streams[e.Stream], e.Row()))
	}
	r.client.Exec("COMMIT")
}

func (r *sequenceRound) check(name string, q *sequencetest.Query) {
	t, about := r.t, fmt.Sprintf("%s: %s\nevents %v\nclock %d", r.database, q.SQL(), r.events, r.clock)
	matches := q.Matches(r.events, r.clock)
	from := r.random.Int64N(r.clock)
	var want, wantRange strings.Builder
	for _, m := range matches {
		line := fmt.Sprintf("%s | %s | %s\n", secondsText(m.Start), secondsText(m.Time), m.Values)
		want.WriteString(line)
		if m.Time >= from {
			wantRange.WriteString(line)
		}
	}
	text := func(result servertest.Result) string { return strings.Join(append(result.Lines(), ""), "\n") }
	backtest := r.client.Query(q.SQL())
	require.Equal(t, want.String(), text(backtest), "backtest, %s", about)
	require.Equal(t, want.String(), text(r.client.Query("SELECT * FROM "+name).Only(backtest.Columns...)), "live, %s", about)
	require.Equal(t, wantRange.String(), text(r.client.Query(fmt.Sprintf("BACKTEST %s FROM '%s'", name, secondsText(from)))), "from %d, %s", from, about)
	require.Equal(t, fmt.Sprint(len(matches)), r.client.Value("SELECT COUNT(*) FROM ("+q.SQL()+") AS m"), "count, %s", about)

	e := r.events[r.random.IntN(len(r.events))]
	if len(matches) > 0 && r.random.IntN(2) == 0 {
		e = r.events[matches[r.random.IntN(len(matches))].FirstID-1]
	}
	if q.Reads(e.Stream) {
		seq := r.client.Value(fmt.Sprintf("SELECT _seq FROM %s WHERE id = %d", sequencetest.Streams[e.Stream], e.ID))
		verdict := r.client.Query(fmt.Sprintf("EXPLAIN MISS %s FOR %s", name, seq)).Only("outcome").Lines()[0]
		began := slices.ContainsFunc(matches, func(m sequencetest.Match) bool { return m.FirstID == e.ID })
		require.Equal(t, began, verdict == "matched", "event %d is %q, %s", e.ID, verdict, about)
	}
}
