package flow

import (
	"cmp"

	"github.com/sequentdb/sequent/sql/internal/columnar"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// Concat gives the rows of each input in turn. They fill the same cells.
func (r *Run) Concat(inputs ...*Flow) *Flow {
	if len(inputs) == 1 {
		return inputs[0]
	}
	f := r.over("Union all", func(emit Step) Step {
		runs := make([]Step, len(inputs))
		for i, input := range inputs {
			runs[i] = input.Into(emit)
		}
		return func() error {
			for _, run := range runs {
				if err := run(); err != nil {
					return err
				}
			}
			return nil
		}
	}, inputs...)
	f.batches = united(inputs)
	return f
}

// Distinct passes on the first row with each set of values, which byColumn gives too.
func (r *Run) Distinct(input *Flow, values []*scalar.Node, byColumn []*columnar.Expr) *Flow {
	in := input.batches.needing(byColumn...)
	f := r.over("Distinct", func(emit Step) Step {
		seen := r.numbering()
		keys := r.keyer(values)
		take := func() error {
			key, _ := keys.key(r.Frame)
			if _, isNew := seen.add(key); !isNew {
				return nil
			}
			return emit()
		}
		in.into(r.firstOfEach(byColumn, take))
		run := input.Into(take)
		return func() error {
			defer seen.reset()
			return run()
		}
	}, input)
	f.batches, f.notes = batches{}, in.note
	return f
}

// Matching pairs each row of left with an equal one of right, while there is one, and gives those
// that found one (INTERSECT ALL) or those that did not (EXCEPT ALL). Both inputs fill the cells of values.
func (r *Run) Matching(left, right *Flow, values []*scalar.Node, paired bool) *Flow {
	label := "Except"
	if paired {
		label = "Intersect"
	}
	return r.over(label, func(emit Step) Step {
		seen := r.numbering()
		var unpaired []int
		keys := r.keyer(values)
		count := right.Into(func() error {
			key, _ := keys.key(r.Frame)
			number, isNew := seen.add(key)
			if isNew {
				unpaired = append(unpaired, 0)
			}
			unpaired[number]++
			return nil
		})
		pair := left.Into(func() error {
			key, _ := keys.key(r.Frame)
			number, found := seen.find(key)
			if found {
				unpaired[number]--
			}
			if paired != (found && unpaired[number] >= 0) {
				return nil
			}
			return emit()
		})
		return func() error {
			defer seen.reset()
			unpaired = nil
			if err := count(); err != nil {
				return err
			}
			return pair()
		}
	}, left, right)
}

// Shared runs a flow once for several readers, as for a common table expression that is named twice.
type Shared struct {
	run       *Run
	input     *Flow
	arguments *lastArguments
	rows      store
	fill      Step
	shown     bool
}

// Share keeps the rows that a flow puts in some cells, for as long as the arguments that they depend on stay the same.
func (r *Run) Share(input *Flow, cells []Cell, arguments []*scalar.Node) *Shared {
	s := &Shared{run: r, input: input, arguments: newLastArguments(arguments), rows: r.store(cells)}
	s.fill = input.Into(func() error {
		s.rows.save()
		return r.Err
	})
	return s
}

// Reader gives the rows in other cells.
func (s *Shared) Reader(cells []Cell, label string) *Flow {
	reader := s.run.over(label, func(emit Step) Step {
		return func() error {
			if s.arguments.changed(s.run.Frame) {
				s.rows.reset()
				if err := s.fill(); err != nil {
					return err
				}
			}
			return s.run.replayIn(s.rows, cells, emit)
		}
	})
	if !s.shown {
		s.shown, reader.inputs = true, []*Flow{s.input}
	}
	return reader
}

// replayIn emits all rows of a store, in other cells than its own.
func (r *Run) replayIn(rows store, cells []Cell, emit Step) error {
	rows.cells = cells
	for at := range rows.count {
		if err := r.replay(&rows, at, emit); err != nil {
			return err
		}
	}
	return nil
}

// Recursion is a recursive common table expression, all of whose parts fill Cells.
type Recursion struct {
	Cells []Cell
	// Distinct, if set, reads the cells, and a row with the values of an earlier one is dropped.
	Distinct []*scalar.Node
	// MostRounds is cte_max_recursion_depth.
	MostRounds int
	// Round gets a new value for each round.
	Round Cell

	previous, next store
}

const codeRecursionTooDeep = 3636

// Previous gives the rows that the round before has added.
func (r *Run) Previous(of *Recursion, cells []Cell) *Flow {
	return r.over("Rows of the round before", func(emit Step) Step {
		return func() error { return r.replayIn(of.previous, cells, emit) }
	})
}

// Recurse gives the rows of start, and then those of round until it adds none.
func (r *Run) Recurse(c *Recursion, start, round *Flow) *Flow {
	return r.over("Recursive union", func(emit Step) Step {
		seen := r.numbering()
		keys := r.keyer(c.Distinct)
		take := func() error {
			if c.Distinct != nil {
				key, _ := keys.key(r.Frame)
				if _, isNew := seen.add(key); !isNew {
					return nil
				}
			}
			c.next.save()
			return emit()
		}
		first, again := start.Into(take), round.Into(take)
		return func() error {
			defer seen.reset()
			defer c.previous.reset()
			defer c.next.reset()
			c.next = r.store(c.Cells)
			err := first()
			for rounds := 1; err == nil && c.next.count > 0; rounds++ {
				if rounds > c.MostRounds {
					return scalar.Errorf(codeRecursionTooDeep,
						"Recursive query aborted after %d iterations. Try increasing @@cte_max_recursion_depth to a larger value.", rounds)
				}
				c.previous.reset()
				c.previous, c.next = c.next, r.store(c.Cells)
				*c.Round = column.IntValue(c.Round.Bits + 1)
				err = cmp.Or(r.Check(), again())
			}
			return err
		}
	}, start, round)
}
