package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"
)

// longestDelay is no less than any MAX DELAY in the script.
const longestDelay = 6 * time.Second

const simulationSchema = `
CREATE STREAM a (id BIGINT PRIMARY KEY, ts DATETIME, k INT, v INT) TIME ts KEY k LATENESS 2 SECONDS;
CREATE STREAM b (id BIGINT, ts DATETIME, k INT, v INT) TIME ts KEY k MAX DELAY 4 SECONDS;
CREATE STREAM c (id BIGINT, k INT, v INT) KEY k;
CREATE TABLE limits (k INT PRIMARY KEY, top INT);
CREATE PATTERN listed AS EVENT a WHERE v > (SELECT top FROM limits WHERE limits.k = a.k) RETURN k, id;
CREATE PATTERN bars AS EVENT b WINDOW TUMBLE 2 SECONDS RETURN k, LAST(id) AS id, MAX(v) AS v;
CREATE PATTERN alarms AS EVENT c WHEN NEVER(v > 3, 2 SECONDS) REPEAT EVERY 3 SECONDS WITH RESOLVED RETURN k, id;
CREATE PATTERN base AS EVENT SEQ(a x, !(b y)) WHERE [k] WITHIN 3 SECONDS RETURN x.k, x.id;
CREATE PATTERN rises AS SELECT k, id FROM b MATCH_RECOGNIZE (PARTITION BY k ALL ROWS PER MATCH PATTERN (x y+) WITHIN 2 SECONDS DEFINE y AS v > PREV(v));
`

var simulationStreams = []string{"a", "b", "c"}

// simulationQueries all return k and id, so that any can replace any other. Each takes a threshold for v.
var simulationQueries = []string{
	"EVENT SEQ(a x, b y) WHERE [k] AND x.v > %d WITHIN 6 SECONDS RETURN x.k, y.id",
	"EVENT SEQ(b x, !(b y)) WHERE [k] AND x.v > %d WITHIN 3 SECONDS RETURN x.k, x.id",
	"EVENT SEQ(c x, !(b y), c z) WHERE [k] AND z.v > %d WITHIN 9 SECONDS SUPPRESS FOR 2 SECONDS RETURN x.k, z.id",
	"EVENT SEQ(a+ x[], ANY(b, c) y) WHERE [k] AND x[i].v >= x[i-1].v AND y.v > %d WITHIN 8 SECONDS STRATEGY skip_till_next_match RETURN y.k, y.id",
	"EVENT SEQ(base x, a y) WHERE [k] AND y.v > %d WITHIN 5 SECONDS RETURN y.k, x.id",
	"EVENT SEQ(a x) WHERE COUNT_DURING(x.v > %d, 5 SECONDS) > 1 RETURN x.k, x.id",
	"EVENT c WHEN NEVER(v > %d, 3 SECONDS) RETURN k, id",
	"EVENT b WHEN v > %d DURING LAST 2 SECONDS AND THEN AT_LEAST_ONCE(v < 5, 2 SECONDS) RETURN k, id",
	"SELECT k, id FROM a MATCH_RECOGNIZE (PARTITION BY k MEASURES LAST(id) AS id PATTERN (x y+) WITHIN 5 SECONDS DEFINE x AS v > %d, y AS v < PREV(v))",
	"SELECT k, id FROM (SELECT * FROM b WHERE v > %d) MATCH_RECOGNIZE (PARTITION BY k ALL ROWS PER MATCH AFTER MATCH SKIP TO NEXT ROW " +
		"PATTERN ((x | y)+ z?) WITHIN 3 SECONDS DEFINE x AS SUM(v) < 15, y AS v < FIRST(v))",
	"SELECT k, id FROM c MATCH_RECOGNIZE (PARTITION BY k MEASURES MATCH_NUMBER() AS id PATTERN (PERMUTE(x, y+)) DEFINE x AS v > %d, y AS v < 6)",
	"SELECT k, id FROM base MATCH_RECOGNIZE (PARTITION BY k MEASURES MAX(id) AS id PATTERN (x y*) WITHIN 4 SECONDS DEFINE x AS id %% 6 >= %d)",
	"EVENT SEQ(rises x, a y) WHERE [k] AND y.v > %d WITHIN 5 SECONDS RETURN y.k, x.id",
	"EVENT SEQ(a x BY k, OPTIONAL(b+ y[] BY v), a z BY v) WHERE x.v > %d WITHIN 6 SECONDS STRATEGY skip_till_next_match RETURN x.k, z.id",
	"EVENT SEQ(b x, !(a y) UNTIL x.ts + INTERVAL x.v SECOND) WHERE [k] AND x.v > %d RETURN x.k, x.id",
	"EVENT a WHERE v > %d WINDOW HOP 5 SECONDS EVERY 2 SECONDS HAVING MEDIAN(v) > 3 RETURN k, FIRST(id) AS id",
	"EVENT c WHERE v > %d WINDOW SESSION 2 SECONDS RETURN k, COUNT(DISTINCT v) AS id",
	"EVENT SEQ(bars x, alarms y) WHERE [k] AND x.v > %d AND y.match_state = 'resolved' WITHIN 9 SECONDS RETURN y.k, x.id",
	"EVENT b WHEN v > %d DURING LAST 1 SECOND EXPIRE AFTER 5 SECONDS REPEAT EVERY 2 SECONDS RETURN k, id",
	"EVENT SEQ(listed x, b y) WHERE [k] AND y.v > %d AND y.v NOT IN (SELECT top FROM limits) WITHIN 5 SECONDS RETURN y.k, x.id",
	"EVENT c WHEN AT_LEAST_TIMES(v > %d + (SELECT COUNT(*) FROM limits WHERE top > 4), 2, 4 SECONDS) RETURN k, id",
}

// script makes random statements. One that takes effect twice is told from one that does once.
type script struct {
	*rand.Rand
	now    func() time.Time
	lastID int
}

// next returns statements that take effect together.
func (s *script) next() []string {
	pattern := fmt.Sprint("p", s.IntN(5))
	switch roll := s.IntN(100); {
	case roll < 38:
		return []string{s.insert()}
	case roll < 46:
		return []string{s.edit()}
	case roll < 60:
		return []string{"BEGIN", s.insert(), pick(s.Rand, s.insert, s.edit)(), pick(s.Rand, "COMMIT", "COMMIT", "ROLLBACK")}
	case roll < 75:
		query := fmt.Sprintf(pick(s.Rand, simulationQueries...), s.IntN(6))
		s.lastID++ // makes each definition's text its own
		made := fmt.Sprintf("CAST(%d AS SIGNED) AS made, ", s.lastID)
		query = strings.NewReplacer(" RETURN ", " RETURN "+made, "SELECT k", "SELECT "+made+"k").Replace(query)
		return []string{fmt.Sprintf("CREATE OR REPLACE PATTERN %s %s AS %s", pattern, pick(s.Rand, "", "", "FROM NOW"), query)}
	case roll < 87:
		return []string{fmt.Sprintf("ALTER PATTERN %s %s", pattern, pick(s.Rand, "PAUSE", "RESUME", "RESUME", "REBUILD"))}
	case roll < 89:
		return []string{"DROP PATTERN IF EXISTS " + pattern}
	case roll < 93:
		return []string{fmt.Sprintf("ADVANCE STREAM a TO '%s'", s.time())}
	case roll < 97:
		return []string{fmt.Sprintf("DELETE FROM %s WHERE id %% 7 = %d", pick(s.Rand, simulationStreams...), s.IntN(7))}
	default:
		return []string{fmt.Sprintf("ALTER STREAM %s %d SECONDS", pick(s.Rand, "a LATENESS", "b LATENESS", "b MAX DELAY"), 1+s.IntN(5))}
	}
}

// edit always changes the table, so that it can be told whether it took effect.
func (s *script) edit() string {
	return fmt.Sprintf("INSERT INTO limits VALUES (%d, %d) ON DUPLICATE KEY UPDATE top = (top + 3) %% 10", s.IntN(4), s.IntN(10))
}

func (s *script) insert() string {
	stream := pick(s.Rand, simulationStreams...)
	rows := make([]string, 1+s.IntN(pick(s.Rand, 2, 6, 20)))
	for i := range rows {
		s.lastID++
		id, at := s.lastID, ""
		if stream == "a" && s.IntN(10) == 0 {
			id = 1 + s.IntN(id) // perhaps a retry
		}
		if stream != "c" {
			at = "'" + s.time() + "', "
		}
		rows[i] = fmt.Sprintf("(%d, %s%d, %d)", id, at, s.IntN(4), s.IntN(10))
	}
	return fmt.Sprintf("INSERT IGNORE INTO %s VALUES %s", stream, strings.Join(rows, ", "))
}

// time is around now: out of order, and sometimes late.
func (s *script) time() string {
	return s.now().Add(time.Duration(1-s.IntN(pick(s.Rand, 3, 3, 9))) * time.Second).UTC().Format(time.DateTime)
}

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }
