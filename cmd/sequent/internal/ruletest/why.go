package ruletest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/cmd/sequent/internal/client"
	"github.com/sequentdb/sequent/sql/syntax"
)

// Of a test's events, mostAsked are explained, and of those mostTold are shown.
const (
	mostAsked = 50
	mostTold  = 2
)

// suspect is an event that might have begun a match.
type suspect struct {
	seq, text string
	// likeness counts the missing row's values that it has, and reach the steps that it got through.
	likeness, reach int
	explanation     [][]string
}

// whyNot explains the events that are most like a missing row, and got furthest.
func (b *bench) whyNot(ctx context.Context, pattern *catalog.Pattern, missing row) string {
	suspects := b.suspects(ctx, pattern, missing)
	if len(suspects) == 0 {
		return "Why not: no stream that it reads has an event.\n"
	}
	suspects = suspects[:min(len(suspects), mostAsked)]
	for _, s := range suspects {
		s.explanation, _ = client.Rows(ctx, b.Conn, fmt.Sprintf("EXPLAIN MISS %s FOR %s", syntax.Backquote(pattern.Name), s.seq)) // another pattern may read its stream
		for _, line := range s.explanation {
			if line[1] == "bound" {
				s.reach++
			}
		}
	}
	suspects = slices.DeleteFunc(suspects, func(s *suspect) bool { return s.explanation == nil || s.explanation[0][1] == "matched" })
	slices.SortStableFunc(suspects, func(x, y *suspect) int { return cmp.Or(y.likeness-x.likeness, y.reach-x.reach) })
	var report strings.Builder
	for _, s := range suspects[:min(len(suspects), mostTold)] {
		fmt.Fprintf(&report, "Why not from _seq %s, %s: %s\n", s.seq, s.text, s.explanation[0][1])
		said := map[string]bool{}
		for _, line := range s.explanation {
			if sentence := line[len(line)-1]; !said[sentence] {
				said[sentence] = true
				fmt.Fprintf(&report, "  %s\n", sentence)
			}
		}
	}
	return report.String()
}

// suspects returns the events of a pattern's streams, those that are most like a row first, and of those the latest.
func (b *bench) suspects(ctx context.Context, pattern *catalog.Pattern, missing row) (suspects []*suspect) {
	for _, stream := range b.Engine.Catalog().StreamsOf(pattern) {
		names := namesOf(stream.Columns)
		if stream.IsStamped() {
			names = "_time, " + names
		}
		events, _ := b.rows(ctx, fmt.Sprintf("SELECT _seq, %s FROM %s", names, syntax.Backquote(stream.Name))) // the report stands without them
		for _, event := range slices.Backward(events) {
			s := &suspect{seq: event[0].String, text: stream.Name + " " + event[1:].String()}
			for _, cell := range missing {
				if cell.Valid && slices.Contains(event[1:], cell) {
					s.likeness++
				}
			}
			suspects = append(suspects, s)
		}
	}
	slices.SortStableFunc(suspects, func(x, y *suspect) int { return y.likeness - x.likeness })
	return suspects
}
