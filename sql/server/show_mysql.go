package server

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/information_schema"
	gmsplan "github.com/dolthub/go-mysql-server/sql/plan"
	"github.com/dolthub/go-mysql-server/sql/transform"
	"github.com/dolthub/go-mysql-server/sql/types"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/sql/syntax"
)

// planShow takes the SHOW statements of MySQL that go-mysql-server lacks or answers in part.
func (s *session) planShow(ctx *sql.Context, show *sqlparser.Show, text string) (_ action, ours bool, err error) {
	database := cmp.Or(show.Database, show.Table.DbQualifier.String(), s.GetCurrentDatabase())
	var query string
	var filter sqlparser.Expr
	switch kind := strings.ToLower(show.Type); kind {
	case "warnings", "errors":
		s.restoreWarnings()
		return s.showConditions(show, kind), show.CountStar || kind == "errors", nil
	case "plugins":
		return showPlugins(), true, nil
	case "collation":
		query, filter = collationsQuery, show.ShowCollationFilterOpt
	case "index":
		query, filter = fmt.Sprintf(keysQuery, syntax.QuoteString(database), syntax.QuoteString(show.Table.Name.String())), show.ShowIndexFilterOpt
	case "table status":
		if query = fmt.Sprintf(tableStatusQuery, syntax.QuoteString(database)); show.Filter == nil {
			break
		}
		if filter = show.Filter.Filter; filter == nil {
			query += " AND LOWER(TABLE_NAME) LIKE " + syntax.QuoteString(strings.ToLower(show.Filter.Like))
		}
	default:
		return action{}, false, nil
	}
	// The statement as written finds what is missing or forbidden.
	if _, _, err := s.resolve(ctx, show, text); err != nil {
		return action{}, true, err
	}
	if query = "SELECT * FROM (" + query + ") AS listed"; filter != nil {
		query += " WHERE " + sqlparser.String(filter)
	}
	planned, err := s.planMySQL(ctx, query)
	return planned, true, err
}

const (
	collationsQuery = "SELECT COLLATION_NAME AS `Collation`, CHARACTER_SET_NAME AS `Charset`, ID AS `Id`, IS_DEFAULT AS `Default`," +
		" IS_COMPILED AS `Compiled`, SORTLEN AS `Sortlen`, PAD_ATTRIBUTE AS `Pad_attribute` FROM information_schema.COLLATIONS ORDER BY 1"
	keysQuery = "SELECT TABLE_NAME AS `Table`, NON_UNIQUE AS Non_unique, INDEX_NAME AS Key_name, SEQ_IN_INDEX AS Seq_in_index," +
		" COLUMN_NAME AS Column_name, `COLLATION` AS `Collation`, CARDINALITY AS Cardinality, SUB_PART AS Sub_part, PACKED AS Packed," +
		" NULLABLE AS `Null`, INDEX_TYPE AS Index_type, `COMMENT` AS `Comment`, INDEX_COMMENT AS Index_comment, IS_VISIBLE AS `Visible`," +
		" `EXPRESSION` AS `Expression` FROM information_schema.STATISTICS WHERE LOWER(TABLE_SCHEMA) = LOWER(%s) AND LOWER(TABLE_NAME) = LOWER(%s)"
	tableStatusQuery = "SELECT TABLE_NAME AS `Name`, `ENGINE` AS `Engine`, `VERSION` AS `Version`, `ROW_FORMAT` AS `Row_format`, TABLE_ROWS AS `Rows`," +
		" `AVG_ROW_LENGTH` AS `Avg_row_length`, DATA_LENGTH AS Data_length, MAX_DATA_LENGTH AS Max_data_length, INDEX_LENGTH AS Index_length," +
		" DATA_FREE AS Data_free, `AUTO_INCREMENT` AS `Auto_increment`, CREATE_TIME AS Create_time, UPDATE_TIME AS Update_time," +
		" CHECK_TIME AS Check_time, TABLE_COLLATION AS `Collation`, `CHECKSUM` AS `Checksum`, CREATE_OPTIONS AS Create_options," +
		" TABLE_COMMENT AS `Comment` FROM information_schema.TABLES WHERE LOWER(TABLE_SCHEMA) = LOWER(%s)"
)

// showConditions is SHOW ERRORS, or SHOW COUNT(*) of errors or of warnings.
func (s *session) showConditions(show *sqlparser.Show, kind string) action {
	conditions := slices.DeleteFunc(slices.Clone(s.statement.warningsBefore), func(w *sql.Warning) bool {
		return kind == "errors" && w.Level != "Error"
	})
	if show.CountStar {
		count := numberColumn("@@session." + strings.TrimSuffix(kind, "s") + "_count")
		return listing(sql.Schema{count}, func(_ *sql.Context, add func(...any) error) error { return add(int64(len(conditions))) })
	}
	columns := sql.Schema{textColumn("Level"), numberColumn("Code"), textColumn("Message")}
	return listing(columns, func(_ *sql.Context, add func(...any) error) (err error) {
		for _, condition := range conditions {
			err = cmp.Or(err, add(condition.Level, int64(condition.Code), condition.Message))
		}
		return err
	})
}

func showPlugins() action {
	columns := sql.Schema{textColumn("Name"), textColumn("Status"), textColumn("Type"), textColumn("Library"), textColumn("License")}
	return listing(columns, func(_ *sql.Context, add func(...any) error) error {
		return cmp.Or(
			add("mysql_native_password", "ACTIVE", "AUTHENTICATION", nil, nil),
			add("caching_sha2_password", "ACTIVE", "AUTHENTICATION", nil, nil))
	})
}

// listed is a SHOW whose rows are ready.
type listed struct {
	sql.Node
	rows []sql.Row
}

func (*listed) Children() []sql.Node                                       { return nil }
func (l *listed) WithChildren(*sql.Context, ...sql.Node) (sql.Node, error) { return l, nil }
func (l *listed) RowIter(*sql.Context, sql.Row) (sql.RowIter, error) {
	return sql.RowsToRowIter(l.rows...), nil
}

// inMySQLLayout corrects the rows of a SHOW, below any filter on them. Drivers parse them.
func (s *session) inMySQLLayout(ctx *sql.Context, n sql.Node) (sql.Node, transform.TreeIdentity, error) {
	var correct func([]sql.Row) []sql.Row
	switch n := n.(type) {
	case *gmsplan.ShowColumns:
		correct = func(rows []sql.Row) []sql.Row { return s.correctColumns(ctx, n, rows) }
	case *gmsplan.ShowCreateTable:
		correct = func(rows []sql.Row) []sql.Row {
			rows[0][1] = correctDefinition(n, rows[0][1].(string))
			return rows
		}
	case *gmsplan.ShowDatabases:
		correct = func(rows []sql.Row) []sql.Row {
			return slices.DeleteFunc(rows, func(row sql.Row) bool { return row[0] == "mysql" && !s.server.guard.Sees(ctx, "mysql", "user") })
		}
	default:
		return n, transform.SameTree, nil
	}
	rows, err := collect(ctx, func() (sql.RowIter, error) { return s.server.sql.Analyzer.ExecBuilder.Build(ctx, n, nil) })
	if err != nil {
		return nil, transform.SameTree, err
	}
	return &listed{n, correct(rows)}, transform.NewTree, nil
}

// bareType spells a type without its character set and collation.
func bareType(t sql.Type) string {
	if collated, ok := t.(sql.TypeWithCollation); ok {
		return collated.StringWithTableCollation(collated.Collation())
	}
	return t.String()
}

func (s *session) correctColumns(ctx *sql.Context, show *gmsplan.ShowColumns, rows []sql.Row) []sql.Row {
	layout, columns := show.Schema(ctx), show.TargetSchema()
	for _, row := range rows {
		c := columns[columns.IndexOfColName(row[0].(string))]
		set := func(name string, value any) {
			if at := layout.IndexOfColName(name); at >= 0 {
				row[at] = value
			}
		}
		set("Type", bareType(c.Type))
		set("Default", information_schema.GetColumnDefault(ctx, c.Default))
		set("Privileges", s.columnPrivileges(ctx, c))
		if collated, ok := c.Type.(sql.TypeWithCollation); ok && collated.Collation() != sql.Collation_binary {
			set("Collation", collated.Collation().Name())
		}
		if s.statement.hasCalls {
			set("Null", "YES")
		}
	}
	return rows
}

func (s *session) columnPrivileges(ctx *sql.Context, c *sql.Column) string {
	var held []string
	for _, privilege := range []sql.PrivilegeType{sql.PrivilegeType_Select, sql.PrivilegeType_Insert, sql.PrivilegeType_Update, sql.PrivilegeType_References} {
		if s.server.guard.Has(ctx, privilege, cmp.Or(c.DatabaseSource, s.GetCurrentDatabase()), c.Source) {
			held = append(held, strings.ToLower(privilege.String()))
		}
	}
	return strings.Join(held, ",")
}

var (
	createsView = regexp.MustCompile(`(?i)^CREATE\s+(OR\s+REPLACE\s+)?VIEW\b`)
	// afterDefault finds what follows a column's default in its line.
	afterDefault = regexp.MustCompile(`( ON UPDATE .*| COMMENT '.*|,?)$`)
)

// correctDefinition writes what MySQL always does, even if it goes without saying.
func correctDefinition(show *gmsplan.ShowCreateTable, definition string) string {
	if _, isView := show.Child.(*gmsplan.SubqueryAlias); isView {
		return createsView.ReplaceAllString(definition, "CREATE ALGORITHM=UNDEFINED SQL SECURITY INVOKER VIEW")
	}
	lines := strings.Split(definition, "\n")
	for _, c := range show.TargetSchema() {
		start := "  " + sql.DefaultMySQLSchemaFormatter.QuoteIdentifier(c.Name) + " " + bareType(c.Type)
		at := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, start) })
		if at < 0 || !c.Nullable || c.Generated != nil {
			continue
		}
		rest := lines[at][len(start):]
		if c.Default == nil && !types.IsTextBlob(c.Type) {
			end := afterDefault.FindStringIndex(rest)[0]
			rest = rest[:end] + " DEFAULT NULL" + rest[end:]
		}
		if types.IsTimestampType(c.Type) {
			rest = " NULL" + rest
		}
		lines[at] = start + rest
	}
	return strings.Join(lines, "\n")
}
