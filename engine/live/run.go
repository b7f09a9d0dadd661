package live

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/internal/pipeline"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/sequence"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
	"github.com/sequentdb/sequent/storage/memory"
)

// flushBytes is how many bytes of matches a run gathers before it has them written.
const flushBytes = 2 << 20

// run is a pattern's machines at work, and the matches they have found but not yet written.
type run struct {
	pipeline *pipeline.Pipeline
	// layout is the pipeline's fingerprint.
	layout string
	rows   rowEncoder
	budget int64
	// release gives back the memory of the state and of pending, which is that of hold.
	release  func()
	pending  memory.Claim
	activity *activity
	// caller, if set, is the statement that is taking the run to a goal.
	caller context.Context //nolint:containedctx // the machines poll it, and take no context
	at     progress
	due    int64
	stats  machine.Stats
	// isTimed tells that the clock can decide a match, and not only free what has expired.
	isTimed bool

	// A match is kept if it is decided after keepAfter and starts at keepFrom or later.
	keepAfter column.Position
	keepFrom  int64
	nextID    uint64
	// written is the last id in the table. A replay finds those again, and passes over them.
	written uint64
	// complete counts the rows from points that were matched to the end. A failure drops the rest.
	complete int
	// completeID is nextID as it was at the last such point.
	completeID uint64

	// failure and slow say why the last step left the run behind.
	failure error
	slow    bool

	// isSaved is false for an unnamed pattern, which has no checkpoints.
	isSaved bool
	// unsaved tells that the state has changed since its checkpoint, which has this many pieces.
	unsaved bool
	pieces  uint64
}

func (m *Manager) newRun(p *pattern, query *machine.Query, budget int64, from record) *run {
	r := &run{
		rows:   rowEncoder{definition: p.definition, inputs: query.Inputs, conversions: m.writeConversions(p.definition, query)},
		budget: budget, at: from.At, due: column.Never, keepAfter: from.keepAfter(), keepFrom: column.Beginning,
		activity: p.activity, nextID: from.NextID, completeID: from.NextID, written: from.NextID - 1, isSaved: p.deliver == nil, unsaved: true, pieces: math.MaxUint64,
	}
	r.pipeline = pipeline.New(query, machine.Env{
		Emit: r.emit, Budget: budget, Memory: m.holderFor(p, r), WithEvents: true,
		Interrupted: func() error { return r.interruption(p.ctx) },
	})
	r.pipeline.ReadTables(m.log, from.Tables)
	r.layout, r.isTimed = r.pipeline.Fingerprint(), isTimed(query)
	return r
}

func isTimed(query *machine.Query) bool {
	program, isSequence := query.Program.(*sequence.Program)
	return !isSequence || program.Components[len(program.Components)-1].Negated ||
		slices.ContainsFunc(query.Inputs, func(in machine.Input) bool { return in.Inner != nil && isTimed(in.Inner) })
}

func (r *run) interruption(alive context.Context) error {
	if r.activity.interrupted.Load() {
		return errInterrupted
	}
	if r.caller != nil {
		return cmp.Or(pipeline.Stopped(r.caller), pipeline.Stopped(alive))
	}
	return pipeline.Stopped(alive)
}

func (r *run) load(state []byte) (err error) {
	defer pipeline.Recover(&err)
	if err := r.pipeline.Load(column.NewDecoder(state)); err != nil {
		return err
	}
	r.unsaved = false
	_ = r.measure() // a budget that has shrunk fails the next step
	return nil
}

func (r *run) emit(m *machine.Match) error {
	decided := r.pipeline.Decided(m.Time, m.AtEnd)
	if m.Start < r.keepFrom || !r.keepAfter.Before(decided) {
		return nil
	}
	id := r.nextID
	r.nextID++
	if id <= r.written {
		return nil // a replay has found a row that the table has
	}
	if err := r.rows.add(m, decided); err != nil {
		return err
	}
	if int64(r.rows.size())-flushBytes > r.budget {
		return fmt.Errorf("%w: the matches decided at one point take more than %d bytes; "+
			"choose a stricter strategy, a shorter window or SUPPRESS", machine.ErrBudget, r.budget)
	}
	return r.hold()
}

// feed pushes the run's share of a chunk. It stops early, between two events, if
// its matches should be written first or once pause is set.
func (r *run) feed(feeder *pipeline.Feeder, chunk *pipeline.Chunk, events []pipeline.Ref, pause *atomic.Bool) (finished bool, err error) {
	defer pipeline.Recover(&err)
	for i, ref := range events {
		at := chunk.Position(ref)
		if !r.at.Position.Before(at) {
			continue
		}
		r.unsaved = true
		if err := feeder.Push(chunk, ref); err != nil {
			return false, fmt.Errorf("on reaching the event with _seq %d: %w", at.Seq, err)
		}
		r.completeAt(at)
		if r.rows.size() > flushBytes || pause.Load() && i+1 < len(events) {
			return false, r.measure()
		}
	}
	return true, r.measure()
}

func (r *run) completeAt(point column.Position) {
	r.at.Position, r.complete, r.completeID = point, r.rows.count(), r.nextID
}

// reach moves the run to a point that has no more events for it before it.
func (r *run) reach(point column.Position) error {
	if r.due < point.Time {
		if err := r.advance(point.Time); err != nil {
			return err
		}
	}
	if r.at.Position.Before(point) {
		r.at.Position = point
	}
	return nil
}

func (r *run) advance(clock int64) (err error) {
	defer pipeline.Recover(&err)
	r.unsaved = true
	if err := r.pipeline.Advance(clock); err != nil {
		return err
	}
	r.completeAt(column.StartOf(clock))
	return r.measure()
}

// finish moves the run to the goal of a step whose events it has all had.
func (r *run) finish(goal progress) error {
	if err := r.reach(goal.Position); err != nil {
		return err
	}
	r.at.Settled, r.at.Seen = max(r.at.Settled, goal.Settled), max(r.at.Seen, goal.Seen)
	return nil
}

func (r *run) measure() (err error) {
	r.due = r.pipeline.Due()
	if r.stats, err = r.pipeline.Stats(); err != nil {
		return err
	}
	return r.hold()
}

// drain calls take with each match that is ready to be written.
func (r *run) drain(take func(id uint64, row []byte)) {
	for i := range r.complete {
		r.written++
		take(r.written, r.rows.row(i))
	}
	r.rows.reset()
	r.complete = 0
}

func (r *run) drainTo(write *storage.Write, pattern catalog.ID) {
	r.drain(func(id uint64, row []byte) {
		write.Set(rowKey(pattern, id), row)
	})
}
