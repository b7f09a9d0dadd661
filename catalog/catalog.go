package catalog

import (
	"cmp"
	"slices"
	"strings"
)

// Catalog is all definitions at one moment.
type Catalog struct {
	byID   map[ID]Definition
	byName map[name]Definition
	header header
}

// header is what the catalog stores besides definitions.
type header struct {
	LastID ID `json:"lastId"`
	// Users holds the accounts and their grants, in the SQL front's own encoding.
	Users []byte `json:"users,omitempty"`
}

// name is a definition's place in its namespace.
type name struct{ namespace, database, name string }

func nameOf(kind, database, object string) name {
	namespace := "relation"
	if kind == "database" || kind == "source" || kind == "sink" {
		namespace = kind
	}
	return name{namespace, strings.ToLower(database), strings.ToLower(object)}
}

func nameOfDefinition(d Definition) name { return nameOf(d.Kind(), d.Base().Database, d.Base().Name) }

func (c *Catalog) index(d Definition) {
	c.byID[d.Base().ID] = d
	if !isFurtherLane(d) {
		c.byName[nameOfDefinition(d)] = d
	}
}

// Relation returns the stream, pattern, view or table of a name, which they share, or nil.
func (c *Catalog) Relation(database, object string) Definition {
	return c.byName[nameOf("", database, object)]
}

// Find returns the definition of type D with a name, or nil. A database is found under the database "".
func Find[D Definition](c *Catalog, database, object string) D {
	var none D
	found, _ := c.byName[nameOf(none.Kind(), database, object)].(D)
	return found
}

// Get returns the definition of type D with an id, or nil.
func Get[D Definition](c *Catalog, id ID) D {
	found, _ := c.byID[id].(D)
	return found
}

// All returns the definitions of type D, by database and name. D may be Definition itself.
func All[D Definition](c *Catalog) []D {
	var found []D
	for _, d := range c.byID {
		if typed, ok := d.(D); ok {
			found = append(found, typed)
		}
	}
	slices.SortFunc(found, func(a, b D) int { return compareNames(a, b) })
	return found
}

// In returns a database's definitions of type D, by name.
func In[D Definition](c *Catalog, database string) []D {
	return slices.DeleteFunc(All[D](c), func(d D) bool { return !strings.EqualFold(d.Base().Database, database) })
}

func compareNames(a, b Definition) int {
	x, y := nameOfDefinition(a), nameOfDefinition(b)
	return cmp.Or(cmp.Compare(x.database, y.database), cmp.Compare(x.name, y.name), cmp.Compare(x.namespace, y.namespace),
		cmp.Compare(a.Base().ID, b.Base().ID))
}

// Dependents returns what names an object directly, by name.
func (c *Catalog) Dependents(id ID) []Definition {
	var found []Definition
	for _, d := range c.byID {
		if slices.Contains(d.Needs(), id) {
			found = append(found, d)
		}
	}
	slices.SortFunc(found, compareNames)
	return found
}

// StreamsOf returns the streams that a pattern reads, through inner patterns too, by id.
func (c *Catalog) StreamsOf(p *Pattern) []*Stream { return ReadBy[*Stream](c, p) }

// ReadBy returns the definitions of type D that a pattern reads, through inner patterns too, by id.
func ReadBy[D Definition](c *Catalog, p *Pattern) []D {
	var found []D
	seen := map[ID]bool{}
	for pending := slices.Clone(p.Needs()); len(pending) > 0; pending = pending[1:] {
		d := c.byID[pending[0]]
		if d == nil || seen[pending[0]] {
			continue
		}
		seen[pending[0]] = true
		pending = append(pending, d.Needs()...)
		if typed, ok := d.(D); ok {
			found = append(found, typed)
		}
	}
	slices.SortFunc(found, func(a, b D) int { return cmp.Compare(a.Base().ID, b.Base().ID) })
	return found
}

// Readers returns the patterns that read an object, through inner patterns too. Each comes after those that it reads.
func (c *Catalog) Readers(id ID) []*Pattern {
	var readers []*Pattern
	depths := map[ID]int{}
	for _, p := range All[*Pattern](c) {
		read := ReadBy[Definition](c, p)
		if slices.ContainsFunc(read, func(d Definition) bool { return d.Base().ID == id }) {
			readers = append(readers, p)
			depths[p.ID] = len(read) // which is more than any of its inner patterns reads
		}
	}
	slices.SortStableFunc(readers, func(a, b *Pattern) int { return cmp.Compare(depths[a.ID], depths[b.ID]) })
	return readers
}

// Users returns what SetUsers was last given.
func (c *Catalog) Users() []byte { return c.header.Users }

// IsNew reports whether nothing has ever been defined.
func (c *Catalog) IsNew() bool { return c.header.LastID == 0 }
