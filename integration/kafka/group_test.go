package kafka_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
)

// group is a replicated group, whose members run in the test's process.
type group struct {
	topic
	config    instance.Replication
	snapshots string
	// wall, if set, is the members' wall clock.
	wall func() time.Time
}

func (b *broker) newGroup() *group {
	g := &group{topic: topic{b, "sequent-test-" + uuid.NewString()}, snapshots: b.t.TempDir()}
	g.config = instance.Replication{
		Kafka: map[string]string{"brokers": b.address, "topic": g.name}, Snapshots: "file://" + g.snapshots, Beat: 500 * time.Millisecond, Lease: 4 * time.Second,
	}
	if b.fake == nil {
		b.t.Cleanup(func() { _, _ = b.admin.DeleteTopic(context.Background(), g.name) })
	}
	return g
}

func (g *group) configFor(data string) instance.Config {
	config := instance.Config{Data: data, Listen: "127.0.0.1:0", HTTP: "127.0.0.1:0", Logger: slog.New(slog.NewTextHandler(g.t.Output(), nil))}
	config.Engine.Now = g.wall
	return config
}

func (g *group) tryInit(data string) (warnings []string, err error) {
	err = instance.InitReplication(g.t.Context(), g.configFor(data), g.config, func(text string) { warnings = append(warnings, text) })
	return warnings, err
}

// begin makes the group, and returns its primary.
func (g *group) begin(data string) (*member, *servertest.Client) {
	_, err := g.tryInit(data)
	require.NoError(g.t, err)
	m := g.start(data)
	return m, m.awaitPrimary()
}

type member struct {
	*instance.Member
	t    testing.TB
	data string
}

func (g *group) start(data string) *member { return g.startWith(g.configFor(data)) }

func (g *group) startWith(config instance.Config) *member {
	started, err := instance.StartMember(config, g.config)
	require.NoError(g.t, err)
	g.t.Cleanup(func() { _ = started.Close() }) // the test looks at that if it cares
	return &member{started, g.t, config.Data}
}

func get(t testing.TB, url string) (status int, body string) {
	response, err := http.Get(url)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}

func awaitAnswer(t testing.TB, url string, status int, part string) {
	t.Helper()
	eventually(t, func(c *assert.CollectT) {
		got, body := get(t, url)
		require.Equal(c, status, got, body)
		require.Contains(c, body, part)
	})
}

func (m *member) awaitPrimary() *servertest.Client {
	m.t.Helper()
	awaitAnswer(m.t, m.URL()+"/readyz", http.StatusOK, "ok")
	return servertest.Connect(m.t, m.SQLAddr.String())
}

func (m *member) awaitFollowing(primary *member) {
	m.t.Helper()
	awaitAnswer(m.t, m.URL()+"/readyz", http.StatusServiceUnavailable, "the primary is "+primary.SQLAddr.String()+"\n")
}

// awaitStop returns the cause for which the member has stopped by itself.
func (m *member) awaitStop() error {
	m.t.Helper()
	select {
	case <-m.Done():
	case <-time.After(patience):
		m.t.Fatalf("the member goes on: %+v", m.Group())
	}
	return m.Close()
}

// alone detaches a directory, and serves it.
func (g *group) alone(data string) *servertest.Client {
	require.NoError(g.t, instance.DetachReplication(g.configFor(data)))
	return servertest.Start(g.t, func(c *instance.Config) { c.Data = data }).Connect()
}

func (g *group) objects(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(g.snapshots, "*", pattern))
	require.NoError(g.t, err)
	return paths
}

// outageSwitch has the fake brokers drop every connection while it is set.
func (b *broker) outageSwitch() *atomic.Bool {
	var isDown atomic.Bool
	b.fake.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		b.fake.KeepControl()
		return nil, io.EOF, isDown.Load()
	})
	return &isDown
}
