package deploy

import (
	"slices"
	"strings"

	"github.com/sequentdb/sequent/cmd/sequent/internal/rules"
	"github.com/sequentdb/sequent/integration/kafka"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/syntax"
)

// connection is a source or a sink.
type connection struct {
	// head is the text from the kind up to the options.
	head    string
	options []syntax.Option
}

func parseConnection(d *rules.Definition, database string) (c connection, err error) {
	unqualified := func(names []syntax.Name) {
		for i := range names {
			if strings.EqualFold(names[i].Database, database) {
				names[i].Database = ""
			}
		}
	}
	statement, err := rules.Parse[syntax.Statement](d)
	switch create := statement.(type) {
	case *syntax.CreateSource:
		unqualified(create.Into)
		c.options, create.Options = create.Options, nil
	case *syntax.CreateSink:
		if names := create.Patterns(); names != nil {
			unqualified(names)
			create.From, create.More = names[0], names[1:]
		}
		c.options, create.Options = create.Options, nil
	default:
		return c, err
	}
	c.head = strings.TrimSuffix(strings.TrimPrefix(statement.String(), "CREATE "), "()")
	slices.SortFunc(c.options, func(a, b syntax.Option) int { return strings.Compare(a.Name.Name, b.Name.Name) })
	return c, nil
}

// text has a line for each option, with the value that a function gives it.
func (c connection) text(words string, value func(name, written string) string) string {
	var lines []string
	for _, option := range c.options {
		option.Value.Value = value(option.Name.Name, option.Value.Value)
		lines = append(lines, "  "+option.String())
	}
	return words + " " + c.head + "(\n" + strings.Join(lines, ",\n") + "\n)"
}

func redacted(name, value string) string {
	return new(kafka.Manager).Redact(map[string]string{name: value})[name]
}

// connectorChange shows no value that is a secret or comes from the environment.
func (p *planner) connectorChange(d *rules.Definition, old *object) (*change, error) {
	wanted, err := parseConnection(d, p.Database)
	if err != nil {
		return nil, err
	}
	values, shown, isHidden := map[string]string{}, map[string]string{}, map[string]bool{}
	for _, option := range wanted.options {
		name, value := option.Name.Name, option.Value.Value
		if values[name], err = rules.Expand(value); err != nil {
			return nil, d.Locate(option.Name.Errorf("%w", err))
		}
		shown[name] = redacted(name, value)
		if rules.Variables(value) != nil {
			shown[name] = strings.Join(rules.Variables(value), " ")
		}
		isHidden[name] = shown[name] != values[name]
	}
	put := written(d, "CREATE OR REPLACE")
	put.statement = wanted.text("CREATE OR REPLACE", func(name, _ string) string { return values[name] })
	put.question = "EXPLAIN " + put.statement
	after := wanted.text("CREATE", func(name, _ string) string { return shown[name] })
	if old == nil {
		return &change{title: title("+", d), details: diff("", after), steps: []*step{put}}, nil
	}
	had, err := parseConnection(old.Definition, p.Database)
	if err != nil {
		return nil, err
	}
	isSame := sameText(had.head, wanted.head) && len(had.options) == len(wanted.options)
	before := had.text("CREATE", func(name, value string) string {
		given, isGiven := values[name]
		digest, isSecret := old.digests[name]
		if isGiven && (given == value || isSecret && (given == connector.Secret || connector.Digest(given) == digest)) {
			return shown[name]
		}
		isSame = false
		if isHidden[name] {
			return "<another value>"
		}
		return value
	})
	if isSame {
		return nil, nil
	}
	return &change{title: title("~", d), details: diff(before, after), steps: []*step{put}}, nil
}
