package live

import (
	"cmp"
	"context"
	"encoding/binary"
	"slices"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// A match is written as a record, which is the quickest way to its subscribers. Later, one commit moves many records
// into blocks, as the events of a stream that the pattern owns, with match_id for their time and sequence number.
// Format 1 has only records, so this also converts it. The last row stays a record, which its pattern can read with no lock.

// The columns of those blocks. The values follow by slot, in the types that they were written with.
const (
	startAt = iota
	timeAt
	versionAt
	eventsAt
	decidedByAt
	firstSlotAt
)

var leadingTypes = []column.Type{{Kind: column.Time}, {Kind: column.Time}, {Kind: column.Int}, {Kind: column.Text}, {Kind: column.Uint}}

// sealRows runs until the manager closes.
func (m *Manager) sealRows() {
	const pauseAfterFault = 10 * time.Second
	period := cmp.Or(m.options.RetentionPeriod, retentionPeriod)
	for wait := period; ; {
		select {
		case <-m.ctx.Done():
			return
		case <-time.After(wait):
		}
		if m.store.Err() != nil {
			return
		}
		wait = period
		for _, p := range m.all() {
			more, err := m.sealIfDue(p, period)
			switch {
			case err != nil && p.ctx.Err() == nil:
				m.options.Logger.Error("storing a pattern's rows by column", "pattern", m.look(p).definition.Name, "error", err)
				p.sealing.notBefore = time.Now().Add(pauseAfterFault)
			case more:
				wait = 0
			}
		}
	}
}

// sealing belongs to sealRows.
type sealing struct {
	lastID            uint64
	grewAt, notBefore time.Time
}

// sealIfDue takes whole blocks while a table grows, and the rest once it has stood still. It reports whether there was work.
func (m *Manager) sealIfDue(p *pattern, idleAfter time.Duration) (bool, error) {
	const blocksAtOnce, leastShare = 8, 32
	if time.Now().Before(p.sealing.notBefore) || !p.control.tryAcquire() {
		return false, nil
	}
	defer p.control.release()
	lastID, block := m.look(p).lastID, uint64(m.store.BlockRows())
	if lastID != p.sealing.lastID {
		p.sealing.lastID, p.sealing.grewAt = lastID, time.Now()
	}
	after := max(p.table.Sealed, p.table.Expired)
	count := min(max(lastID, after+1)-after-1, blocksAtOnce*block)
	if time.Since(p.sealing.grewAt) < idleAfter {
		count -= count % block
	}
	if count < max(block/leastShare, 1) || p.ctx.Err() != nil {
		return false, nil
	}
	return true, m.seal(p, after, after+count)
}

// seal needs the pattern's control. It may stop short of the last id, if the rows are large.
func (m *Manager) seal(p *pattern, after, through uint64) error {
	s := &sealer{staged: m.store.Stage(uint64(p.id)), table: p.table, rowsPerBlock: m.store.BlockRows()}
	defer s.staged.Discard()
	s.table.Setbacks = slices.DeleteFunc(slices.Clone(s.table.Setbacks), func(id uint64) bool { return id <= s.table.Expired })
	if err := s.stage(p.ctx, m.store, p.id, after, through); err != nil {
		return err
	}
	write := m.store.NewWrite()
	defer write.Close()
	write.Publish(s.staged, 0, 0)
	write.DeleteRange(rowsBetween(p.id, after, s.table.Sealed))
	return m.commitTable(p, write, s.table)
}

// commitTable needs the pattern's control.
func (m *Manager) commitTable(p *pattern, write *storage.Write, rows table) error {
	setJSON(write, tableKey(p.id), &rows)
	defer p.tableMu.Unlock()
	if err := write.CommitLocking(&p.tableMu, false); err != nil {
		return err
	}
	p.table = rows
	return nil
}

type sealer struct {
	staged       *storage.Staged
	table        table
	rowsPerBlock int
	// batch has a column of kind Null while all its values are.
	batch  *column.Batch
	values []column.Value
}

func (s *sealer) stage(ctx context.Context, store *storage.Store, pattern catalog.ID, after, through uint64) error {
	const mostBytes = 16 << 20
	records, err := store.Records(rowsBetween(pattern, after, through))
	if err != nil {
		return err
	}
	defer records.Close()
	for bytes := 0; records.Next(); {
		row, err := decodeStored(binary.BigEndian.Uint64(records.Name()), records.Value())
		if err = cmp.Or(err, context.Cause(ctx)); err == nil {
			err = s.add(&row)
		}
		if err != nil {
			return err
		}
		if bytes += len(records.Value()); bytes > mostBytes {
			through = row.ID
			break
		}
	}
	s.table.Sealed = through
	return cmp.Or(records.Err(), s.endBatch(), s.staged.Flush())
}

// add takes a row whose values are by slot.
func (s *sealer) add(row *Row) error {
	if s.table.SealedTime != nil && row.Time < *s.table.SealedTime {
		s.table.Setbacks = append(s.table.Setbacks, row.ID)
	}
	s.table.SealedTime = &row.Time
	s.values = append(s.values[:0], column.TimeValue(row.Start), column.TimeValue(row.Time), column.IntValue(row.Version))
	s.values = append(append(s.values, column.TextValue(row.events), column.UintValue(row.decidedBy)), row.Values...)
	if !s.fits() {
		if err := s.endBatch(); err != nil {
			return err
		}
		s.batch = column.NewBatch(make([]column.Type, len(s.values)))
	}
	for i, v := range s.values {
		if held := &s.batch.Columns[i]; held.Kind == column.Null && !v.IsNull() {
			held.Kind, held.Scale = v.Kind, v.Scale
			if v.Kind.HasText() {
				held.Bits, held.Texts = nil, make([]string, len(held.Bits))
			}
		}
	}
	s.batch.Append(column.Position{Time: int64(row.ID), Seq: row.ID}, s.values)
	return nil
}

func (s *sealer) fits() bool {
	if s.batch == nil || s.batch.Len() == s.rowsPerBlock || len(s.batch.Columns) != len(s.values) {
		return false
	}
	for i, v := range s.values {
		if held := &s.batch.Columns[i]; held.Kind != column.Null && !v.IsNull() && (held.Kind != v.Kind || held.Scale != v.Scale) {
			return false
		}
	}
	return true
}

func (s *sealer) endBatch() error {
	batch := s.batch
	if s.batch = nil; batch == nil {
		return nil
	}
	for i := range batch.Columns {
		batch.Columns[i].Kind = cmp.Or(batch.Columns[i].Kind, column.Int)
	}
	return s.staged.Add(batch)
}
