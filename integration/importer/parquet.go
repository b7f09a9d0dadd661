package importer

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go"
	parquetformat "github.com/parquet-go/parquet-go/format"

	"github.com/sequentdb/sequent/integration/internal/typedjson"
)

// A Parquet file is read as JSON records. The library's own reading into maps drops logical types, so rows are put together here.

// recoverDamage is deferred around the library, which panics on some damaged files.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = damaged(cause)
	}
}

type parquetRows struct {
	reader *parquet.GenericReader[any]
	root   *parquetNode
	batch  []parquet.Row
	unread []parquet.Row
	at     place
	// columns has each leaf's values that are left of the row.
	columns [][]parquet.Value
	text    []byte
}

func openParquet(content *io.SectionReader) (_ *parquetRows, err error) {
	defer recoverDamage(&err)
	file, err := parquet.OpenFile(content, content.Size(), parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true))
	if err != nil {
		return nil, damaged(err)
	}
	const batchRows = 64
	leaves := 0
	root, err := newParquetNode(file.Root(), &leaves, 0, 0)
	if err != nil {
		return nil, err
	}
	return &parquetRows{
		reader: parquet.NewGenericReader[any](file), root: root, batch: make([]parquet.Row, batchRows), at: place{unit: "row"}, columns: make([][]parquet.Value, leaves),
	}, nil
}

func (r *parquetRows) close() { _ = r.reader.Close() }

func (r *parquetRows) next() (_ string, _ place, err error) {
	defer recoverDamage(&err)
	r.at.number++
	if len(r.unread) == 0 {
		read, err := r.reader.ReadRows(r.batch)
		switch isEnd := errors.Is(err, io.EOF); {
		case err != nil && !isEnd:
			return "", r.at, damaged(err)
		case read == 0 && int64(r.at.number) <= r.reader.NumRows():
			return "", r.at, damaged("it has fewer rows than it says")
		case read == 0:
			return "", r.at, io.EOF
		}
		r.unread = r.batch[:read]
	}
	for leaf, values := range r.unread[0].Range {
		r.columns[leaf] = values
	}
	r.unread = r.unread[1:]
	r.text = r.appendPresent(r.text[:0], r.root)
	return string(r.text), r.at, nil
}

// parquetNode is a field, with the levels that say where it is there and where it repeats.
type parquetNode struct {
	*parquet.Column
	fields              []*parquetNode
	firstLeaf, endLeaf  int
	defined, repetition int
	// sqlType is empty where the values decide. write is set for a leaf.
	sqlType string
	write   func([]byte, parquet.Value) []byte
}

func newParquetNode(c *parquet.Column, leaves *int, defined, repetition int) (n *parquetNode, err error) {
	n = &parquetNode{Column: c, firstLeaf: *leaves, defined: defined, repetition: repetition}
	if c.Leaf() {
		if n.sqlType, n.write = parquetLeaf(c.Type()); n.write == nil {
			return nil, fmt.Errorf("column %q has the type %s, which cannot be imported", strings.Join(c.Path(), "."), c.Type())
		}
		*leaves++
	}
	for _, child := range c.Columns() {
		defined, repetition := defined, repetition
		if !child.Required() {
			defined++
		}
		if child.Repeated() {
			repetition++
		}
		field, err := newParquetNode(child, leaves, defined, repetition)
		if err != nil {
			return nil, err
		}
		n.fields = append(n.fields, field)
	}
	n.endLeaf = *leaves
	return n, nil
}

func logicalOf(t parquet.Type) parquetformat.LogicalTypeValue {
	if logical := t.LogicalType(); logical != nil {
		return logical.Value
	}
	return nil
}

// isAbsent also takes the mark that each of its leaves has for that.
func (r *parquetRows) isAbsent(n *parquetNode) bool {
	if r.columns[n.firstLeaf][0].DefinitionLevel() >= n.defined {
		return false
	}
	for leaf := n.firstLeaf; leaf < n.endLeaf; leaf++ {
		r.columns[leaf] = r.columns[leaf][1:]
	}
	return true
}

// appendEach writes the items of a repeated field between brackets.
func (r *parquetRows) appendEach(dst []byte, n *parquetNode, brackets string, item func([]byte) []byte) []byte {
	dst = append(dst, brackets[0])
	for more := !r.isAbsent(n); more; {
		dst = item(typedjson.AppendComma(dst))
		next := r.columns[n.firstLeaf]
		more = len(next) > 0 && next[0].RepetitionLevel() == n.repetition
	}
	return append(dst, brackets[1])
}

func (r *parquetRows) appendField(dst []byte, n *parquetNode) []byte {
	switch {
	case n.Repeated():
		return r.appendEach(dst, n, "[]", func(dst []byte) []byte { return r.appendPresent(dst, n) })
	case r.isAbsent(n):
		return append(dst, "null"...)
	}
	return r.appendPresent(dst, n)
}

func (r *parquetRows) appendPresent(dst []byte, n *parquetNode) []byte {
	if n.write != nil {
		value := r.columns[n.firstLeaf][0]
		r.columns[n.firstLeaf] = r.columns[n.firstLeaf][1:]
		return n.write(dst, value)
	}
	if len(n.fields) == 1 && n.fields[0].Repeated() {
		switch items := n.fields[0]; logicalOf(n.Type()).(type) {
		case *parquetformat.ListType:
			return r.appendList(dst, items)
		case *parquetformat.MapType:
			return r.appendEach(dst, items, "{}", func(dst []byte) []byte { return r.appendEntry(dst, items) })
		}
	}
	dst = append(dst, '{')
	for _, field := range n.fields {
		dst = r.appendField(typedjson.AppendName(dst, field.Name()), field)
	}
	return append(dst, '}')
}

// appendList allows for older writers, whose repeated field is the item itself.
func (r *parquetRows) appendList(dst []byte, items *parquetNode) []byte {
	if len(items.fields) != 1 || items.Name() == "array" || strings.HasSuffix(items.Name(), "_tuple") {
		return r.appendField(dst, items)
	}
	return r.appendEach(dst, items, "[]", func(dst []byte) []byte { return r.appendField(dst, items.fields[0]) })
}

func (r *parquetRows) appendEntry(dst []byte, entry *parquetNode) []byte {
	key := r.appendField(nil, entry.fields[0])
	if key[0] != '"' {
		key = typedjson.AppendText(nil, key)
	}
	dst = append(append(dst, key...), ':')
	if len(entry.fields) == 1 {
		return append(dst, "null"...)
	}
	return r.appendField(dst, entry.fields[1])
}
