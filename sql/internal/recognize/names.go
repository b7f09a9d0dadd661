package recognize

import (
	"slices"
	"strings"

	"github.com/sequentdb/sequent/sql/internal/grammar"
	"github.com/sequentdb/sequent/sql/internal/rowpattern"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/syntax"
)

const codeAmbiguous = 1052

func (c *Clause) addSets() (err error) {
	c.sets = map[string]rowpattern.Set{}
	for variable, name := range c.Code.Variables {
		c.sets[strings.ToLower(name)] = 1 << variable
	}
	for _, subset := range c.Subsets {
		if err := c.addSubset(subset); err != nil {
			return err
		}
	}
	if c.Skip.Variable.Name != "" {
		c.skipTo, err = c.set(c.Skip.Variable)
	}
	return err
}

func (c *Clause) addSubset(subset syntax.Subset) error {
	name := strings.ToLower(subset.Name.Name)
	if c.sets[name] != 0 {
		return subset.Name.Errorf("there is already a variable or subset called %s", subset.Name.Name).Hintf("choose another name")
	}
	var union rowpattern.Set
	for _, member := range subset.Variables {
		variable, err := c.primary(member, "SUBSET")
		if err != nil {
			return err
		}
		union |= 1 << variable
	}
	c.sets[name] = union
	return nil
}

// primary returns the number of a variable, for a part of the clause that takes no subset.
func (c *Clause) primary(name syntax.Ident, part string) (int, error) {
	if variable := c.Code.Variable(name.Name); variable >= 0 {
		return variable, nil
	}
	if c.sets[strings.ToLower(name.Name)] != 0 {
		return 0, name.Errorf("%s is a subset, and %s takes only the variables of PATTERN", name.Name, part).Hintf("name its variables one by one")
	}
	return 0, unknownVariable(name, c.Code.Variables)
}

// set returns the variables that a name stands for.
func (c *Clause) set(name syntax.Ident) (rowpattern.Set, error) {
	if set := c.sets[strings.ToLower(name.Name)]; set != 0 {
		return set, nil
	}
	names := slices.Clone(c.Code.Variables)
	for _, subset := range c.Subsets {
		names = append(names, subset.Name.Name)
	}
	return 0, unknownVariable(name, names)
}

func unknownVariable(name syntax.Ident, names []string) error {
	err := name.Errorf("unknown variable %s", name.Name)
	if len(names) == 0 {
		return err.Hintf("PATTERN has none")
	}
	return err.Hintf("the variables are %s", strings.Join(names, ", ")).Suggest(name.Name, names)
}

func (c *Clause) hasTable(name string) bool {
	return slices.ContainsFunc(c.setting.Columns, func(in Column) bool { return strings.EqualFold(in.Table, name) })
}

func (c *Clause) hasColumn(name string) bool {
	return slices.ContainsFunc(c.setting.Columns, func(in Column) bool { return strings.EqualFold(in.Name, name) })
}

func (c *Clause) keyColumn(name syntax.Name) (int, error) {
	if name.Database != "" && !c.hasTable(name.Database) {
		return 0, name.Errorf("the input is not called %s", name.Database).Hintf("write just %s", name.Name)
	}
	return c.column(name.Database, syntax.Ident{Pos: name.Pos, Name: name.Name})
}

// column returns the number of an input's column. The table may be empty.
func (c *Clause) column(table string, name syntax.Ident) (int, error) {
	found := -1
	for at, in := range c.setting.Columns {
		if !strings.EqualFold(in.Name, name.Name) || table != "" && !strings.EqualFold(in.Table, table) {
			continue
		}
		if found >= 0 {
			return 0, name.Errorf("%w", scalar.Errorf(codeAmbiguous, "the input has two columns called %s", name.Name)).
				Hintf("give one an alias in the input's SELECT")
		}
		found = at
	}
	if found < 0 {
		return 0, c.unknownColumn(name)
	}
	return found, nil
}

func (c *Clause) unknownColumn(name syntax.Ident) error {
	var names []string
	for _, in := range c.setting.Columns {
		names = append(names, in.Name)
	}
	err := grammar.UnknownColumn(name, c.setting.Input, names)
	switch {
	case c.sets[strings.ToLower(name.Name)] != 0:
		return err.Hintf("%s is a variable, so name one of its columns, as in %[1]s.%s", name, names[0])
	case slices.ContainsFunc(c.Measures, func(m syntax.ReturnItem) bool { return strings.EqualFold(m.Alias.Name, name.Name) }):
		return err.Hintf("a measure can be named only after the clause, so repeat its expression here")
	}
	return err
}
