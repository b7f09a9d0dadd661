package replication

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"

	"math/rand/v2"

	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/snapshot"
	"github.com/sequentdb/sequent/storage"
)

const wantedReplicas, wantedInSync = 3, 2

// Init makes a stopped server's directory, or a new one, the first member of a group. After an error it is still a single server's.
func Init(ctx context.Context, dir Directory, config Config, warn func(string)) (err error) {
	c, err := config.check()
	if err != nil {
		return err
	}
	replica, err := dir.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, replica.Close()) }()
	if position, err := replica.Position(); position != nil || err != nil {
		return cmp.Or(err, fmt.Errorf("%s is a member's directory already; to begin a new group from it, run `sequent replication detach` first", dir.Path))
	}
	t, err := c.connect(ctx)
	if err != nil {
		return err
	}
	defer t.Close()
	origin, err := t.prepare(ctx, warn)
	if err != nil {
		return err
	}
	shelf := c.shelf(origin.Topic)
	if isEmpty, err := shelf.IsEmpty(ctx); !isEmpty || err != nil {
		return cmp.Or(err, fmt.Errorf("%s has snapshots of this topic already; start a member with an empty directory to join them, or choose a new topic", shelf))
	}
	if err := replica.SetPosition(origin.encode()); err != nil {
		return err
	}
	err = replica.Files(func(files []storage.File) error { return shelf.Save(ctx, snapshot.Point{Offset: origin.Next}, files) })
	if err != nil {
		return errors.Join(err, replica.SetPosition(nil))
	}
	if err := t.write(ctx, &header{Kind: report}); err != nil { // which keeps another init off the topic
		warn(fmt.Sprint("the group is made, but its topic takes no writes yet: ", err))
	}
	return nil
}

// Detach makes a member's directory a single server's.
func Detach(dir Directory) (err error) {
	if dir.Options.FS == nil {
		if _, err := os.Stat(dir.Path); err != nil {
			return err
		}
	}
	replica, err := dir.open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, replica.Close()) }()
	if position, err := replica.Position(); position == nil {
		return cmp.Or(err, fmt.Errorf("%s is no member's directory", dir.Path))
	}
	return replica.SetPosition(nil)
}

// prepare makes the topic unless it exists, and returns the ledger of its origin if it is fit.
func (t *topic) prepare(ctx context.Context, warn func(string)) (*ledger, error) {
	ctx, cancel := context.WithTimeout(ctx, 3*brokers.RequestTimeout)
	defer cancel()
	described, err := t.Describe(ctx, t.name)
	if errors.Is(err, brokers.ErrNoTopic) {
		described, err = t.create(ctx)
	}
	if err != nil {
		return nil, err
	}
	if len(described.Leaders) != 1 {
		return nil, fmt.Errorf("the topic %s has %d partitions, and a log needs one; choose a new topic", t.name, len(described.Leaders))
	}
	starts, errStart := t.Offsets(ctx, t.name, []int32{partition}, brokers.LogStart)
	ends, errEnd := t.Offsets(ctx, t.name, []int32{partition}, brokers.LogEnd)
	if err := cmp.Or(errStart, errEnd); err != nil {
		return nil, err
	}
	if ends[partition] > 0 {
		return nil, fmt.Errorf("the topic %s has records, or has had; to join its group start a member with an empty directory, or else choose a new topic", t.name)
	}
	configs, err := t.Configs(ctx, t.name)
	if err = cmp.Or(err, checkConfigs(t.name, configs)); err != nil {
		return nil, err
	}
	if inSync, _ := strconv.Atoi(configs["min.insync.replicas"]); described.Replicas < wantedReplicas || inSync < wantedInSync {
		warn(fmt.Sprintf("the topic %s has %d replicas and min.insync.replicas=%d, not %d and %d, so losing a broker can lose acknowledged writes or stop all members",
			t.name, described.Replicas, inSync, wantedReplicas, wantedInSync))
	}
	return &ledger{Cluster: described.Cluster, Topic: described.ID, Next: starts[partition], Sum: rand.Uint32()}, nil
}

func (t *topic) create(ctx context.Context) (*brokers.Topic, error) {
	admin := kadm.NewClient(t.Client)
	known, err := admin.ListBrokers(ctx)
	if err != nil {
		return nil, t.Unreachable(err)
	}
	replicas := min(len(known), wantedReplicas)
	_, err = admin.CreateTopic(ctx, 1, int16(replicas), map[string]*string{
		"min.insync.replicas": new(strconv.Itoa(max(replicas-1, 1))), "unclean.leader.election.enable": new("false"),
		"cleanup.policy": new("delete"), "retention.ms": new("-1"), "retention.bytes": new("-1"),
		"segment.bytes": new("104857600"), // brokers free only whole segments
	}, t.name)
	if err != nil && !errors.Is(err, kerr.TopicAlreadyExists) {
		return nil, fmt.Errorf("cannot create the topic %s: %w", t.name, err)
	}
	return t.AwaitTopic(ctx, t.name)
}

// checkConfigs refuses a topic that could lose or refuse records. A setting that the brokers do not have is no danger.
func checkConfigs(name string, configs map[string]string) error {
	var faults []string
	for _, wanted := range []struct{ name, value, fault string }{
		{"cleanup.policy", "delete", "compaction"},
		{"retention.ms", "-1", "a retention limit"},
		{"retention.bytes", "-1", "a retention limit"},
		{"unclean.leader.election.enable", "false", "unclean elections"},
	} {
		if value, has := configs[wanted.name]; has && !strings.EqualFold(value, wanted.value) {
			faults = append(faults, fmt.Sprintf("%s (set %s=%s)", wanted.fault, wanted.name, wanted.value))
		}
	}
	const neededBytes = 1_000_012 // the client's largest batch
	if most, err := strconv.Atoi(configs["max.message.bytes"]); err == nil && most < neededBytes {
		faults = append(faults, fmt.Sprintf("too small a limit on messages (set max.message.bytes=%d)", neededBytes))
	}
	if faults != nil {
		return fmt.Errorf("the topic %s cannot keep a log: it has %s", name, strings.Join(faults, " and "))
	}
	return nil
}
