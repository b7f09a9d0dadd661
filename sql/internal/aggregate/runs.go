package aggregate

import (
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/sql/syntax"
	"github.com/sequentdb/sequent/storage/column"
)

// RunHint lists the aggregates that a matcher keeps, over a sequence's run or a row pattern's rows.
const RunHint = "the aggregates are COUNT, SUM, AVG, MIN, MAX, JSON_ARRAYAGG, PERCENTILE and MEDIAN, and over a window also FIRST, LAST and STDDEV"

// CheckRun refuses a call that a run or a row pattern does not have.
func CheckRun(a *syntax.Aggregate, over string) error {
	if a.Func == "FIRST" || a.Func == "LAST" || a.Func == "STDDEV" {
		return a.Errorf("%s is no aggregate of %s", a.Func, over).Hintf(RunHint)
	}
	return CheckDistinct(a, over)
}

// CheckDistinct refuses a DISTINCT that no matcher has.
func CheckDistinct(a *syntax.Aggregate, over string) error {
	if a.Distinct && a.Func != "COUNT" && a.Func != "MIN" && a.Func != "MAX" {
		return a.Errorf("over %s, only COUNT takes DISTINCT", over)
	}
	return nil
}

// OfRun returns one of those, and its type. Unless that is to be exactly MySQL's, a sum may have a narrower, faster one.
func OfRun(a *syntax.Aggregate, arg *scalar.Node, exactly bool) (functions.Aggregate, column.Type) {
	name := a.Func
	switch name {
	case "PERCENTILE", "MEDIAN":
		return functions.Aggregate{Func: functions.AggregatePercentile, Arg: arg.AsDouble().Eval, Percent: a.Percent}, scalar.Double
	case "STDDEV":
		return functions.Aggregate{Func: functions.AggregateStddev, Arg: arg.AsDouble().Eval}, scalar.Double
	case "FIRST":
		return functions.Aggregate{Func: functions.AggregateFirst, Arg: arg.Fitted().Eval}, arg.Type
	case "LAST":
		return functions.Aggregate{Func: functions.AggregateLast, Arg: arg.Fitted().Eval}, arg.Type
	case "SUM":
		terms, result := RunTerms(arg, false, exactly)
		return functions.Aggregate{Func: functions.AggregateSum, Arg: terms, Result: result}, result
	case "AVG":
		terms, result := RunTerms(arg, true, exactly)
		return functions.Aggregate{Func: functions.AggregateAvg, Arg: terms, Result: result}, result
	case "JSON_ARRAYAGG":
		return functions.Aggregate{Func: functions.AggregateJSONArray, Arg: arg.AsJSONValue().Eval}, scalar.JSON
	}
	value := arg.Fitted().Eval
	switch {
	case name == "MIN":
		return functions.Aggregate{Func: functions.AggregateMin, Arg: value, Compare: sqltype.Comparer(arg.Type)}, arg.Type
	case name == "MAX":
		return functions.Aggregate{Func: functions.AggregateMax, Arg: value, Compare: sqltype.Comparer(arg.Type)}, arg.Type
	case a.Distinct:
		return functions.Aggregate{Func: functions.AggregateCountDistinct, Arg: mapped(value, sqltype.Canonical(arg.Type))}, scalar.Bigint
	}
	return functions.Aggregate{Func: functions.AggregateCount, Arg: value}, scalar.Bigint
}

// mapped applies change to each value that is not NULL.
func mapped(value functions.Expr, change func(column.Value) column.Value) functions.Expr {
	return func(f *functions.Frame) column.Value {
		v := value(f)
		if v.IsNull() {
			return v
		}
		return change(v)
	}
}

// RunTerms returns the terms of a sum or mean, and MySQL's type for the result: exact numbers
// give a DECIMAL with 22 more digits, or for a mean 4 more places, and all else a DOUBLE.
func RunTerms(arg *scalar.Node, mean, exactly bool) (functions.Expr, column.Type) {
	const (
		sumDigits, meanPlaces = 22, 4
		// Terms of up to fewDigits cannot overflow the unboxed decimal's digits in any run that fits memory.
		fewDigits, unboxedDigits = 10, 18
	)
	term := arg.AsNumber().Fitted()
	digits, places := term.Whole+term.Fraction, term.Fraction
	switch {
	case term.Type.Kind == column.Float:
		return term.Eval, scalar.Double
	case mean:
		digits, places = digits+meanPlaces, places+meanPlaces
	case digits <= fewDigits && !exactly:
		digits = unboxedDigits
	default:
		digits += sumDigits
	}
	return term.Eval, sqltype.DecimalType(digits-places, places)
}
