package console

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/go-sql-driver/mysql"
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
	// Connection and Statements come first if the script is verbose.
	Connection string      `json:"connection,omitempty"`
	Statements []statement `json:"statements,omitempty"`
	Columns    []field     `json:"columns,omitempty"`
	Done       *outcome    `json:"done,omitempty"`
	// Fates says, by their places in the script, what has become of statements that wrote something.
	Fates map[int]fate `json:"fates,omitempty"`
	// Beat comes a few times a second, so the page can tell a stalled connection.
	Beat  *beat    `json:"beat,omitempty"`
	Error *failure `json:"error,omitempty"`
	End   bool     `json:"end,omitempty"`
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
	Changed   uint64   `json:"changed"`
	Warnings  []string `json:"warnings,omitempty"`
}

var (
	// errEnough abandons a script's last result, and the connection with it.
	errEnough    = errors.New("no more rows are wanted")
	errCancelled = &mysql.MySQLError{Number: codeInterrupted, Message: "the run was cancelled"}
)

// runner runs one script on one connection. When the browser goes away the connection closes, which stops its statement.
type runner struct {
	script
	conn    *connection
	out     *lineWriter
	watcher *watcher
	ledger  ledger
}

func (c *console) run(w http.ResponseWriter, r *http.Request, s script) {
	if s.Limit = cmp.Or(s.Limit, defaultRows); s.Limit < 0 || s.Limit > maxRows {
		refuse(w, http.StatusBadRequest, fmt.Errorf("a result may have at most %d rows", maxRows))
		return
	}
	watcher := s.session.runs.watcherOf(s.ID)
	if watcher.isClaimed.Swap(true) {
		refuse(w, http.StatusConflict, errRepeated)
		return
	}
	conn, ok := c.open(w, r, s)
	if !ok {
		return
	}
	defer conn.close()
	out := newLineWriter(w)
	defer out.close()
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	watched := &target{hangUp: hangUp, connect: func() (*connection, error) { return c.connect(r, s.session.credentials, "") }}
	if s.Verbose {
		_ = conn.QueryRowContext(ctx, "SELECT CONNECTION_ID()").Scan(&watched.id) // a failure shows at the first statement
		_ = out.write(line{Connection: watched.id, Statements: slices.Collect(s.statements())})
	}
	stop := watcher.start(ctx, watched, out)
	run := &runner{script: s, conn: conn, out: out, watcher: watcher}
	last := run.runAll(ctx)
	stop()
	last.Fates = run.ledger.close()
	_ = out.write(last)
}

// runAll stops at the first error, and returns the reply's last line.
func (r *runner) runAll(ctx context.Context) line {
	place := 0
	for st := range r.statements() {
		if err := r.runOne(ctx, place, st); err != nil {
			return line{Error: failureOf(err, st)}
		}
		place++
	}
	return line{End: true}
}

func (r *runner) runOne(ctx context.Context, place int, st statement) error {
	done, before := outcome{statement: st}, r.ledger.counts
	var hasRows bool
	err := r.watcher.during(func() (err error) {
		hasRows, err = r.query(ctx, &done)
		return err
	})
	var fates map[int]fate
	switch {
	case errors.Is(err, errEnough):
		err = nil
	case r.Verbose || !hasRows:
		fates = r.ledger.follow(ctx, r.conn, place, hasRows)
		if err == nil && r.Verbose {
			done.Warnings = r.warnings(ctx)
		}
	}
	if err != nil {
		_ = r.out.write(line{Fates: fates})
		return err
	}
	done.Changed = r.ledger.rows - before.rows
	return r.out.write(line{Done: &done, Fates: fates})
}

func (r *runner) query(ctx context.Context, done *outcome) (hasRows bool, err error) {
	ctx, abandon := context.WithCancel(ctx)
	defer abandon()
	rows, err := r.conn.QueryContext(ctx, done.text)
	if err != nil {
		return false, err
	}
	defer rows.Close()
	types, err := rows.ColumnTypes()
	if err != nil || len(types) == 0 {
		return false, cmp.Or(err, rows.Close())
	}
	if done.Truncated, err = r.sendRows(rows, types); err != nil || done.Truncated && done.last {
		abandon()
		return true, cmp.Or(err, errEnough)
	}
	return true, cmp.Or(rows.Close(), rows.Err())
}

func (r *runner) sendRows(rows *sql.Rows, types []*sql.ColumnType) (truncated bool, err error) {
	columns, cells, targets := make([]field, len(types)), make([]cell, len(types)), make([]any, len(types))
	for i, t := range types {
		columns[i], targets[i] = field{Name: t.Name(), Type: t.DatabaseTypeName()}, &cells[i]
		cells[i].isBits = columns[i].Type == "BIT"
	}
	err = r.out.write(line{Columns: columns})
	row := make([]*string, len(cells))
	for sent := 0; err == nil && rows.Next(); sent++ {
		if sent == r.Limit || r.out.size.Load() >= maxReplyBytes {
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

// warnings gives none if the connection has gone, which the next statement finds.
func (r *runner) warnings(ctx context.Context) (messages []string) {
	rows, err := r.conn.QueryContext(ctx, "SHOW WARNINGS")
	if err != nil {
		return nil
	}
	defer rows.Close()
	var level, code, message string
	for rows.Next() && rows.Scan(&level, &code, &message) == nil {
		messages = append(messages, message)
	}
	return messages
}

// cell is a value as text. Bytes that are no UTF-8 are in hexadecimal, as the mysql client shows them.
type cell struct {
	text   *string
	isBits bool
}

// Scan implements sql.Scanner.
func (c *cell) Scan(value any) error {
	switch v := value.(type) {
	case nil:
		c.text = nil
	case []byte:
		if c.text = new(string(v)); c.isBits {
			c.text = new(new(big.Int).SetBytes(v).String())
		} else if !utf8.Valid(v) {
			c.text = new("0x" + hex.EncodeToString(v))
		}
	default:
		number, err := json.Marshal(v)
		c.text = new(string(number))
		return err
	}
	return nil
}
