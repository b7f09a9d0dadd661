package hindsight

import (
	"fmt"
	"strings"

	"github.com/dolthub/go-mysql-server/sql"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/internal/calendar"
	"github.com/sequentdb/sequent/sql/server/internal/lookup"
)

// Wait is what a pattern's clock is waiting for, in words that follow "waiting for". It is empty if nothing is held up.
type Wait struct {
	For string
	// IsStuck tells that a source holds it which is not running.
	IsStuck bool
}

// WaitOf returns what a pattern's clock is waiting for.
func WaitOf(ctx *sql.Context, scope *lookup.Scope, status live.Status) Wait {
	wait, err := scope.Engine.Patterns.Wait(status.Pattern)
	if err != nil { // it has been dropped
		return Wait{}
	}
	if held := waitForSources(ctx, scope, wait); held.For != "" {
		return held
	}
	switch {
	case wait.Resending && (status.HasDeadline || wait.Lateness > 0):
		return Wait{For: "MAX DELAY to pass since the server started, so that producers can resend"}
	case wait.Lateness > 0 && wait.FollowsWall:
		return Wait{For: fmt.Sprintf("a later event, or MAX DELAY to pass: LATENESS keeps it %s behind the newest", spellDuration(wait.Lateness))}
	case wait.Lateness > 0:
		return Wait{For: fmt.Sprintf("a later event, or ADVANCE STREAM: LATENESS keeps it %s behind the newest, which is at %s",
			spellDuration(wait.Lateness), calendar.Spell(wait.Newest))}
	case status.HasDeadline && !wait.FollowsWall:
		return Wait{For: "a later event, or ADVANCE STREAM: it follows the wall clock only if every stream has a MAX DELAY"}
	}
	return Wait{}
}

// waitForSources leaves out a healthy source that only keeps a clock a moment behind the wall clock.
func waitForSources(ctx *sql.Context, scope *lookup.Scope, wait ingest.Wait) (held Wait) {
	var sources []string
	for _, id := range wait.Sources {
		source := catalog.Get[*catalog.Source](scope.Catalog(), id)
		if source == nil || scope.Kafka == nil {
			continue
		}
		status, name := scope.Kafka.Status(source), "a source"
		if maySee(ctx, scope, source) {
			name = catalog.Describe(source)
		}
		held.IsStuck = held.IsStuck || status.State != connector.Running
		switch {
		case status.State == connector.Failed:
			sources = append(sources, name+", which has failed")
		case status.State != connector.Running:
			sources = append(sources, fmt.Sprintf("%s, which is %s", name, status.State))
		case wait.Withheld || status.Lag != 0:
			sources = append(sources, name+" to catch up on all its partitions")
		}
	}
	held.For = strings.Join(sources, ", and ")
	return held
}

func maySee(ctx *sql.Context, scope *lookup.Scope, source *catalog.Source) bool {
	for _, id := range source.Streams {
		stream := catalog.Get[*catalog.Stream](scope.Catalog(), id)
		if stream == nil || !scope.Guard.Has(ctx, sql.PrivilegeType_Select, stream.Database, stream.Name) {
			return false
		}
	}
	return true
}
