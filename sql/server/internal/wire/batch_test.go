package wire

import (
	"slices"
	"testing"

	"github.com/dolthub/vitess/go/mysql"
	"github.com/stretchr/testify/require"
)

func TestDecodeBatch(t *testing.T) {
	var codes, encoded []byte
	var want []string
	for _, parameter := range [][3]string{
		{"\x01\x00", "\xff", "INT64(-1)"}, {"\x01\x80", "\xff", "UINT64(255)"}, {"\x02\x00", "\x00\x80", "INT64(-32768)"},
		{"\x03\x00", "", "NULL"}, {"\x03\x80", "\xff\xff\xff\xff", "UINT64(4294967295)"}, {"\x04\x00", "\x00\x00\xc0\x3f", "FLOAT64(1.5)"},
		{"\xf6\x00", "\x041.50", "DECIMAL(1.50)"}, {"\xf6\x00", "\x02--", `VARCHAR("--")`}, {"\xfd\x00", "\xfc\x02\x00ab", `VARCHAR("ab")`},
		{"\x0a\x00", "\x04\xe8\x07\x02\x1d", `VARCHAR("2024-02-29")`},
		{"\x0c\x00", "\x0b\xe8\x07\x01\x02\x03\x04\x05\x05\x00\x00\x00", `VARCHAR("2024-01-02 03:04:05.000005")`},
	} {
		codes, encoded, want = append(codes, parameter[0]...), append(encoded, parameter[1]...), append(want, parameter[2])
	}
	p := &mysql.PrepareData{}
	Declare(p, "", len(want))
	start := append(make([]byte, nullsAt), 1<<3, 0)
	first, again := slices.Concat(start, []byte{1}, codes, encoded), slices.Concat(start, []byte{0}, encoded)
	for _, data := range [][]byte{first, again} {
		var got []string
		for _, value := range decodeBatch(p, data) {
			got = append(got, value.String())
		}
		require.Equal(t, want, got)
		for size := range len(data) {
			require.Nil(t, decodeBatch(p, data[:size]), "cut after %d bytes", size)
		}
	}
}
