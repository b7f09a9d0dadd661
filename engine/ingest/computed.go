package ingest

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// ErrComputing is wrapped by the error for a row whose computed column has no value.
var ErrComputing = errors.New("it is computed as")

// computers has the compiled columns of one definition of a stream. Each serves one goroutine at a time.
type computers struct {
	definition *catalog.Stream
	compile    func(*catalog.Stream, int) (machine.ComputedColumn, error)
	idle       sync.Pool
}

type computer struct {
	// columns has an entry for each declared one, compiled when it is first needed.
	columns []machine.ComputedColumn
	from    []column.Value
}

// computersOf returns nil for a stream that has no computed column.
func (l *Log) computersOf(definition *catalog.Stream) *computers {
	if !slices.ContainsFunc(definition.Columns, func(c catalog.Column) bool { return c.Computed != "" }) {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.streams[definition.ID]
	if s != nil && s.computers != nil && s.computers.definition == definition {
		return s.computers
	}
	made := &computers{definition: definition, compile: l.options.CompileColumn}
	if s != nil && s.definition.HasColumnsOf(definition) {
		s.computers = made
	}
	return made
}

func (all *computers) take() *computer {
	if c, ok := all.idle.Get().(*computer); ok {
		return c
	}
	return &computer{columns: make([]machine.ComputedColumn, len(all.definition.Columns))}
}

func (all *computers) column(c *computer, index int) (_ *machine.ComputedColumn, err error) {
	switch {
	case all.compile == nil:
		err = errors.New("this engine's compiler has no computed columns")
	case c.columns[index].Value == nil:
		c.columns[index], err = all.compile(all.definition, index)
	}
	return &c.columns[index], err
}

// fill computes the columns of a new event.
func (all *computers) fill(row []column.Value) error {
	c := all.take()
	defer all.idle.Put(c)
	for index := range all.definition.Columns {
		expression := all.definition.Columns[index].Computed
		if expression == "" {
			continue
		}
		computed, err := all.column(c, index)
		if err != nil {
			return err
		}
		c.from = c.from[:0]
		for _, at := range computed.From {
			c.from = append(c.from, row[at])
		}
		if row[index], err = computed.Value(c.from); err != nil {
			return fmt.Errorf("%w; %w (%.200s)", err, ErrComputing, expression)
		}
	}
	return nil
}

// backfill implements storage.Backfill. The column is NULL where its expression fails.
type backfill struct {
	*computers
	index int
}

func (b backfill) Append(out *column.Vector, rows int, read func(index int) (*column.Vector, error)) error {
	c := b.take()
	defer b.idle.Put(c)
	computed, err := b.column(c, b.index)
	if err != nil {
		return err
	}
	vectors, from := make([]*column.Vector, len(computed.From)), make([]column.Value, len(computed.From))
	for i, at := range computed.From {
		if vectors[i], err = read(b.definition.Slot(at)); err != nil {
			return err
		}
	}
	for row := range rows {
		for i, vector := range vectors {
			from[i] = vector.At(row)
		}
		value, err := computed.Value(from)
		if err != nil {
			value = column.Value{}
		}
		out.Append(value)
	}
	return nil
}
