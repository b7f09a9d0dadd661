package decode

import (
	"testing"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/sqltype"
)

func BenchmarkDecode(b *testing.B) {
	stream := &catalog.Stream{TimeUnit: 1000, Columns: []catalog.Column{
		{Name: "ts", Type: sqltype.MustParse("bigint")},
		{Name: "kind", Type: sqltype.MustParse("varchar(8)")},
		{Name: "v", Type: sqltype.MustParse("int")},
	}}
	for _, c := range []struct {
		name, value string
		options     Options
	}{
		{name: "object", value: `{"ts":1700000000000,"kind":"E7","k":412,"v":977}`},
		{name: "envelope", options: Options{Envelope: true}, value: `{"event_type":"","fields":[` +
			`{"field_name":"ts","field_value":1700000000000},{"field_name":"kind","field_value":"E7"}]}`},
	} {
		b.Run(c.name, func(b *testing.B) {
			decoder, value := New([]*catalog.Stream{stream}, c.options), []byte(c.value)
			b.ReportAllocs()
			for b.Loop() {
				if _, _, err := decoder.Decode(nil, value, time.Time{}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
