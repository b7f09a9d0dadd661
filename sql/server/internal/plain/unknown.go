package plain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"
	kinds "gopkg.in/src-d/go-errors.v1"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/server/internal/failure"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
	"github.com/sequentdb/sequent/sql/syntax"
)

// These find the name in go-mysql-server's errors, which keep it only in their message.
var (
	missingTable    = regexp.MustCompile(`^table not found: ([^,]*)`)
	missingColumn   = regexp.MustCompile(`column "(.*)"(?: could not be found in any table in scope)?$`)
	missingFunction = regexp.MustCompile(`function: '(.*)' not found`)
	missingDatabase = regexp.MustCompile(`^database not found: ([^,]*)`)
	columnsOwner    = regexp.MustCompile(`^table "(.*)" does not have column`)
)

func nameIn(err error, message *regexp.Regexp, among ...*kinds.Kind) (name string, ok bool) {
	if slices.ContainsFunc(among, func(kind *kinds.Kind) bool { return kind.Is(err) }) {
		if found := message.FindStringSubmatch(failure.Cut(err.Error())); found != nil {
			return found[1], true
		}
	}
	return "", false
}

// UnknownColumn returns the name in go-mysql-server's error for a column that it cannot find.
func UnknownColumn(err error) (name string, ok bool) {
	return nameIn(err, missingColumn, sql.ErrColumnNotFound, sql.ErrTableColumnNotFound)
}

// PlaceUnknownName gives go-mysql-server's error for an unknown name its place in text,
// and the nearest name that the user may know of. Other errors come back as they are.
func (p *Planner) PlaceUnknownName(ctx *sql.Context, err error, text string) error {
	owner, _ := nameIn(err, columnsOwner, sql.ErrTableColumnNotFound)
	place := func(name string, candidates []string) error {
		mention, found := likeliestMention(text, owner, name)
		if !found {
			return err // the name stands in a view
		}
		return failure.New(failure.Code(err), "%v", suggest(mention.Errorf("%w", err), name, candidates, text))
	}
	if name, ok := nameIn(err, missingDatabase, sql.ErrDatabaseNotFound); ok {
		return place(name, nil)
	}
	if name, ok := nameIn(err, missingTable, sql.ErrTableNotFound); ok {
		return place(name, p.relationNames(ctx, text))
	}
	if name, ok := UnknownColumn(err); ok {
		return place(name, p.columnNames(ctx, text))
	}
	if name, ok := nameIn(err, missingFunction, sql.ErrFunctionNotFound); ok {
		return place(name, plan.FunctionNames())
	}
	if name, ok := nameIn(err, missingFunction, sql.ErrTableFunctionNotFound); ok {
		return place(name, []string{"attempts", "backtest", "evaluate", "match_timeline", "pending", "timeline"})
	}
	return err
}

// likeliestMention prefers one that has the given qualifier, or none, and that is not where AS declares the name.
func likeliestMention(text, qualifier, name string) (first syntax.Name, found bool) {
	var previous syntax.Name
	for mention := range syntax.Names(text) {
		isDeclared := strings.EqualFold(previous.Name, "AS")
		if previous = mention; !strings.EqualFold(mention.Name, name) {
			continue
		}
		if !isDeclared && strings.EqualFold(mention.Database, qualifier) {
			return mention, true
		}
		if !found {
			first, found = mention, true
		}
	}
	return first, found
}

// suggest does not offer a name for itself, which a table has that is not in scope there.
func suggest(err *syntax.Error, name string, candidates []string, text string) *syntax.Error {
	switch exists := slices.ContainsFunc(candidates, func(c string) bool { return strings.EqualFold(c, name) }); {
	case !exists:
		return err.Suggest(name, candidates)
	case strings.Contains(strings.ToUpper(text), "MATCH_RECOGNIZE"):
		return err.Hintf("after MATCH_RECOGNIZE there are only the partition's columns and the measures, or with ALL ROWS PER MATCH the input's too, " +
			"and a subquery inside it cannot read its rows")
	}
	return err
}

// relationNames lists what can stand in FROM, in the current database and those that text mentions.
func (p *Planner) relationNames(ctx *sql.Context, text string) []string {
	databases := map[string]bool{strings.ToLower(ctx.GetCurrentDatabase()): true}
	for name := range syntax.Names(text) {
		databases[strings.ToLower(name.Database)] = true
	}
	var names []string
	for _, database := range catalog.In[*catalog.Database](p.scope.Catalog(), "") {
		if !databases[strings.ToLower(database.Name)] {
			continue
		}
		for _, d := range lookup.Visible[catalog.Definition](ctx, p.scope, database.Name) {
			if p.scope.Catalog().Relation(database.Name, d.Base().Name) == d {
				names = append(names, d.Base().Name)
			}
		}
	}
	return names
}

// columnNames lists the columns of the tables that text mentions, and of the queries in FROM.
func (p *Planner) columnNames(ctx *sql.Context, text string) []string {
	var columns sql.Schema
	seen := map[catalog.Definition]bool{nil: true}
	for name := range syntax.Names(text) {
		databaseName := cmp.Or(name.Database, ctx.GetCurrentDatabase())
		mentioned := p.scope.Catalog().Relation(databaseName, name.Name)
		if seen[mentioned] || !p.scope.Guard.Has(ctx, sql.PrivilegeType_Select, databaseName, name.Name) {
			continue
		}
		seen[mentioned] = true
		if t, _, err := p.library.Analyzer.Catalog.Table(ctx, databaseName, name.Name); err == nil {
			columns = append(columns, t.Schema(ctx)...)
		}
	}
	return namesOf(append(columns, p.reader.CallColumns(ctx)...))
}

func namesOf(columns sql.Schema) []string {
	names := make([]string, len(columns))
	for i, c := range columns {
		names[i] = c.Name
	}
	return names
}
