// Package builtin is the one registry of functions and operators, for plain SQL and queries alike.
// Each folder below it is a chapter of MySQL's manual, but for detection. A name that is not here, nor refused, is go-mysql-server's.
package builtin

import (
	"maps"
	"slices"

	"github.com/sequentdb/sequent/sql/internal/builtin/address"
	"github.com/sequentdb/sequent/sql/internal/builtin/datetime"
	"github.com/sequentdb/sequent/sql/internal/builtin/detection"
	"github.com/sequentdb/sequent/sql/internal/builtin/json"
	"github.com/sequentdb/sequent/sql/internal/builtin/number"
	"github.com/sequentdb/sequent/sql/internal/builtin/operator"
	"github.com/sequentdb/sequent/sql/internal/builtin/other"
	"github.com/sequentdb/sequent/sql/internal/builtin/regex"
	"github.com/sequentdb/sequent/sql/internal/builtin/text"
	"github.com/sequentdb/sequent/sql/internal/scalar"
)

var registry = byName(
	operator.Functions,
	number.Functions,
	datetime.Functions,
	text.Functions,
	regex.Functions,
	address.Functions,
	json.Functions,
	other.Functions,
	detection.Functions,
)

func byName(chapters ...[]scalar.Function) map[string]*scalar.Function {
	functions := map[string]*scalar.Function{}
	for _, f := range slices.Concat(chapters...) {
		if functions[f.Name] != nil {
			panic("two chapters have the function " + f.Name)
		}
		functions[f.Name] = &f
	}
	return functions
}

// Lookup returns the function with a name in lower case, or nil.
func Lookup(name string) *scalar.Function { return registry[name] }

// Names lists the functions and operators in order.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }
