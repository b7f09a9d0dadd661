// Package client has what the commands that talk to a server share.
package client

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// Each visits a statement's rows as text, which is lent. The error of visit ends it.
func Each(ctx context.Context, conn *sql.Conn, statement string, visit func(columns []string, row []sql.NullString) error) error {
	rows, err := conn.QueryContext(ctx, statement)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns, err := rows.Columns()
	row, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
	for i := range row {
		targets[i] = &row[i]
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(targets...); err == nil {
			err = visit(columns, row)
		}
	}
	return errors.Join(err, rows.Err())
}

// Rows returns a small result. NULL is empty.
func Rows(ctx context.Context, conn *sql.Conn, statement string) (all [][]string, err error) {
	err = Each(ctx, conn, statement, func(_ []string, row []sql.NullString) error {
		texts := make([]string, len(row))
		for i := range row {
			texts[i] = row[i].String
		}
		all = append(all, texts)
		return nil
	})
	return all, err
}

// Warnings returns those of the last statement.
func Warnings(ctx context.Context, conn *sql.Conn) (warnings []string, err error) {
	rows, err := Rows(ctx, conn, "SHOW WARNINGS")
	for _, row := range rows {
		warnings = append(warnings, row[2])
	}
	return warnings, err
}

// Refusal returns the number and the message of a server's error, or else 0 and the error's text.
func Refusal(err error) (code uint16, message string) {
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return refusal.Number, refusal.Message
	}
	return 0, err.Error()
}

// Show returns a cell for a terminal: cut short, and in quotes if it has spaces or control characters.
func Show(cell sql.NullString) string {
	const longest = 100
	if !cell.Valid {
		return "NULL"
	}
	text := fmt.Sprintf("%.*s", longest, cell.String)
	if len(text) < len(cell.String) {
		text += "..."
	}
	if quoted := strconv.Quote(text); text == "" || text == "NULL" || strings.Contains(text, " ") || len(quoted) != len(text)+2 {
		return quoted
	}
	return text
}
