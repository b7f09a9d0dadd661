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

// load sends all the files in one transaction.
func load(ctx context.Context, db *sql.DB, parts []*part) (result Result, err error) {
	conn, err := db.Conn(ctx)
	if err != nil {
		return Result{}, err
	}
	defer conn.Close()
	// Times are sent in UTC, which matters to TIMESTAMP columns. A table's values must fit, and have backslash escapes.
	for _, statement := range []string{"SET time_zone = '+00:00', sql_mode = 'STRICT_ALL_TABLES,NO_ZERO_DATE,NO_ZERO_IN_DATE'", "BEGIN"} {
		if _, err := conn.ExecContext(ctx, statement); err != nil {
			return Result{}, err
		}
	}
	// Once every row is sent, an interrupt would only leave the outcome in doubt.
	finishing := context.WithoutCancel(ctx)
	for _, part := range parts {
		rows, err := loadFile(ctx, conn, part.src, part.plan)
		if err != nil {
			// If this fails the connection is gone, and the transaction with it.
			_, _ = conn.ExecContext(finishing, "ROLLBACK")
			return Result{}, part.failure(err)
		}
		result.Rows += rows
	}
	if _, err := conn.ExecContext(finishing, "COMMIT"); err != nil {
		if _, refused := errors.AsType[*mysql.MySQLError](err); !refused {
			return Result{}, fmt.Errorf("%w: %w", errOutcomeUnknown, err)
		}
		return Result{}, err
	}
	result.Warnings = append(warningsOf(parts), serverWarnings(finishing, conn)...)
	return result, nil
}

// warningsOf gives each warning once, with the first file that has it.
func warningsOf(parts []*part) (warnings []string) {
	files := map[string][]string{}
	for _, part := range parts {
		for _, warning := range part.plan.warnings {
			if files[warning] == nil {
				warnings = append(warnings, warning)
			}
			files[warning] = append(files[warning], part.name)
		}
	}
	for i, warning := range warnings {
		switch names := files[warning]; {
		case len(parts) == 1:
		case len(names) == 1:
			warnings[i] = names[0] + ": " + warning
		default:
			warnings[i] = fmt.Sprintf("%s and %d more: %s", names[0], len(names)-1, warning)
		}
	}
	return warnings
}

func loadFile(ctx context.Context, conn *sql.Conn, src *source, p *plan) (int64, error) {
	if len(p.targets) == 0 {
		return 0, nil
	}
	send := sendRows
	if p.isTable {
		send = insertRows
	}
	rows, duplicates, err := send(ctx, conn, src, p)
	if err != nil {
		return 0, placeRefusal(ctx, src, p, err)
	}
	var warnings []string
	if !p.isTable {
		warnings = serverWarnings(context.WithoutCancel(ctx), conn)
	}
	if duplicates > 0 && !p.skipDuplicates {
		return 0, firstDuplicate(ctx, src, warnings)
	}
	if duplicates > 0 {
		p.warn("%d of the rows had a unique key that was taken, and were skipped", duplicates)
	}
	p.warnings = append(p.warnings, slices.DeleteFunc(warnings, duplicateWarning.MatchString)...)
	return rows, nil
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
	if line.number == 0 {
		return err
	}
	for _, t := range p.targets {
		if strings.EqualFold(t.name, column) {
			return cellError(line, t.from.name, cause)
		}
	}
	return fmt.Errorf("%s: %w", line, cause)
}

func firstDuplicate(ctx context.Context, src *source, warnings []string) error {
	for _, warning := range warnings {
		if parts := duplicateWarning.FindStringSubmatch(warning); parts != nil {
			if line := lineOfRow(ctx, src, parts[2]); line.number > 0 {
				return fmt.Errorf("%s: %s; --skip-duplicates leaves such rows out", line, parts[1])
			}
		}
	}
	return fmt.Errorf("the server did not take every row: %s", strings.Join(warnings, "; "))
}

// lineOfRow reads the file again, which spares keeping a line for every row. It gives no place if it cannot.
func lineOfRow(ctx context.Context, src *source, rowNumber string) (line place) {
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
