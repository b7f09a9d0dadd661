package replication

import (
	"context"
	"time"

	"github.com/sequentdb/sequent/integration/internal/runner"
	"github.com/sequentdb/sequent/integration/internal/snapshot"
	"github.com/sequentdb/sequent/storage"
)

// snapshotBytes is how much may be logged before a snapshot is due, however recent the last.
const snapshotBytes = 64 << 20

// KeepSnapshots takes those of the term's store as they fall due, and trims the log behind them, until ctx ends.
func (t *Term) KeepSnapshots(ctx context.Context, store *storage.Store) {
	// Snapshots take a tenth of the time at most.
	const restPerWork, beatsAfterFault = 9, 30
	m := t.member
	m.mu.Lock()
	last := m.lastSnapshot
	m.mu.Unlock()
	for rest := m.Beat; runner.Sleep(ctx, rest); {
		rest = m.Beat
		logged, began := t.logged.Load(), time.Now()
		if logged < snapshotBytes && began.Sub(last) < m.SnapshotInterval {
			continue
		}
		err := t.snapshot(ctx, store)
		if ctx.Err() != nil || t.ended.Err() != nil {
			return
		}
		m.note(&m.snapshotTrouble, "taking a snapshot", err)
		if err != nil {
			rest = beatsAfterFault * m.Beat
			continue
		}
		t.logged.Add(-logged)
		last, rest = began, max(rest, min(restPerWork*time.Since(began), m.SnapshotInterval))
	}
}

func (t *Term) snapshot(ctx context.Context, store *storage.Store) error {
	began := time.Now()
	// This moves every member's position on, also where nothing else is written.
	if err := store.NewWrite().Commit(true); err != nil {
		return err
	}
	t.mu.Lock()
	at := snapshot.Point{Offset: t.position, Term: t.term}
	t.mu.Unlock()
	if err := store.Files(func(files []storage.File) error { return t.shelf.Save(ctx, at, files) }); err != nil {
		return err
	}
	t.member.mu.Lock()
	t.member.lastSnapshot = began
	t.member.mu.Unlock()
	// And this shows that no successor has begun to build on an older snapshot.
	if err := store.NewWrite().Commit(true); err != nil {
		return err
	}
	oldest, err := t.shelf.Prune(ctx, at)
	if err != nil {
		return err
	}
	return t.topic.trim(ctx, min(oldest.Offset, t.member.leastStored()))
}
