// Package demo fills a server with example streams and patterns, sends it
// generated events and prints the matches. It is an ordinary MySQL client.
package demo

import (
	"context"
	"database/sql"
	_ "embed"
	"fmt"
	"io"
	"log"
	"strings"
	"sync"
	"time"
)

//go:embed schema.sql
var schema string

var patterns = []string{"brute_force", "shoplifting", "price_dip", "silent_sensor"}

// Run goes on until ctx ends.
func Run(ctx context.Context, db *sql.DB, out io.Writer) error {
	for statement := range strings.SplitSeq(strings.TrimRight(schema, ";\r\n"), ";") {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return unlessEnded(ctx, err)
		}
	}
	printer := log.New(out, "", 0) // it keeps lines whole
	var group sync.WaitGroup
	// Visitors may drop or alter anything, which ends only the part concerned.
	start := func(what string, part func() error) {
		group.Go(func() {
			if err := unlessEnded(ctx, part()); err != nil {
				printer.Printf("  %s has stopped: %v", what, err)
			}
		})
	}
	for _, pattern := range patterns {
		start("Following "+pattern, func() error { return follow(ctx, db, pattern, printer) })
	}
	for _, act := range []actor{logins(), shop(), market(), sensors()} {
		start("Some of the traffic", func() error { return play(ctx, db, act) })
	}
	<-ctx.Done()
	group.Wait()
	return nil
}

func unlessEnded(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func play(ctx context.Context, db *sql.DB, act actor) error {
	ticker := time.NewTicker(beat)
	defer ticker.Stop()
	for count := 0; ; count++ {
		for _, insert := range act(count) {
			if _, err := db.ExecContext(ctx, insert); err != nil {
				return err
			}
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return nil
		}
	}
}

func follow(ctx context.Context, db *sql.DB, pattern string, printer *log.Logger) error {
	rows, err := db.QueryContext(ctx, "SUBSCRIBE "+pattern+" AFTER 0")
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err != nil {
		return err
	}
	cells, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range cells {
		targets[i] = &cells[i]
	}
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		var when, details string
		for i, name := range columns {
			if name == "match_time" {
				when, _, _ = strings.Cut(cells[i].String, ".")
			} else if !strings.HasPrefix(name, "match_") {
				details += fmt.Sprintf("  %s=%s", name, cells[i].String)
			}
		}
		printer.Printf("  %s  %-13s%s", when, pattern, details)
	}
	return rows.Err()
}
