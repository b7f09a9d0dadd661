package importer

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/go-sql-driver/mysql"
)

// A table is filled by INSERT, since for a table, as in MySQL, LOAD DATA LOCAL cuts and rounds what does not fit.

const errorDuplicate = 1062

// inserter gathers rows for one INSERT.
type inserter struct {
	conn           *sql.Conn
	plan           *plan
	tuples         []string
	places         []place
	size           int
	stored, passed int64
}

func insertRows(ctx context.Context, conn *sql.Conn, src *source, p *plan) (stored, duplicates int64, err error) {
	const mostRows, mostBytes = 500, 1 << 20
	in := &inserter{conn: conn, plan: p}
	var line []byte
	_, err = src.scan(ctx, "Loading ", func(r row) (err error) {
		if line, err = p.appendRow(line[:0], r); err != nil {
			return err
		}
		in.tuples, in.places = append(in.tuples, tupleOf(line)), append(in.places, r.line)
		if in.size += len(line); len(in.tuples) < mostRows && in.size < mostBytes {
			return nil
		}
		return in.flush(ctx)
	})
	if err == nil {
		err = in.flush(ctx)
	}
	return in.stored, in.passed, err
}

// tupleOf takes a line for LOAD DATA, whose escapes are those of a string too.
func tupleOf(line []byte) string {
	var values []string
	for field := range bytes.SplitSeq(line[:len(line)-1], []byte("\t")) {
		switch quoted := "'" + strings.ReplaceAll(string(field), "'", "''") + "'"; {
		case string(field) == `\N`:
			values = append(values, "NULL")
		case utf8.Valid(field):
			values = append(values, quoted)
		default:
			values = append(values, "_binary"+quoted)
		}
	}
	return "(" + strings.Join(values, ", ") + ")"
}

// flush sends the rows one by one if the server refuses them together, which finds the row at fault.
func (in *inserter) flush(ctx context.Context) error {
	tuples, places := in.tuples, in.places
	in.tuples, in.places, in.size = nil, nil, 0
	if len(tuples) == 0 {
		return nil
	}
	if refusal, err := in.insert(ctx, tuples); refusal == nil {
		return err
	}
	for i := range tuples {
		switch refusal, err := in.insert(ctx, tuples[i:i+1]); {
		case refusal == nil && err != nil:
			return err
		case refusal == nil:
		case refusal.Number != errorDuplicate:
			return fmt.Errorf("%s: %s", places[i], strings.TrimSuffix(refusal.Message, " at row 1"))
		case !in.plan.skipDuplicates:
			return fmt.Errorf("%s: %s; --skip-duplicates leaves such rows out", places[i], refusal.Message)
		default:
			in.passed++
		}
	}
	return nil
}

// insert returns a refusal only if the transaction goes on after it.
func (in *inserter) insert(ctx context.Context, tuples []string) (*mysql.MySQLError, error) {
	const errorLockTimeout, errorDeadlock = 1205, 1213
	_, err := in.conn.ExecContext(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES %s", quoteName(in.plan.stream), in.plan.columnList(), strings.Join(tuples, ", ")))
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number != errorDeadlock && refusal.Number != errorLockTimeout {
		return refusal, err
	}
	if err == nil {
		in.stored += int64(len(tuples))
	}
	return nil, err
}
