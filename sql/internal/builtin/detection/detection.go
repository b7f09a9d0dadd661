// Package detection holds the functions that detection rules need and MySQL lacks: WILDCARD and CIDR_MATCH.
// Each tests one value against a list, at a cost that hardly grows with the list's constants.
package detection

import (
	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/jsondoc"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// Functions lists the chapter.
var Functions = []scalar.Function{
	{Name: "cidr_match", MinArgs: 2, MaxArgs: scalar.Many, Build: cidrMatch},
	{Name: "wildcard", MinArgs: 2, MaxArgs: scalar.Many, Build: wildcard},
}

// split returns the texts of the list's constants, and how to get the others. A NULL there fits nothing.
func split(list []*scalar.Node) (constants []string, varying []functions.Expr) {
	for _, item := range scalar.Each(list, unquoted) {
		switch {
		case !item.Constant:
			varying = append(varying, item.Eval)
		case !item.IsNull():
			constants = append(constants, item.Value.Text)
		}
	}
	return constants, varying
}

func unquoted(n *scalar.Node) *scalar.Node {
	if n.Class == sqltype.JSON {
		return n.AsUnquoted()
	}
	return n.AsText()
}

// textsOf says whether some text of a subject passes a test: the subject's own, or that of a JSON array's element.
type textsOf func(f *functions.Frame, passes func(text string) bool) column.Value

func texts(subject *scalar.Node) textsOf {
	isJSON := subject.Class == sqltype.JSON
	if !isJSON {
		subject = subject.AsText()
	}
	eval := subject.Eval
	return func(f *functions.Frame, passes func(string) bool) column.Value {
		v := eval(f)
		switch {
		case v.IsNull():
			return v
		case !isJSON:
			return column.BoolValue(passes(v.Text))
		case !jsondoc.Of(v).IsArray():
			return column.BoolValue(passes(jsondoc.Of(v).Unquoted()))
		}
		for element := range jsondoc.Of(v).Elements() {
			if passes(element.Unquoted()) {
				return column.BoolValue(true)
			}
		}
		return column.BoolValue(false)
	}
}

func anyText(subject *scalar.Node, passes func(f *functions.Frame, text string) bool) *scalar.Node {
	var frame *functions.Frame
	some, inFrame := texts(subject), func(text string) bool { return passes(frame, text) }
	return scalar.Condition(func(f *functions.Frame) column.Value {
		frame = f
		return some(f, inFrame)
	})
}
