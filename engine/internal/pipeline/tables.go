package pipeline

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/internal/edits"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// tables keeps the answerers of a pipeline's subqueries up with the reference tables. They are no part of the saved
// state: they are loaded at the first event, with every edition that an event still to come can read.
type tables struct {
	log  *ingest.Log
	uses []edits.Use
	all  []*lookup
	// through is the greatest _seq that the answerers can answer for.
	through uint64
	// taken counts the rows and changes that they have been given, and reloadAt is where it pays to be rid of old editions.
	taken, reloadAt int
}

// lookup is one subquery of one input.
type lookup struct {
	*machine.Lookup
	stream   catalog.ID
	answerer machine.Answerer
	edition  uint64
}

// ReadTables must be called before the first event of a query with subqueries. Without uses, the tables are read as they are then.
func (p *Pipeline) ReadTables(log *ingest.Log, uses []edits.Use) {
	p.tables.log, p.tables.uses = log, uses
}

func (p *Pipeline) addLookups() {
	p.tables.through = math.MaxUint64
	for _, t := range p.taps {
		for i := range t.Lookups {
			t.lookups = append(t.lookups, &lookup{Lookup: &t.Lookups[i], stream: t.Stream.ID})
			p.tables.through = 0
		}
		p.tables.all = append(p.tables.all, t.lookups...)
	}
}

func (t *tables) bytes() (bytes int64) {
	for _, l := range t.all {
		if l.answerer != nil {
			bytes += l.answerer.Bytes()
		}
	}
	return bytes
}

// followTables makes the answerers ready for the event at a position.
func (p *Pipeline) followTables(at column.Position) error {
	t := &p.tables
	if t.through == 0 {
		return p.loadTables(at)
	}
	editions, seq := t.log.Editions()
	t.through = seq
	for _, l := range t.all {
		if isWhole, err := p.catchUp(l, editions[l.Table.ID]); err != nil {
			return err
		} else if !isWhole || t.taken > t.reloadAt {
			return p.loadTables(at)
		}
	}
	return nil
}

// catchUp reports false if the edits that the lookup lacks have been dropped or joined to others.
func (p *Pipeline) catchUp(l *lookup, latest uint64) (isWhole bool, err error) {
	if l.edition == latest {
		return true, nil
	}
	snapshot, err := p.tables.log.Store().Snapshot()
	if err != nil {
		return false, err
	}
	defer snapshot.Close()
	err = edits.Each(snapshot, l.Table.ID, l.edition, latest, false, func(edit *edits.Edit) (bool, error) {
		if edit.After != l.edition {
			return false, nil
		}
		l.edition = edit.Number
		return true, p.take(l, snapshot, edit, 1, edit.FirstSeq)
	})
	return l.edition == latest, err
}

func (p *Pipeline) loadTables(at column.Position) error {
	const leastChanges = 4096
	t := &p.tables
	view, err := t.log.Tables()
	if err != nil {
		return err
	}
	defer view.Close()
	t.taken = 0
	for _, l := range t.all {
		l.answerer = nil
	}
	for _, l := range t.all {
		if err := p.load(l, view, min(at.Seq, t.log.LeastSeq(l.stream, at.Time))); err != nil {
			return fmt.Errorf("reading %s: %w", catalog.Describe(l.Table), err)
		}
	}
	t.through, t.reloadAt = view.Seq, 2*t.taken+leastChanges
	return nil
}

// load gives a new answerer today's rows, undoes the edits that an event from leastSeq on may not read, and gives it those as changes.
func (p *Pipeline) load(l *lookup, view ingest.Tables, leastSeq uint64) error {
	table := catalog.Get[*catalog.Table](view.Catalog, l.Table.ID)
	if table == nil || l.Table.FirstChanged(table, l.Columns) != "" {
		return fmt.Errorf("it %w as it was when the query was planned", catalog.ErrNotFound)
	}
	l.answerer, l.edition = l.New(), view.Editions[table.ID]
	count, err := p.counter(l, edits.ColumnsOf(table), 0)
	if err == nil {
		err = edits.EachRow(view, table.ID, func(row []byte) error { return count(row, 1) })
	}
	use := slices.IndexFunc(p.tables.uses, func(u edits.Use) bool { return u.Table == table.ID })
	if err != nil || use < 0 {
		return err
	}
	first := l.edition
	err = edits.Each(view, table.ID, p.tables.uses[use].Edition, l.edition, true, func(edit *edits.Edit) (bool, error) {
		if edit.FirstSeq <= leastSeq {
			return false, nil
		}
		first = edit.After
		return true, p.take(l, view, edit, -1, 0)
	})
	if err != nil {
		return err
	}
	return edits.Each(view, table.ID, first, l.edition, false, func(edit *edits.Edit) (bool, error) {
		return true, p.take(l, view, edit, 1, edit.FirstSeq)
	})
}

func (p *Pipeline) take(l *lookup, from edits.Reader, edit *edits.Edit, sign int64, firstSeq uint64) error {
	count, err := p.counter(l, edit.Columns, firstSeq)
	if err != nil {
		return err
	}
	return edit.Rows(from, func(row []byte, n int64) error { return count(row, sign*n) })
}

// counter returns the function that gives an answerer stored rows with these columns.
func (p *Pipeline) counter(l *lookup, columns []string, firstSeq uint64) (func(row []byte, count int64) error, error) {
	const rowsPerLook = 1024
	places := make([]int, len(l.Columns))
	for i, wanted := range l.Columns {
		if places[i] = slices.IndexFunc(columns, func(name string) bool { return strings.EqualFold(name, wanted) }); places[i] < 0 {
			return nil, fmt.Errorf("column `%s` %w any more", wanted, catalog.ErrNotFound)
		}
	}
	stored, values := make([]column.Value, len(columns)), make([]column.Value, len(places))
	return func(row []byte, count int64) error {
		d := column.NewDecoder(row)
		if d.Count() != len(stored) {
			return column.ErrCorrupt
		}
		for i := range stored {
			stored[i] = d.Value()
		}
		for i, place := range places {
			values[i] = stored[place]
		}
		if err := l.answerer.Count(values, count, firstSeq); err != nil {
			return err
		}
		if p.tables.taken++; p.tables.taken%rowsPerLook == 0 && d.Err() == nil {
			return p.checkLoading()
		}
		return d.Err()
	}, nil
}

func (p *Pipeline) checkLoading() error {
	if p.tables.bytes() > p.budget {
		return fmt.Errorf("%w: the rows that the query's subqueries read take more than %d bytes; give them a stricter WHERE", machine.ErrBudget, p.budget)
	}
	if p.interrupted == nil {
		return nil
	}
	return p.interrupted()
}

// UsesOf lists the tables that a query reads, through inner patterns too, with no edition yet.
func UsesOf(query *machine.Query) (uses []edits.Use, tables []*catalog.Table) {
	p := &Pipeline{}
	p.add(query)
	for _, s := range p.stages {
		for _, t := range s.inputs {
			for _, l := range t.Lookups {
				at := slices.Index(tables, l.Table)
				if at < 0 {
					at, tables, uses = len(tables), append(tables, l.Table), append(uses, edits.Use{Table: l.Table.ID})
				}
				if !slices.Contains(uses[at].Streams, t.Stream.ID) {
					uses[at].Streams = append(uses[at].Streams, t.Stream.ID)
				}
			}
		}
	}
	return uses, tables
}
