package live

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/internal/edits"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// Tenure is the time in which one run made a pattern's rows, with all that it takes to run it again.
// It lasts until a replacement begins another run. REBUILD leaves only its own.
type Tenure struct {
	// Definition is its last; a replacement that keeps the run makes a new version and no new tenure. Inner are the patterns that it read.
	Definition *catalog.Pattern   `json:"definition"`
	Inner      []*catalog.Pattern `json:"inner,omitempty"`
	// It had the events up to Through and MaxSeq that were not late, and kept the matches decided after After.
	After   column.Position   `json:"after"`
	Through column.Position   `json:"through"`
	MaxSeq  uint64            `json:"maxSeq"`
	Late    []ingest.LateSpan `json:"late,omitempty"`
	// MoreLate tells that Late lacks the earliest commits.
	MoreLate bool  `json:"moreLate,omitempty"`
	Lookback int64 `json:"lookback"`
	// Erasures is what its streams had counted when it began.
	Erasures uint64 `json:"erasures,omitempty"`
}

// mostLateKept bounds the record of a tenure that has ended. It has a copy of its late commits, since its clock may go with it.
const mostLateKept = 4096

func tenureKey(pattern catalog.ID, version int64) storage.Key {
	return progressKey(pattern, "version"+string(idName(uint64(version))))
}

func tenuresOf(pattern catalog.ID) storage.Range {
	return storage.Range{Space: storage.Progress, Owner: uint64(pattern), From: tenureKey(pattern, 0).Name, To: tenureKey(pattern, -1).Name}
}

// tenure returns the one that is under way, which has got to a point.
func (m *Manager) tenure(s shown, through column.Position) (*Tenure, error) {
	head := s.clock.Head()
	t := &Tenure{
		Definition: s.definition, Inner: catalog.ReadBy[*catalog.Pattern](m.log.Catalog(), s.definition),
		After: s.record.KeepAfter, Through: through, MaxSeq: head.Seq, Lookback: s.record.Lookback, Erasures: s.record.Erasures,
	}
	return t, s.clock.LateSpans(s.record.settledAtStart(), head.Seq, func(span ingest.LateSpan) error {
		t.Late = append(t.Late, span)
		return nil
	})
}

// endTenure is for a pattern that the caller owns.
func (m *Manager) endTenure(p *pattern, reached column.Position) (*Tenure, error) {
	t, err := m.tenure(shown{definition: p.definition, clock: p.clock, record: p.record}, reached)
	if extra := len(t.Late) - mostLateKept; extra > 0 {
		t.Late, t.MoreLate = t.Late[extra:], true
	}
	return t, err
}

// History says how a pattern's table, up to its LastID, has come to be.
type History struct {
	Status
	// Tenures are in order, and the last is under way. Those that format 1 ended are missing.
	Tenures []*Tenure
	// Tables are the editions that the last began with.
	Tables []edits.Use
	// Origin is the point after which REBUILD keeps matches, and CanRebuild tells that RETENTION has left it enough.
	Origin     column.Position
	CanRebuild bool
	// Horizon is the time before which RETENTION has dropped events that the pattern had, or column.Beginning.
	Horizon int64
	// HasExpiredRows tells that its own RETENTION has dropped rows.
	HasExpiredRows bool
}

// History first lets the pattern catch up, as Status does.
func (m *Manager) History(ctx context.Context, definition *catalog.Pattern) (*History, error) {
	p, err := m.find(definition)
	if err != nil {
		return nil, err
	}
	behind, err := m.freshen(ctx, p)
	if err != nil {
		return nil, err
	}
	s, rows := m.lookAtTable(p)
	h := &History{Status: m.statusAt(p, s, rows), Tables: s.record.Tables, Origin: s.record.Origin, Horizon: m.horizon(s.definition), HasExpiredRows: rows.Expired > 0}
	h.Behind = behind[p]
	current, err := m.tenure(s, later(s.at.Position, s.record.keepAfter()))
	if err != nil {
		return nil, err
	}
	h.CanRebuild = s.record.checkHistory(h.Horizon, &machine.Query{Lookback: s.record.Lookback}, current.Through) == nil
	if s.record.knewOfNoEarlier(h.Horizon) {
		h.Horizon = column.Beginning
	}
	h.Tenures, err = m.endedTenures(p.id)
	h.Tenures = slices.DeleteFunc(h.Tenures, func(t *Tenure) bool { return t.Definition.Version >= s.definition.Version }) // it was replaced meanwhile
	h.Tenures = append(h.Tenures, current)
	return h, err
}

func (m *Manager) endedTenures(pattern catalog.ID) (tenures []*Tenure, err error) {
	records, err := m.store.Records(tenuresOf(pattern))
	if err != nil {
		return nil, err
	}
	defer records.Close()
	for records.Next() {
		t := &Tenure{}
		if err := json.Unmarshal(records.Value(), t); err != nil {
			return nil, err
		}
		tenures = append(tenures, t)
	}
	return tenures, records.Err()
}
