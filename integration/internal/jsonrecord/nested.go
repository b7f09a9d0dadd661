package jsonrecord

import (
	"bytes"
	"strings"
)

// Nested finds the fields inside objects that names with dots stand for: source.ip for {"source": {"ip": ...}}.
// Letter case does not matter. It serves one goroutine.
type Nested struct {
	// names has the wanted ones, and parents each part of one that ends before a dot. Both are in small letters.
	names, parents map[string]bool
	scanner        Scanner
	// levels has the fields of the object being read at each depth.
	levels [][]Field
	path   []byte
}

// NewNested returns nil if none of the names has a dot.
func NewNested(names []string) *Nested {
	n := &Nested{names: map[string]bool{}, parents: map[string]bool{}, scanner: Scanner{AllowInvalidUTF8: true}}
	for _, name := range names {
		name = strings.ToLower(name)
		for at := range len(name) {
			if name[at] == '.' {
				n.names[name], n.parents[name[:at]] = true, true
			}
		}
	}
	if len(n.names) == 0 {
		return nil
	}
	return n
}

// IsParent reports whether a wanted name leads through a record's field.
func (n *Nested) IsParent(name string) bool { return n != nil && n.parents[strings.ToLower(name)] }

// Find calls visit with each wanted name that leads to a value inside one of a record's fields. The name is in small letters, and only lent.
func (n *Nested) Find(fields []Field, visit func(Field)) {
	if n != nil {
		n.path = n.path[:0]
		n.find(fields, 0, visit)
	}
}

func (n *Nested) find(fields []Field, depth int, visit func(Field)) {
	prefix := len(n.path)
	for _, field := range fields {
		isObject := field.Value.Kind() == '{'
		if depth == 0 && !isObject {
			continue
		}
		n.path = append(n.path[:prefix], bytes.ToLower(field.Name)...)
		if depth > 0 && n.names[string(n.path)] {
			visit(Field{Name: n.path, Value: field.Value})
		}
		if !isObject || !n.parents[string(n.path)] {
			continue
		}
		if depth == len(n.levels) {
			n.levels = append(n.levels, nil)
		}
		n.levels[depth], _ = n.scanner.Object(n.levels[depth][:0], field.Value) // the record's own scan has judged it
		n.path = append(n.path, '.')
		n.find(n.levels[depth], depth+1, visit)
	}
}
