package importer

import (
	"context"
	"database/sql"
	"errors"
	"regexp"
	"strings"

	"github.com/go-sql-driver/mysql"
)

const errorNoSuchTable = 1146

// streamInfo describes a stream or a table that exists.
type streamInfo struct {
	// columns are those that a client may write.
	columns    []streamColumn
	timeColumn string
	isTable    bool
}

func (s *streamInfo) kind() string {
	if s.isTable {
		return "table"
	}
	return "stream"
}

type streamColumn struct {
	name, sqlType       string
	notNull, hasDefault bool
	// counts is set for AUTO_INCREMENT.
	counts bool
}

func (s *streamInfo) columnNames() []string {
	if s == nil {
		return nil
	}
	names := make([]string, len(s.columns))
	for i, column := range s.columns {
		names[i] = column.name
	}
	return names
}

// describeStream returns nil if there is no such stream.
func describeStream(ctx context.Context, db *sql.DB, name string) (*streamInfo, error) {
	rows, err := db.QueryContext(ctx, "SHOW COLUMNS FROM "+quoteName(name))
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == errorNoSuchTable {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	stream := &streamInfo{}
	for rows.Next() {
		var column streamColumn
		var nullable, key, byDefault, extra sql.NullString
		if err := rows.Scan(&column.name, &column.sqlType, &nullable, &key, &byDefault, &extra); err != nil {
			return nil, err
		}
		column.counts = extra.String == "auto_increment"
		column.notNull, column.hasDefault = nullable.String == "NO", byDefault.Valid || column.counts
		if column.name != stampColumn && column.name != sequenceColumn && extra.String != "STORED GENERATED" {
			stream.columns = append(stream.columns, column)
		}
	}
	if err := rows.Err(); err != nil {
		return nil, err
	}
	var definition string
	err = db.QueryRowContext(ctx, "SHOW CREATE STREAM "+quoteName(name)).Scan(new(string), &definition)
	if err != nil && strings.Contains(err.Error(), " is a table, ") {
		stream.isTable = true
		return stream, nil
	} else if err != nil {
		return nil, err
	}
	stream.timeColumn = timeColumnOf(definition)
	return stream, nil
}

var definitionToken = regexp.MustCompile("`(?:[^`]|``)*`|'(?:[^'\\\\]|\\\\.)*'|[()]|[^\\s(),'`]+")

// timeColumnOf finds the TIME option, which follows the column list of a CREATE STREAM statement.
func timeColumnOf(definition string) string {
	tokens := definitionToken.FindAllString(definition, -1)
	depth, afterColumns := 0, false
	for i, token := range tokens {
		switch {
		case token == "(":
			depth++
		case token == ")":
			depth--
			afterColumns = true
		case afterColumns && depth == 0 && token == "TIME" && i+1 < len(tokens):
			name := tokens[i+1]
			if name[0] == '`' {
				name = strings.ReplaceAll(name[1:len(name)-1], "``", "`")
			}
			return name
		}
	}
	return stampColumn
}
