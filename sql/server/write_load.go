package server

import (
	"fmt"

	"github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/vitess/go/mysql"
	"github.com/dolthub/vitess/go/sqltypes"
	"github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/server/internal/access"
	"github.com/sequentdb/sequent/sql/server/internal/write"
)

// loadDirectly returns false for a statement that is no LOAD DATA into a stream.
func (s *session) loadDirectly(ctx *sql.Context, text string, parameters []sqltypes.Value, out *output) (bool, error) {
	if !write.IsLoad(text) {
		return false, nil
	}
	text, err := bindParameters(text, parameters)
	if err != nil {
		return true, err
	}
	load, err := write.ParseLoad(text)
	stream := s.streamNamed(ctx, tableName(load.Database, load.Table))
	if stream == nil {
		return false, nil
	} else if err != nil {
		return true, err
	}
	return true, s.load(ctx, stream, load, out)
}

func (s *session) load(ctx *sql.Context, stream *catalog.Stream, load *write.Load, out *output) error {
	if err := s.mayChange(ctx, stream, sql.PrivilegeType_Insert); err != nil {
		return err
	}
	if !load.Local {
		return access.ErrServerFiles
	} else if load.Replace {
		return appendOnly(stream, "REPLACE", "without it, the rows that are there already are skipped")
	}
	set, err := parseAssignments(ctx, load.Set)
	if err != nil {
		return err
	}
	loader, err := write.NewLoader(ctx, stream, load, set, func(query *sqlparser.Select) (sql.Node, error) {
		bound, _, err := s.bind(ctx, query, load.Set)
		return bound, err
	})
	if err != nil {
		return err
	}
	file, err := ctx.LoadInfile(load.File)
	if err != nil {
		return err
	}
	// As in MySQL, LOCAL implies IGNORE for duplicates.
	if err := s.writeRows(ctx, loader.Target, true, out, func() error { return loader.WriteFile(file) }); err != nil {
		return err
	}
	s.reportRows(out, loader.Stored, fmt.Sprintf("Records: %d  Deleted: 0  Skipped: %d  Warnings: %d",
		loader.Stored+loader.Skipped, loader.Skipped, s.WarningCount()))
	return ctx.Err()
}

func parseAssignments(ctx *sql.Context, text string) (sqlparser.AssignmentExprs, error) {
	if text == "" {
		return nil, nil
	}
	parsed, _, err := parseMySQL(ctx, "UPDATE t SET "+text)
	if err != nil {
		return nil, err
	}
	update, ok := parsed.(*sqlparser.Update)
	if !ok || update.Where != nil || update.OrderBy != nil || update.Limit != nil || update.Returning != nil {
		return nil, failure(mysql.ERParseError, "nothing may follow the SET clause of LOAD DATA")
	}
	return update.Exprs, nil
}
