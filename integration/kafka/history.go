package kafka

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/integration/internal/outbox"
	"github.com/sequentdb/sequent/integration/internal/runner"
)

// history sums up what a sink has sent. A restored server numbers its matches
// for itself, so a match_id alone does not say that Kafka has the ones before it.
type history struct {
	// MatchID is the last that was sent.
	MatchID uint64
	digest
}

// digest stands for the matches after Since, also those that a filter has passed over. As a sum, it does not depend on
// the order of simultaneous ones, which follows the order of their arrival.
type digest struct {
	Since uint64 `json:"since"`
	Sum   uint64 `json:"sum,string"`
}

// historyOf takes a nil digest, from before sinks kept one, as one that begins now.
func historyOf(matchID uint64, d *digest) history {
	if d == nil {
		d = &digest{Since: matchID}
	}
	return history{MatchID: matchID, digest: *d}
}

func (h *history) add(matchID, fingerprint uint64) {
	h.MatchID = matchID
	h.Sum += fingerprint
}

// reconcile returns once the pattern has found the very matches that Kafka has beyond the stored state.
func (j *sinkJob) reconcile(ctx context.Context, committed *cursor) error {
	ours, theirs := j.state.history(), committed.history()
	if theirs.Since > ours.MatchID {
		j.Warn(fmt.Errorf("an earlier version sent the match_ids from %d to %d, and kept nothing to compare them by; "+
			"if this server was restored from a backup, check that the topic %s has the pattern's rows", ours.MatchID+1, theirs.Since, j.settings.Topic))
		ours = historyOf(theirs.Since, nil)
	}
	if err := j.awaitMatches(ctx, committed); err != nil {
		return err
	}
	if err := j.retrace(ctx, &ours, theirs.MatchID); err != nil {
		return err
	}
	if ours != theirs {
		return j.errForeign(committed, "they are not the ones that the pattern has under those ids")
	}
	j.state.setHistory(theirs)
	return nil
}

// awaitMatches waits until the pattern has as many matches as Kafka, for as long as it may yet find them again.
func (j *sinkJob) awaitMatches(ctx context.Context, committed *cursor) error {
	for {
		clock, err := j.clock() // first, so that the status is of a pattern that has got this far
		if err != nil {
			return err
		}
		status, err := outbox.PatternStatus(ctx, j.Engine, j.sink)
		if err != nil {
			return err
		}
		if status.LastID >= committed.MatchID {
			return nil
		}
		shortfall := fmt.Sprintf("the pattern has only got to match_id %d", status.LastID)
		upToDate := status.State == live.Running && !status.Behind
		passed := committed.Clock != nil && clock > *committed.Clock
		if upToDate && (passed || !movesByItself(j.Engine.Catalog(), status.Pattern)) {
			return j.errForeign(committed, shortfall)
		}
		j.Troubled(fmt.Errorf("the topic %s has this sink's matches up to match_id %d, and %s; waiting for it to find the rest again",
			j.settings.Topic, committed.MatchID, shortfall))
		if !runner.Sleep(ctx, idleProbe) {
			return ctx.Err()
		}
	}
}

// movesByItself reports whether a pattern can find more matches with no client writing.
func movesByItself(definitions *catalog.Catalog, pattern *catalog.Pattern) bool {
	isSource := func(dependent catalog.Definition) bool {
		_, is := dependent.(*catalog.Source)
		return is
	}
	return slices.ContainsFunc(definitions.StreamsOf(pattern), func(stream *catalog.Stream) bool {
		return stream.FollowsWall() || slices.ContainsFunc(definitions.Dependents(stream.ID), isSource)
	})
}

// retrace adds the pattern's matches up to an id to a history, as if they were sent.
func (j *sinkJob) retrace(ctx context.Context, h *history, through uint64) error {
	matches, err := outbox.Open(j.Worker, h.MatchID, readRows)
	if err != nil {
		return err
	}
	defer matches.Close()
	for h.MatchID < through {
		waiting, cancel := context.WithTimeout(ctx, idleCheck)
		err := matches.Await(ctx, waiting)
		cancel()
		if errors.Is(err, context.DeadlineExceeded) {
			return nil // a REBUILD here has used up the ids
		}
		if err != nil {
			return err
		}
		message, fingerprint := matches.First()
		h.add(message.ID, fingerprint)
		matches.Take()
	}
	return nil
}

func (j *sinkJob) errForeign(committed *cursor, why string) error {
	return runner.Fatalf("Kafka's history of this sink is not this server's, as after restoring a backup: the topic %s has matches after match_id %d, up to %d, but %s. "+
		"To go on, create a new sink, then drop this one: start = '%[2]d' loses no match and may send some again, and start = 'latest' sends only those to come",
		j.settings.Topic, j.state.Sent, committed.MatchID, why)
}
