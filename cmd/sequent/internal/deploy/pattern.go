package deploy

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/cmd/sequent/internal/rules"
	"github.com/sequentdb/sequent/sql/plan"
	"github.com/sequentdb/sequent/sql/syntax"
)

func (p *planner) patternChange(d *rules.Definition, old *object) (*change, error) {
	wanted, err := rules.Parse[*syntax.CreatePattern](d)
	if err != nil {
		return nil, err
	}
	if old == nil {
		c := creation(d)
		c.comparison = &comparison{name: d.Name, after: wanted.Query.Text}
		return c, nil
	}
	had, err := rules.Parse[*syntax.CreatePattern](old.Definition)
	if err == nil && had.FromNow == wanted.FromNow && sameText(had.Query.Text, wanted.Query.Text) {
		return amendment(d, had, wanted), nil
	}
	replace := written(d, "CREATE OR REPLACE")
	if p.Force && !wanted.Force {
		rest := d.Rest()
		replace.statement = "CREATE OR REPLACE PATTERN " + syntax.Backquote(d.Name) + " FORCE " + d.Span(rest[0], rest[len(rest)-1])
	}
	shown := &catalog.Pattern{Object: catalog.Object{Name: old.Name}, Query: wanted.Query.Text, FromNow: wanted.FromNow, Comment: wanted.Comment}
	if wanted.Retention != nil {
		shown.Retention = wanted.Retention.Value.Microseconds()
	}
	c := &change{title: title("~", d), details: diff(old.Text, plan.ShowCreatePattern(shown)) + p.readersOf(d), steps: []*step{replace}}
	if err == nil { // this version may not read the old one
		c.comparison = &comparison{name: d.Name, before: had.Query.Text, after: wanted.Query.Text}
	}
	return c, nil
}

// amendment makes no new version.
func amendment(d *rules.Definition, had, wanted *syntax.CreatePattern) *change {
	alter := &syntax.AlterPattern{Name: syntax.Name{Name: d.Name}}
	if was, is := cmp.Or(had.Retention, &syntax.Duration{}), cmp.Or(wanted.Retention, &syntax.Duration{}); was.Value != is.Value {
		alter.Retention = is
	}
	if had.Comment != wanted.Comment {
		alter.Comment = &syntax.Literal{Value: wanted.Comment}
	}
	if alter.Retention == nil && alter.Comment == nil {
		return nil
	}
	return alteration(d, []*step{{of: d, statement: alter.String(), place: d.Place}})
}

func (p *planner) readersOf(d *rules.Definition) string {
	definitions := p.scratch.Engine.Catalog()
	pattern := catalog.Find[*catalog.Pattern](definitions, p.Database, d.Name)
	if pattern == nil {
		return ""
	}
	var names []string
	for _, reader := range definitions.Readers(pattern.ID) {
		names = append(names, syntax.QuoteName(reader.Name))
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf("What reads it gets a new version too: %s\n", strings.Join(names, ", "))
}

// noteWarnings keeps those about a pattern's text. The scratch server's others are about its lack of events.
func (p *planner) noteWarnings(s *step) {
	if s.of.Kind != rules.Pattern || s.rehearsal == "" {
		return
	}
	compiled, err := plan.CompileTarget(p.scratch.Engine.Catalog(), p.Database, syntax.Target{Name: syntax.Name{Name: s.of.Name}})
	if err != nil {
		return
	}
	for _, warning := range compiled.Warnings {
		p.warnings = append(p.warnings, fmt.Sprintf("%s: %s", s.of, warning))
	}
}
