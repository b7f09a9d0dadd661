package console

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"unicode/utf8"
)

const (
	defaultRows = 1000
	maxRows     = 1_000_000
	// A reply holds no more rows once it has maxReplyBytes.
	maxReplyBytes = 128 << 20
)

// line is one line of the reply to /api/run. Each statement gives columns and rows, if it
// has any, and then Done. The last line is Error or End, so the page can tell a broken reply.
type line struct {
	// Connection comes first if the script is verbose, and finds it in SHOW PROCESSLIST.
	Connection string   `json:"connection,omitempty"`
	Columns    []field  `json:"columns,omitempty"`
	Done       *outcome `json:"done,omitempty"`
	Error      *failure `json:"error,omitempty"`
	End        *ending  `json:"end,omitempty"`
	// Row has text or null, since JavaScript's numbers and dates would lose digits.
	Row []*string `json:"row,omitempty"`
}

type field struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

type outcome struct {
	statement
	Truncated bool     `json:"truncated"`
	Changed   int64    `json:"changed"`
	Warnings  []string `json:"warnings,omitempty"`
}

type ending struct {
	Database string `json:"database"`
}

// changesRows finds the statements whose count of rows is of interest, which a driver gives only if no result is asked for.
var changesRows = regexp.MustCompile(`(?is)^(\s|--[^\n]*\n|/\*.*?\*/)*(INSERT|REPLACE|UPDATE|DELETE)\s`)

// errEnough abandons a script's last result, and the connection with it.
var errEnough = errors.New("no more rows are wanted")

// runner runs one script on one connection. When the browser goes away the connection closes, which stops its statement.
type runner struct {
	script
	conn *connection
	out  *lineWriter
}

func (c *console) run(w http.ResponseWriter, r *http.Request, s script) {
	if s.Limit = cmp.Or(s.Limit, defaultRows); s.Limit < 0 || s.Limit > maxRows {
		refuse(w, http.StatusBadRequest, fmt.Errorf("a result may have at most %d rows", maxRows))
		return
	}
	conn, err := c.connect(r, s.who, s.Database)
	if err != nil {
		refuse(w, statusOf(err), err)
		return
	}
	defer conn.close()
	out := newLineWriter(w)
	defer out.close()
	_ = out.write(runner{s, conn, out}.runAll(r.Context()))
}

// runAll stops at the first error, and returns the reply's last line.
func (r runner) runAll(ctx context.Context) line {
	if r.Verbose {
		_ = r.out.write(line{Connection: r.value(ctx, "SELECT CONNECTION_ID()")})
	}
	for st := range r.statements() {
		done, err := r.runOne(ctx, st)
		if errors.Is(err, errEnough) {
			err = nil
		} else if err == nil && r.Verbose {
			done.Warnings, err = r.warnings(ctx)
		}
		if err == nil {
			err = r.out.write(line{Done: &done})
		}
		if err != nil {
			return line{Error: failureOf(err, st)}
		}
	}
	end := &ending{}
	if r.Verbose {
		end.Database = r.value(ctx, "SELECT DATABASE()")
	}
	return line{End: end}
}

// value returns "" for NULL, and if the connection has been abandoned.
func (r runner) value(ctx context.Context, query string) string {
	var value sql.NullString
	_ = r.conn.QueryRowContext(ctx, query).Scan(&value)
	return value.String
}

func (r runner) runOne(ctx context.Context, st statement) (outcome, error) {
	done := outcome{statement: st}
	if changesRows.MatchString(st.text) {
		result, err := r.conn.ExecContext(ctx, st.text)
		if err == nil {
			done.Changed, err = result.RowsAffected()
		}
		return done, err
	}
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	rows, err := r.conn.QueryContext(ctx, st.text)
	if err != nil {
		return done, err
	}
	defer rows.Close()
	if done.Truncated, err = r.sendRows(rows); err != nil || done.Truncated && st.last {
		abandon()
		return done, cmp.Or(err, errEnough)
	}
	return done, cmp.Or(rows.Close(), rows.Err())
}

func (r runner) sendRows(rows *sql.Rows) (truncated bool, err error) {
	types, err := rows.ColumnTypes()
	if err != nil || len(types) == 0 {
		return false, err
	}
	columns, cells, targets := make([]field, len(types)), make([]cell, len(types)), make([]any, len(types))
	for i, t := range types {
		columns[i], targets[i] = field{Name: t.Name(), Type: t.DatabaseTypeName()}, &cells[i]
	}
	err = r.out.write(line{Columns: columns})
	row := make([]*string, len(cells))
	for sent := 0; err == nil && rows.Next(); sent++ {
		if sent == r.Limit || r.out.size >= maxReplyBytes {
			return true, nil
		}
		if err = rows.Scan(targets...); err == nil {
			for i, c := range cells {
				row[i] = c.text
			}
			err = r.out.write(line{Row: row})
		}
	}
	return false, cmp.Or(err, rows.Err())
}

func (r runner) warnings(ctx context.Context) (messages []string, err error) {
	rows, err := r.conn.QueryContext(ctx, "SHOW WARNINGS")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for err == nil && rows.Next() {
		var level, code, message string
		err = rows.Scan(&level, &code, &message)
		messages = append(messages, message)
	}
	return messages, cmp.Or(err, rows.Err())
}

// cell is a value as text. Bytes that are no UTF-8 are in hexadecimal, as the mysql client shows them.
type cell struct{ text *string }

// Scan implements sql.Scanner.
func (c *cell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		c.text = nil
	case []byte:
		if c.text = new(string(v)); !utf8.Valid(v) {
			c.text = new("0x" + hex.EncodeToString(v))
		}
	default:
		number, err := json.Marshal(v)
		c.text = new(string(number))
		return err
	}
	return nil
}
