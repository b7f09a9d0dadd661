package ingest

import (
	"errors"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/storage/column"
)

// No stored event is rewritten for MODIFY or DROP COLUMN. Older events are widened as
// they are read, and a dropped column keeps its slot, which is NULL in newer ones.

// ErrAltered is the error of a reader whose definition of a stream has been outdated.
var ErrAltered = errors.New("a column of the stream was modified or dropped meanwhile; try again")

// widen implements storage.ScanOptions.Widen.
func widen(v column.Value, to column.Type) (column.Value, error) {
	isDecimal := v.Kind == column.Decimal || v.Kind == column.WideDecimal
	switch {
	case v.Kind == column.Uint && to.Kind == column.Int && v.Bits >= 0:
		return column.IntValue(v.Bits), nil
	case isDecimal && to.Kind == column.WideDecimal && -functions.ToAPD(v).Exponent <= int32(to.Scale):
		return functions.FitDecimal(v, to)
	case v.Kind == column.Decimal && to.Kind == column.Decimal && v.Scale <= to.Scale:
		return functions.FitDecimal(v, to)
	}
	return v, ErrAltered
}

// bySlot returns a filter that names its columns as storage does.
func bySlot(stream *catalog.Stream, filter column.Filter) column.Filter {
	if len(stream.Dropped) == 0 {
		return filter
	}
	filter = slices.Clone(filter)
	for i := range filter {
		filter[i] = slices.Clone(filter[i])
		for at := range filter[i] {
			filter[i][at].Column = stream.Slot(filter[i][at].Column)
		}
	}
	return filter
}

// inSlots returns a batch of declared columns as it is stored.
func inSlots(stream *catalog.Stream, batch *column.Batch) *column.Batch {
	if len(stream.Dropped) == 0 {
		return batch
	}
	stored := &column.Batch{Times: batch.Times, Seqs: batch.Seqs, Columns: slices.Clone(batch.Columns)}
	nulls := column.Vector{Kind: column.Int, Bits: make([]int64, batch.Len()), Nulls: slices.Repeat([]bool{true}, batch.Len())}
	for _, slot := range stream.Dropped {
		stored.Columns = slices.Insert(stored.Columns, slot, nulls)
	}
	return stored
}
