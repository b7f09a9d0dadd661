package e2e

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
	"github.com/sequentdb/sequent/storage/storagetest"
)

// simulatedLease never runs out by itself. The simulation moves a member's clock on when it wants a claim.
const simulatedLease = time.Hour

// wiring is what lies between a member and the brokers.
type wiring struct {
	// A frozen member's bytes wait, and a dead one's are lost.
	frozen sync.RWMutex
	isDead atomic.Bool
	// losses counts the replies that are still to be lost, after the brokers have done what was asked.
	losses atomic.Int32
}

func (w *wiring) dial(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, address)
	return wiredConn{conn, w}, err
}

func (w *wiring) pass() error {
	w.frozen.RLock()
	defer w.frozen.RUnlock()
	if w.isDead.Load() {
		return io.ErrClosedPipe
	}
	return nil
}

type wiredConn struct {
	net.Conn
	*wiring
}

func (c wiredConn) Write(p []byte) (int, error) {
	if err := c.pass(); err != nil {
		return 0, err
	}
	return c.Conn.Write(p)
}

func (c wiredConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if left := c.losses.Load(); left > 0 && c.losses.CompareAndSwap(left, left-1) {
		return 0, io.ErrUnexpectedEOF
	}
	if err := c.pass(); err != nil {
		return 0, err
	}
	return n, err
}

type simulatedMember struct {
	*instance.Member
	*wiring
	disk    *storagetest.Disk
	leases  atomic.Int64
	address string
}

// group is three members, of which the primary is the simulation's shaky server.
type group struct {
	*simulation
	kafka   *kfake.Cluster
	client  *kgo.Client
	isDown  atomic.Bool
	config  instance.Replication
	members [3]*simulatedMember
	leader  int
	// dying are killed members, whose sources and sinks run on for a moment.
	dying sync.WaitGroup
}

func newGroup(s *simulation, topics ...string) *group {
	t, g := s.t, &group{simulation: s}
	var err error
	g.kafka, err = kfake.NewCluster(kfake.SeedTopics(1, topics...))
	require.NoError(t, err)
	t.Cleanup(g.kafka.Close)
	g.kafka.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		g.kafka.KeepControl()
		return nil, io.EOF, g.isDown.Load()
	})
	g.client, err = kgo.NewClient(kgo.SeedBrokers(g.kafka.ListenAddrs()...), kgo.ProducerLinger(0), kgo.MetadataMinAge(10*time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 5 * time.Millisecond }))
	require.NoError(t, err)
	t.Cleanup(g.client.Close)
	g.config = instance.Replication{
		Kafka:     map[string]string{"brokers": strings.Join(g.kafka.ListenAddrs(), ","), "topic": "log"},
		Snapshots: "file://" + t.TempDir(), SnapshotInterval: pick(s.Rand, 100*time.Millisecond, time.Second), Beat: 40 * time.Millisecond, Lease: simulatedLease,
	}
	first := storagetest.NewDisk()
	require.NoError(t, instance.InitReplication(t.Context(), s.shakyConfig(first), g.config, func(text string) { t.Error(text) }))
	g.start(0, first)
	g.start(1, storagetest.NewDisk())
	g.start(2, storagetest.NewDisk())
	t.Cleanup(func() {
		for i := range g.members {
			g.kill(i)
		}
		g.dying.Wait()
	})
	g.elect(0, 0, 1, 2)
	return g
}

func (g *group) start(i int, disk *storagetest.Disk) {
	m := &simulatedMember{wiring: &wiring{}, disk: disk, address: fmt.Sprintf("member-%d:3306", i)}
	config := g.config
	config.Address = m.address
	config.Now = func() time.Time { return time.Now().Add(time.Duration(m.leases.Load()) * simulatedLease) }
	config.ClientOptions = []kgo.Opt{kgo.Dialer(m.dial), kgo.MetadataMinAge(10 * time.Millisecond)}
	var err error
	m.Member, err = instance.StartMember(g.shakyConfig(disk), config)
	require.NoError(g.t, err)
	g.members[i] = m
}

// kill returns what is left of the member's disk.
func (g *group) kill(i int) *storagetest.Disk {
	m := g.members[i]
	m.isDead.Store(true)
	left := m.disk.CrashKeeping(pick(g.Rand, 0, 0, 50, 100), g.Uint64())
	g.dying.Go(func() { _ = m.Close() }) // it is dead, whatever it says
	return left
}

// restart kills a member, which may lose its disk too.
func (g *group) restart(i int) { g.start(i, pick(g.Rand, g.kill(i), storagetest.NewDisk())) }

func (g *group) others() []int {
	all := []int{(g.leader + 1) % 3, (g.leader + 2) % 3}
	g.Shuffle(2, func(i, j int) { all[i], all[j] = all[j], all[i] })
	return all
}

func (g *group) term() uint64 { return g.members[g.leader].Group().Term }

// await fails at once if a member has stopped by itself.
func (g *group) await(what string, holds func() bool) {
	g.t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		for _, m := range g.members {
			select {
			case <-m.Done():
				require.NoError(g.t, m.Close(), m.address)
			default:
			}
		}
		require.True(g.t, time.Now().Before(deadline), "%s: %+v, %+v, %+v", what, g.members[0].Group(), g.members[1].Group(), g.members[2].Group())
	}
}

// elect lets the lease run out for one or two candidates, until one of them leads after a term and the rest follow it.
func (g *group) elect(after uint64, candidates ...int) {
	g.members[pick(g.Rand, candidates...)].leases.Add(1)
	var movedAt time.Time
	g.await("a claim", func() bool {
		if slices.ContainsFunc(candidates, func(i int) bool { return g.members[i].Group().Term > after }) {
			return true
		}
		if time.Since(movedAt) > g.config.Beat {
			movedAt = time.Now()
			g.members[candidates[0]].leases.Add(1)
		}
		return false
	})
	// A claim can count only until its writer has read a later record, so this waits for one.
	since := time.Now()
	g.await("a primary", func() bool {
		at := slices.IndexFunc(candidates, func(i int) bool { return g.members[i].Primary() != nil })
		if at < 0 {
			return false
		}
		g.leader = candidates[at]
		return !slices.ContainsFunc(candidates, func(i int) bool { return !g.follows(i, since) })
	})
	g.shaky = servertest.Connect(g.t, g.members[g.leader].SQLAddr.String())
}

// follows reports whether a member has heard the leader since a time.
func (g *group) follows(i int, since time.Time) bool {
	known := g.members[i].Group()
	return known.Term == g.term() && len(known.Members) > 0 && known.Members[0].IsPrimary &&
		known.Members[0].Address == g.members[g.leader].address && known.Members[0].LastHeard.After(since)
}

// repeatRecords writes some of the log's records to it again, as a client does whose request was held up and sent twice.
func (g *group) repeatRecords() {
	reader, err := kgo.NewClient(kgo.SeedBrokers(g.kafka.ListenAddrs()...), kgo.ConsumeTopics("log"))
	require.NoError(g.t, err)
	defer reader.Close()
	r := rand.New(rand.NewPCG(g.Uint64(), 0)) // the number of records is chance
	for _, record := range reader.PollFetches(g.t.Context()).Records() {
		if r.IntN(10) == 0 || bytes.Contains(record.Key, []byte("claim")) {
			g.client.Produce(g.t.Context(), &kgo.Record{Topic: "log", Key: record.Key, Value: record.Value}, nil)
		}
	}
}
