// Package plan gives statements their meaning. It resolves the names and types
// of a query and turns it into a program for the engine, and it turns the
// statements that define streams and patterns into catalog definitions.
//
// Expressions are resolved and typed by go-mysql-server in a session of their
// own, in UTC, so that a query means the same whoever compiles it. Errors about
// the text are of type [*syntax.Error].
package plan

import (
	"errors"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/adapter"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// Plan is a compiled query, with what there is to say about it.
type Plan struct {
	*machine.Query
	// Pattern is set if the query is a named pattern's.
	Pattern *catalog.Pattern
	// IsCondition tells a query with WHEN from the others.
	IsCondition bool
	// Key describes the key's columns of a condition, which EVALUATE returns.
	Key []catalog.Column
	// Warnings say what is legal but seldom meant.
	Warnings []string
	// AwaitsFirst is the stream of a NEVER, which cannot hold before that stream's first event.
	AwaitsFirst *catalog.Stream
	// Steps are the rows of EXPLAIN, the warnings among them.
	Steps []Step

	request request
	// identity is known if the request is asInput.
	identity Identity
	// depth counts the patterns that stand on each other in it, itself included.
	depth int
	// streams are all that it reads, through patterns too.
	streams []*catalog.Stream
}

// Step is one row of EXPLAIN.
type Step struct{ Step, Detail string }

// Compile plans a query whose names without a database belong to the given one.
func Compile(c *catalog.Catalog, database string, q *syntax.Query) (*Plan, error) {
	return request{catalog: c, database: database, query: q}.plan(newMySQL(), innerPlans{})
}

// CompileTarget plans a query, or the query of a named pattern.
func CompileTarget(c *catalog.Catalog, database string, t syntax.Target) (*Plan, error) {
	if t.Query != nil {
		return Compile(c, database, t.Query)
	}
	pattern, err := Find[*catalog.Pattern](c, database, t.Name, "pattern")
	if err != nil {
		return nil, err
	}
	return compilePattern(c, pattern)
}

// Only plans the query again for a reader that wants only some of Columns. The rest are NULL,
// and what only they need is not read.
func (p *Plan) Only(wanted []bool) (*Plan, error) {
	r := p.request
	r.wanted, r.allColumns = wanted, p.Columns
	return r.plan(newMySQL(), innerPlans{})
}

// Again compiles the same query for another goroutine.
func (p *Plan) Again() (*machine.Query, error) {
	plan, err := p.request.plan(newMySQL(), innerPlans{})
	if err != nil {
		return nil, err
	}
	return plan.Query, nil
}

// ForAttempts plans a sequence again for machine.Attempts, with its partition as the Key. It returns nil for any other query.
func (p *Plan) ForAttempts() (*Plan, error) {
	r := p.request
	if q := r.query; q.When != nil || q.Rows != nil || q.Window != nil {
		return nil, nil
	}
	r.forAttempts = true
	return r.plan(newMySQL(), innerPlans{})
}

// Kind says what the query is, for messages.
func (p *Plan) Kind() string {
	switch q := p.request.query; {
	case q.When != nil:
		return "a query with WHEN"
	case q.Window != nil:
		return "a query with WINDOW"
	case q.Rows != nil:
		return "a row pattern"
	}
	return "a sequence"
}

// DefinePattern checks CREATE PATTERN. It returns the part of the definition that the statement
// gives, and the plan for its warnings and inputs. It does not look whether the name is free.
func DefinePattern(c *catalog.Catalog, database string, s *syntax.CreatePattern) (*catalog.Pattern, *Plan, error) {
	database, err := databaseOf(database, s.Name)
	if err != nil {
		return nil, nil, err
	}
	plan, err := Compile(c, database, s.Query)
	if err != nil {
		return nil, nil, err
	}
	if old := catalog.Find[*catalog.Pattern](c, database, s.Name.Name); old != nil && s.OrReplace &&
		slices.ContainsFunc(plan.Inputs, func(in machine.Input) bool { return in.Object.ID == old.ID }) {
		return nil, nil, s.Name.Errorf("pattern %s cannot read itself", s.Name)
	}
	return &catalog.Pattern{
		Object: catalog.Object{Database: database, Name: s.Name.Name},
		Query:  s.Query.Text, FromNow: s.FromNow, Retention: micros(s.Retention), Comment: s.Comment,
	}, plan, nil
}

// Compiler implements [machine.Compiler].
type Compiler struct{}

// CompilePattern implements [machine.Compiler].
func (Compiler) CompilePattern(c *catalog.Catalog, p *catalog.Pattern) (*machine.Query, error) {
	plan, err := compilePattern(c, p)
	if err != nil {
		return nil, err
	}
	return plan.Query, nil
}

// Canonical implements [machine.Compiler].
func (Compiler) Canonical(t column.Type) func(column.Value) column.Value { return sqltype.Canonical(t) }

func compilePattern(c *catalog.Catalog, p *catalog.Pattern) (*Plan, error) {
	r, err := patternRequest(c, p)
	if err != nil {
		return nil, err
	}
	return r.plan(newMySQL(), innerPlans{})
}

// request is a query to plan.
type request struct {
	catalog  *catalog.Catalog
	database string
	query    *syntax.Query
	pattern  *catalog.Pattern
	widths   map[catalog.ID]int
	// asInput adds the partition's values after the result, since they are the KEY of its matches.
	asInput bool
	// forAttempts has a sequence show its partition in place of its results.
	forAttempts bool
	// converting makes the machines fit to load a checkpoint of format 1, or if earlier is set, one made under that catalog.
	converting bool
	earlier    *catalog.Catalog
	// wanted, unless nil, says which of allColumns to compute.
	wanted     []bool
	allColumns []catalog.Column
}

func patternRequest(c *catalog.Catalog, p *catalog.Pattern) (request, error) {
	q, err := syntax.ParseQuery(p.Query)
	return request{catalog: c, database: p.Database, query: q, pattern: p, widths: p.Widths}, err
}

// innerPlans lets a pattern that is reached along several paths be planned, and run, once.
type innerPlans map[catalog.ID]*Plan

// planner holds what all kinds of query have in common while they are planned.
type planner struct {
	request
	inner  innerPlans
	scope  scope
	inputs []*input

	columns []catalog.Column
	returns []functions.Expr
	// unwanted lists those that only give NULL.
	unwanted []int
	key      []catalog.Column
	identity Identity
}

func (r request) plan(m mysql, inner innerPlans) (*Plan, error) {
	if r.pattern != nil {
		m.ctx = m.ctx.WithContext(adapter.Stored(m.ctx.Context))
	}
	p := &planner{request: r, inner: inner, scope: scope{mysql: m}}
	p.scope.tables = p
	planKind := p.planSequence
	if r.query.When != nil {
		planKind = p.planCondition
	} else if r.query.Rows != nil {
		planKind = p.planRows
	} else if r.query.Window != nil {
		planKind = p.planWindows
	}
	if r.earlier != nil && (r.query.Rows != nil || r.query.Window != nil) {
		return nil, errors.New("only sequences and queries with WHEN can convert theirs")
	}
	plan, err := planKind()
	if err != nil {
		return nil, err
	}
	plan.request, plan.Pattern, plan.streams = r, r.pattern, p.streams()
	plan.identity = p.identity
	var innerLookback int64
	for _, in := range p.inputs {
		if in.inner != nil {
			plan.depth, innerLookback = max(plan.depth, in.inner.depth), max(innerLookback, in.inner.Lookback)
		}
	}
	plan.depth++
	plan.Limits = adapter.LimitsOf(m.ctx)
	plan.Prelude += innerLookback
	plan.Lookback += innerLookback
	if plan.Lookback > column.MaxDuration {
		plan.Lookback = column.Never
	}
	plan.Steps = append(plan.Steps, p.closingSteps(plan)...)
	return plan, nil
}

func (p *planner) innerPlan(pattern *catalog.Pattern) (*Plan, error) {
	if plan := p.inner[pattern.ID]; plan != nil {
		return plan, nil
	}
	r, err := patternRequest(p.catalog, pattern)
	if err != nil {
		return nil, err
	}
	r.asInput, r.converting, r.earlier = true, p.converting, p.earlier
	p.inner[pattern.ID], err = r.plan(p.scope.mysql, p.inner)
	return p.inner[pattern.ID], err
}

func (p *planner) streams() []*catalog.Stream {
	var all []*catalog.Stream
	for _, in := range p.inputs {
		streams := []*catalog.Stream{in.stream}
		if in.inner != nil {
			streams = in.inner.streams
		}
		for _, s := range streams {
			if !slices.Contains(all, s) {
				all = append(all, s)
			}
		}
	}
	return all
}
