package kafka_test

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/twmb/franz-go/pkg/kfake"

	"github.com/sequentdb/sequent/integration/instance"
	"github.com/sequentdb/sequent/integration/servertest"
)

func TestMistakesAreRefused(t *testing.T) {
	t.Parallel()
	b := newFakeBroker(t, kfake.SeedTopics(1, "quotes"))
	in := topic{b, "quotes"}
	_, c := startFeed(t, in)
	c.Exec("TYPE other(k)")
	const source, sink = "CREATE SOURCE s INTO events FROM", "CREATE SINK s FROM p INTO"
	for statement, want := range map[string]string{
		source + in.kafka("starts = 'latest'"):                     `column 41, near "starts": a source has no option starts; did you mean start?`,
		sink + in.kafka("shard = '1/2'"):                           "a sink has no option shard",
		source + " KAFKA (topic = 'quotes')":                       "needs the option brokers",
		source + " KAFKA (brokers = '', topic = 'quotes')":         "must be host:port",
		source + " KAFKA (brokers = '" + b.address + "')":          "needs the option topic",
		source + topic{b, "qoutes"}.kafka():                        "the topic qoutes does not exist; did you mean quotes?",
		sink + topic{b, "missing"}.kafka():                         "create it in Kafka first",
		sink + topic{b, "sequent-progress"}.kafka():                "holds the progress of sinks",
		source + in.kafka("shard = '0/3'"):                         "counted from 1",
		source + in.kafka("shard = '4/3'"):                         "counted from 1",
		source + in.kafka("format = 'avro'"):                       "one of 'envelope', 'json'",
		source + in.kafka("start = 'now'"):                         "'earliest', 'latest'",
		source + in.kafka("start = '0:9'"):                         "from 0 to 0, not at 9",
		source + in.kafka("start = '1:0'"):                         "reads no partition 1",
		sink + in.kafka("start = 9"):                               "the last match_id of pattern `p` is 0",
		source + in.kafka("key = 'kinds'"):                         "did you mean kind?",
		sink + in.kafka("key = 'match_di'"):                        "did you mean match_id?",
		source + in.kafka("timestamp = 'k'"):                       "cannot take a timestamp",
		source + in.kafka("sasl_username = 'me'"):                  "go together",
		source + in.kafka("tls_ca = '"+t.TempDir()+"/absent.pem'"): "no such file",
		"CREATE SOURCE feed INTO events FROM" + in.kafka():         "source `feed` already exists",
		"CREATE SOURCE s INTO evnts FROM" + in.kafka():             "did you mean events?",
		"CREATE SOURCE s INTO (events, other) FROM" + in.kafka():   "needs BY",
		"CREATE SOURCE s INTO (other, other) FROM" + in.kafka():    "named twice",
		"CREATE SINK s FROM events INTO" + in.kafka():              "not a pattern",
		"ALTER SOURCE fed PAUSE":                                   "did you mean feed?",
		"DROP SINK feed":                                           "unknown sink",
		"DROP STREAM events":                                       "source `feed`",
	} {
		assert.Contains(t, c.Error(statement).Message, want, statement)
	}
	c.Exec("CREATE SOURCE IF NOT EXISTS feed INTO events FROM" + in.kafka())
	c.Exec("DROP SINK IF EXISTS s")
	b.stop()
	require.Contains(t, c.Error(source+in.kafka()).Message, "cannot use the Kafka brokers at 127.0.0.1:")
	require.Equal(t, []string{"feed"}, c.Query("SHOW SOURCES").Only("name").Lines())
	require.Empty(t, c.Lines("SHOW SINKS"))
}

func TestPrivilegesListingsAndMetrics(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	in, out := b.newTopic(1), b.newTopic(1)
	server, c := startFeed(t, in)
	c.Exec("CREATE SINK alerts FROM p INTO KAFKA (brokers = ?, topic = ?)", b.address, out.name)
	in.produce(0, event(1, "q", 1), "bad", event(100, "x", 1))
	await(t, c, "SELECT k FROM p", "", "1")
	awaitSent(t, c)

	registry := prometheus.NewPedanticRegistry()
	require.NoError(t, registry.Register(server.Kafka))
	path := filepath.Join(t.TempDir(), "metrics")
	require.NoError(t, prometheus.WriteToTextfile(path, registry))
	metrics, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Subset(t, strings.Split(string(metrics), "\n"), []string{
		`sequent_source_state{database="sequent",source="feed",state="running"} 1`,
		`sequent_source_lag_records{database="sequent",source="feed"} 0`,
		`sequent_source_records_total{database="sequent",source="feed"} 2`,
		`sequent_source_rejected_records_total{database="sequent",source="feed"} 1`,
		`sequent_sink_lag_matches{database="sequent",sink="alerts"} 0`,
		`sequent_sink_last_match_id{database="sequent",sink="alerts"} 1`,
	})

	c.Script(`CREATE USER owner, producer, analyst;
		GRANT SELECT ON sequent.events TO analyst;
		GRANT ALL ON sequent.* TO owner;
		GRANT INSERT ON sequent.* TO producer;`)
	owner := server.Connect(servertest.As("owner", ""))
	for _, statement := range []string{
		"CREATE SOURCE s INTO events FROM" + in.kafka(), "CREATE SINK s FROM p INTO" + out.kafka(), "ALTER SOURCE feed PAUSE",
		"DROP SINK alerts", "SHOW CREATE SOURCE feed", "SHOW REJECTED RECORDS FOR feed",
	} {
		assert.Contains(t, owner.Error(statement).Message, "SUPER", statement)
	}
	analyst := server.Connect(servertest.As("analyst", ""))
	require.Len(t, analyst.Lines("SHOW SOURCES"), 1)
	require.Empty(t, analyst.Lines("SHOW SINKS"))
	require.Empty(t, server.Connect(servertest.As("producer", "")).Lines("SHOW SOURCES"))

	shown := cell(c, "SHOW CREATE SOURCE feed", "Create Source")
	c.Exec("DROP SOURCE feed")
	c.Exec(shown)
	awaitStored(t, c, 2)
	c.Exec("DROP DATABASE sequent")
	eventually(t, func(t *assert.CollectT) {
		families, err := registry.Gather()
		require.NoError(t, err)
		require.Empty(t, families)
	})
}

// selfSigned writes a certificate for 127.0.0.1 and its key, and returns a configuration that serves it and asks for it.
func selfSigned(t *testing.T) (certFile, keyFile string, config *tls.Config) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	certificate, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	require.NoError(t, err)
	certFile, keyFile = filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	public := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate})
	require.NoError(t, os.WriteFile(certFile, public, 0o600))
	require.NoError(t, os.WriteFile(keyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	config = &tls.Config{
		Certificates: []tls.Certificate{{Certificate: [][]byte{certificate}, PrivateKey: key}},
		ClientAuth:   tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool(),
	}
	config.ClientCAs.AppendCertsFromPEM(public)
	return certFile, keyFile, config
}

func TestTLSAndSASLKeepTheirSecrets(t *testing.T) {
	t.Parallel()
	const password = "hunter2"
	certFile, keyFile, config := selfSigned(t)
	mechanisms := []string{"PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"}
	options := []kfake.Opt{kfake.TLS(config), kfake.EnableSASL(), kfake.SeedTopics(1, "loop")}
	for _, mechanism := range mechanisms {
		options = append(options, kfake.Superuser(mechanism, "me", password))
	}
	loop := topic{newFakeBroker(t, options...), "loop"}
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	require.NoError(t, err)
	defer log.Close()
	c := servertest.Start(t, func(config *instance.Config) {
		config.Logger = slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug}))
	}).Connect()
	c.Script(`TYPE sent(k) TYPE received(k);
		CREATE PATTERN p AS EVENT sent;`)
	files := fmt.Sprintf("tls_ca = '%s', tls_cert = '%[1]s', tls_key = '%s'", certFile, keyFile)
	login := func(mechanism, password string) string {
		return fmt.Sprintf("sasl_password='%s', sasl_mechanism = '%s', sasl_username = 'me'", password, mechanism)
	}
	for i, mechanism := range mechanisms {
		c.Exec(fmt.Sprintf("CREATE SOURCE s%d INTO received FROM", i) + loop.kafka(login(mechanism, password), files))
	}
	c.Exec("CREATE SINK k FROM p INTO" + loop.kafka(login(mechanisms[2], password), files))
	c.Exec("INSERT INTO sent VALUES (7)")
	await(t, c, "SELECT k FROM received", "", "7", "7", "7")

	var said []string
	const create = "CREATE SOURCE bad INTO received FROM"
	for statement, want := range map[string]string{
		create + loop.kafka(login("PLAIN", password+"x"), files):              "cannot use the Kafka brokers",
		create + loop.kafka(login("PLAIN", password), "tls = true"):           "certificate",
		create + " (sasl_password='" + password + "')":                        "expected",
		create + " KAFKA (sasl_password='" + password:                         "line 1",
		create + loop.kafka(login("GSSAPI", password), files):                 "scram-sha-512",
		create + loop.kafka("sasl_pasword='"+password+"'"):                    "did you mean sasl_password?",
		create + loop.kafka("sasl_password '"+password+"'"):                   "expected",
		create + loop.kafka("sasl_password = 'a' "+password):                  "expected",
		create + " KAFKA (brokers = 'me:" + password + "@127.0.0.1:1')":       "host:port",
		"CREATE SINK bad FROM q INTO KAFKA(sasl_password='" + password + "')": "unknown pattern",
	} {
		said = append(said, c.Error(statement).Message)
		assert.Contains(t, said[len(said)-1], want)
	}
	loop.stop()
	await(t, c, "SHOW SOURCES", "state", "retrying", "retrying", "retrying")
	for _, statement := range []string{"SHOW SOURCES", "SHOW SINKS", "SHOW CREATE SOURCE s0", "SHOW CREATE SINK k"} {
		said = append(said, c.Lines(statement)...)
	}
	require.Contains(t, said[len(said)-1], "sasl_password = '<secret>'")
	logged, err := os.ReadFile(log.Name())
	require.NoError(t, err)
	require.NotContains(t, strings.Join(said, "\n")+string(logged), password)
}
