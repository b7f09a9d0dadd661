package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"strings"
	"time"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/sql/connector"
)

const saslPasswordVariable = "SEQUENT_REPLICATE_SASL_PASSWORD"

// groupFlags are the same for all members.
type groupFlags struct {
	Brokers   string `name:"replicate-brokers" placeholder:"HOST:PORT,..." help:"Kafka brokers that hold the log of a replicated group."`
	Topic     string `name:"replicate-topic" placeholder:"NAME" help:"The log's topic."`
	Snapshots string `placeholder:"URL" help:"Where the group keeps snapshots: file:///PATH or s3://BUCKET/PATH."`

	TLS              bool   `name:"replicate-tls" help:"Reach the brokers by TLS, and trust the system's authorities."`
	TLSCA            string `name:"replicate-tls-ca" placeholder:"FILE" help:"Authorities to trust instead, in PEM."`
	TLSCert          string `name:"replicate-tls-cert" placeholder:"FILE" help:"Client certificate for the brokers, in PEM."`
	TLSKey           string `name:"replicate-tls-key" placeholder:"FILE" help:"Its private key, in PEM."`
	SASLMechanism    string `name:"replicate-sasl-mechanism" placeholder:"NAME" help:"plain, scram-sha-256 or scram-sha-512."`
	SASLUsername     string `name:"replicate-sasl-username" placeholder:"NAME" help:"User at the brokers."`
	SASLPasswordFile string `name:"replicate-sasl-password-file" placeholder:"FILE" help:"File that holds its password, which SEQUENT_REPLICATE_SASL_PASSWORD can give instead."`
}

func (f groupFlags) config() (instance.Replication, error) {
	password, err := readPassword("--replicate-sasl-password-file", f.SASLPasswordFile, saslPasswordVariable)
	options := map[string]string{
		"brokers": f.Brokers, "topic": f.Topic, "tls_ca": f.TLSCA, "tls_cert": f.TLSCert, "tls_key": f.TLSKey,
		"sasl_mechanism": f.SASLMechanism, "sasl_username": f.SASLUsername, "sasl_password": password,
	}
	maps.DeleteFunc(options, func(_, value string) bool { return value == "" })
	if f.TLS {
		options["tls"] = "true"
	}
	return instance.Replication{Kafka: options, Snapshots: f.Snapshots}, err
}

// namingFlag puts the flag before an error that speaks of a source's option.
func namingFlag(err error) error {
	if mistake, ok := errors.AsType[*connector.OptionError](err); ok {
		return fmt.Errorf("--replicate-%s: %w", strings.ReplaceAll(mistake.Name, "_", "-"), err)
	}
	return err
}

// memberFlags are those of serve.
type memberFlags struct {
	Group            groupFlags    `embed:""`
	Advertise        string        `placeholder:"HOST:PORT" help:"Address that this member gives to clients (default: that of --listen)."`
	SnapshotInterval time.Duration `placeholder:"DURATION" help:"Longest time between two snapshots (default: 5m)."`
}

func (f memberFlags) serve(ctx context.Context, config instance.Config, ready func(net.Addr, string)) error {
	group, err := f.Group.config()
	if err != nil {
		return err
	}
	if _, _, err := net.SplitHostPort(f.Advertise); f.Advertise != "" && err != nil {
		return fmt.Errorf("--advertise: %w", err)
	}
	if f.SnapshotInterval < 0 {
		return errors.New("--snapshot-interval cannot be negative")
	}
	group.Address, group.SnapshotInterval = f.Advertise, f.SnapshotInterval
	member, err := instance.StartMember(config, group)
	if err != nil {
		return namingFlag(err)
	}
	ready(member.SQLAddr, member.URL())
	select {
	case <-ctx.Done():
		slog.Info("shutting down")
	case <-member.Done():
	}
	return namingFlag(member.Close())
}

type replicationCommand struct {
	Init   initCommand   `cmd:"" help:"Begin a group from a stopped server's directory, or a new one."`
	Detach detachCommand `cmd:"" help:"Make a member's directory, or its restored backup, a single server's again."`
}

type initCommand struct {
	Data  string     `default:"sequent-data" placeholder:"DIR" help:"Data directory (default: ${default})."`
	Group groupFlags `embed:""`
}

func (c *initCommand) Run(ctx context.Context) error {
	group, err := c.Group.config()
	if err != nil {
		return err
	}
	warn := func(text string) { fmt.Fprintln(os.Stderr, "warning:", text) }
	if err := instance.InitReplication(ctx, instance.Config{Data: c.Data}, group, warn); err != nil {
		return namingFlag(err)
	}
	fmt.Printf("%s is the group's first member. Run sequent serve on it with the same flags, and on an empty directory for each other member.\n", c.Data)
	return nil
}

type detachCommand struct {
	Data string `default:"sequent-data" placeholder:"DIR" help:"Data directory (default: ${default})."`
}

func (c *detachCommand) Run() error {
	if err := instance.DetachReplication(instance.Config{Data: c.Data}); err != nil {
		return err
	}
	fmt.Printf("Detached. Start it with: sequent serve --data %s\n", c.Data)
	return nil
}
