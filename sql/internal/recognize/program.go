package recognize

import (
	"slices"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/rowpattern"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/storage/column"
)

// Program returns one whose results are some of Outputs. It calls read for each column of the input
// that they or the search need, which gives that column's value for the event in Vars[0].
func (c *Clause) Program(outputs []int, read func(source int) functions.Expr) *rowpattern.Program {
	p := &rowpattern.Program{
		Clause: c.MatchRecognize, Code: c.Code, SkipTo: c.skipTo, Input: c.setting.Input, Frame: c.setting.Frame, Number: &c.number,
		Defines: make([]rowpattern.Define, len(c.defines)),
	}
	for _, source := range c.Partition {
		p.Key = append(p.Key, keyOf(c.setting.Columns[source].Type, read(source)))
	}
	var needed []int
	for variable, d := range c.defines {
		if d != nil {
			p.Defines[variable] = rowpattern.Define{Holds: d.node.Holds(), Text: d.text, Reads: d.reads}
			needed = append(needed, d.columns...)
		}
	}
	slots := slices.Clone(c.slots)
	for _, at := range outputs {
		switch out := &c.Outputs[at]; {
		case out.IsMeasure():
			p.Results = append(p.Results, rowpattern.Result{Measure: out.measure.node.Eval})
			addReads(&p.Measured, out.measure.reads)
			needed = append(needed, out.measure.columns...)
		case at < len(c.Partition) && isOwnKey(out.Type):
			p.Results = append(p.Results, rowpattern.Result{OfKey: true, Index: at})
		default:
			slots = appendNew(slots, out.Source)
			p.Results = append(p.Results, rowpattern.Result{Index: slices.Index(slots, out.Source)})
			needed = append(needed, out.Source)
		}
	}
	for _, source := range slots {
		value := scalar.Null().Eval // only a measure that nobody wants reads it
		if slices.Contains(needed, source) {
			value = read(source)
		}
		p.Columns = append(p.Columns, value)
	}
	return p
}

func addReads(to *rowpattern.Reads, more rowpattern.Reads) {
	to.Places = appendNew(to.Places, more.Places...)
	to.Totals = appendNew(to.Totals, more.Totals...)
	to.Numbered = to.Numbered || more.Numbered
}

// isOwnKey reports whether equal values of a type are identical.
func isOwnKey(t column.Type) bool {
	return t.Kind != column.Float && t.Kind != column.JSON && t.Collation == ""
}

// keyOf gives values that are identical where GROUP BY finds them equal.
func keyOf(t column.Type, value functions.Expr) functions.Expr {
	if isOwnKey(t) {
		return value
	}
	appendKey := scalar.ColumnOf(t, nil).Key()
	var key []byte
	return func(f *functions.Frame) column.Value {
		key = appendKey(key[:0], value(f))
		return column.TextValue(string(key))
	}
}
