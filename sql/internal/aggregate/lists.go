package aggregate

import (
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/internal/builtin/json"
	"github.com/sequentdb/sequent/sql/internal/jsondoc"
	"github.com/sequentdb/sequent/sql/internal/scalar"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

const codeCut = 1260

// piece is one row's part of a GROUP_CONCAT.
type piece struct {
	text string
	keys []column.Value
}

func (p piece) bytes() int {
	const pieceBytes = 64
	return pieceBytes + len(p.text) + int(column.SizeOf(p.keys))
}

type pieces struct {
	all  []piece
	size int
}

// concatenator is GROUP_CONCAT. Its inputs are the texts and then the keys of its order.
type concatenator struct {
	*Call
	order  func(a, b []column.Value) int
	binary bool
}

func concatenation(c *Call) *Function {
	if c.Distinct && len(c.OrderBy) == 0 { // as MySQL does, which finds duplicates by sorting
		for _, arg := range c.Args {
			c.OrderBy = append(c.OrderBy, scalar.SortKey{Node: arg})
		}
	}
	ruling := scalar.Collate(c.Args...)
	inputs := scalar.Each(c.Args, func(n *scalar.Node) *scalar.Node { return n.Fitted().AsTextIn(ruling) })
	for _, key := range c.OrderBy {
		inputs = append(inputs, key.Node)
	}
	c.MaxLength = min(c.MaxLength, scalar.MaxValueSize)
	result := ruling.Mark(scalar.New(ruling.Type(c.MaxLength), nil))
	joiner := concatenator{c, scalar.RowOrder(c.OrderBy), result.Class == sqltype.Binary}
	return &Function{Inputs: inputs, Result: result, Totals: &states[pieces]{add: joiner.add, result: joiner.result}}
}

func (c concatenator) add(f *functions.Frame, held *pieces, inputs []column.Value) {
	texts, keys := inputs[:len(c.Args)], inputs[len(c.Args):]
	if hasNull(texts) || len(keys) == 0 && held.size-len(c.Separator) > c.MaxLength {
		return
	}
	var text strings.Builder
	for _, v := range texts {
		text.WriteString(v.Text[:min(len(v.Text), max(c.MaxLength+1-text.Len(), 0))]) // one byte more shows that it is cut
	}
	added := piece{text.String(), slices.Clone(keys)}
	c.hold(f, added.bytes())
	held.all = append(held.all, added)
	held.size += text.Len() + len(c.Separator)
	const sparePieces = 64
	if len(held.all) > sparePieces && held.size > 4*c.MaxLength {
		c.keepFirst(f, held)
	}
}

// keepFirst sorts the pieces, and drops those after the first that is too many.
func (c concatenator) keepFirst(f *functions.Frame, held *pieces) {
	slices.SortStableFunc(held.all, func(a, b piece) int { return c.order(a.keys, b.keys) })
	held.size = 0
	for i, p := range held.all {
		held.size += len(p.text) + len(c.Separator)
		if held.size-len(c.Separator) > c.MaxLength {
			for _, dropped := range held.all[i+1:] {
				c.hold(f, -dropped.bytes())
			}
			held.all = slices.Delete(held.all, i+1, len(held.all))
			return
		}
	}
}

func (c concatenator) result(f *functions.Frame, held *pieces) column.Value {
	if len(held.all) == 0 {
		return column.Value{}
	}
	c.keepFirst(f, held)
	texts := make([]string, len(held.all))
	for i, p := range held.all {
		texts[i] = p.text
	}
	text := strings.Join(texts, c.Separator)
	if len(text) <= c.MaxLength {
		return column.TextValue(text)
	}
	end := c.MaxLength
	for !c.binary && end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	cut := &scalar.Warning{Code: codeCut, Format: "Row %s was cut by GROUP_CONCAT()", Subject: strconv.Itoa(len(texts))}
	return scalar.Report(f, column.TextValue(text[:end]), cut)
}

// parts are those of a document. Past the largest value, more would change nothing.
type parts[T any] struct {
	all  []T
	size int
}

func documents[T any](c *Call, inputs []*scalar.Node, partOf func([]column.Value) T, build func(...T) jsondoc.Doc) *Function {
	return &Function{Inputs: inputs, Result: scalar.New(scalar.JSON, nil), Totals: &states[parts[T]]{
		add: func(f *functions.Frame, held *parts[T], inputs []column.Value) {
			if held.size <= scalar.MaxValueSize {
				bytes := int(column.SizeOf(inputs))
				c.hold(f, 3*bytes) // and in the document, and in its copy
				held.all = append(held.all, partOf(inputs))
				held.size += len(inputs[len(inputs)-1].Text)
			}
		},
		result: func(f *functions.Frame, held *parts[T]) column.Value {
			switch {
			case len(held.all) == 0:
				return column.Value{}
			case held.size > scalar.MaxValueSize:
				return f.Fail(scalar.Errorf(scalar.CodeTooLarge, "the values of a JSON aggregate are larger than max_allowed_packet"))
			}
			return json.Built(f, build(slices.Clone(held.all)...))
		},
	}}
}

func jsonArray(c *Call) *Function {
	element := func(inputs []column.Value) jsondoc.Doc { return jsondoc.Of(inputs[0]) }
	return documents(c, []*scalar.Node{c.Args[0].AsJSONValue()}, element, jsondoc.Array)
}

func jsonObject(c *Call) *Function {
	member := func(inputs []column.Value) jsondoc.Member {
		return jsondoc.Member{Key: inputs[0].Text, Value: jsondoc.Of(inputs[1])}
	}
	return documents(c, []*scalar.Node{json.KeyOf(c.Args[0]), c.Args[1].AsJSONValue()}, member, jsondoc.Object)
}

// percentile is also MEDIAN.
func percentile(c *Call) *Function {
	percent := 50.0
	if len(c.Args) > 1 {
		n := c.Args[1].AsDouble()
		percent = n.Value.Float()
		if !n.Constant || n.IsNull() || percent < 0 || percent > 100 {
			scalar.Refuse(scalar.CodeWrongArguments, "the second argument of PERCENTILE must be a constant from 0 to 100")
		}
	}
	const bytesEach = 16 // with the list's room to grow
	return &Function{Inputs: []*scalar.Node{c.Args[0].AsDouble()}, Result: scalar.New(scalar.Double, nil), Totals: &states[[]float64]{
		add: func(f *functions.Frame, numbers *[]float64, inputs []column.Value) {
			if !inputs[0].IsNull() {
				c.hold(f, bytesEach)
				*numbers = append(*numbers, inputs[0].Float())
			}
		},
		result: func(_ *functions.Frame, numbers *[]float64) column.Value {
			return functions.Percentile(*numbers, percent)
		},
	}}
}
