package importer

import (
	"context"
	"crypto/rand"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

var errOutcomeUnknown = errors.New("the connection broke during COMMIT, so either all rows are stored or none; count them before importing again")

// load sends the whole file in one transaction.
func load(ctx context.Context, db *sql.DB, src *source, p *plan) (Result, error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return Result{}, err
	}
	defer conn.Close()
	// Times are sent in UTC, which matters to TIMESTAMP columns.
	for _, statement := range []string{"SET time_zone = '+00:00'", "BEGIN"} {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return Result{}, err
		}
	}
	// Once every row is sent, an interrupt would only leave the outcome in doubt.
	finishing := context.WithoutCancel(ctx)
	rows, err := sendRows(ctx, conn, src, p)
	if err != nil {
		// If this fails the connection is gone, and the transaction with it.
		_, _ = conn.ExecContext(finishing, "ROLLBACK")
		return Result{}, placeRefusal(ctx, src, p, err)
	}
	warnings := serverWarnings(finishing, conn)
	if _, err := conn.ExecContext(finishing, "COMMIT"); err != nil {
		if _, refused := errors.AsType[*mysql.MySQLError](err); !refused {
			return Result{}, fmt.Errorf("%w: %w", errOutcomeUnknown, err)
		}
		return Result{}, placeRefusal(ctx, src, p, err)
	}
	return Result{Rows: rows, Warnings: slices.Concat(p.warnings, warnings, serverWarnings(finishing, conn))}, nil
}

// sendRows converts the file while the server reads it.
func sendRows(ctx context.Context, conn *sql.Conn, src *source, p *plan) (int64, error) {
	reader, writer := io.Pipe()
	name := "import-" + rand.Text()
	mysql.RegisterReaderHandler(name, func() io.Reader { return reader })
	defer mysql.DeregisterReaderHandler(name)

	var sent int64
	converted := make(chan error, 1)
	go func() {
		var err error
		sent, err = writeRows(ctx, writer, src, p)
		// A bad row ends the data in the ordinary way, which leaves the connection fit for ROLLBACK.
		_ = writer.Close()
		converted <- err
	}()
	result, err := conn.ExecContext(ctx, p.loadStatement("Reader::"+name))
	_ = reader.Close()
	if convertErr := <-converted; err == nil {
		err = convertErr
	}
	if err != nil {
		return 0, err
	}
	if stored, err := result.RowsAffected(); err != nil || stored != sent {
		return 0, fmt.Errorf("the server took %d of %d rows: %s", stored, sent, strings.Join(serverWarnings(ctx, conn), "; "))
	}
	return sent, nil
}

func writeRows(ctx context.Context, w io.Writer, src *source, p *plan) (rows int64, err error) {
	const chunkBytes = 64 << 10
	var chunk []byte
	_, err = src.scan(ctx, "Loading ", func(r row) (err error) {
		rows++
		if chunk, err = p.appendRow(chunk, r); err == nil && len(chunk) >= chunkBytes {
			_, err = w.Write(chunk)
			chunk = chunk[:0]
		}
		return err
	})
	if err == nil && len(chunk) > 0 {
		_, err = w.Write(chunk)
	}
	return rows, err
}

// rowRefusal is how the server words the fault of a row: its number, perhaps a column, and the cause.
var rowRefusal = regexp.MustCompile("(?s)^line \\d+ \\(row (\\d+)\\), (?:column `(.*?)`: )?(.*?)(?: at row \\d+)?$")

// placeRefusal turns the row number in a server's error into the file's line, by reading it again.
func placeRefusal(ctx context.Context, src *source, p *plan, err error) error {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return err
	}
	mention := rowRefusal.FindStringSubmatch(refusal.Message)
	if mention == nil {
		return err
	}
	remaining, _ := strconv.Atoi(mention[1])
	line := 0
	_, _ = src.scan(ctx, "Locating", func(r row) error {
		if remaining--; remaining != 0 {
			return nil
		}
		line = r.line
		return io.EOF
	})
	if line == 0 {
		return err
	}
	cause := errors.New(mention[3])
	for _, t := range p.targets {
		if strings.EqualFold(t.name, mention[2]) {
			return cellError(line, t.from.name, cause)
		}
	}
	return fmt.Errorf("line %d: %w", line, cause)
}

// serverWarnings lists the last statement's warnings, such as that rows came late and need a REBUILD.
// A failure to get them is one itself.
func serverWarnings(ctx context.Context, conn *sql.Conn) (warnings []string) {
	rows, err := conn.QueryContext(ctx, "SHOW WARNINGS")
	if err == nil {
		defer rows.Close()
		for err == nil && rows.Next() {
			var message string
			err = rows.Scan(new(string), new(int), &message)
			warnings = append(warnings, message)
		}
		err = errors.Join(err, rows.Err())
	}
	if err != nil {
		warnings = append(warnings, "the server's warnings could not be read, so check SHOW PATTERNS for late events: "+err.Error())
	}
	return warnings
}
