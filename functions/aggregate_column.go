package functions

import "github.com/sequentdb/sequent/storage/column"

// TakesColumns reports whether AddColumn can be given a column of the kind.
func (a *Aggregate) TakesColumns(kind column.Kind) bool {
	switch a.Func {
	case AggregateCount:
		return true
	case AggregateSum, AggregateAvg:
		return kind == column.Int || kind == column.Decimal || kind == column.Float
	case AggregateMin, AggregateMax:
		return kind == column.Int || kind == column.Decimal || kind == column.Float || kind == column.Time
	}
	return false
}

// AddColumn is Add of the value of rows[i] to into[i][at], for each i. A nil column is for COUNT(*).
func (a *Aggregate) AddColumn(into [][]Accumulator, at int, values *column.Vector, rows []int32) error {
	into = into[:len(rows)]
	switch a.Func {
	case AggregateCount:
		for i, row := range rows {
			if values == nil || !values.IsNull(int(row)) {
				into[i][at].total.count++
			}
		}
		return nil
	case AggregateMin, AggregateMax:
		a.addExtremes(into, at, values, rows)
		return nil
	default:
	}
	isExact := values.Kind != column.Float
	for i, row := range rows {
		if values.IsNull(int(row)) {
			continue
		}
		t := &into[i][at].total
		if sum, fits := AddInt(t.sum.Bits, values.Bits[row]); isExact && fits && t.sum.Kind == column.Decimal && t.sum.Scale == values.Scale {
			t.sum.Bits = sum
			t.count++
		} else if err := t.add(values.At(int(row))); err != nil {
			return err
		}
	}
	return nil
}

func (a *Aggregate) addExtremes(into [][]Accumulator, at int, values *column.Vector, rows []int32) {
	isMin := a.Func == AggregateMin
	for i, row := range rows {
		switch extreme := &into[i][at].extreme; {
		case values.IsNull(int(row)):
		case extreme.IsNull():
			*extreme = values.At(int(row))
		case values.Kind == column.Float:
			if v := values.At(int(row)); isMin && v.Float() < extreme.Float() || !isMin && v.Float() > extreme.Float() {
				extreme.Bits = v.Bits
			}
		case isMin:
			extreme.Bits = min(extreme.Bits, values.Bits[row])
		default:
			extreme.Bits = max(extreme.Bits, values.Bits[row])
		}
	}
}
