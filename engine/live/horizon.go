package live

import (
	"errors"
	"fmt"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// ErrHistoryGone is wrapped by the refusal of a REBUILD or a replacement that needs events which have been dropped.
var ErrHistoryGone = errors.New("RETENTION has dropped events")

// horizon returns the time from which RETENTION has left all events of a pattern's streams.
func (m *Manager) horizon(definition *catalog.Pattern) int64 {
	return m.horizonIn(m.log.Catalog(), definition)
}

func (m *Manager) horizonIn(definitions *catalog.Catalog, definition *catalog.Pattern) int64 {
	horizon := column.Beginning
	for _, stream := range definitions.StreamsOf(definition) {
		horizon = max(horizon, m.log.Stream(stream.ID).Dropped)
	}
	return horizon
}

// knewOfNoEarlier reports whether the pattern has never had an event from before a horizon.
func (r *record) knewOfNoEarlier(horizon int64) bool {
	return horizon == column.Beginning || r.Horizon != nil && horizon <= *r.Horizon
}

// checkHistory fails if a query cannot find the attempts that are open at a point, because events have been dropped.
func (r *record) checkHistory(horizon int64, query *machine.Query, at column.Position) error {
	if r.knewOfNoEarlier(horizon) || query.Lookback < column.Never && horizon <= lookBack(at, query).Time {
		return nil
	}
	reach := "all history, as one with WHEN, SKIP, SUPPRESS, a temporal or rolling function or no WITHIN does"
	if query.Lookback < column.Never {
		reach = "events from " + spell(lookBack(at, query).Time)
	}
	return fmt.Errorf("%w up to %s, and the query depends on %s", ErrHistoryGone, spell(horizon-1), reach)
}

func spell(micros int64) string { return time.UnixMicro(micros).UTC().Format(time.DateTime) }
