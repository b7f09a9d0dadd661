package storage

import (
	"math/bits"
	"slices"
	"sort"
	"strings"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/chunk"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

// A scan goes a window at a time: it picks a position that no open block has
// more than its share of rows before, takes the survivors up to there from
// each, and sorts them if they came from several. So memory is bounded however
// many blocks overlap, and the work is done by column.
const (
	windowRows  = 1 << 17
	windowBytes = 16 << 20
	// heldBytes bounds the chunks that one scan keeps from window to window.
	heldBytes = 48 << 20
)

// merge is a scan's progress through its blocks and its copy of the log.
type merge struct {
	waiting []*block // by first position
	opened  int      // how many of those have been opened
	open    []source
	held    int
	log     column.Batch // in order
	logNext int
}

func (m *merge) isDone() bool {
	return m.opened == len(m.waiting) && len(m.open) == 0 && m.logNext == m.log.Len()
}

// source is a block that a scan is part way through.
type source struct {
	*block
	next, end int
	// head is the position of row next, and limit that of the last row of its share.
	head, limit column.Position
	share       int
	chunks      []*chunk.Chunk
	held        int
}

// setLogAside moves the log's survivors out of the window, to be merged with blocks.
func (sc *scan) setLogAside() {
	log := vec.Reshape(&sc.merge.log, &sc.window)
	if sc.order == nil {
		vec.AppendRows(log, &sc.window, 0, sc.window.Len())
	} else {
		vec.TakeRows(log, &sc.window, sc.order)
	}
	sc.emptyWindow()
}

func (sc *scan) closeMerge() {
	m := &sc.merge
	sc.store.release(m.waiting[m.opened:]...)
	for i := range m.open {
		sc.store.release(m.open[i].block)
	}
	clear(m.waiting)
	clear(m.open)
	m.log.Truncate(0)
	*m = merge{waiting: m.waiting[:0], open: m.open[:0], log: m.log}
}

func (sc *scan) fillWindow() error {
	m := &sc.merge
	bound, err := sc.chooseBound()
	if err != nil {
		return err
	}
	sources := 0
	for i := range m.open {
		if src := &m.open[i]; !bound.Before(src.head) {
			before := sc.window.Len()
			if err := sc.readThrough(src, bound); err != nil {
				return err
			}
			sources += min(1, sc.window.Len()-before)
		}
	}
	m.open = slices.DeleteFunc(m.open, func(src source) bool {
		if src.next == src.end {
			m.held -= src.held
			sc.store.release(src.block)
		}
		return src.next == src.end
	})
	from := m.logNext
	m.logNext += sort.Search(m.log.Len()-from, func(i int) bool { return bound.Before(m.log.Position(from + i)) })
	vec.AppendRows(&sc.window, &m.log, from, m.logNext)
	if sources+min(1, m.logNext-from) > 1 {
		sc.orderWindow()
	}
	return nil
}

// chooseBound returns the last position of the next window, and opens the blocks that start by then.
func (sc *scan) chooseBound() (column.Position, error) {
	m := &sc.merge
	bound, err := sc.lowestLimit(m.open, sc.Through)
	for err == nil && m.opened < len(m.waiting) && !bound.Before(m.waiting[m.opened].first) {
		b := m.waiting[m.opened]
		// Where blocks overlap only at their edges, what lies between needs no sorting.
		if len(m.open) == 1 && b.first.Seq > 0 && m.open[0].head.Before(b.first) {
			return column.Position{Time: b.first.Time, Seq: b.first.Seq - 1}, nil
		}
		before := len(m.open)
		if err = sc.openNext(); err == nil {
			bound, err = sc.lowestLimit(m.open[before:], bound)
		}
	}
	if err != nil {
		return bound, err
	}
	return sc.lowestLimit(m.open, bound) // Shares shrink as blocks are opened.
}

// lowestLimit lowers a bound until no source has more than its share of rows up to it.
func (sc *scan) lowestLimit(sources []source, bound column.Position) (column.Position, error) {
	for i := range sources {
		src := &sources[i]
		share := min(windowRows, windowBytes/(src.size/src.rows)) / len(sc.merge.open)
		// A power of two seldom changes, and each change has to read the block.
		share = min(batchRows, 1<<bits.Len(uint(share/2)))
		if share != src.share {
			at, err := sc.positions(src)
			if err != nil {
				return bound, err
			}
			src.share = share
			sc.settle(src, at)
		}
		if src.limit.Before(bound) {
			bound = src.limit
		}
	}
	return bound, nil
}

// openNext finds the rows of the next waiting block that lie within the scan's bounds.
func (sc *scan) openNext() error {
	m := &sc.merge
	src := source{block: m.waiting[m.opened]}
	if sc.filter.mayPass(src.columns) {
		src.chunks = make([]*chunk.Chunk, len(src.cached))
		at, err := sc.positions(&src)
		if err != nil {
			return err
		}
		src.end = src.rows
		if !sc.After.Before(src.first) {
			src.next = at.firstAfter(sc.After, 0, src.end)
		}
		if sc.Through.Before(src.last) {
			src.end = at.firstAfter(sc.Through, src.next, src.end)
		}
		if src.seqsAscend && !sc.coversSeqs(src.block) {
			src.next = max(src.next, sort.Search(src.rows, func(row int) bool { return at.row(row).Seq >= sc.MinSeq }))
			src.end = min(src.end, sort.Search(src.rows, func(row int) bool { return at.row(row).Seq > sc.MaxSeq }))
		}
	}
	m.opened++
	if src.next < src.end {
		m.open = append(m.open, src)
	} else {
		m.held -= src.held
		sc.store.release(src.block)
	}
	return nil
}

func (sc *scan) coversSeqs(b *block) bool { return sc.MinSeq <= b.minSeq && b.maxSeq <= sc.MaxSeq }

// settle notes where a source stands, and lets go of its chunks if the scan holds too many.
func (sc *scan) settle(src *source, at positions) {
	if src.next < src.end {
		src.head, src.limit = at.row(src.next), at.row(min(src.next+src.share, src.end)-1)
	}
	if sc.merge.held > heldBytes {
		sc.merge.held -= src.held
		src.held = 0
		clear(src.chunks)
	}
}

// readThrough adds a source's survivors up to a position to the window.
func (sc *scan) readThrough(src *source, bound column.Position) error {
	at, err := sc.positions(src)
	if err != nil {
		return err
	}
	// Going at least one row ends the scan even if a damaged block is out of order.
	to := at.firstAfter(bound, src.next+1, min(src.next+src.share, src.end))
	rows := vec.Span(src.next, to)
	if !src.seqsAscend && !sc.coversSeqs(src.block) {
		sc.rows = slices.DeleteFunc(append(sc.rows[:0], rows...), func(row int32) bool {
			seq := at.seq(int(row))
			return seq < sc.MinSeq || seq > sc.MaxSeq
		})
		rows = sc.rows
	}
	rows, err = sc.filter.keepInBlock(sc, src, rows)
	if err == nil && sc.Counted != nil && len(rows) > 0 && sc.merge.isAlone(bound) {
		rows, err = sc.thin(src, at, rows)
	}
	if err == nil && len(rows) > 0 {
		if sc.Unplaced && sc.merge.isAlone(bound) {
			vec.Extend(&sc.window.Times, len(rows))
			vec.Extend(&sc.window.Seqs, len(rows))
		} else {
			chunk.AppendInts(&sc.window.Times, at.times, rows, src.offset.Time)
			chunk.AppendInts(&sc.window.Seqs, at.seqs, rows, src.offset.Seq)
		}
		err = sc.readColumns(src, rows)
	}
	src.next = to
	sc.settle(src, at)
	return err
}

// isAlone reports whether one block has all events of the window that ends at a position.
func (m *merge) isAlone(bound column.Position) bool {
	return len(m.open) == 1 && (m.logNext == m.log.Len() || bound.Before(m.log.Position(m.logNext)))
}

// thin applies Counted. The rows of the last instant stay, since the next window may have more of that.
func (sc *scan) thin(src *source, at positions, rows []int32) ([]int32, error) {
	passing, err := sc.counted.keepInBlock(sc, src, rows)
	if err != nil {
		return nil, err
	}
	last := rows[len(rows)-1]
	if len(passing) == 0 || passing[len(passing)-1] != last {
		passing = append(passing, last)
	}
	if at.times.Ascends() {
		return passing, nil
	}
	sc.times = sc.times[:0]
	chunk.AppendInts(&sc.times, at.times, rows, 0)
	kept, next := vec.Resize(&sc.thinned, len(rows)), len(passing)-1
	first, wanted := len(kept), sc.times[len(rows)-1]
	for i := len(rows) - 1; i >= 0; i-- {
		if next >= 0 && passing[next] == rows[i] {
			wanted, next = sc.times[i], next-1
		}
		if sc.times[i] == wanted {
			first--
			kept[first] = rows[i]
		}
	}
	return kept[first:], nil
}

func (sc *scan) readColumns(src *source, rows []int32) error {
	for i := range sc.Columns {
		if err := sc.appendFromBlock(src, rows, &sc.Columns[i], &sc.window.Columns[i]); err != nil {
			return err
		}
	}
	return nil
}

func (sc *scan) appendFromBlock(src *source, rows []int32, c *ScanColumn, out *column.Vector) error {
	if c.Index >= len(src.columns) {
		return sc.appendMissing(c, out, len(rows), func(c *ScanColumn, out *column.Vector) error { return sc.appendFromBlock(src, rows, c, out) })
	}
	stored, err := sc.chunk(src, firstColumnChunk+c.Index)
	if err != nil {
		return err
	}
	summary := &src.columns[c.Index]
	if sc.widens(c, summary.Kind, summary.Scale) {
		narrow := &column.Vector{Kind: summary.Kind, Scale: summary.Scale}
		stored.Append(narrow, rows)
		return sc.appendWidened(c, out, narrow)
	}
	if err := c.checkKind(summary.Kind); err != nil {
		return err
	}
	stored.Append(out, rows)
	if stored.HasText() && sc.merge.held > heldBytes/2 {
		// The chunk may be let go of, which its strings would prevent.
		for row := len(out.Texts) - len(rows); row < len(out.Texts); row++ {
			out.Texts[row] = strings.Clone(out.Texts[row])
		}
	}
	return nil
}

func (sc *scan) chunk(src *source, index int) (*chunk.Chunk, error) {
	if src.chunks[index] == nil {
		c, err := sc.store.chunk(src.content, index, src.chunks[timeChunk])
		if err != nil {
			return nil, err
		}
		src.chunks[index] = c
		src.held += c.Size()
		sc.merge.held += c.Size()
	}
	return src.chunks[index], nil
}

// positions reads the positions of a block's rows.
type positions struct {
	times, seqs *chunk.Chunk
	offset      column.Position
}

func (sc *scan) positions(src *source) (at positions, err error) {
	if at.times, err = sc.chunk(src, timeChunk); err == nil {
		at.seqs, err = sc.chunk(src, seqChunk)
	}
	at.offset = src.offset
	return at, err
}

func (at positions) seq(row int) uint64 { return uint64(at.seqs.Int(row)) + at.offset.Seq }

func (at positions) row(row int) column.Position {
	return column.Position{Time: at.times.Int(row) + at.offset.Time, Seq: at.seq(row)}
}

// firstAfter returns the first of some rows that is after a position, or else their end.
func (at positions) firstAfter(p column.Position, from, to int) int {
	return from + sort.Search(to-from, func(i int) bool { return p.Before(at.row(from + i)) })
}
