package grammar

import (
	"errors"
	"fmt"
	"strconv"

	ast "github.com/dolthub/vitess/go/vt/sqlparser"
)

// standIn returns a parameter to hold the place of something that the library's tree can have but its parser cannot read.
func (s *speller) standIn(hidden string) string {
	name := ":hidden" + strconv.Itoa(len(s.hidden))
	if s.hidden == nil {
		s.hidden = map[string]string{}
	}
	s.hidden[name] = hidden
	return name
}

// hiddenBy returns the text that an expression stands in for.
func (s *speller) hiddenBy(e ast.Expr) (string, bool) {
	parameter, ok := e.(*ast.SQLVal)
	if !ok || parameter.Type != ast.ValArg {
		return "", false
	}
	text, found := s.hidden[string(parameter.Val)]
	return text, found
}

// mend puts in the place of each stand-in what it hides.
func (s *speller) mend(root ast.SQLNode) error {
	if len(s.hidden) == 0 && !s.hasOverMarker {
		return nil
	}
	return ast.Walk(func(node ast.SQLNode) (bool, error) {
		switch n := node.(type) {
		case *ast.SetOp:
			return true, errors.Join(s.mend(n.With), s.mend(n.OrderBy)) // which Walk passes over
		case *ast.Select:
			return true, s.mendFrames(n.Window...)
		case *ast.FuncExpr:
			if marker := loneCall(n); marker != nil && marker.Name.EqualString(overMarker) && loneCall(marker) != nil {
				n.Name, n.Distinct, n.Exprs = loneCall(marker).Name, loneCall(marker).Distinct, loneCall(marker).Exprs
			}
			return true, s.mendFrames((*ast.WindowDef)(n.Over))
		case *ast.JSONTableExpr:
			s.mendResponses(n.Spec)
		}
		return true, nil
	}, root)
}

// loneCall returns a call's one argument, if that is a call too.
func loneCall(outer *ast.FuncExpr) (inner *ast.FuncExpr) {
	if len(outer.Exprs) != 1 {
		return nil
	}
	if argument, ok := outer.Exprs[0].(*ast.AliasedExpr); ok {
		inner, _ = argument.Expr.(*ast.FuncExpr)
	}
	return inner
}

func (s *speller) mendFrames(windows ...*ast.WindowDef) (err error) {
	for _, window := range windows {
		if window != nil && window.Frame != nil {
			err = errors.Join(err, s.mendBound(window.Frame.Extent.Start), s.mendBound(window.Frame.Extent.End))
		}
	}
	return err
}

func (s *speller) mendBound(bound *ast.FrameBound) error {
	if bound == nil {
		return nil
	}
	interval, ok := bound.Expr.(*ast.IntervalExpr)
	if !ok {
		return nil
	}
	text, found := s.hiddenBy(interval.Expr)
	if !found {
		return nil
	}
	parsed, err := Expression(text)
	if err != nil {
		return fmt.Errorf("the bound %s of a frame cannot be read", text)
	}
	bound.Expr = parsed.(*ast.ParenExpr).Expr
	return nil
}

func (s *speller) mendResponses(table *ast.JSONTableSpec) {
	for _, column := range table.Columns {
		if column.Spec != nil {
			s.mendResponses(column.Spec)
		}
		options := &column.Opts
		if _, fails := s.hiddenBy(options.ValOnEmpty); fails {
			options.ValOnEmpty, options.ErrorOnEmpty = nil, true
		}
		if _, fails := s.hiddenBy(options.ValOnError); fails {
			options.ValOnError, options.ErrorOnError = nil, true
		}
	}
}
