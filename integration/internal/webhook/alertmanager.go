package webhook

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/live"
	"github.com/sequentdb/sequent/integration/internal/outbox"
	"github.com/sequentdb/sequent/sql/plan"
)

// alert is an item of the array that Alertmanager takes at /api/v2/alerts.
type alert struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
	StartsAt    time.Time         `json:"startsAt"`
	// Without an end, Alertmanager resolves it after its resolve_timeout.
	EndsAt time.Time `json:"endsAt,omitzero"`
}

// Alertmanager lets an end replace a later one only if that has passed by its own clock,
// so a resolved episode ends a little before ours.
const clockAllowance = 10 * time.Second

// openEnd is when an episode that has not been resolved ends.
var openEnd = time.Date(2200, time.January, 1, 0, 0, 0, 0, time.UTC)

// alerts turns the rows of one table into alerts.
type alerts struct {
	table *outbox.Table
	// names has each column's name as Alertmanager allows it.
	names []string
	plan.Identity
}

// resultsAt is the place of a table's first result column.
const resultsAt = 3

var notInLabelName = regexp.MustCompile(`[^a-zA-Z0-9_]`)

func newAlerts(definitions *catalog.Catalog, table *outbox.Table) (*alerts, error) {
	identity, err := plan.IdentityOf(definitions, table.Pattern)
	if err != nil {
		return nil, err
	}
	if identity.Unshown != nil {
		return nil, fmt.Errorf("an alert's labels are its pattern's partition, and %s does not return %s; add that to its RETURN",
			catalog.Describe(table.Pattern), strings.Join(identity.Unshown, ", "))
	}
	a := &alerts{table: table, Identity: identity}
	for _, c := range table.Columns {
		name := notInLabelName.ReplaceAllString(c.Name, "_")
		if name[0] >= '0' && name[0] <= '9' {
			name = "_" + name
		}
		for name == "alertname" || slices.Contains(a.names, name) {
			name += "_"
		}
		a.names = append(a.names, name)
	}
	return a, nil
}

func (a *alerts) of(row *live.Row, now time.Time) []byte {
	one := alert{Labels: map[string]string{"alertname": row.Pattern.Name}, Annotations: map[string]string{}}
	for i, name := range a.names {
		switch {
		case row.At(i).IsNull():
		case slices.Contains(a.Partition, i-resultsAt):
			one.Labels[name] = a.text(row, i)
		default:
			one.Annotations[name] = a.text(row, i)
		}
	}
	one.StartsAt = earlier(time.UnixMicro(row.Time), now)
	switch {
	case !a.Resolves:
	case row.Values[0].Text == "resolved":
		one.EndsAt = earlier(time.UnixMicro(row.Time), now.Add(-clockAllowance))
		one.StartsAt = earlier(time.UnixMicro(row.Start), one.EndsAt)
	default:
		one.EndsAt = openEnd
	}
	body, _ := json.Marshal([]alert{one}) // strings and these times always marshal
	return body
}

// text is a value as in the flat object, without quotes.
func (a *alerts) text(row *live.Row, at int) (text string) {
	encoded := outbox.AppendJSON(nil, a.table.Codecs[at], row.At(at))
	if json.Unmarshal(encoded, &text) != nil {
		return string(encoded)
	}
	return text
}

func earlier(a, b time.Time) time.Time {
	if b.Before(a) {
		a = b
	}
	return a.UTC()
}
