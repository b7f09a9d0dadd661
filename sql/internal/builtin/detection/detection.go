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

// anyText returns the condition that some text of a subject passes a test: the subject's own, or that of a JSON array's element.
func anyText(subject *scalar.Node, passes func(f *functions.Frame, text string) bool) *scalar.Node {
	isJSON := subject.Class == sqltype.JSON
	if !isJSON {
		subject = subject.AsText()
	}
	eval := subject.Eval
	return scalar.Condition(func(f *functions.Frame) column.Value {
		v := eval(f)
		switch {
		case v.IsNull():
			return v
		case !isJSON:
			return column.BoolValue(passes(f, v.Text))
		case !jsondoc.Of(v).IsArray():
			return column.BoolValue(passes(f, jsondoc.Of(v).Unquoted()))
		}
		for element := range jsondoc.Of(v).Elements() {
			if passes(f, element.Unquoted()) {
				return column.BoolValue(true)
			}
		}
		return column.BoolValue(false)
	})
}
