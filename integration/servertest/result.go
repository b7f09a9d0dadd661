package servertest

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
)

// Result is a result set as text. NULL is "NULL", and a time has no zero fraction, and a decimal no zeros at the end of its fraction.
type Result struct {
	Columns []string
	Rows    [][]string
}

// Read takes what QueryContext returns, and gives the rows that came before any error.
func Read(rows *sql.Rows, err error) (Result, error) {
	if err != nil {
		return Result{}, err
	}
	defer rows.Close()
	var result Result
	if result.Columns, err = rows.Columns(); err != nil {
		return result, err
	}
	for rows.Next() {
		row, err := ScanRow(rows)
		if err != nil {
			return result, err
		}
		result.Rows = append(result.Rows, row)
	}
	return result, rows.Err()
}

// ScanRow returns the current row as text.
func ScanRow(rows *sql.Rows) ([]string, error) {
	types, err := rows.ColumnTypes()
	if err != nil {
		return nil, err
	}
	cells := make([]sql.NullString, len(types))
	targets := make([]any, len(types))
	for i := range cells {
		targets[i] = &cells[i]
	}
	if err := rows.Scan(targets...); err != nil {
		return nil, err
	}
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = cellText(cell, types[i].DatabaseTypeName())
	}
	return row, nil
}

func cellText(cell sql.NullString, typeName string) string {
	if !cell.Valid {
		return "NULL"
	}
	whole, fraction, _ := strings.Cut(cell.String, ".")
	fraction = strings.TrimRight(fraction, "0")
	switch {
	case fraction == "" && slices.Contains([]string{"DECIMAL", "DATETIME", "TIMESTAMP", "TIME"}, typeName):
		return whole
	case typeName == "DECIMAL":
		return whole + "." + fraction
	}
	return cell.String
}

// Only returns the named columns. It panics if one is missing.
func (r Result) Only(columns ...string) Result {
	kept := Result{Columns: columns, Rows: make([][]string, len(r.Rows))}
	for _, name := range columns {
		at := slices.IndexFunc(r.Columns, func(c string) bool { return strings.EqualFold(c, name) })
		if at < 0 {
			panic(fmt.Sprintf("no column %s among %v", name, r.Columns))
		}
		for i, row := range r.Rows {
			kept.Rows[i] = append(kept.Rows[i], row[at])
		}
	}
	return kept
}

// Lines returns a line for each row, with " | " between its cells.
func (r Result) Lines() []string {
	var lines []string
	for _, row := range r.Rows {
		lines = append(lines, strings.Join(row, " | "))
	}
	return lines
}
