package deploy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/cmd/sequent/internal/rules"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/syntax"
)

// asWritten is the scratch server's database with the tables as the files have them.
const asWritten = "tables of the files"

// canonicalTables returns each table, with its indexes, as a server would show it.
func (p *planner) canonicalTables(ctx context.Context, files []*rules.Definition) (tables map[rules.Key]string, mistakes error) {
	create := "CREATE DATABASE " + syntax.Backquote(asWritten)
	if collation := catalog.Find[*catalog.Database](p.scratch.Engine.Catalog(), "", p.Database).Collation; collation != "" {
		create += " COLLATE " + collation
	}
	if err := errors.Join(p.scratch.Exec(ctx, create), p.scratch.Use(ctx, asWritten)); err != nil {
		return nil, err
	}
	var made []*rules.Definition
	for _, d := range rules.InOrder(files) {
		if d.Kind != rules.Table && d.Kind != rules.Index {
			continue
		}
		if err := p.scratch.Exec(ctx, d.Aligned("CREATE")); err != nil {
			mistakes = errors.Join(mistakes, d.Locate(err))
		} else if d.Kind == rules.Table {
			made = append(made, d)
		}
	}
	tables = map[rules.Key]string{}
	for _, d := range made {
		text, err := showCreate(ctx, p.scratch.Conn, rules.Table, asWritten, d.Name)
		tables[d.Key()], mistakes = text, errors.Join(mistakes, err)
	}
	return tables, errors.Join(mistakes, p.scratch.Use(ctx, p.Database))
}

// tablePart is a column, a key or a check.
type tablePart struct {
	// what is the word for it after DROP.
	what, name, text string
}

func (t tablePart) isOf(other tablePart) bool {
	return t.what == other.what && strings.EqualFold(t.name, other.name)
}

func (t tablePart) drop() string {
	if t.name == "" {
		return "DROP " + t.what
	}
	return "DROP " + t.what + " " + syntax.Backquote(t.name)
}

// tableParts takes apart a table as a server shows it.
func tableParts(d *rules.Definition) (parts []tablePart) {
	for _, item := range listItems(d.Rest()) {
		part := tablePart{what: "INDEX", text: d.Span(item[0], item[len(item)-1])}
		part.name = item[max(slices.IndexFunc(item, func(t syntax.Token) bool { return t.Kind == syntax.QuotedName }), 0)].Value()
		switch first := item[0]; {
		case first.Kind == syntax.QuotedName:
			part.what = "COLUMN"
		case first.Is("PRIMARY"):
			part.what, part.name = "PRIMARY KEY", ""
		case first.Is("CONSTRAINT"):
			part.what = "CHECK"
		}
		parts = append(parts, part)
	}
	return parts
}

// tableChange takes an empty canonical text for a table with a mistake, which has been reported.
func (p *planner) tableChange(ctx context.Context, d *rules.Definition, old *object, canonical string) (*change, error) {
	if canonical == "" {
		return nil, nil
	}
	if old == nil {
		return &change{title: title("+", d), details: diff("", canonical), steps: []*step{{of: d, statement: canonical, place: d.Place}}}, nil
	}
	wanted, err := rules.Of(canonical)
	if err != nil {
		return nil, err
	}
	had, parts := tableParts(old.Definition), tableParts(wanted)
	var gone, clauses []string
	for _, part := range had {
		isKept := slices.ContainsFunc(parts, func(other tablePart) bool { return part.isOf(other) && sameText(part.text, other.text) })
		switch {
		case part.what != "COLUMN" && !isKept:
			clauses = append(clauses, part.drop())
		case part.what == "COLUMN" && !slices.ContainsFunc(parts, part.isOf):
			if may, err := p.mayDrop(ctx, d, fmt.Sprintf("column %s of %s", syntax.QuoteName(part.name), d)); err != nil {
				return nil, err
			} else if may {
				gone = append(gone, part.drop())
			}
		}
	}
	for _, part := range parts {
		switch at := slices.IndexFunc(had, part.isOf); {
		case at >= 0 && sameText(had[at].text, part.text):
		case at < 0 || part.what != "COLUMN":
			clauses = append(clauses, "ADD "+part.text)
		default:
			if err := p.checkModify(ctx, d, part.name); err != nil {
				return nil, err
			}
			clauses = append(clauses, "MODIFY "+part.text)
		}
	}
	var steps []*step
	for i, some := range [][]string{clauses, p.tableOptions(d), gone} {
		if len(some) > 0 {
			steps = append(steps, &step{of: d, statement: "ALTER TABLE " + syntax.Backquote(d.Name) + " " + strings.Join(some, ", "), place: d.Place, isDrop: i == 2})
		}
	}
	return alteration(d, steps), nil
}

// bothTables returns the server's and the file's.
func (p *planner) bothTables(d *rules.Definition) (had, wanted *catalog.Table) {
	definitions := p.scratch.Engine.Catalog()
	wanted = catalog.Find[*catalog.Table](definitions, asWritten, d.Name)
	return cmp.Or(catalog.Find[*catalog.Table](definitions, p.Database, d.Name), wanted), wanted
}

func (p *planner) tableOptions(d *rules.Definition) (clauses []string) {
	had, wanted := p.bothTables(d)
	if had.Collation != wanted.Collation {
		clauses = append(clauses, "COLLATE "+cmp.Or(wanted.Collation, "utf8mb4_0900_bin"))
	}
	if had.Comment != wanted.Comment {
		clauses = append(clauses, "COMMENT "+syntax.QuoteString(wanted.Comment))
	}
	return clauses
}

// checkModify refuses a change of a column that could round or replace its values.
func (p *planner) checkModify(ctx context.Context, d *rules.Definition, name string) error {
	had, wanted := p.bothTables(d)
	was, is := had.Column(name), wanted.Column(name)
	if plan.Widens(was.Type, is.Type) && (was.Generated != "" || is.Generated == "") {
		return nil
	}
	guards, err := p.guardsData(ctx, d)
	if guards {
		err = placeOfColumn(d, name).Errorf("the change of column %s from %s could lose stored values; that takes --drop-data", syntax.QuoteName(name), was.Type.SQL)
	}
	return err
}
