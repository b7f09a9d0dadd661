package flow

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/columnar"
	"github.com/sequentdb/sequent/storage/column"
)

// Rows that are stored by column can go through filters, computations and joins in batches, up to an operator that
// takes them so. The steps for single rows are made all the same: they take the rows that package columnar doubts.

// volatile is the obstacle of an expression that has no [columnar.Expr].
const volatile = "an expression may differ from one evaluation to the next"

// batches is how a flow's rows can come by column. For those that cannot, obstacle may say why.
type batches struct {
	// ways has one for each operand of a UNION ALL that can.
	ways     []way
	obstacle string
	// looksAhead tells that a stage may fail for a row that a LIMIT would have spared.
	looksAhead bool
}

type way struct {
	scan   *columnScan
	stages []func(*columnar.Pipeline)
}

func (b batches) then(stage func(*columnar.Pipeline)) batches {
	b.ways = slices.Clone(b.ways)
	for i := range b.ways {
		b.ways[i].stages = append(slices.Clip(b.ways[i].stages), stage)
	}
	return b
}

// needing returns the batches for an operator with some expressions.
func (b batches) needing(all ...*columnar.Expr) batches {
	switch {
	case b.ways == nil:
	case slices.Contains(all, nil):
		return batches{obstacle: volatile}
	case slices.ContainsFunc(all, (*columnar.Expr).HasOpaque):
		b.looksAhead = true
	}
	return b
}

// endedBy returns those of an operator that takes single rows.
func endedBy(label string, inputs []*Flow) batches {
	all := united(inputs)
	if all.ways == nil {
		return all
	}
	step, _, _ := strings.Cut(label, " by ")
	return batches{obstacle: "the rows come through the step " + step}
}

func united(inputs []*Flow) (all batches) {
	for _, input := range inputs {
		own := input.batches
		all = batches{slices.Concat(all.ways, own.ways), cmp.Or(all.obstacle, own.obstacle), all.looksAhead || own.looksAhead}
	}
	return all
}

// taker adds an operator's own stages to a pipeline, and returns what takes some rows of a batch.
type taker func(*columnar.Pipeline) func(from, to int) error

// into has an operator take the rows by column, where they can come so and no later operator does.
func (b batches) into(take taker) {
	for _, w := range b.ways {
		if w.scan.taker == nil {
			w.scan.stages, w.scan.taker = w.stages, take
		}
	}
}

// note tells EXPLAIN how an operator takes its rows.
func (b batches) note() []string {
	switch {
	case b.ways != nil && b.obstacle != "":
		return []string{"by column, and some row by row, since " + b.obstacle}
	case b.ways != nil:
		return []string{"by column"}
	case b.obstacle != "":
		return []string{"row by row, since " + b.obstacle}
	}
	return nil
}

// Stored is rows from outside the package that come by column.
type Stored struct {
	Fields []columnar.Field
	// Scan calls emit for each batch, which has a vector for each field and is only lent.
	Scan func(emit func(columns []column.Vector, rows int) error) error
}

type columnScan struct {
	*Run
	Stored
	emit   Step
	stages []func(*columnar.Pipeline)
	taker  taker
	// pipeline is made for the first batch that is worth it.
	pipeline *columnar.Pipeline
	sink     columnar.Sink
}

// Columns is a Source of such rows.
func (r *Run) Columns(label string, stored Stored) *Flow {
	s := &columnScan{Run: r, Stored: stored}
	f := r.over(label, func(emit Step) Step {
		s.emit = emit
		return s.run
	})
	f.batches.ways = []way{{scan: s}}
	return f
}

// ByRow notes, for EXPLAIN, why a source's rows do not come by column.
func (f *Flow) ByRow(obstacle string) *Flow {
	f.batches = batches{obstacle: obstacle}
	return f
}

func (s *columnScan) run() error {
	defer func() {
		if s.pipeline != nil {
			s.pipeline.EndScan()
		}
	}()
	return s.Scan(s.take)
}

func (s *columnScan) take(columns []column.Vector, rows int) error {
	const fewRows = 32
	if s.taker == nil || s.Counts || rows < fewRows {
		return s.eachRow(columns, rows)
	}
	if s.pipeline == nil {
		s.assemble()
	}
	if err := s.pipeline.Push(columns, rows, s.sink); err != nil {
		return err
	}
	return s.Check()
}

func (s *columnScan) assemble() {
	s.pipeline = columnar.NewPipeline(s.Fields, func() *functions.Frame { return s.Frame }, s.Memory)
	for _, add := range s.stages {
		add(s.pipeline)
	}
	s.sink = columnar.Sink{Take: s.taker(s.pipeline), General: s.emitRow}
}

func (s *columnScan) eachRow(columns []column.Vector, rows int) error {
	for row := range rows {
		for i := range s.Fields {
			*s.Fields[i].Cell = columns[i].At(row)
		}
		if err := s.emitRow(); err != nil {
			return err
		}
	}
	return nil
}

func (s *columnScan) emitRow() error {
	if err := s.Check(); err != nil {
		return err
	}
	return s.emit()
}

// columnList is some expressions' values in a pipeline.
type columnList struct {
	columns []*columnar.Column
	vectors []*columnar.Vector
}

func computeAll(p *columnar.Pipeline, all []*columnar.Expr) *columnList {
	l := &columnList{vectors: make([]*columnar.Vector, len(all))}
	for _, e := range all {
		l.columns = append(l.columns, p.Compute(e, nil))
	}
	return l
}

func (l *columnList) rows(from, to int) []*columnar.Vector {
	for i, c := range l.columns {
		l.vectors[i] = c.Rows(from, to)
	}
	return l.vectors
}

// takeRow makes a row of the batch the current one for a step.
func (r *Run) takeRow(p *columnar.Pipeline, row int, step Step) error {
	p.Load(row)
	if err := r.Check(); err != nil {
		return err
	}
	return step()
}

// eachLoaded is the taker of an operator that passes on single rows.
func (r *Run) eachLoaded(emit Step) taker {
	return func(p *columnar.Pipeline) func(from, to int) error {
		return func(from, to int) (err error) {
			for row := from; row < to && err == nil; row++ {
				err = r.takeRow(p, row, emit)
			}
			return err
		}
	}
}

// firstOfEach is the taker of one that only wants the first row with each list of values.
func (r *Run) firstOfEach(values []*columnar.Expr, step Step) taker {
	return func(p *columnar.Pipeline) func(from, to int) error {
		keys, seen := computeAll(p, values), p.Index()
		return func(from, to int) (err error) {
			seen.Find(keys.rows(from, to), to-from, func(row int) int32 {
				if err == nil {
					err = r.takeRow(p, from+row, step)
				}
				return 0
			})
			return err
		}
	}
}
