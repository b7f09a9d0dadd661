package e2e

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/sequentdb/sequent/integration/servertest"
)

// BenchmarkWrite is for profiling the write path, with the client in the same process and two live patterns.
func BenchmarkWrite(b *testing.B) {
	const batch, connections = 1000, 16
	rowsOf := func(count int, layout string) []string {
		random, rows := rand.New(rand.NewPCG(1, 1)), make([]string, count)
		for i := range rows {
			at := time.UnixMilli(1_700_000_000_000 + int64(i)).UTC().Format("2006-01-02 15:04:05.000")
			rows[i] = fmt.Sprintf(layout, at, random.IntN(20), random.IntN(1000), random.IntN(1000))
		}
		return rows
	}
	run := func(name string, prepare func(*testing.B, *servertest.Server) func()) {
		b.Run(name, func(b *testing.B) {
			server := servertest.Start(b)
			c := server.Connect()
			c.Exec("CREATE STREAM e (ts DATETIME(3), kind VARCHAR(4), k INT, v INT) TIME ts LATENESS 1 SECOND")
			for i, middle := range []string{"e b", "!(e b)"} {
				c.Exec(fmt.Sprintf("CREATE PATTERN q%d AS EVENT SEQ(e a, %s, e c) WHERE [k] AND a.kind = 'E0' AND b.kind = 'E1' AND c.kind = 'E2' WITHIN 10 SECONDS", i, middle))
			}
			write := prepare(b, server)
			b.ResetTimer()
			write()
			c.Query("SHOW PATTERNS")
			b.StopTimer()
		})
	}
	run("load", func(b *testing.B, server *servertest.Server) func() {
		c, file := server.Connect(), offerFile(b, strings.Join(rowsOf(b.N, "%s\tE%d\t%d\t%d\n"), ""))
		return func() { c.Exec("LOAD DATA LOCAL INFILE " + file + " INTO TABLE e") }
	})
	run("batches", func(b *testing.B, server *servertest.Server) func() {
		var statements []string
		for rows := rowsOf(b.N, "('%s','E%d',%d,%d)"); len(rows) > 0; rows = rows[min(batch, len(rows)):] {
			statements = append(statements, "INSERT INTO e VALUES "+strings.Join(rows[:min(batch, len(rows))], ","))
		}
		c := server.Connect()
		return func() {
			for _, statement := range statements {
				c.Exec(statement)
			}
		}
	})
	run("prepared", func(b *testing.B, server *servertest.Server) func() {
		var arguments []any
		for i, row := range rowsOf(b.N/batch*batch, "%s|E%d|%d|%d") {
			fields := strings.Split(row, "|")
			arguments = append(arguments, fields[0], fields[1], i*7%1000, i%1000)
		}
		insert, err := server.Connect().PrepareContext(b.Context(), "INSERT INTO e VALUES (?,?,?,?)"+strings.Repeat(",(?,?,?,?)", batch-1))
		require.NoError(b, err)
		return func() {
			defer insert.Close()
			for some := range slices.Chunk(arguments, 4*batch) {
				_, err := insert.Exec(some...)
				require.NoError(b, err)
			}
		}
	})
	run("single", func(b *testing.B, server *servertest.Server) func() {
		rows := make(chan string, b.N)
		for _, row := range rowsOf(b.N, "INSERT INTO e VALUES ('%s','E%d',%d,%d)") {
			rows <- row
		}
		close(rows)
		return func() {
			var writers sync.WaitGroup
			for range connections {
				c := server.Connect()
				writers.Go(func() {
					for row := range rows {
						_, err := c.ExecContext(context.Background(), row)
						assert.NoError(b, err)
					}
				})
			}
			writers.Wait()
		}
	})
}
