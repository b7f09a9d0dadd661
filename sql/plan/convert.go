package plan

import (
	"fmt"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// A checkpoint of format 1, or from before MODIFY COLUMN, has today's slots, but its values
// have the types of that time. A saved value tells its own kind and scale, so it can
// be converted. A key does not, so one whose form may differ is refused.

// CompileForFormat1 implements [machine.Upgrader].
func (c Compiler) CompileForFormat1(now *catalog.Catalog, p *catalog.Pattern) (*machine.Query, error) {
	return c.CompileToConvert(nil, now, p)
}

// CompileToConvert implements [machine.Converter].
func (Compiler) CompileToConvert(earlier, now *catalog.Catalog, p *catalog.Pattern) (*machine.Query, error) {
	r, err := patternRequest(now, p)
	if err != nil {
		return nil, err
	}
	r.converting, r.earlier = true, earlier
	plan, err := r.plan(newMySQL(), innerPlans{})
	if err != nil {
		return nil, err
	}
	return plan.Query, nil
}

// restorer returns what converts the input's saved events, and has its calls convert
// their saved values. It returns nil unless the query is converting.
func (p *planner) restorer(in *input) (func(*column.Event) error, error) {
	if !p.converting {
		return nil, nil
	}
	if err := p.checkSavedKeys(in); err != nil {
		return nil, err
	}
	var slots []converter
	for _, c := range in.read {
		slots = append(slots, p.columnRestorer(in, c))
	}
	for _, l := range in.lookups {
		slots = append(slots, restoreByKind(l.typ))
	}
	for i, call := range in.callLayouts {
		in.calls[i].Restore = restoreByKind(call.kept)
		slots = append(slots, restoreByKind(call.result))
	}
	return func(e *column.Event) (err error) {
		if len(e.Values) != len(slots) {
			return fmt.Errorf("its events of %s have %d values, not %d", in.object.Name, len(e.Values), len(slots))
		}
		for i := 0; i < len(slots) && err == nil; i++ {
			e.Values[i], err = slots[i](e.Values[i])
		}
		return err
	}, nil
}

func (p *planner) checkSavedKeys(in *input) error {
	for _, c := range in.keyed {
		was, known := p.savedType(in, c)
		if now := in.columns[c].Type; known && (!sameKeys(was, now) || p.earlier != nil && was.Kind != now.Kind) {
			return fmt.Errorf("its partitions are by %s as %s, which is now %s", in.columns[c].Name, was.SQL, now.SQL)
		}
	}
	for i, call := range in.callLayouts {
		// These are the types that a number with another form then can have now.
		inDoubt := slices.Contains([]column.Kind{column.Float, column.Decimal, column.WideDecimal}, call.kept.Kind)
		if in.calls[i].Kind == functions.CountDistinctDuring && call.computed && inDoubt {
			return fmt.Errorf("it does not tell the type of the values that %s has counted", call.Temporal)
		}
	}
	return nil
}

func sameKeys(a, b column.Type) bool {
	if classOf(a) == sqltype.Integer && classOf(b) == sqltype.Integer {
		return true
	}
	sameClass := classOf(a) == classOf(b) || a.Kind == column.Time || a.Kind == column.Text
	return sameClass && a.Kind == b.Kind && a.Scale == b.Scale && a.Collation == b.Collation
}

// savedType returns the type that a column had when the checkpoint was made. That of an inner pattern's partition is not stored.
func (p *planner) savedType(in *input, c int) (was column.Type, known bool) {
	const times = 2 // match_start and match_time
	switch {
	case in.inner == nil && p.earlier != nil:
		stream := catalog.Get[*catalog.Stream](p.earlier, in.object.ID)
		return stream.Columns[stream.Index(in.stream.Slot(c))].Type, true
	case in.inner == nil || c < times:
		return in.columns[c].Type, true
	case c-times >= len(in.inner.Pattern.Columns):
		return was, false
	}
	pattern, result := in.inner.Pattern, c-times
	if p.earlier != nil {
		return catalog.Get[*catalog.Pattern](p.earlier, pattern.ID).Columns[result].Type, true
	}
	for _, widening := range pattern.Widenings {
		if widening.Slot == pattern.Slots[result] {
			return widening.From, true
		}
	}
	return pattern.Columns[result].Type, true
}

func (p *planner) columnRestorer(in *input, c int) converter {
	was, known := p.savedType(in, c)
	if !known {
		return restoreByKind(in.columns[c].Type)
	}
	convert := conversion(was, in.columns[c].Type)
	return func(v column.Value) (column.Value, error) {
		if !v.IsNull() && (v.Kind != was.Kind || v.Scale != was.Scale) {
			return v, fmt.Errorf("it has no %s in the slot of %s", was.SQL, in.columns[c].Name)
		}
		return convert(v)
	}
}

// restoreByKind converts values of which nothing is known but their kind and scale.
func restoreByKind(now column.Type) converter {
	return func(v column.Value) (column.Value, error) {
		if v.IsNull() || v.Kind == now.Kind && v.Scale == now.Scale && v.Kind != column.Time {
			return v, nil
		}
		return conversion(widestOf(v), now)(v)
	}
}

// widestOf returns the type of all values that have a value's kind and scale.
func widestOf(v column.Value) column.Type {
	const mostDigits, unboxedDigits = 65, 18
	switch v.Kind {
	case column.Int:
		return bigintType
	case column.Uint:
		return sqltype.MustParse("bigint unsigned")
	case column.Float:
		return doubleType
	case column.Decimal:
		return sqltype.DecimalType(unboxedDigits-int(v.Scale), int(v.Scale))
	case column.WideDecimal:
		scale := int(-functions.ToAPD(v).Exponent)
		return sqltype.DecimalType(mostDigits-scale, scale)
	case column.Time:
		return timeType
	case column.JSON:
		return jsonType
	default:
		return longestText
	}
}
