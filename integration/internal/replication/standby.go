package replication

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/sequentdb/sequent/integration/internal/brokers"
	"github.com/sequentdb/sequent/integration/internal/runner"
	"github.com/sequentdb/sequent/integration/internal/snapshot"
	"github.com/sequentdb/sequent/storage"
)

// standby follows the log into a directory.
type standby struct {
	*Member
	topic   *topic
	replica *storage.Replica
	// ledger is nil while the directory needs a snapshot.
	ledger *ledger
	// joinedAt is the ledger's offset just after the last snapshot was fetched, or -1.
	joinedAt int64
	// stored is the offset after the directory's last batch.
	stored int64
	// pieces are those of a batch that has yet to end.
	pieces []byte
	ticket string
	hasWon bool
	// silentSince is when the log was last seen to move, or could last not be seen.
	silentSince, reportedAt time.Time
}

// Follow is a standby until its claim counts, and then frees the directory for the term's store.
// It waits out any trouble that can pass, so an error means that the member has to stop.
func (m *Member) Follow(ctx context.Context) (_ *Term, err error) {
	s := &standby{Member: m, ticket: rand.Text(), joinedAt: -1}
	alive, disconnect := context.WithCancel(context.WithoutCancel(ctx))
	if s.topic, err = m.connect(alive); err != nil {
		disconnect()
		return nil, err
	}
	keep := context.AfterFunc(ctx, disconnect)
	if err = s.open(); err == nil {
		err = s.run(ctx)
	}
	if s.replica != nil {
		err = errors.Join(err, s.replica.Close())
	}
	if !keep() || err != nil {
		disconnect()
		s.topic.Close()
		return nil, cmp.Or(err, context.Cause(ctx))
	}
	return m.beginTerm(s.topic, s.ledger, disconnect), nil
}

func (s *standby) open() (err error) {
	if s.replica, err = s.dir.open(); err != nil {
		return err
	}
	position, errPosition := s.replica.Position()
	isEmpty, errEmpty := s.replica.IsEmpty()
	if err := cmp.Or(errPosition, errEmpty); err != nil || isEmpty {
		return err
	}
	if position == nil {
		return fmt.Errorf("%s has a single server's data. To begin a group with that, run `sequent replication init`; to join one, give an empty directory", s.dir.Path)
	}
	s.ledger, s.pieces = &ledger{}, nil
	err = json.Unmarshal(position, s.ledger)
	s.stored = s.ledger.Next
	return err
}

func (s *standby) run(ctx context.Context) error {
	for s.silentSince = s.Now(); !s.hasWon; {
		err := s.step(ctx)
		if err := context.Cause(ctx); err != nil {
			return err
		}
		if runner.IsFatal(err) {
			return err
		}
		s.note(&s.trouble, "following the log", err)
		if err != nil {
			runner.Sleep(ctx, s.Beat/2)
			s.silentSince = s.Now()
		}
	}
	return nil
}

func (s *standby) step(ctx context.Context) error {
	const bytesPerFetch, restsPerBeat = 4 << 20, 100
	if s.ledger == nil {
		return s.join(ctx)
	}
	how := brokers.Reading{Bytes: bytesPerFetch, Wait: s.Beat / 2}
	if s.ledger.Primary == "" {
		how.Wait = 0
	}
	isAll, err := s.topic.read(ctx, s.ledger, how, s.take)
	switch {
	case errors.Is(err, errTrimmed):
		return s.join(ctx)
	case err != nil || s.hasWon:
		return err
	case isAll && (s.ledger.Primary == "" || s.Now().Sub(s.silentSince) >= s.Lease):
		return s.claim(ctx)
	case isAll || how.Wait == 0:
		runner.Sleep(ctx, s.Beat/restsPerBeat) // so that one fetch brings many commits
	}
	return s.reportIfDue(ctx)
}

func (s *standby) take(r *received) (goesOn bool, err error) {
	s.hear(s.ledger, r)
	if !r.counts {
		return true, nil
	}
	switch r.Kind {
	case piece:
		s.pieces = append(s.pieces, r.value...)
	case batch:
		if err := s.replica.Apply(append(s.pieces, r.value...), s.ledger.encode()); err != nil {
			return false, runner.Fatalf("%w", err)
		}
		s.pieces, s.stored = nil, s.ledger.Next
	case claim:
		s.pieces, s.hasWon = nil, r.Ticket == s.ticket
	}
	s.silentSince = s.Now()
	return !s.hasWon, nil
}

func (s *standby) claim(ctx context.Context) error {
	l := s.ledger
	return s.topic.write(ctx, &header{
		Kind: claim, Term: l.Term + 1, Number: l.Number + 1, Follows: l.Sum, Settled: l.Number,
		Member: s.Address, Ticket: s.ticket, Format: storage.FormatVersion,
	})
}

// reportIfDue syncs first, since the log may then be trimmed up to there.
func (s *standby) reportIfDue(ctx context.Context) error {
	if time.Since(s.reportedAt) < s.Beat {
		return nil
	}
	s.reportedAt = time.Now()
	if err := s.replica.Sync(); err != nil {
		return runner.Fatalf("%w", err)
	}
	h := header{Kind: report, Member: s.Address, Read: s.ledger.Next, Stored: s.stored}
	s.topic.Produce(ctx, &kgo.Record{Key: h.encode()}, nil) // the next makes up for one that is lost
	return nil
}

// join replaces the directory by the newest snapshot. All that it had is in there, since it was a prefix of the same log.
func (s *standby) join(ctx context.Context) error {
	if s.ledger != nil && s.ledger.Next == s.joinedAt {
		return runner.Fatalf("the log no longer reaches back to the newest whole snapshot in %s. Give the topic no retention limit, and start this member once the primary has taken another", s.shelf(s.ledger.Topic))
	}
	described, err := s.topic.describe(ctx)
	if err != nil {
		return err
	}
	shelf := s.shelf(described.ID)
	s.logger.Info("fetching a snapshot", "from", shelf.String())
	err = shelf.Fetch(ctx, s.replica.Replace)
	switch {
	case errors.Is(err, snapshot.ErrMissing):
		return runner.Fatalf("%w. Check --snapshots and --replicate-topic, or begin the group with `sequent replication init`", err)
	case errors.Is(err, snapshot.ErrDamaged):
		return runner.Fatalf("%w. Remove that object, and start this member once the primary has taken another snapshot, or on a restored backup of it", err)
	case errors.Is(err, storage.ErrNewerFormat):
		return runner.Fatalf("%w; upgrade this member and start it again", err)
	case err != nil:
		return err
	}
	if err = s.replica.Close(); err == nil {
		err = s.open()
	} else {
		s.replica = nil
	}
	if err != nil {
		return runner.Fatalf("%w", err)
	}
	s.topic.doubt()
	s.joinedAt = s.ledger.Next
	return nil
}
