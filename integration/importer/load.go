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
	rows, duplicates, err := sendRows(ctx, conn, src, p)
	if err == nil && duplicates > 0 && !p.skipDuplicates {
		err = firstDuplicate(ctx, src, serverWarnings(finishing, conn))
	}
	if err != nil {
		// If this fails the connection is gone, and the transaction with it.
		_, _ = conn.ExecContext(finishing, "ROLLBACK")
		return Result{}, placeRefusal(ctx, src, p, err)
	}
	warnings := slices.DeleteFunc(serverWarnings(finishing, conn), duplicateWarning.MatchString)
	if duplicates > 0 {
		p.warn("%d of the rows had a unique key that was taken, and were skipped", duplicates)
	}
	if _, err := conn.ExecContext(finishing, "COMMIT"); err != nil {
		if _, refused := errors.AsType[*mysql.MySQLError](err); !refused {
			return Result{}, fmt.Errorf("%w: %w", errOutcomeUnknown, err)
		}
		return Result{}, placeRefusal(ctx, src, p, err)
	}
	return Result{Rows: rows, Warnings: slices.Concat(p.warnings, warnings, serverWarnings(finishing, conn))}, nil
}

// sendRows converts the file while the server reads it. As in MySQL, LOAD DATA LOCAL skips a row
// whose unique key is taken, with a warning.
func sendRows(ctx context.Context, conn *sql.Conn, src *source, p *plan) (stored, duplicates int64, err error) {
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
		return 0, 0, err
	}
	stored, err = result.RowsAffected()
	return stored, sent - stored, err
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

// The server numbers rows, not the file's lines.
var (
	rowRefusal       = regexp.MustCompile("(?s)^line \\d+ \\(row (\\d+)\\), (?:column `(.*?)`: )?(.*)$")
	duplicateWarning = regexp.MustCompile(`(?s)^(Duplicate entry .*) at row (\d+)$`)
)

// placeRefusal gives the server's error about a row the file's line and column.
func placeRefusal(ctx context.Context, src *source, p *plan, err error) error {
	refusal, ok := errors.AsType[*mysql.MySQLError](err)
	if !ok {
		return err
	}
	parts := rowRefusal.FindStringSubmatch(refusal.Message)
	if parts == nil {
		return err
	}
	line, column, cause := lineOfRow(ctx, src, parts[1]), parts[2], errors.New(parts[3])
	if line == 0 {
		return err
	}
	for _, t := range p.targets {
		if strings.EqualFold(t.name, column) {
			return cellError(line, t.from.name, cause)
		}
	}
	return fmt.Errorf("line %d: %w", line, cause)
}

func firstDuplicate(ctx context.Context, src *source, warnings []string) error {
	for _, warning := range warnings {
		if parts := duplicateWarning.FindStringSubmatch(warning); parts != nil {
			if line := lineOfRow(ctx, src, parts[2]); line > 0 {
				return fmt.Errorf("line %d: %s; --skip-duplicates leaves such rows out", line, parts[1])
			}
		}
	}
	return fmt.Errorf("the server did not take every row: %s", strings.Join(warnings, "; "))
}

// lineOfRow reads the file again, which spares keeping a line for every row. It gives 0 if it cannot.
func lineOfRow(ctx context.Context, src *source, rowNumber string) (line int) {
	remaining, _ := strconv.Atoi(rowNumber)
	_, _ = src.scan(ctx, "Locating", func(r row) error {
		if remaining--; remaining != 0 {
			return nil
		}
		line = r.line
		return io.EOF
	})
	return line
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
