package kafka_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

func TestJSONValues(t *testing.T) {
	t.Parallel()
	const instant = "2024-01-31 13:45:00.250000"
	cases := []struct{ field, json, want string }{
		{"at", `"2024-01-31T13:45:00.25Z"`, instant},
		{"at", `"2024-01-31T15:45:00.25+02:00"`, instant},
		{"at", `"2024-01-31 13:45:00.25"`, instant},
		{"at", `"20240131134500"`, "2024-01-31 13:45:00"},
		{"at", `1706708700`, "2024-01-31 13:45:00"},
		{"at", `1706708700.25`, instant},
		{"at", `1.70670870025e9`, instant},
		{"at", `1706708700250`, instant},
		{"at", `"1706708700250"`, instant},
		{"at", `1706708700250000`, instant},
		{"at", `1706708700250000499`, instant},
		{"at", `1e-999999999`, "1970-01-01 00:00:00"},
		{"at", `-86400`, "1969-12-31 00:00:00"},
		{"AT", `null`, "NULL"},
		{"Big", `9007199254740993`, "9007199254740993"},
		{"big", `-9223372036854775808`, "-9223372036854775808"},
		{"big", `"12"`, "12"},
		{"big", `1e3`, "1000"},
		{"big", `true`, "1"},
		{"huge", `18446744073709551615`, "18446744073709551615"},
		{"price", `12345678901234567890.12`, "12345678901234567890.12"},
		{"ratio", `0.1`, "0.1"},
		{"name", `"caf\u00e9 \"\ud83d\ude00\""`, `café "😀"`},
		{"name", `1.50`, "1.50"},
		{"name", `false`, "false"},
		{"doc", `{"b": [1, {"c": null}], "a": 1}`, `{"a": 1, "b": [1, {"c": null}]}`},
		{"doc", `"text"`, `"text"`},
		{"level", `"high"`, "high"},
		{"level", `null`, "NULL"},
	}
	in := newBroker(t).newTopic(1)
	c := servertest.Start(t).Connect()
	c.Exec(`CREATE STREAM s (id INT, at DATETIME(6), big BIGINT, huge BIGINT UNSIGNED, price DECIMAL(30, 2), ratio DOUBLE,
		name VARCHAR(20), doc JSON, level ENUM('low', 'high') DEFAULT 'low') TIME _time`)
	c.Exec("CREATE SOURCE feed INTO s FROM" + in.kafka())
	for id, test := range cases {
		in.produce(0, fmt.Sprintf(`{"extra": {"id": [0]}, %q: %s, "id": %d}`, test.field, test.json, id))
	}
	in.produce(0, "\uFEFF {\"\\u0069d\": -1}\r\n")
	await(t, c, "SHOW SOURCES", "lag records rejected", fmt.Sprintf("0 | %d | 0", len(cases)+1))
	for id, test := range cases {
		assert.Equal(t, test.want, c.Value(fmt.Sprintf("SELECT %s FROM s WHERE id = %d", test.field, id)), test.json)
	}
	require.Equal(t, []string{"NULL | low"}, c.Lines("SELECT name, level FROM s WHERE id = -1"))

	c.Exec("ALTER STREAM s ADD COLUMN added INT")
	in.produce(0, `{"id": -2, "added": 7}`)
	await(t, c, "SELECT added FROM s WHERE id = -2", "", "7")
}

func TestRejectedRecords(t *testing.T) {
	t.Parallel()
	cases := []struct{ value, reason string }{
		{`{"id": 1, "ts": 5}`, "duplicate entry for key 's.PRIMARY'"},
		{`hello`, "not valid JSON"},
		{`{"id": 2, "ts": 5`, "not valid JSON"},
		{`{"id": 2, "ts": 5,}`, "not valid JSON"},
		{`{"id": 2, "ts": 5} {}`, "more text after the object"},
		{`{"id": 2, "ts": 5, "x": ` + strings.Repeat("[", 12_000), "not valid JSON"},
		{`[1]`, "not a JSON object"},
		{``, "no value"},
		{`{"ts": 5}`, "column `id`"},
		{`{"id": 2}`, "column `ts`"},
		{`{"id": 2, "ts": "yesterday"}`, "column `ts`: 'yesterday' is not a valid"},
		{`{"id": 2, "ts": 1e300}`, "column `ts`: 1e300 is out of range"},
		{`{"id": 2, "ts": "2999-01-01T00:00:00Z"}`, "MAX AHEAD"},
		{`{"id": 2.5, "ts": 5}`, "has a fraction"},
		{`{"id": 99999999999, "ts": 5}`, "out of range"},
		{`{"id": [2], "ts": 5}`, "needs a JSON column"},
		{`{"id": 2, "ts": 5, "name": "too long"}`, "too long"},
	}
	in := newBroker(t).newTopic(1)
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM s (id INT PRIMARY KEY, ts DATETIME, name VARCHAR(3)) TIME ts")
	values := []string{`{"id": 1, "ts": 1}`}
	for _, test := range cases {
		values = append(values, test.value)
	}
	in.produce(0, append(values, "\xff\x00", `{"id": 2, "ts": 9}`)...)
	c.Exec("CREATE SOURCE feed INTO s FROM" + in.kafka())
	await(t, c, "SHOW SOURCES", "state records rejected", fmt.Sprintf("running | 2 | %d", len(cases)+1))
	rejected := c.Query("SHOW REJECTED RECORDS FOR feed").Only("partition", "offset", "value", "reason").Rows
	for i, test := range cases {
		assert.Equal(t, []string{"0", strconv.Itoa(i + 1), test.value}, rejected[i][:3])
		assert.Contains(t, rejected[i][3], test.reason)
	}
	require.Equal(t, "0xff00", rejected[len(cases)][2])
}

func TestStreamByFieldAndEnvelope(t *testing.T) {
	t.Parallel()
	b := newBroker(t)
	flat, wrapped := b.newTopic(1), b.newTopic(1)
	c := servertest.Start(t).Connect()
	c.Exec("TYPE A(id, field1) TYPE C(id)")
	flat.produce(0, `{"id": 1, "field1": 10, "Type": "a"}`, `{"type": "C", "id": 2}`, `{"type": "B", "id": 3}`, `{"id": 4}`)
	wrapped.produce(0,
		`{"event_type":"A","fields":[{"field_name":"id","field_value":5},{"field_value":50,"field_name":"FIELD1"}]}`,
		`{"fields":[{"field_name":"id","field_value":6}],"event_type":"C"}`,
		`{"event_type":"C","fields":[7]}`, `{"event_type":"C","id":8}`)
	c.Exec("CREATE SOURCE flat INTO (A, C) BY type FROM" + flat.kafka())
	c.Exec("CREATE SOURCE wrapped INTO (A, C) FROM" + wrapped.kafka("format = 'envelope'"))
	await(t, c, "SHOW SOURCES", "name streams records rejected", "flat | A, C | 2 | 2", "wrapped | A, C | 2 | 2")
	require.Equal(t, []string{"1 | 10", "5 | 50"}, c.Lines("SELECT id, field1 FROM A ORDER BY id"))
	require.Equal(t, []string{"2", "6"}, c.Lines("SELECT id FROM C ORDER BY id"))
	require.Equal(t, []string{
		`the field type is "B", which is none of the source's streams`, "the field type, which names the stream, is missing",
	}, c.Query("SHOW REJECTED RECORDS FOR flat").Only("reason").Lines())
}

func TestRecordKeyAndTimestamp(t *testing.T) {
	t.Parallel()
	in := newBroker(t).newTopic(1)
	records := in.records(0, `{"ts": "2024-01-31T13:45:00Z", "who": "ignored"}`, `{"ts": 2000, "who": "field"}`)
	now := time.Now().Truncate(time.Second).Add(-250 * time.Millisecond) // a real broker would expire an old one
	records[0].Key, records[0].Timestamp, records[1].Timestamp = []byte("key"), now, now
	in.send(in.client, records)
	c := servertest.Start(t).Connect()
	for name, definition := range map[string][]string{
		"dated":   {"DATETIME(6)", "", "timestamp = 'TS'", "key = 'who'"},
		"seconds": {"BIGINT", "SECONDS", "timestamp = 'ts'"},
		"millis":  {"BIGINT", "MILLISECONDS"},
		"unit":    {"DATETIME", "", "epoch_unit = 'milliseconds'"},
	} {
		c.Exec(fmt.Sprintf("CREATE STREAM %s (ts %s, who TEXT) TIME ts %s", name, definition[0], definition[1]))
		c.Exec(fmt.Sprintf("CREATE SOURCE %[1]s INTO %[1]s FROM", name) + in.kafka(definition[2:]...))
	}
	stamp := now.UTC().Format("2006-01-02 15:04:05.000000")
	await(t, c, "SELECT ts, who FROM dated", "", stamp+" | key", stamp+" | field")
	await(t, c, "SELECT DISTINCT ts FROM seconds", "", strconv.FormatInt(now.Unix(), 10))
	await(t, c, "SELECT ts FROM millis ORDER BY ts", "", "2000", "1706708700000")
	await(t, c, "SELECT ts FROM unit ORDER BY ts", "", "1970-01-01 00:00:02", "2024-01-31 13:45:00")
}

func TestNestedFieldsAndComputedColumns(t *testing.T) {
	t.Parallel()
	in := newBroker(t).newTopic(1)
	c := servertest.Start(t).Connect()
	c.Exec("CREATE STREAM flows (`source.ip` TEXT, `source.port` TEXT, port SMALLINT AS (`source.port`))")
	c.Exec("CREATE STREAM other (id INT)")
	in.produce(0, `{"event": {"kind": "flows"}, "source": {"IP": "a", "port": 80}, "port": 1}`,
		`{"event": {"kind": "flows"}, "source.ip": "b", "source": {"ip": "c"}}`, `{"event.kind": "flows", "source": {"port": "http"}}`)
	require.Contains(t, c.Error("CREATE SOURCE keyed INTO flows FROM"+in.kafka("key = 'port'")).Message, "is computed")
	c.Exec("CREATE SOURCE feed INTO (flows, other) BY `event.kind` FROM" + in.kafka())
	await(t, c, "SHOW SOURCES", "records rejected", "2 | 1")
	require.Equal(t, []string{"a | 80", "b | NULL"}, c.Lines("SELECT `source.ip`, port FROM flows"))
	require.Contains(t, c.Query("SHOW REJECTED RECORDS FOR feed").Only("reason").Lines()[0], "column `port`")
}
