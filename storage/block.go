package storage

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"unique"

	"github.com/cockroachdb/pebble/v2"

	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/internal/chunk"
	"github.com/sequentdb/sequent/storage/internal/vec"
)

const (
	// blockBytes bounds a block's size in memory, unless it is one larger row.
	blockBytes = 2 << 20

	// A chunk up to this size, such as times a constant step apart, is part of the
	// block's description: a Pebble read costs more than decoding a thousand rows.
	inlineBytes = 32

	timeChunk        = 0
	seqChunk         = 1
	firstColumnChunk = 2
	maxColumns       = 1<<16 - firstColumnChunk
)

// content is the chunks of a block. They never change, and stay on disk for as
// long as anything holds them: a stream, a Staged or a cursor.
type content struct {
	stream, id uint64
	rows       int
	size       int // in memory, decoded
	storedSize int
	seqsAscend bool
	columns    []chunk.Summary
	shape      unique.Handle[string] // the columns' kinds and scales
	inline     []string              // by chunk; empty if it is stored apart
	holders    atomic.Int32
	erasures   atomic.Int32 // that are prepared to replace it
	cached     []atomic.Pointer[chunk.Chunk]
}

func newContent(stream, id uint64, columns int) *content {
	c := &content{
		stream: stream, id: id,
		columns: make([]chunk.Summary, columns),
		inline:  make([]string, firstColumnChunk+columns),
		cached:  make([]atomic.Pointer[chunk.Chunk], firstColumnChunk+columns),
	}
	c.holders.Store(1)
	return c
}

func (c *content) noteShape() {
	var shape []byte
	for i := range c.columns {
		shape = append(shape, byte(c.columns[i].Kind), c.columns[i].Scale)
	}
	c.shape = unique.Make(string(shape))
}

func (c *content) chunkKey(index int) []byte {
	return binary.BigEndian.AppendUint16(idKey(chunkSpace, c.stream, c.id), uint16(index))
}

// block is some events of one stream, in event order.
type block struct {
	*content
	first, last    column.Position
	minSeq, maxSeq uint64
	// offset is added to the stored times and sequence numbers.
	offset column.Position
}

// shifted returns the block with an offset added to its events' positions.
func (b block) shifted(by column.Position) *block {
	for _, p := range []*column.Position{&b.first, &b.last, &b.offset} {
		p.Time += by.Time
		p.Seq += by.Seq
	}
	b.minSeq += by.Seq
	b.maxSeq += by.Seq
	return &b
}

// describe writes a block's description, which says whether its stream has it.
func (b *block) describe(batch *pebble.Batch, live bool) {
	var e column.Encoder
	e.Bool(live)
	e.Uint(uint64(len(b.columns)))
	if live {
		e.Uint(uint64(b.rows))
		e.Uint(uint64(b.size))
		e.Uint(uint64(b.storedSize))
		e.Position(b.first)
		e.Position(b.last)
		e.Uint(b.minSeq)
		e.Uint(b.maxSeq)
		e.Bool(b.seqsAscend)
		e.Position(b.offset)
		for _, summary := range b.columns {
			e.Uint(uint64(summary.Kind))
			e.Uint(uint64(summary.Scale))
			e.Bool(summary.AllNull)
			e.Value(summary.Least)
			e.Value(summary.Greatest)
		}
		for _, data := range b.inline {
			e.Text(data)
		}
	}
	set(batch, idKey(blockSpace, b.stream, b.id), e.Bytes())
}

func parseDescription(stream, id uint64, data []byte) (b *block, live bool, err error) {
	d := column.NewDecoder(data)
	live = d.Bool()
	columns := d.Uint()
	if columns > maxColumns {
		return nil, false, column.ErrCorrupt
	}
	b = &block{content: newContent(stream, id, int(columns))}
	if !live {
		return b, false, d.Err()
	}
	b.rows, b.size, b.storedSize = int(d.Uint()), int(d.Uint()), int(d.Uint())
	b.first, b.last, b.minSeq, b.maxSeq = d.Position(), d.Position(), d.Uint(), d.Uint()
	b.seqsAscend, b.offset = d.Bool(), d.Position()
	for i := range b.columns {
		b.columns[i] = chunk.Summary{
			Kind: column.Kind(d.Uint()), Scale: uint8(d.Uint()), AllNull: d.Bool(), Least: d.Value(), Greatest: d.Value(),
		}
	}
	b.noteShape()
	for i := range b.inline {
		b.inline[i] = d.Text()
	}
	if b.rows < 1 || b.rows > vec.MaxRows || b.size < b.rows {
		d.Fail()
	}
	return b, true, d.Err()
}

// blockEncoder is the memory that writing a block needs.
type blockEncoder struct {
	chunk.Encoder
	sorter vec.Sorter
	sorted column.Batch
}

var blockEncoders = sync.Pool{New: func() any { return new(blockEncoder) }}

// writeBlocks stores rows, in any order, as blocks that are not live yet. The caller holds them.
func (s *Store) writeBlocks(stream uint64, rows *column.Batch) ([]*block, error) {
	if rows.Len() == 0 {
		return nil, nil
	}
	e := blockEncoders.Get().(*blockEncoder)
	defer blockEncoders.Put(e)
	if !vec.InOrder(rows) {
		vec.TakeRows(vec.Reshape(&e.sorted, rows), rows, e.sorter.Order(rows))
		rows = &e.sorted
	}
	var blocks []*block
	var piece column.Batch
	for from := 0; from < rows.Len(); {
		count := s.evenShare(rows.Len() - from)
		size := vec.Size(rows, from, from+count)
		for size > blockBytes && count > 1 {
			count = max(1, min(count*blockBytes/size, count*7/8))
			size = vec.Size(rows, from, from+count)
		}
		b, err := s.writeBlock(&e.Encoder, stream, vec.Slice(&piece, rows, from, from+count), size)
		if err != nil {
			s.release(blocks...)
			return nil, err
		}
		blocks = append(blocks, b)
		from += count
	}
	return blocks, nil
}

// evenShare returns the rows per block that leave no small block over.
func (s *Store) evenShare(rows int) int {
	blocks := (rows + s.options.BlockRows - 1) / s.options.BlockRows
	return (rows + blocks - 1) / blocks
}

func (s *Store) writeBlock(e *chunk.Encoder, stream uint64, rows *column.Batch, size int) (*block, error) {
	b := &block{
		content: newContent(stream, s.lastID.Add(1), len(rows.Columns)),
		first:   rows.Position(0), last: rows.Position(rows.Len() - 1),
	}
	b.rows, b.size, b.seqsAscend = rows.Len(), size, slices.IsSorted(rows.Seqs)
	if b.minSeq, b.maxSeq = b.first.Seq, b.last.Seq; !b.seqsAscend {
		b.minSeq, b.maxSeq = slices.Min(rows.Seqs), slices.Max(rows.Seqs)
	}
	batch := newBatch()
	defer freeBatch(batch)
	put := func(index int, data []byte) {
		if len(data) <= inlineBytes {
			b.inline[index] = string(data)
		} else {
			set(batch, b.chunkKey(index), data)
		}
	}
	put(timeChunk, e.Times(rows.Times))
	put(seqChunk, e.Seqs(rows.Seqs))
	for i := range rows.Columns {
		var data []byte
		data, b.columns[i] = e.Column(&rows.Columns[i])
		put(firstColumnChunk+i, data)
	}
	b.noteShape()
	b.storedSize = batch.Len()
	b.describe(batch, false)
	return b, s.apply(batch, false)
}

// chunk returns one of a block's chunks. Times is that of its times, or nil when asking for that.
func (s *Store) chunk(c *content, index int, times *chunk.Chunk) (*chunk.Chunk, error) {
	parsed := c.cached[index].Load()
	if parsed != nil {
		return parsed, nil
	}
	parse := func(data []byte) (err error) {
		parsed, err = chunk.Parse(data, c.rows, times)
		return err
	}
	var err error
	if c.inline[index] != "" {
		err = parse([]byte(c.inline[index]))
	} else {
		err = s.read(nil, c.chunkKey(index), parse)
	}
	if err == nil && parsed.HasText() != (index >= firstColumnChunk && c.columns[index-firstColumnChunk].Kind.HasText()) {
		err = column.ErrCorrupt
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read block %d of stream %d: %w", c.id, c.stream, err)
	}
	s.cache.add(&c.cached[index], parsed)
	return parsed, nil
}

// chunkCache bounds the chunks that blocks keep parsed. It evicts the oldest,
// so that a hit takes no lock.
type chunkCache struct {
	mu          sync.Mutex
	slots       []*atomic.Pointer[chunk.Chunk]
	size, limit int
}

func (c *chunkCache) add(slot *atomic.Pointer[chunk.Chunk], parsed *chunk.Chunk) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slot.CompareAndSwap(nil, parsed) {
		return
	}
	c.slots = append(c.slots, slot)
	for c.size += parsed.Size(); c.size > c.limit; c.slots = c.slots[1:] {
		c.size -= c.slots[0].Swap(nil).Size()
	}
}
