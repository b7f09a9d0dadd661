package relation

import (
	"iter"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/internal/selection"
	"github.com/sequentdb/sequent/storage/column"
)

// eventsPerLookup is about how many events a scan can test in the time that it takes to find one by a unique key.
const eventsPerLookup = 1024

// hasKeyAmong reports whether some columns include all those of a unique key. Text under a collation finds no
// event, since keys are stored by other weights than = compares, and it gives no test.
func (e *streamEvents) hasKeyAmong(columns []int) bool {
	return slices.ContainsFunc(e.stream.Unique, func(key catalog.Index) bool {
		return !slices.ContainsFunc(key.Columns, func(c int) bool { return !slices.Contains(columns, c) || e.stream.Columns[c].Type.Collation != "" })
	})
}

// narrowByKey returns, in event order, scans that together give what one does. They are of single events if a request lists a few values of a unique key.
func (e *streamEvents) narrowByKey(scan ingest.Scan, r selection.Request) ([]ingest.Scan, error) {
	for index, key := range e.stream.Unique {
		lists := valueLists(r, key.Columns, max(e.Estimate()/eventsPerLookup, 1))
		if lists == nil {
			continue
		}
		positions, known, err := e.engine.Log.Locate(e.stream, index, combinations(len(e.stream.Columns), key.Columns, lists))
		if !known {
			return []ingest.Scan{scan}, err
		}
		var scans []ingest.Scan
		for _, at := range positions {
			if scan.After.Before(at) && !scan.Through.Before(at) {
				one := scan
				one.After, one.Through = column.Position{Time: at.Time, Seq: at.Seq - 1}, at
				scans = append(scans, one)
			}
		}
		return scans, nil
	}
	return []ingest.Scan{scan}, nil
}

// valueLists returns the values that a request allows in each of some columns, or nil if they make more than so many combinations.
func valueLists(r selection.Request, columns []int, most uint64) (lists [][]column.Value) {
	tests, count := r.Tests, uint64(1)
	for _, c := range columns {
		at := slices.IndexFunc(tests, func(test column.Test) bool { return test.Column == c && test.Op == column.In })
		if at < 0 {
			return nil
		}
		if count *= uint64(len(tests[at].Operands)); count > most {
			return nil
		}
		lists = append(lists, tests[at].Operands)
	}
	return lists
}

// combinations yields rows of a width that have each choice of values in some columns.
func combinations(width int, columns []int, lists [][]column.Value) iter.Seq[[]column.Value] {
	return func(yield func([]column.Value) bool) {
		row := make([]column.Value, width)
		var choose func(next int) bool
		choose = func(next int) bool {
			if next == len(columns) {
				return yield(row)
			}
			for _, row[columns[next]] = range lists[next] {
				if !choose(next + 1) {
					return false
				}
			}
			return true
		}
		choose(0)
	}
}
