package temporal_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/engine/temporal/temporaltest"
	"github.com/sequentdb/sequent/storage/column"
)

// TestExplanations checks the wording. An input line is an event: its second, its key and its v.
func TestExplanations(t *testing.T) {
	queries := map[string]*temporaltest.Query{
		"dip": {When: join(part("ALWAYS", 5, 0, 30*second), "AND THEN", join(part("ON_LAST", 1, 0, 0), "AND", part("NEVER", 9, 0, 3*second)))},
		"busy": {
			Filter:   &temporaltest.Predicate{Above: true, Bound: 1},
			When:     join(part("AT_LEAST_TIMES", 5, 2, 10*second), "OR", part("AT_LEAST_PERCENT", 5, 90, minute)),
			Suppress: minute, Expire: day,
		},
	}
	var query *temporaltest.Query
	var events []temporaltest.Event
	datadriven.RunTest(t, "testdata/explanations", func(t *testing.T, d *datadriven.TestData) string {
		if d.Cmd == "events" {
			query, events = queries[d.CmdArgs[0].Key], nil
			for line := range strings.Lines(d.Input) {
				e := temporaltest.Event{ID: int64(len(events) + 1)}
				if _, err := fmt.Sscan(line, &e.Time, &e.K, &e.V); err != nil {
					t.Fatal(err)
				}
				e.Time *= second
				events = append(events, e)
			}
			return ""
		}
		id, clock := 1, int64(0)
		d.MaybeScanArgs(t, "seq", &id)
		d.MaybeScanArgs(t, "clock", &clock)
		topics := map[string]machine.Topic{"miss": machine.Miss, "funnel": machine.Funnel, "bands": machine.Bands}
		question := machine.Question{Topic: topics[d.Cmd], Event: eventOf(events[id-1]).Position, To: column.Never}
		return answerText(answer(t, query, events, clock*second, question))
	})
}

func answerText(a machine.Answer) string {
	var text strings.Builder
	for _, row := range a.Miss {
		fmt.Fprintf(&text, "%s: %s (second %d, _seq %d)\n  %s\n", row.Step, row.Outcome, row.At.Time/second, row.At.Seq, row.Explanation)
	}
	for _, row := range a.Funnel {
		fmt.Fprintln(&text, strings.TrimSpace(fmt.Sprintf("%s: %d %s %s", row.Step, row.Count, row.Measure, row.Detail)))
	}
	for _, band := range a.Bands {
		fmt.Fprintf(&text, "%d: %t from %d to %d\n", band.Index, band.Holds, band.From/second, band.To/second)
	}
	return strings.NewReplacer("1970-01-01 ", "", "000000 MICROSECONDS", " SECONDS").Replace(text.String())
}
