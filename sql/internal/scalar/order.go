package scalar

import (
	"cmp"
	"encoding/binary"
	"strings"

	"github.com/sequentdb/sequent/functions"
	"github.com/sequentdb/sequent/sql/sqltype"
	"github.com/sequentdb/sequent/storage/column"
)

// Order returns the order of a node's values, none of them NULL, as ORDER BY sees it: an ENUM or a SET
// goes by its number. For MIN and MAX, which go by its text, take the Order of AsText.
func (n *Node) Order() func(a, b column.Value) int {
	switch {
	case n.Loose, n.Type.Kind == column.WideDecimal:
		return functions.CompareDecimal
	case n.Class == sqltype.JSON:
		return jsonOrder()
	case n.Type.Kind == column.Text && !comparesBytes(n.Collation):
		return textOrder(n.Collation)
	case n.Type.Kind == column.Int, n.Type.Kind == column.Time:
		return func(a, b column.Value) int { return cmp.Compare(a.Bits, b.Bits) }
	}
	return column.Compare
}

// Key returns a function that appends the same bytes for two values exactly when they are equal or both NULL.
// No key begins another, so those of several nodes can be joined. The nodes of one call of Compared have the same keys.
func (n *Node) Key() func(dst []byte, v column.Value) []byte {
	appendValue := n.valueKey()
	return func(dst []byte, v column.Value) []byte {
		if v.IsNull() {
			return append(dst, 0)
		}
		return appendValue(append(dst, 1), v)
	}
}

func (n *Node) valueKey() func(dst []byte, v column.Value) []byte {
	switch {
	case n.Class.IsExact():
		return appendExactKey
	case n.Class == sqltype.JSON:
		return withLength(appendJSONKey)
	case n.Type.Kind == column.Text && comparesBytes(n.Collation):
		return withLength(func(dst []byte, v column.Value) []byte { return append(dst, v.Text...) })
	case n.Type.Kind == column.Text:
		appendText := textKey(n.Collation)
		return withLength(func(dst []byte, v column.Value) []byte { return appendText(dst, v.Text) })
	}
	return func(dst []byte, v column.Value) []byte {
		if v.Kind == column.Float && v.Float() == 0 {
			v.Bits = 0 // -0 equals 0
		}
		return binary.LittleEndian.AppendUint64(dst, uint64(v.Bits))
	}
}

// appendExactKey writes a number without the zeros that end its fraction.
func appendExactKey(dst []byte, v column.Value) []byte {
	dst = functions.AppendDecimal(dst, v)
	if v.Scale > 0 || strings.Contains(v.Text, ".") {
		for dst[len(dst)-1] == '0' {
			dst = dst[:len(dst)-1]
		}
		if dst[len(dst)-1] == '.' {
			dst = dst[:len(dst)-1]
		}
	}
	return append(dst, ';')
}

func withLength(appendValue func([]byte, column.Value) []byte) func([]byte, column.Value) []byte {
	const lengthSize = 4
	return func(dst []byte, v column.Value) []byte {
		start := len(dst)
		dst = appendValue(append(dst, make([]byte, lengthSize)...), v)
		binary.LittleEndian.PutUint32(dst[start:], uint32(len(dst)-start))
		return dst
	}
}

// ComparesBytes reports whether two of a node's texts are equal only if their bytes are.
func (n *Node) ComparesBytes() bool { return comparesBytes(n.Collation) }
