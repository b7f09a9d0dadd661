package e2e

import (
	"context"
	"database/sql"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

// patience is how long a test waits for what should come at once.
const patience = time.Minute

// subscription is an open SUBSCRIBE. Once it exists, no match can be missed.
type subscription struct {
	t    *testing.T
	rows *sql.Rows
	// hangUp drops the connection.
	hangUp context.CancelFunc
}

func subscribe(t *testing.T, c *servertest.Client, statement string, arguments ...any) subscription {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	rows, err := c.QueryContext(ctx, statement, arguments...)
	require.NoError(t, err)
	return subscription{t, rows, cancel}
}

// next returns the next match's id and its first result column.
func (s subscription) next() string {
	s.t.Helper()
	require.True(s.t, s.rows.Next(), "the subscription ended: %v", s.rows.Err())
	row, err := servertest.ScanRow(s.rows)
	require.NoError(s.t, err)
	return row[0] + ":" + row[3]
}

// end returns MySQL's number for the error that ended the subscription, or 0.
func (s subscription) end() uint16 {
	s.t.Helper()
	require.False(s.t, s.rows.Next())
	if s.rows.Err() == nil {
		return 0
	}
	var refusal *mysql.MySQLError
	require.ErrorAs(s.t, s.rows.Err(), &refusal)
	return refusal.Number
}

func serverWithPattern(t *testing.T) (*servertest.Server, *servertest.Client) {
	t.Parallel()
	server := servertest.Start(t)
	c := server.Connect()
	c.Script(`CREATE STREAM e (v INT);
		CREATE PATTERN big AS EVENT e WHERE v > 5 RETURN v;
		INSERT INTO e VALUES (6), (7), (1);`)
	return server, c
}

// awaitProcess waits until some, or no, connection runs a statement that is LIKE a pattern.
func awaitProcess(t *testing.T, c *servertest.Client, like string, running bool) {
	t.Helper()
	require.Eventually(t, func() bool {
		found, err := c.Try(t.Context(), "SELECT id FROM information_schema.processlist WHERE info LIKE ?", like)
		return err == nil && len(found.Rows) > 0 == running
	}, patience, 5*time.Millisecond)
}

func TestSubscribeDeliversEachMatchAtOnce(t *testing.T) {
	server, c := serverWithPattern(t)
	text := subscribe(t, server.Connect(), "SUBSCRIBE big LIMIT 2")
	resumed := subscribe(t, server.Connect(), "SUBSCRIBE big AFTER ? LIMIT ?", 1, 3.0)
	query := subscribe(t, server.Connect(), "SUBSCRIBE EVENT e WHERE v > ? RETURN v * 2 AS w LIMIT 1", 8)
	require.Equal(t, "2:7", resumed.next())
	c.Exec("INSERT INTO e VALUES (8)")
	require.Equal(t, []string{"3:8", "3:8"}, []string{text.next(), resumed.next()})
	c.Exec("INSERT INTO e VALUES (9), (10)")
	require.Equal(t, []string{"4:9", "4:9", "1:18"}, []string{text.next(), resumed.next(), query.next()})
	require.Zero(t, text.end()+resumed.end()+query.end())
}

func TestSubscribeAsALongPoll(t *testing.T) {
	server, c := serverWithPattern(t)
	require.Equal(t, []string{"1", "2"}, c.Query("SUBSCRIBE big AFTER 0 TIMEOUT 1 HOUR").Only("match_id").Lines())
	require.Empty(t, c.Lines("SUBSCRIBE big TIMEOUT ? SECONDS", 0.01))
	require.Empty(t, c.Lines("SUBSCRIBE big LIMIT 0"))
	require.Contains(t, c.Error("SUBSCRIBE big AFTER 3").Message, "beyond the last")
	poll := subscribe(t, server.Connect(), "SUBSCRIBE big WHERE v > 10 AFTER 0 TIMEOUT 1 HOUR")
	c.Exec("INSERT INTO e VALUES (9)")
	c.Exec("INSERT INTO e VALUES (11)")
	require.Equal(t, "4:11", poll.next())
	require.Zero(t, poll.end())
}

func TestSubscribeFilterReadsTablesAtDelivery(t *testing.T) {
	server, c := serverWithPattern(t)
	c.Exec("CREATE STREAM allowed (v INT)")
	require.EqualValues(t, 1054, c.Error("SUBSCRIBE big WHERE w = 1").Number)
	filtered := subscribe(t, server.Connect(servertest.In("")), "SUBSCRIBE sequent.big WHERE big.v NOT IN (SELECT v FROM sequent.allowed)")
	c.Exec("INSERT INTO e VALUES (8)")
	require.Equal(t, "3:8", filtered.next())
	c.Exec("INSERT INTO allowed VALUES (8)")
	c.Exec("INSERT INTO e VALUES (8), (9)")
	require.Equal(t, "5:9", filtered.next())
}

func TestWhatEndsASubscription(t *testing.T) {
	server, c := serverWithPattern(t)
	listener := server.Connect()
	id := listener.Value("SELECT CONNECTION_ID()")
	killed := subscribe(t, listener, "SUBSCRIBE big")
	c.Exec("KILL QUERY " + id)
	require.EqualValues(t, 1317, killed.end())

	orphaned := subscribe(t, listener, "SUBSCRIBE big AFTER ?", 2)
	c.Exec("DROP PATTERN big")
	require.NotZero(t, orphaned.end())
	require.Equal(t, id, listener.Value("SELECT CONNECTION_ID()"))

	subscribe(t, listener, "SUBSCRIBE EVENT e").hangUp()
	awaitProcess(t, c, "SUBSCRIBE%", false)

	open := subscribe(t, server.Connect(), "SUBSCRIBE EVENT e")
	require.NoError(t, server.Close())
	require.EqualValues(t, 1053, open.end())
}

func TestSubscribeToARowPattern(t *testing.T) {
	server, c := serverWithPattern(t)
	rises := subscribe(t, server.Connect(),
		"SUBSCRIBE SELECT * FROM e MATCH_RECOGNIZE (MEASURES SUM(v) AS total PATTERN (a b+ c??) DEFINE a AS v > ?, b AS v > PREV(v)) LIMIT ?", 10, 1)
	c.Exec("INSERT INTO e VALUES (20), (30)")
	c.Exec("INSERT INTO e VALUES (40), (0)")
	require.Equal(t, "1:90", rises.next())
	require.Zero(t, rises.end())
}
