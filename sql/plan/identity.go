package plan

import (
	"slices"
	"strings"

	"github.com/sequentdb/sequent/catalog"
)

// Identity says which of a pattern's matches are about the same thing.
type Identity struct {
	// Partition lists the result columns that show its partition, and Unshown names what none shows.
	Partition []int
	Unshown   []string
	// Resolves tells that the first result column is match_state.
	Resolves bool
}

// IdentityOf works out that of a pattern.
func IdentityOf(c *catalog.Catalog, p *catalog.Pattern) (Identity, error) {
	r, err := patternRequest(c, p)
	if err != nil {
		return Identity{}, err
	}
	r.asInput = true
	plan, err := r.plan(newMySQL(), innerPlans{})
	if err != nil {
		return Identity{}, err
	}
	plan.identity.Resolves = r.query.WithResolved
	return plan.identity, nil
}

// findShown is for results that have been compiled.
func (p *planner) findShown(results, key []result) {
	for i, part := range key {
		at := slices.IndexFunc(results, func(r result) bool {
			return r.plain != nil && r.plain() != nil && p.showsKey(r.plain(), i, part.names[0])
		})
		if at < 0 {
			p.identity.Unshown = append(p.identity.Unshown, part.names[0])
		} else {
			p.identity.Partition = append(p.identity.Partition, at)
		}
	}
}

// showsKey reports whether a field is a column of the partition, whose columns of BY come first.
func (p *planner) showsKey(f *field, index int, name string) bool {
	if written := f.variable.written; written != nil && index < len(written.By) {
		name = written.By[index].Name
	}
	return f.ofRun == nil && strings.EqualFold(f.name, name)
}
