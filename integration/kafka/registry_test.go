package kafka_test

import (
	"encoding/base64"
	"fmt"
	"math/big"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/twmb/avro"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sr"
	"github.com/twmb/franz-go/pkg/sr/srfake"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/sequentdb/sequent/integration/servertest"
)

// schemas is a registry that wants a login.
type schemas struct {
	*srfake.Registry
	t *testing.T
}

func newSchemas(t *testing.T) schemas {
	registry := srfake.New(srfake.WithAuth("Basic " + base64.StdEncoding.EncodeToString([]byte("reader:registry-password"))))
	t.Cleanup(registry.Close)
	return schemas{registry, t}
}

func (s schemas) options(password string) string {
	return "schema_registry = '" + s.URL() + "', schema_registry_username = 'reader', schema_registry_password = '" + password + "'"
}

// frame registers a schema, and returns what stands before a record of it.
func (s schemas) frame(subject string, schema sr.Schema, index ...int) string {
	id, _, err := s.RegisterSchema(subject, schema)
	require.NoError(s.t, err)
	header, err := new(sr.ConfluentHeader).AppendEncode(nil, id, index)
	require.NoError(s.t, err)
	return string(header)
}

func inAvro(t *testing.T, value any, texts ...string) string {
	var named avro.SchemaCache
	var schema *avro.Schema
	for _, text := range texts {
		var err error
		schema, err = named.Parse(text)
		require.NoError(t, err)
	}
	encoded, err := schema.Encode(value)
	require.NoError(t, err)
	return string(encoded)
}

func TestSourceReadsAvroAsItEvolves(t *testing.T) {
	t.Parallel()
	const place = `{"type": "record", "name": "geo.Place", "fields": [{"name": "city", "type": ["null", "string"]}]}`
	const first = `{"type": "record", "name": "Order", "fields": [
		{"name": "ts", "type": {"type": "long", "logicalType": "timestamp-micros"}}, {"name": "who", "type": "string"},
		{"name": "day", "type": {"type": "int", "logicalType": "date"}}, {"name": "clock", "type": {"type": "int", "logicalType": "time-millis"}},
		{"name": "price", "type": ["null", {"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2}]},
		{"name": "raw", "type": "bytes"}, {"name": "place", "type": "geo.Place"}, {"name": "tags", "type": {"type": "array", "items": "long"}}]}`
	const second = `{"type": "record", "name": "Order", "fields": [
		{"name": "ts", "type": {"type": "long", "logicalType": "timestamp-millis"}}, {"name": "customer", "aliases": ["who"], "type": "string"},
		{"name": "size", "type": {"type": "enum", "name": "Size", "symbols": ["S", "L"]}}]}`
	s, in := newSchemas(t), newBroker(t).newTopic(1)
	s.frame("place", sr.Schema{Schema: place})
	at := time.Date(2024, 1, 2, 3, 4, 5, 6000, time.UTC)
	price, _ := new(big.Rat).SetString("-1234567890123456789012.50")
	old := s.frame("first", sr.Schema{Schema: first, References: []sr.SchemaReference{{Name: "geo.Place", Subject: "place", Version: 1}}}) + inAvro(t, map[string]any{
		"ts": at, "who": "ann", "day": "1969-12-31", "clock": 90 * time.Minute, "price": price, "raw": []byte{0xff, 0},
		"place": map[string]any{"city": "Oslo"}, "tags": []int64{9007199254740993},
	}, place, first)
	newer := s.frame("second", sr.Schema{Schema: second}) + inAvro(t, map[string]any{"ts": at.Add(time.Hour), "customer": "bob", "size": "L"}, second)
	checked := s.frame("json", sr.Schema{Type: sr.TypeJSON, Schema: `{"type": "object"}`}) + `{"ts": "2024-01-03 00:00:00", "who": "cy"}`
	records := in.records(0, old, newer, old[:9], "\x00\x00\x00\x10\x00x", "\x00", checked, `{"ts": "2024-01-04 00:00:00", "who": "plain"}`)
	records[0].Key = []byte(s.frame("key", sr.Schema{Schema: `"string"`}) + inAvro(t, "k1", `"string"`))
	records[1].Headers, records[1].Value = []kgo.RecordHeader{{Key: "__value_schema_id", Value: []byte(newer[:5])}}, []byte(newer[5:])
	in.send(in.client, records)

	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM orders (ts DATETIME(6), k TEXT, who TEXT, day DATE, clock TIME, price DECIMAL(30,2), raw BLOB, `place.city` TEXT, tags JSON, size CHAR(1) DEFAULT 'S') TIME ts")
	refusal := c.Error("CREATE SOURCE feed INTO orders FROM" + in.kafka(s.options("wrong-password"))).Message
	require.Regexp(t, "schema registry: it answered 40[13]", refusal)
	c.Exec("CREATE SOURCE feed INTO orders FROM" + in.kafka(s.options("registry-password"), "key = 'k'"))
	awaitStored(t, c, 4)
	require.Equal(t, []string{
		"2024-01-02 03:04:05.000006 | k1 | ann | 1969-12-31 | 01:30:00 | -1234567890123456789012.5 | FF00 | Oslo | [9007199254740993] | S",
		"2024-01-02 04:04:05 | NULL | bob | NULL | NULL | NULL | NULL | NULL | NULL | L",
	}, c.Lines("SELECT ts, k, who, day, clock, price, HEX(raw), `place.city`, tags, size FROM orders LIMIT 2"))
	require.Regexp(t, "does not fit schema.*has no schema 4096.*cut short", c.Query("SHOW REJECTED RECORDS FOR feed").Only("reason").Lines())
	require.NotContains(t, c.Lines("SHOW CREATE SOURCE feed")[0], "registry-password")
}

func TestSourceReadsProtobuf(t *testing.T) {
	t.Parallel()
	s, in := newSchemas(t), newBroker(t).newTopic(1)
	s.frame("common", sr.Schema{Type: sr.TypeProtobuf, Schema: `syntax = "proto3"; package common; enum Level { LOW = 0; HIGH = 1; }`})
	header := s.frame("main", sr.Schema{Type: sr.TypeProtobuf, References: []sr.SchemaReference{{Name: "common.proto", Subject: "common", Version: 1}}, Schema: `
		syntax = "proto3"; import "common.proto"; import "google/protobuf/timestamp.proto"; import "google/protobuf/wrappers.proto";
		import "confluent/type/decimal.proto"; import "confluent/meta.proto";
		message Other {} message Outer { message Login {
			google.protobuf.Timestamp at = 1; common.Level level = 2; uint64 big = 3; int32 tries = 4; optional string note = 5;
			confluent.type.Decimal fee = 6 [(confluent.field_meta).doc = "a fee"]; google.protobuf.BoolValue is_ok = 7; repeated string tags = 8;
		} }`}, 1, 0)
	number := func(field protowire.Number, value uint64) string {
		return string(protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.VarintType), value))
	}
	nested := func(field protowire.Number, content string) string {
		return string(protowire.AppendString(protowire.AppendTag(nil, field, protowire.BytesType), content))
	}
	in.produce(0, header+nested(1, number(1, 60)+number(2, 5e8))+number(2, 1)+number(3, 1<<64-1)+nested(6, nested(1, "\xff\x6a")+number(3, 2))+
		nested(7, "")+nested(8, "a")+nested(8, "b")+number(99, 1), header+"\x0a\x09", header[:5]+"\x02\x08")

	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM logins (at DATETIME(3), level TEXT, big BIGINT UNSIGNED, tries INT, note TEXT, fee DECIMAL(5,2), is_ok BOOL, tags JSON) TIME at")
	c.Exec("CREATE SOURCE feed INTO logins FROM" + in.kafka(s.options("registry-password")))
	await(t, c, "SHOW SOURCES", "records rejected", "1 | 2")
	require.Equal(t, []string{`1970-01-01 00:01:00.500 | HIGH | 18446744073709551615 | 0 | NULL | -1.5 | 0 | ["a", "b"] | 1`}, c.Lines("SELECT * FROM logins"))
}

func TestRegistryOutageHoldsTheSource(t *testing.T) {
	t.Parallel()
	const schema = `{"type": "record", "name": "E", "fields": [{"name": "n", "type": "int"}]}`
	s, in := newSchemas(t), newBroker(t).newTopic(1)
	var status atomic.Int32
	s.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		if code := int(status.Load()); code != 0 {
			http.Error(w, "from a proxy", code)
			return true
		}
		return false
	})
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM e (n INT)")
	c.Exec("CREATE SOURCE feed INTO e FROM" + in.kafka(s.options("registry-password")))
	status.Store(http.StatusServiceUnavailable)
	in.produce(0, `{"n": 1}`, s.frame("e", sr.Schema{Schema: schema})+inAvro(t, map[string]any{"n": 2}, schema), `{"n": 3}`)
	for _, code := range []int32{http.StatusServiceUnavailable, http.StatusNotFound, http.StatusUnauthorized} {
		status.Store(code)
		await(t, c, fmt.Sprintf("SELECT state, rejected FROM information_schema.sources WHERE last_error LIKE '%%schema registry%% %d %%'", code), "", "retrying | 0")
	}
	status.Store(0)
	awaitStored(t, c, 3)
	require.Equal(t, []string{"1", "2", "3"}, c.Lines("SELECT n FROM e"))
}
