package outbox

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/integration/internal/option"
	"github.com/sequentdb/sequent/integration/internal/runner"
	"github.com/sequentdb/sequent/storage"
)

// Start is a sink's option start. The zero Start is 'latest'.
type Start struct {
	after *uint64
}

// Parse is an option.Parser.
func (s *Start) Parse(value string) error {
	switch strings.ToLower(value) {
	case "latest":
		return nil
	case "earliest":
		value = "0"
	}
	after, err := strconv.ParseUint(value, 10, 63)
	if err != nil {
		return errors.New("'earliest', 'latest', or the match_id to start after")
	}
	s.after = &after
	return nil
}

var errPatternsChanged = errors.New("a pattern has come or gone meanwhile")

// Put stores a sink with a lane for each of its patterns, and starts them. If it replaces
// an old one, which may be nil, the patterns that both have keep their lanes.
func Put(ctx context.Context, e *engine.Engine, r *runner.Runner, old, sink *catalog.Sink, start Start) error {
	for {
		l := &layout{runner: r, old: old, sink: sink, start: start, lastIDs: map[catalog.ID]uint64{}}
		statuses, err := e.Patterns.Status(ctx, e.Catalog().PatternsOf(sink)...)
		if err != nil {
			return err
		}
		for _, status := range statuses {
			l.lastIDs[status.Pattern.ID] = status.LastID
		}
		if old == nil {
			err = r.Define(l.create)
		} else {
			err = r.Redefine(old, l.replace)
		}
		if !errors.Is(err, errPatternsChanged) {
			return err
		}
	}
}

// layout makes the lanes of one statement.
type layout struct {
	runner    *runner.Runner
	old, sink *catalog.Sink
	start     Start
	lastIDs   map[catalog.ID]uint64
}

func (l *layout) patterns(c *ingest.Change) ([]*catalog.Pattern, error) {
	patterns := c.PatternsOf(l.sink)
	if l.sink.Like == nil && len(patterns) < max(len(l.sink.Listed), 1) {
		return nil, errPatternDropped(l.sink)
	}
	for _, pattern := range patterns {
		if _, known := l.lastIDs[pattern.ID]; !known {
			return nil, errPatternsChanged
		}
	}
	return patterns, nil
}

// after returns the match_id that a new lane starts after.
func (l *layout) after(pattern *catalog.Pattern) (uint64, error) {
	switch last, wanted := l.lastIDs[pattern.ID], l.start.after; {
	case wanted == nil:
		return last, nil
	case *wanted > 0 && l.sink.HasSeveral():
		return 0, option.Errorf("start", "each pattern has its own match_ids, so a sink of several starts at 'earliest' or 'latest'")
	case *wanted > last:
		return 0, option.Errorf("start", "the last match_id of %s is %d", catalog.Describe(pattern), last)
	default:
		return *wanted, nil
	}
}

func newIdentity() string { return "sequent-" + uuid.NewString() }

func (l *layout) create(c *ingest.Change) error {
	patterns, err := l.patterns(c)
	if err != nil {
		return err
	}
	head := l.sink
	head.Identity = newIdentity()
	if head.Like == nil {
		head.Pattern = patterns[0].ID
		if head.After, err = l.after(patterns[0]); err != nil {
			return err
		}
		patterns = patterns[1:]
	}
	if err := c.Create(head); err != nil {
		return err
	}
	return l.addLanes(c, head, patterns)
}

func (l *layout) addLanes(c *ingest.Change, head *catalog.Sink, patterns []*catalog.Pattern) (err error) {
	for _, pattern := range patterns {
		lane := head.Lane(pattern.ID)
		if lane.After, err = l.after(pattern); err != nil {
			return err
		}
		if err := c.Create(lane); err != nil {
			return err
		}
	}
	return nil
}

func (l *layout) replace(c *ingest.Change) error {
	patterns, err := l.patterns(c)
	if err != nil {
		return err
	}
	family := c.Family(l.old)
	settings := *l.sink
	settings.Paused, settings.Identity = family[0].Paused, family[0].Identity
	if settings.Identity == "" {
		settings.Identity = newIdentity()
	}
	if settings.Like == nil && settings.Listed == nil { // the head may be another pattern's lane
		settings.Listed = settings.Needs()
	}
	for _, old := range family {
		lane := settings
		lane.Object, lane.Head, lane.Pattern, lane.After, lane.Since = old.Object, old.Head, old.Pattern, old.After, old.Since
		if lane.Webhook != old.Webhook {
			l.forgetDestination(c, old, &lane)
		}
		if err := c.Replace(&lane); err != nil {
			return err
		}
		if at := slices.IndexFunc(patterns, func(p *catalog.Pattern) bool { return p.ID == old.Pattern }); at >= 0 {
			patterns = slices.Delete(patterns, at, at+1)
		} else {
			c.DropLane(&lane)
		}
	}
	return l.addLanes(c, catalog.Get[*catalog.Sink](c.Catalog, family[0].ID), patterns)
}

// forgetDestination keeps only the position of a lane that goes from Kafka to a webhook, or back.
func (l *layout) forgetDestination(c *ingest.Change, old, lane *catalog.Sink) {
	lane.After = max(old.After, l.runner.Status(old).Sent)
	c.Write.DeleteRange(storage.Range{Space: storage.Offsets, Owner: uint64(old.ID)})
	c.Write.DeleteRange(storage.Range{Space: storage.Rejected, Owner: uint64(old.ID)})
}
