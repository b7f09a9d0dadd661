package replication

import (
	"cmp"
	"errors"
	"time"

	"github.com/google/uuid"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/snapshot"
	"github.com/sequentdb/sequent/storage"
)

// Config says how to be a member. Only the first two fields are needed.
type Config struct {
	// Kafka has the options brokers and topic, and those of TLS and SASL, as a source has them.
	Kafka map[string]string
	// Snapshots is file:///PATH or s3://BUCKET/PATH.
	Snapshots string
	// Address is the one that this member gives to clients.
	Address string
	// SnapshotInterval is the longest time between snapshots, by default 5 minutes.
	SnapshotInterval time.Duration
	// Beat is how often a member writes to show that it lives, by default every second. A standby claims the
	// log once the primary has been silent for Lease by its clock Now, by default for 6 seconds.
	Beat, Lease time.Duration
	Now         func() time.Time
	// ClientOptions come after the Kafka client's own.
	ClientOptions []kgo.Opt
}

// Directory is a member's data directory.
type Directory struct {
	Path    string
	Options storage.Options
}

func (d Directory) open() (*storage.Replica, error) { return storage.OpenReplica(d.Path, d.Options) }

// checked is a Config with its defaults.
type checked struct {
	Config
	settings brokers.Settings
	place    *snapshot.Place
}

func (c Config) check() (_ *checked, err error) {
	c.SnapshotInterval = cmp.Or(c.SnapshotInterval, 5*time.Minute)
	c.Beat, c.Lease = cmp.Or(c.Beat, time.Second), cmp.Or(c.Lease, 6*time.Second)
	if c.Now == nil {
		c.Now = time.Now
	}
	result := &checked{Config: c}
	if err := cmp.Or(result.settings.Parsers().Parse("member", c.Kafka), result.settings.Check(c.Kafka)); err != nil {
		return nil, err
	}
	if result.settings.Addresses == nil || result.settings.Topic == "" || c.Snapshots == "" {
		return nil, errors.New("a member needs all of --replicate-brokers, --replicate-topic and --snapshots")
	}
	result.place, err = snapshot.Open(c.Snapshots)
	return result, err
}

// shelf has a folder for each topic, so that a new one never meets the snapshots of another.
func (c *checked) shelf(topicID uuid.UUID) *snapshot.Shelf {
	return c.place.Shelf(c.settings.Topic + "-" + topicID.String())
}
