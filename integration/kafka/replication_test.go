package kafka_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/storagetest"
)

const numbers = `CREATE STREAM e (id INT PRIMARY KEY, note LONGTEXT) TIME id SECONDS;
	CREATE PATTERN even AS EVENT e WHERE id % 2 = 0 RETURN id;
	INSERT INTO e (id) VALUES (1), (2), (3), (4);`

func TestInitRefusesAnUnfitTopic(t *testing.T) {
	t.Parallel()
	b, data := newBroker(t), t.TempDir()
	for _, unfit := range []struct {
		partitions             int32
		setting, value, reason string
	}{
		{1, "cleanup.policy", "compact", "compaction"},
		{1, "retention.ms", "86400000", "a retention limit (set retention.ms=-1)"},
		{1, "retention.bytes", "1000000000", "a retention limit (set retention.bytes=-1)"},
		{1, "unclean.leader.election.enable", "true", "unclean elections"},
		{1, "max.message.bytes", "100000", "too small a limit"},
		{2, "retention.ms", "-1", "has 2 partitions"},
		{1, "retention.ms", "-1", "has records"},
	} {
		g, settings := b.newGroup(), map[string]*string{"retention.ms": new("-1")}
		settings[unfit.setting] = &unfit.value
		_, err := b.admin.CreateTopic(t.Context(), unfit.partitions, -1, settings, g.name)
		require.NoError(t, err)
		if unfit.reason == "has records" {
			g.produce(0, "x")
		}
		eventually(t, func(t *assert.CollectT) { // a new topic takes a moment
			_, err = g.tryInit(data)
			require.ErrorContains(t, err, unfit.reason)
		})
	}
	g := b.newGroup()
	g.config.Snapshots = "file://" + filepath.Join(data, "FORMAT", "x")
	_, err := g.tryInit(data)
	require.ErrorContains(t, err, "FORMAT")
	require.ErrorContains(t, instance.DetachReplication(g.configFor(data)), "is no member's")
}

func TestInitAsksForReplicas(t *testing.T) {
	t.Parallel()
	for brokers, want := range map[int]string{1: "1 1", 2: "2 1", 4: "3 2"} {
		g := newFakeBroker(t, kfake.NumBrokers(brokers)).newGroup()
		warnings, err := g.tryInit(t.TempDir())
		require.NoError(t, err)
		require.Equal(t, brokers < 3, len(warnings) == 1, warnings)
		topics, err := g.admin.ListTopics(t.Context(), g.name)
		require.NoError(t, err)
		inSync := g.fake.TopicInfo(g.name).Configs["min.insync.replicas"]
		require.Equal(t, want, fmt.Sprint(topics[g.name].Partitions.NumReplicas(), " ", *inSync))
		_, err = g.tryInit(t.TempDir())
		require.ErrorContains(t, err, "has records")
	}
}

func TestAStandbyTakesOver(t *testing.T) {
	t.Parallel()
	g, single := newBroker(t).newGroup(), servertest.Start(t)
	g.config.Lease = time.Hour // so only a handover can do it
	single.Connect().Script(numbers)
	require.Empty(t, single.Connect().Lines("SHOW REPLICATION"))
	awaitAnswer(t, single.URL()+"/readyz", http.StatusOK, "ok")
	require.NoError(t, single.Close())
	require.ErrorContains(t, g.start(single.Config.Data).awaitStop(), "has a single server's data")

	one, c := g.begin(single.Config.Data)
	two := g.start(t.TempDir())
	two.awaitFollowing(one)
	c.Script("CREATE USER reader;\nGRANT SELECT ON sequent.even TO reader;")
	c.Exec("INSERT INTO e WITH RECURSIVE n (i) AS (SELECT 5 UNION ALL SELECT i + 1 FROM n WHERE i < 10) SELECT i, REPEAT(MD5(i), 40000) FROM n") // many records
	await(t, c, "SHOW REPLICATION", "member role term lag", one.SQLAddr.String()+" | primary | 1 | 0", two.SQLAddr.String()+" | standby | 1 | 0")
	awaitAnswer(t, one.URL()+"/metrics", http.StatusOK, `sequent_replication_role{role="primary"} 1`)
	awaitAnswer(t, two.URL()+"/metrics", http.StatusOK, "sequent_replication_last_snapshot_timestamp_seconds ")
	awaitAnswer(t, two.URL()+"/metrics", http.StatusOK, `sequent_replication_role{role="standby"} 1`)
	awaitAnswer(t, two.URL()+"/", http.StatusServiceUnavailable, "assets/console.js")
	awaitAnswer(t, two.URL()+"/api/session", http.StatusServiceUnavailable, `"code":1290,"message":"this server is a standby; the primary is `)
	awaitAnswer(t, two.URL()+"/healthz", http.StatusOK, "ok")
	awaitAnswer(t, two.URL()+"/ingest/sequent/e", http.StatusServiceUnavailable, one.SQLAddr.String())
	_, err := servertest.Dial(t, two.SQLAddr.String())
	require.Equal(t, &mysql.MySQLError{Number: 1290, Message: "this server is a standby; the primary is " + one.SQLAddr.String()}, err)
	const everything = "SELECT id, MD5(note), _seq FROM e"
	events := c.Lines(everything)
	require.Equal(t, []string{"1 | 2", "2 | 4", "3 | 6"}, c.Query("SUBSCRIBE even AFTER 0 LIMIT 3").Only("match_id", "id").Lines())

	require.NoError(t, one.Close())
	c = two.awaitPrimary()
	require.Equal(t, events, c.Lines(everything))
	require.EqualValues(t, 1, c.Exec("INSERT IGNORE INTO e (id) VALUES (10), (12)"))
	reader := servertest.Connect(t, two.SQLAddr.String(), servertest.As("reader", ""))
	require.Equal(t, []string{"4 | 8", "5 | 10", "6 | 12"}, reader.Query("SUBSCRIBE even AFTER 3 LIMIT 3").Only("match_id", "id").Lines())
	require.Contains(t, reader.Error("SHOW REPLICATION").Message, "REPLICATION CLIENT")

	_, err = instance.Start(g.configFor(one.data))
	require.ErrorContains(t, err, "sequent replication detach")
	g.config.Snapshots = "file://" + t.TempDir() // it needs none
	one = g.start(one.data)
	one.awaitFollowing(two)
	backup, restored := filepath.Join(t.TempDir(), "backup.zip"), t.TempDir()
	file, err := os.Create(backup)
	require.NoError(t, errors.Join(err, two.Primary().Engine.Store.Backup(file), file.Close(), storage.Restore(backup, restored)))
	require.NoError(t, two.Close())
	require.Equal(t, "6", one.awaitPrimary().Value("SELECT COUNT(*) FROM even"))
	require.EqualValues(t, 3, one.Group().Term)
	require.Equal(t, "6", g.alone(restored).Value("SELECT COUNT(*) FROM even"))
}

func TestWithoutKafkaWritesWaitAndReadsGoOn(t *testing.T) {
	t.Parallel()
	g := newFakeBroker(t).newGroup()
	isDown := g.outageSwitch()
	one, c := g.begin(t.TempDir())
	two := g.start(t.TempDir())
	two.awaitFollowing(one)
	c.Script(numbers + `
		CREATE TABLE list (id INT PRIMARY KEY);
		INSERT INTO list VALUES (2);
		CREATE STREAM beats (k INT) KEY k;
		CREATE PATTERN quiet AS EVENT beats WHEN NEVER(TRUE, 1 HOUR);`)
	reads := []string{
		"SELECT * FROM e", "SELECT * FROM even", "SELECT * FROM list", "SELECT * FROM quiet", "BACKTEST even", "SHOW STREAMS", "SUBSCRIBE even AFTER 0 LIMIT 2",
		"EVENT e WHERE id IN (SELECT id FROM list)", "SELECT name, state, matches FROM information_schema.patterns",
	}
	var before []servertest.Result
	for _, read := range reads {
		before = append(before, c.Query(read))
	}

	isDown.Store(true)
	writes := []string{"INSERT INTO list VALUES (4)", "INSERT INTO e (id) VALUES (6)", "INSERT INTO beats VALUES (1)", "ALTER PATTERN quiet REBUILD", "CREATE STREAM more (k INT)"}
	answers := make(chan error, len(writes))
	for _, write := range writes {
		own := servertest.Connect(t, one.SQLAddr.String())
		go func() {
			_, err := own.Try(t.Context(), write)
			answers <- err
		}()
	}
	awaitAnswer(t, one.URL()+"/healthz", http.StatusServiceUnavailable, "writes wait for Kafka")
	awaitAnswer(t, one.URL()+"/readyz", http.StatusServiceUnavailable, "cannot use the Kafka brokers at "+g.fake.ListenAddrs()[0])
	awaitAnswer(t, two.URL()+"/healthz", http.StatusServiceUnavailable, "cannot use the Kafka brokers")
	require.Contains(t, cell(c, "SHOW REPLICATION", "error"), "writes wait for Kafka")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for i, read := range reads {
		got, err := servertest.Connect(t, one.SQLAddr.String()).Try(ctx, read)
		require.NoError(t, err, read)
		if i < len(reads)-1 { // the last may see the REBUILD begin
			require.Equal(t, before[i], got, read)
		}
	}
	require.Empty(t, answers)

	isDown.Store(false)
	for range writes {
		require.NoError(t, <-answers)
	}
	require.Equal(t, "3", one.awaitPrimary().Value("SELECT COUNT(*) FROM even"))
	awaitAnswer(t, two.URL()+"/healthz", http.StatusOK, "ok")
	require.EqualValues(t, 1, two.Group().Term)
}

// Producers could not write meanwhile, so they get MAX DELAY to catch up.
func TestNoFalseAbsenceAfterAnOutageOrAFailover(t *testing.T) {
	t.Parallel()
	g := newFakeBroker(t).newGroup()
	isDown := g.outageSwitch()
	var seconds atomic.Int64
	g.wall = func() time.Time { return time.Unix(seconds.Load(), 0) }
	one, c := g.begin(t.TempDir())
	two := g.start(t.TempDir())
	seconds.Store(100)
	c.Script(`CREATE STREAM beats (t INT, k INT) TIME t SECONDS KEY k MAX DELAY 10 SECONDS;
		CREATE PATTERN missed AS EVENT SEQ(beats a, !(beats b)) WHERE [k] WITHIN 30 SECONDS RETURN a.t;
		INSERT INTO beats VALUES (100, 1);`)
	isDown.Store(true)
	awaitAnswer(t, one.URL()+"/readyz", http.StatusServiceUnavailable, "writes wait")
	seconds.Store(160)
	isDown.Store(false)
	require.Empty(t, one.awaitPrimary().Lines("SELECT t FROM missed"))
	c.Exec("INSERT INTO beats VALUES (120, 1), (140, 1), (160, 1)")

	require.NoError(t, two.Close())
	require.NoError(t, one.Close())
	seconds.Store(220)
	c = g.start(two.data).awaitPrimary()
	require.Empty(t, c.Lines("SELECT t FROM missed"))
	c.Exec("INSERT INTO beats VALUES (180, 1)")
	seconds.Store(230)
	require.Equal(t, []string{"180"}, c.Lines("SELECT t FROM missed"))
}

func TestSnapshotsAndTheLogStayBounded(t *testing.T) {
	t.Parallel()
	g := newBroker(t).newGroup()
	g.config.SnapshotInterval = time.Millisecond
	one, c := g.begin(t.TempDir())
	away := g.start(t.TempDir())
	away.awaitFollowing(one)
	require.NoError(t, away.Close())
	ends, err := g.admin.ListEndOffsets(t.Context(), g.name)
	require.NoError(t, err)
	c.Script(numbers)
	c.Exec("INSERT INTO e WITH RECURSIVE n (i) AS (SELECT 5 UNION ALL SELECT i + 1 FROM n WHERE i < 200) SELECT a.i * 1000 + b.i, SHA2(a.i * 1000 + b.i, 256) FROM n a, n b")

	// Once Pebble has settled, three snapshots take little more room than one.
	eventually(t, func(t *assert.CollectT) {
		starts, err := g.admin.ListStartOffsets(g.t.Context(), g.name)
		require.NoError(t, err)
		require.Greater(t, starts[g.name][0].Offset, ends[g.name][0].Offset+20)
		require.Len(t, g.objects("*.json"), 3)
		tables, err := filepath.Glob(filepath.Join(one.data, "*.sst"))
		require.NoError(t, err)
		require.Greater(t, sizeOf(tables), int64(1<<20))
		require.Less(t, sizeOf(g.objects("*")), sizeOf(tables)*3/2)
	})
	away = g.start(away.data)
	away.awaitFollowing(one)
	c.Exec("INSERT INTO e (id) VALUES (1000000)")
	want := c.Lines("SELECT COUNT(*), SUM(CRC32(note)) FROM e")
	require.NoError(t, one.Close())
	require.Equal(t, want, away.awaitPrimary().Lines("SELECT COUNT(*), SUM(CRC32(note)) FROM e"))
}

func sizeOf(paths []string) (size int64) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			size += info.Size()
		}
	}
	return size
}

func TestAMemberStopsAtAnotherLog(t *testing.T) {
	t.Parallel()
	g := newFakeBroker(t).newGroup()
	one, c := g.begin(t.TempDir())
	two := g.start(t.TempDir())
	two.awaitFollowing(one)
	c.Script(numbers)
	g.produce(0, "someone's mistake")
	c.Exec("INSERT INTO e (id) VALUES (6)")

	other := g.newGroup()
	_, err := other.tryInit(t.TempDir())
	require.NoError(t, errors.Join(err, two.Close()))
	require.ErrorContains(t, other.start(two.data).awaitStop(), "is not the one that this directory follows")
	elsewhere := newFakeBroker(t, kfake.ClusterID("elsewhere"), kfake.SeedTopics(1, g.name)).newGroup()
	elsewhere.config.Kafka["topic"] = g.name
	require.ErrorContains(t, elsewhere.start(two.data).awaitStop(), "the brokers are of elsewhere")

	_, err = g.admin.DeleteTopic(t.Context(), g.name)
	require.NoError(t, err)
	require.ErrorContains(t, g.start(two.data).awaitStop(), "does not exist")
	require.ErrorContains(t, one.awaitStop(), "does not exist")
	g.create(1)
	require.ErrorContains(t, g.start(one.data).awaitStop(), "was deleted and made again")
	require.Empty(t, g.consume())
	require.Equal(t, "3", g.alone(one.data).Value("SELECT COUNT(*) FROM even"))
}

// Brokers that have lost records are played by a copy of the directory whose position is changed.
func TestAMemberStopsAtALogThatHasLostRecords(t *testing.T) {
	t.Parallel()
	g := newFakeBroker(t).newGroup()
	one, c := g.begin(t.TempDir())
	c.Script(numbers)
	require.NoError(t, one.Close())
	for _, change := range []struct{ field, reason string }{{"next", "it ends before"}, {"last", "is another"}, {"sum", "follows another history"}, {"number", "records are missing"}} {
		data := t.TempDir()
		require.NoError(t, os.CopyFS(data, os.DirFS(one.data)))
		replica, err := storage.OpenReplica(data, storage.Options{})
		require.NoError(t, err)
		position, err := replica.Position()
		require.NoError(t, err)
		changed := map[string]string{"number": "1"}[change.field]
		position = regexp.MustCompile(`"`+change.field+`":\d+`).ReplaceAll(position, fmt.Appendf(nil, "%q:%s", change.field, cmp.Or(changed, "99999")))
		require.NoError(t, errors.Join(replica.SetPosition(position), replica.Close()))
		require.ErrorContains(t, g.start(data).awaitStop(), change.reason)
		require.Equal(t, "2", g.alone(data).Value("SELECT COUNT(*) FROM even"))
	}
}

func TestAMemberStopsAtANewerFormat(t *testing.T) {
	t.Parallel()
	g := newFakeBroker(t).newGroup()
	one, c := g.begin(t.TempDir())
	c.Script(numbers)
	require.NoError(t, one.Close())
	records := g.consume()
	handover := records[len(records)-1].Key
	var last struct{ Term, Number int }
	require.NoError(t, json.Unmarshal(handover, &last))
	claim := fmt.Appendf(nil, `{"kind": "claim", "term": %d, "number": %d, "follows": %d, "format": %d}`,
		last.Term+1, last.Number+1, crc32.Checksum(handover, crc32.MakeTable(crc32.Castagnoli)), storage.FormatVersion+1)
	g.send(g.client, []*kgo.Record{{Topic: g.name, Key: claim}})
	require.ErrorContains(t, g.start(one.data).awaitStop(), "upgrade this member")
	require.Equal(t, "2", g.alone(one.data).Value("SELECT COUNT(*) FROM even"))
}

func TestAMemberNeedsAWholeSnapshot(t *testing.T) {
	t.Parallel()
	g, data := newBroker(t).newGroup(), t.TempDir()
	_, err := g.tryInit(t.TempDir())
	require.NoError(t, err)
	manifest, object := g.objects("*.json")[0], g.objects("0-*")[0]
	for _, damage := range []struct{ path, old, new, reason string }{
		{object, "", "x", filepath.Base(object) + " has been changed"},
		{manifest, `"FORMAT"`, `"FORMAL"`, "its manifest has been changed"},
		{manifest, fmt.Sprint(`"format":`, storage.FormatVersion), `"format":99`, "upgrade this member"},
		{path: object, reason: filepath.Base(object) + " is missing"},
		{path: manifest, reason: "there is no snapshot in file://" + g.snapshots},
	} {
		whole, err := os.ReadFile(damage.path)
		require.NoError(t, errors.Join(err, os.Remove(damage.path)))
		if damage.new != "" {
			require.NoError(t, os.WriteFile(damage.path, []byte(strings.Replace(string(whole), damage.old, damage.new, 1)), 0o600))
		}
		require.ErrorContains(t, g.start(data).awaitStop(), damage.reason)
		require.NoError(t, os.WriteFile(damage.path, whole, 0o600))
	}
	g.start(data).awaitPrimary().Script(numbers)
}

func TestAPrimaryWithAFullDiskHandsOver(t *testing.T) {
	t.Parallel()
	g, disk := newFakeBroker(t).newGroup(), storagetest.NewDisk()
	g.config.Lease = time.Hour
	_, err := g.tryInit(t.TempDir())
	require.NoError(t, err)
	config := g.configFor("data")
	config.Storage.FS = disk.FS()
	one := g.startWith(config)
	c := one.awaitPrimary()
	two := g.start(t.TempDir())
	c.Script(numbers)
	disk.Fail()
	_, err = c.Try(t.Context(), "INSERT INTO e (id) VALUES (5)")
	require.Error(t, err)
	require.ErrorIs(t, one.awaitStop(), storage.ErrDiskFailed)
	require.Equal(t, "2", two.awaitPrimary().Value("SELECT COUNT(*) FROM even"))
}
