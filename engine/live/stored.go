package live

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/internal/edits"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// A pattern owns three records in the Progress space: its last match_id, written
// with its matches; its record, written with each checkpoint; and its table,
// written when rows go or move. It has another there for each Tenure that has ended. Its matchers' state is in the Checkpoints space, in
// numbered pieces, and its rows are in the Matches space under their ids until they are sealed.

// record is a pattern's checkpoint, apart from its matchers' state.
type record struct {
	State State  `json:"state"`
	Error string `json:"error,omitempty"`
	Clock uint64 `json:"clock"`

	At     progress      `json:"at"`
	NextID uint64        `json:"nextId"`
	Stats  machine.Stats `json:"stats"`
	// Layout is the fingerprint of the saved state, and Answers says what it was computed with. Format 1 has neither.
	Layout  string `json:"layout,omitempty"`
	Answers int    `json:"answers,omitempty"`
	// Lookback is the query's, kept here for RETENTION while the pattern is stopped.
	Lookback int64 `json:"lookback"`

	// KeepAfter is where the current definition took over, and Origin where a REBUILD starts to keep matches.
	KeepAfter column.Position `json:"keepAfter"`
	Origin    column.Position `json:"origin"`
	// Reached is set when a run is given up beyond its checkpoint. The table has the matches up to there, and NextID follows them.
	Reached *column.Position `json:"reached,omitempty"`
	// Horizon is the time from which RETENTION had left all events when the pattern was created. Format 1 lacks it.
	Horizon *int64 `json:"horizon,omitempty"`
	// The pattern's late events are its clock's after the _seq LateAfter, when the clock had counted LateBase.
	LateAfter uint64 `json:"lateAfter"`
	LateBase  uint64 `json:"lateBase"`
	// Took is the _seq up to which the latest CREATE, OR REPLACE or REBUILD took events, late or not. Format 1 lacks it.
	// Erasures is what its streams had counted then.
	Took     *uint64 `json:"took,omitempty"`
	Erasures uint64  `json:"erasures,omitempty"`
	// Tables has the edition of each reference table at the latest CREATE, OR REPLACE or REBUILD.
	Tables []edits.Use `json:"tables,omitempty"`
}

// keepAfter returns the point after which a run from the checkpoint keeps its matches.
func (r *record) keepAfter() column.Position {
	if r.Reached == nil {
		return r.KeepAfter
	}
	return later(r.KeepAfter, *r.Reached)
}

// table says which of a pattern's rows have gone, and where the others are.
type table struct {
	Removed uint64 `json:"removed"`
	// Expired is the greatest id that RETENTION has dropped.
	Expired  uint64    `json:"expired"`
	Rebuilds []rebuild `json:"rebuilds,omitempty"`
	// Sealed is the id up to which the rows are in blocks, and SealedTime the match_time of the last of those.
	Sealed     uint64 `json:"sealed,omitempty"`
	SealedTime *int64 `json:"sealedTime,omitempty"`
	// Setbacks are the sealed rows that are earlier than the one before, as the first after a REBUILD can be.
	Setbacks []uint64 `json:"setbacks,omitempty"`
}

// rebuild is one REBUILD: the rows after OldEnd up to NewEnd are the rebuilt ones.
type rebuild struct {
	OldEnd uint64 `json:"oldEnd"`
	NewEnd uint64 `json:"newEnd"`
	// Replaced is the greatest id that it removed.
	Replaced uint64 `json:"replaced"`
	// Sinks are those that go on after the rebuilt rows.
	Sinks []catalog.ID `json:"sinks,omitempty"`
}

const checkpointPiece = 1 << 20

func progressKey(id catalog.ID, name string) storage.Key {
	return storage.Key{Space: storage.Progress, Owner: uint64(id), Name: []byte(name)}
}

func lastIDKey(id catalog.ID) storage.Key { return progressKey(id, "last") }
func recordKey(id catalog.ID) storage.Key { return progressKey(id, "record") }
func tableKey(id catalog.ID) storage.Key  { return progressKey(id, "table") }
func sentKey(sink catalog.ID) storage.Key { return progressKey(sink, "sent") }

func idName(id uint64) []byte { return binary.BigEndian.AppendUint64(nil, id) }

func rowKey(pattern catalog.ID, id uint64) storage.Key {
	return storage.Key{Space: storage.Matches, Owner: uint64(pattern), Name: idName(id)}
}

// rowsAfter returns the range of a pattern's rows with greater ids.
func rowsAfter(pattern catalog.ID, id uint64) storage.Range {
	return storage.Range{Space: storage.Matches, Owner: uint64(pattern), From: idName(id + 1)}
}

// rowsBetween returns the range of a pattern's rows with after < id <= through.
func rowsBetween(pattern catalog.ID, after, through uint64) storage.Range {
	rows := rowsAfter(pattern, after)
	rows.To = idName(max(after, through) + 1)
	return rows
}

func setJSON[T record | table | Tenure](write *storage.Write, key storage.Key, value *T) {
	encoded, _ := json.Marshal(value) // numbers and strings always marshal
	write.Set(key, encoded)
}

func loadJSON[T record | table | Tenure](store *storage.Store, key storage.Key, value *T) error {
	encoded, found, err := store.Get(key)
	if !found {
		return err
	}
	return json.Unmarshal(encoded, value)
}

func (m *Manager) loadID(key storage.Key) (uint64, error) {
	encoded, found, err := m.store.Get(key)
	if !found {
		return 0, err
	}
	if len(encoded) != 8 {
		return 0, column.ErrCorrupt
	}
	return binary.BigEndian.Uint64(encoded), nil
}

// checkpoint adds a pattern's record to a write, and its state if it has a run. The caller
// owns the pattern, and its matches so far are written.
func (m *Manager) checkpoint(write *storage.Write, p *pattern) {
	r := p.run
	if r == nil {
		setJSON(write, recordKey(p.id), &p.record)
		return
	}
	p.record.At, p.record.NextID, p.record.Stats = r.at, r.nextID, r.stats
	p.record.Layout, p.record.Answers = r.layout, answers
	if p.deliver != nil {
		return
	}
	setJSON(write, recordKey(p.id), &p.record)
	if !r.unsaved {
		return
	}
	var state column.Encoder
	r.pipeline.Save(&state)
	piece := uint64(0)
	for bytes := range slices.Chunk(state.Bytes(), checkpointPiece) {
		write.Set(storage.Key{Space: storage.Checkpoints, Owner: uint64(p.id), Name: idName(piece)}, bytes)
		piece++
	}
	if piece < r.pieces {
		write.DeleteRange(storage.Range{Space: storage.Checkpoints, Owner: uint64(p.id), From: idName(piece)})
	}
	r.unsaved, r.pieces = false, piece
}

// save checkpoints patterns that the caller owns.
func (m *Manager) save(patterns ...*pattern) error {
	// Together they could be more than one write can take.
	const bytesPerWrite = 1 << 20
	write := m.store.NewWrite()
	room := write.Room()
	for _, p := range patterns {
		m.checkpoint(write, p)
		if room-write.Room() < bytesPerWrite {
			continue
		}
		if err := write.Commit(false); err != nil {
			return err
		}
		write = m.store.NewWrite()
	}
	if err := write.Commit(true); err != nil {
		return err
	}
	m.show(patterns...)
	return nil
}

// restore returns a run at the pattern's checkpoint, or errForeign.
func (m *Manager) restore(p *pattern, query *machine.Query, budget int64) (*run, error) {
	r := m.newRun(p, query, budget, p.record)
	if p.record.Layout != r.layout || p.record.Answers != answers {
		r.release()
		return nil, errForeign
	}
	if err := m.loadState(p, r); err != nil {
		r.release()
		return nil, fmt.Errorf("reading the checkpoint: %w; REBUILD starts afresh", err)
	}
	r.written = p.lastID
	return r, nil
}

// reload gives a pattern a run at its checkpoint.
func (m *Manager) reload(p *pattern, budget int64) error {
	query, err := m.compileStored(p.definition)
	if err == nil {
		p.run, err = m.restore(p, query, budget)
	}
	return err
}

// loadState gives a new run the state of the pattern's checkpoint.
func (m *Manager) loadState(p *pattern, r *run) error {
	pieces, err := m.store.Records(storage.Range{Space: storage.Checkpoints, Owner: uint64(p.id)})
	if err != nil {
		return err
	}
	defer pieces.Close()
	var state []byte
	for r.pieces = 0; pieces.Next(); r.pieces++ {
		state = append(state, pieces.Value()...)
	}
	if err := pieces.Err(); err != nil {
		return err
	}
	return r.load(state)
}

// loadPattern fails only if the store does. A pattern that cannot run is loaded as failed, with its rows.
func (m *Manager) loadPattern(definition *catalog.Pattern) (p *pattern, needsTakeover bool, err error) {
	p = m.newPattern(definition)
	p.lastID, err = m.loadID(lastIDKey(p.id))
	if err := errors.Join(err, loadJSON(m.store, recordKey(p.id), &p.record), loadJSON(m.store, tableKey(p.id), &p.table)); err != nil {
		return nil, false, err
	}
	p.clock = m.log.Resume(p.record.Clock)
	if p.clock == nil {
		return nil, false, errors.New("its clock is missing")
	}
	m.show(p)
	query, err := m.compileStored(definition)
	if err != nil {
		m.markFailed(p, err)
		return p, false, nil
	}
	if err := m.widen(p, query); err != nil {
		return nil, false, err
	}
	needsTakeover = m.prepare(p, query)
	m.show(p)
	return p, needsTakeover, nil
}

// prepare gives a pattern that is being loaded its run, if it is to have one, or reports that it needs a takeover.
func (m *Manager) prepare(p *pattern, query *machine.Query) (needsTakeover bool) {
	p.recovering = p.record.State == Running
	if !p.record.State.active() {
		// RETENTION could drop what a paused pattern's takeover needs, so that does not wait for RESUME.
		return p.record.State == Paused && p.record.Answers != answers
	}
	var err error
	p.run, err = m.restore(p, query, m.options.Budget)
	if err != nil && !errors.Is(err, errForeign) {
		m.markFailed(p, err)
	}
	return errors.Is(err, errForeign)
}

// sweep removes what a crash can leave: the records of a pattern that was still
// running as it was dropped, and the rows of a REBUILD that did not finish.
func (m *Manager) sweep(definitions *catalog.Catalog) error {
	write := m.store.NewWrite()
	defer write.Close()
	owners, err := m.store.Owners(storage.Progress)
	if err != nil {
		return err
	}
	for _, owner := range owners {
		if catalog.Get[catalog.Definition](definitions, catalog.ID(owner)) == nil {
			write.DropOwner(owner)
		}
	}
	for _, p := range m.patterns {
		rows, err := m.store.Records(rowsAfter(p.id, p.lastID))
		if err != nil {
			return err
		}
		if rows.Next() {
			write.DeleteRange(rowsAfter(p.id, p.lastID))
		}
		rows.Close()
	}
	return write.Commit(false)
}
