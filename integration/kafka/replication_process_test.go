package kafka_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-sql-driver/mysql"
	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/sequentdb/sequent/integration/servertest"
)

func (g *group) flags() []string {
	return []string{"--replicate-brokers", g.address, "--replicate-topic", g.name, "--snapshots", g.config.Snapshots}
}

func sequent(t *testing.T, arguments ...string) (string, error) {
	output, err := exec.Command(servertest.Binary(t), arguments...).CombinedOutput()
	return string(output), err
}

func spawnFirst(t *testing.T, data string, flags ...string) *servertest.Process {
	output, err := sequent(t, append([]string{"replication", "init", "--data", data}, flags...)...)
	require.NoError(t, err, output)
	first := servertest.Spawn(t, data, flags...)
	awaitAnswer(t, first.URL+"/readyz", http.StatusOK, "ok")
	return first
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	return fmt.Sprint(listener.Addr().(*net.TCPAddr).Port)
}

func runBeside(t *testing.T, program string, arguments ...string) {
	command := exec.Command(program, arguments...)
	var output bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = t.TempDir(), &output, &output
	require.NoError(t, command.Start())
	t.Cleanup(func() {
		_ = command.Process.Kill() // it may have ended
		_ = command.Wait()
		if t.Failed() {
			t.Log(output.String())
		}
	})
}

// startHAProxy runs the settings that the docs give, and returns its address.
func startHAProxy(t *testing.T, program string, one, two *servertest.Process) string {
	page, err := os.ReadFile("../../docs/replication.md")
	require.NoError(t, err)
	address, path := "127.0.0.1:"+freePort(t), filepath.Join(t.TempDir(), "haproxy.cfg")
	checked := func(p *servertest.Process) string {
		return p.Addr + " check port " + p.URL[strings.LastIndex(p.URL, ":")+1:]
	}
	settings := strings.NewReplacer("bind :3306", "bind "+address, "one.example:3306 check port 8080", checked(one), "two.example:3306 check port 8080", checked(two)).
		Replace(regexp.MustCompile("(?s)defaults\n[^`]*").FindString(string(page)))
	require.NoError(t, os.WriteFile(path, []byte(settings), 0o600))
	runBeside(t, program, "-db", "-f", path)
	return address
}

func TestADriverWritesThroughHAProxyAndAKill(t *testing.T) {
	t.Parallel()
	haproxy, g := servertest.Program(t, "haproxy"), newBroker(t).newGroup()
	one := spawnFirst(t, t.TempDir(), g.flags()...)
	two := servertest.Spawn(t, t.TempDir(), g.flags()...)
	one.Connect().Script("CREATE STREAM e (id INT PRIMARY KEY) TIME id SECONDS;\nCREATE PATTERN every AS EVENT e RETURN id;")
	awaitAnswer(t, two.URL+"/readyz", http.StatusServiceUnavailable, one.Addr)
	config := mysql.NewConfig()
	config.User, config.Addr, config.DBName, config.Logger = "root", startHAProxy(t, haproxy, one, two), "sequent", &mysql.NopLogger{}
	connector, err := mysql.NewConnector(config)
	require.NoError(t, err)
	db := sql.OpenDB(connector)
	defer db.Close()

	const events = 300
	received := make(chan []string)
	ctx, cancel := context.WithTimeout(t.Context(), 2*patience)
	defer cancel()
	go func() {
		var ids []string
		for len(ids) < events && ctx.Err() == nil {
			result, _ := servertest.Read(db.QueryContext(ctx, fmt.Sprintf("SUBSCRIBE every AFTER %d LIMIT %d", len(ids), events-len(ids)))) // it tries again
			for _, row := range result.Rows {
				ids = append(ids, row[0]+" | "+row[3])
			}
			time.Sleep(20 * time.Millisecond)
		}
		received <- ids
	}()
	var want []string
	for id := 1; id <= events; id++ {
		if id == events/2 {
			go one.Kill()
		}
		for ctx.Err() == nil {
			if _, err := db.ExecContext(ctx, "INSERT IGNORE INTO e VALUES (?)", id); err == nil {
				break
			}
			time.Sleep(50 * time.Millisecond)
		}
		want = append(want, fmt.Sprint(id, " | ", id))
	}
	require.Equal(t, want, <-received)
	awaitAnswer(t, two.URL+"/readyz", http.StatusOK, "ok")
	require.Equal(t, want, two.Connect().Lines("SELECT match_id, id FROM every"))
}

func TestAFrozenPrimaryAcknowledgesNothingWhenItWakes(t *testing.T) {
	t.Parallel()
	g, data := newFakeBroker(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "user", "secret")).newGroup(), t.TempDir()
	password := filepath.Join(t.TempDir(), "password")
	require.NoError(t, os.WriteFile(password, []byte("secret\n"), 0o600))
	flags := append(g.flags(), "--replicate-sasl-mechanism", "plain", "--replicate-sasl-username", "user")
	output, err := sequent(t, append([]string{"replication", "init", "--data", data}, flags...)...)
	require.Error(t, err)
	require.Contains(t, output, "--replicate-sasl-mechanism: the options")
	flags = append(flags, "--replicate-sasl-password-file", password)
	one := spawnFirst(t, data, flags...)
	two := servertest.Spawn(t, t.TempDir(), append(flags, "--advertise", "two.example:3306")...)
	c := one.Connect()
	c.Script(numbers)

	require.NoError(t, syscall.Kill(one.Pid(), syscall.SIGSTOP))
	awaitAnswer(t, two.URL+"/readyz", http.StatusOK, "ok")
	answer := make(chan error)
	go func() {
		_, err := c.Try(t.Context(), "INSERT INTO e VALUES (6, 'old')")
		answer <- err
	}()
	two.Connect().Exec("INSERT INTO e VALUES (6, 'new')")
	require.NoError(t, syscall.Kill(one.Pid(), syscall.SIGCONT))
	err = <-answer
	require.Error(t, err)
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		// Its commit is refused, unless the server has learnt first and is ending its sessions.
		require.Contains(t, []uint16{1290, 1053}, refusal.Number, err)
	}
	awaitAnswer(t, one.URL+"/readyz", http.StatusServiceUnavailable, "standby; the primary is two.example:3306")

	require.NoError(t, two.Stop(syscall.SIGTERM))
	awaitAnswer(t, one.URL+"/readyz", http.StatusOK, "ok")
	require.NoError(t, one.Stop(syscall.SIGTERM))
	output, err = sequent(t, "replication", "detach", "--data", data)
	require.NoError(t, err, output)
	require.Equal(t, "new", servertest.Spawn(t, data).Connect().Value("SELECT note FROM e WHERE id = 6"))
}

func TestAMemberJoinsFromS3(t *testing.T) {
	const key, secret = "sequent", "a-secret-for-tests"
	weed, port, sockets := servertest.Program(t, "weed"), freePort(t), t.TempDir()
	for name, value := range map[string]string{"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret, "AWS_ENDPOINT_URL": "http://127.0.0.1:" + port} {
		t.Setenv(name, value)
	}
	arguments := []string{
		"server", "-dir=.", "-ip=127.0.0.1", "-master.telemetry=false", "-master.volumeSizeLimitMB=64", "-volume.minFreeSpace=0", "-s3", "-s3.port=" + port, "-s3.port.iceberg=0",
		"-filer.localSocket=" + filepath.Join(sockets, "f"), "-s3.localSocket=" + filepath.Join(sockets, "s"),
	}
	for _, flag := range strings.Fields("master.port master.port.grpc volume.port volume.port.grpc filer.port filer.port.grpc s3.port.grpc") {
		arguments = append(arguments, "-"+flag+"="+freePort(t))
	}
	runBeside(t, weed, arguments...)
	client, err := minio.New("127.0.0.1:"+port, &minio.Options{Creds: credentials.NewStaticV4(key, secret, ""), MaxRetries: 1})
	require.NoError(t, err)
	eventually(t, func(c *assert.CollectT) {
		require.NoError(c, client.MakeBucket(t.Context(), "backups", minio.MakeBucketOptions{}))
	})

	g := newBroker(t).newGroup()
	g.config.Snapshots, g.config.SnapshotInterval = "s3://backups/sequent/one", time.Millisecond
	one, c := g.begin(t.TempDir())
	c.Script(numbers)
	ends, err := g.admin.ListEndOffsets(t.Context(), g.name)
	require.NoError(t, err)
	eventually(t, func(c *assert.CollectT) { // until the events are only in snapshots
		starts, err := g.admin.ListStartOffsets(t.Context(), g.name)
		require.NoError(c, err)
		require.Greater(c, starts[g.name][0].Offset, ends[g.name][0].Offset)
	})
	require.NoError(t, one.Close())
	two := servertest.Spawn(t, t.TempDir(), g.flags()...)
	awaitAnswer(t, two.URL+"/readyz", http.StatusOK, "ok")
	require.Equal(t, []string{"2", "4"}, two.Connect().Lines("SELECT id FROM even"))

	g.config.Snapshots = "s3://backups/elsewhere"
	require.ErrorContains(t, g.start(t.TempDir()).awaitStop(), "there is no snapshot in s3://backups/elsewhere")
}
