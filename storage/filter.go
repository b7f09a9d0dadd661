package storage

import (
	"slices"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/chunk"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

// filter applies a scan's column.Filter to lists of rows. What it returns is
// lent until its next call.
type filter struct {
	options *ScanOptions
	given   column.Filter
	// terms are prepared on first use, which a scan of a few new events never makes.
	terms      [][]vec.Predicate
	values     column.Vector
	pass       []uint8
	kept       []int32
	passedTerm []uint8 // by row; all zero between calls
}

func (f *filter) reset(o *ScanOptions, given column.Filter) {
	f.options, f.given, f.terms = o, given, nil
}

// prepared returns the terms, with all lone In tests of one column joined into one.
func (f *filter) prepared() [][]vec.Predicate {
	if f.terms != nil {
		return f.terms
	}
	var lists []column.Test
	for _, term := range f.given {
		if len(term) == 1 && term[0].Op == column.In {
			at := slices.IndexFunc(lists, func(t column.Test) bool { return t.Column == term[0].Column })
			if at < 0 {
				at, lists = len(lists), append(lists, column.Test{Column: term[0].Column, Op: column.In})
			}
			lists[at].Operands = append(lists[at].Operands, term[0].Operands...)
			continue
		}
		predicates := make([]vec.Predicate, len(term))
		for i, test := range term {
			predicates[i] = vec.NewPredicate(test)
		}
		f.terms = append(f.terms, predicates)
	}
	for _, list := range lists {
		f.terms = append(f.terms, []vec.Predicate{vec.NewPredicate(list)})
	}
	return f.terms
}

// mayPass reports whether a block with these summaries could have a survivor.
func (f *filter) mayPass(columns []chunk.Summary) bool {
	return f.given == nil ||
		slices.ContainsFunc(f.prepared(), func(term []vec.Predicate) bool { return f.termMayPass(term, columns) })
}

func (f *filter) termMayPass(term []vec.Predicate, columns []chunk.Summary) bool {
	for i := range term {
		p := &term[i]
		if p.Column >= len(columns) {
			if c := f.options.column(p.Column); c.Backfill == nil && !p.Holds(c.Missing) {
				return false
			}
			continue
		}
		s := &columns[p.Column]
		if s.AllNull || !s.Least.IsNull() && !f.widens(p.Column, s.Kind, s.Scale) && !p.MayHold(s.Least, s.Greatest) {
			return false
		}
	}
	return true
}

func (f *filter) widens(index int, kind column.Kind, scale uint8) bool {
	return f.options.widens(f.options.column(index), kind, scale)
}

// isAsStored reports whether a batch has every column of the schema, in its present type.
func (f *filter) isAsStored(b *column.Batch) bool {
	for i := range f.options.Schema {
		c := &f.options.Schema[i]
		if c.Index >= len(b.Columns) || f.options.widens(c, b.Columns[c.Index].Kind, b.Columns[c.Index].Scale) {
			return false
		}
	}
	return true
}

// keepInBatch returns the listed rows that pass. It may overwrite the list.
func (f *filter) keepInBatch(b *column.Batch, rows []int32) ([]int32, error) {
	const worthPreparing = 8
	if f.given == nil {
		return rows, nil
	}
	if len(rows) < worthPreparing && f.isAsStored(b) {
		return slices.DeleteFunc(rows, func(row int32) bool { return !f.passes(b, int(row)) }), nil
	}
	return f.keep(len(b.Columns), rows, func(p *vec.Predicate, out, rows []int32) ([]int32, error) {
		if p.Column >= len(b.Columns) || f.widens(p.Column, b.Columns[p.Column].Kind, b.Columns[p.Column].Scale) {
			return f.keepComputed(p, out, rows, func(c *ScanColumn, values *column.Vector) error { return f.options.appendFromBatch(b, rows, c, values) })
		}
		v := &b.Columns[p.Column]
		vec.Reset(&f.values, v.Kind, v.Scale)
		vec.Take(&f.values, v, rows)
		return vec.Keep(out, rows, f.mark(p)), nil
	})
}

// keepComputed is for a column that is backfilled or widened.
func (f *filter) keepComputed(p *vec.Predicate, out, rows []int32, read columnReader) ([]int32, error) {
	c := f.options.column(p.Column)
	vec.Reset(&f.values, c.Type.Kind, c.Type.Scale)
	if err := read(c, &f.values); err != nil {
		return nil, err
	}
	return vec.Keep(out, rows, f.mark(p)), nil
}

func (f *filter) passes(b *column.Batch, row int) bool {
	fails := func(test column.Test) bool {
		if test.Column >= len(b.Columns) {
			return !test.Holds(f.options.column(test.Column).Missing)
		}
		return !test.Holds(b.Columns[test.Column].At(row))
	}
	return slices.ContainsFunc(f.given, func(term column.Term) bool { return !slices.ContainsFunc(term, fails) })
}

// keepInBlock returns the listed rows that pass. Where a chunk has few possible
// codes, it tests each code once and decodes no row.
func (f *filter) keepInBlock(sc *scan, src *source, rows []int32) ([]int32, error) {
	if f.given == nil {
		return rows, nil
	}
	return f.keep(len(src.columns), rows, func(p *vec.Predicate, out, rows []int32) ([]int32, error) {
		if p.Column >= len(src.columns) || f.widens(p.Column, src.columns[p.Column].Kind, src.columns[p.Column].Scale) {
			return f.keepComputed(p, out, rows, func(c *ScanColumn, values *column.Vector) error { return sc.appendFromBlock(src, rows, c, values) })
		}
		c, err := sc.chunk(src, firstColumnChunk+p.Column)
		if err != nil {
			return nil, err
		}
		vec.Reset(&f.values, src.columns[p.Column].Kind, src.columns[p.Column].Scale)
		if c.AppendDomain(&f.values, len(rows)/2) {
			return c.KeepCodes(out, rows, f.mark(p)), nil
		}
		c.Append(&f.values, rows)
		return vec.Keep(out, rows, f.mark(p)), nil
	})
}

func (f *filter) mark(p *vec.Predicate) []uint8 {
	p.Mark(&f.values, vec.Resize(&f.pass, f.values.Len()))
	return f.pass
}

// narrowing writes to out the rows that pass a test of a column that is stored or backfilled.
type narrowing func(p *vec.Predicate, out, rows []int32) ([]int32, error)

func (f *filter) keep(columns int, rows []int32, narrow narrowing) ([]int32, error) {
	terms := f.prepared()
	if len(terms) == 1 {
		return f.keepByTerm(terms[0], columns, rows, narrow)
	}
	if f.passedTerm == nil {
		f.passedTerm = make([]uint8, vec.MaxRows)
	}
	for _, term := range terms {
		kept, err := f.keepByTerm(term, columns, rows, narrow)
		if err != nil {
			f.passedTerm = nil
			return nil, err
		}
		for _, row := range kept {
			f.passedTerm[row] = 1
		}
	}
	pass := vec.Resize(&f.pass, len(rows))
	for i, row := range rows {
		pass[i], f.passedTerm[row] = f.passedTerm[row], 0
	}
	return vec.Keep(vec.Resize(&f.kept, len(rows)), rows, pass), nil
}

func (f *filter) keepByTerm(term []vec.Predicate, columns int, rows []int32, narrow narrowing) (_ []int32, err error) {
	out := vec.Resize(&f.kept, len(rows))
	for i := 0; i < len(term) && len(rows) > 0; i++ {
		if p := &term[i]; p.Column < columns || f.options.column(p.Column).Backfill != nil {
			rows, err = narrow(p, out, rows)
		} else if !p.Holds(f.options.column(p.Column).Missing) {
			rows = nil
		}
	}
	return rows, err
}
