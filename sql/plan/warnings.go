package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/sql/syntax"
)

func present(warnings ...string) []string {
	return slices.DeleteFunc(warnings, func(w string) bool { return w == "" })
}

func (s *sequencePlanner) warnings() []string {
	variables := s.scope.variables
	var absence string
	if variables[len(variables)-1].negated {
		absence = s.absenceWarning()
	}
	return present(s.windowWarning(), cmp.Or(s.keyWarning(), s.thinningWarning()), s.combinationsWarning(), absence)
}

func (s *sequencePlanner) windowWarning() string {
	if positives := s.positives(); s.query.Within != nil || len(positives) == 1 && !positives[0].run {
		return ""
	}
	return "The sequence has no WITHIN, so its attempts never expire and its memory grows without bound. " +
		"Add a window, such as WITHIN 1 HOUR."
}

func (s *sequencePlanner) keyWarning() string {
	if variables := s.scope.variables; len(variables) == 1 && !variables[0].run || s.by != nil {
		return ""
	}
	key := s.inputs[0].keyNames()
	for _, in := range s.inputs {
		key = slices.DeleteFunc(key, func(name string) bool {
			_, named := in.source(name)
			return !named || !slices.ContainsFunc(in.keyNames(), func(other string) bool { return strings.EqualFold(name, other) })
		})
	}
	if !slices.ContainsFunc(key, func(name string) bool { return !s.inPartition(name) }) {
		return ""
	}
	return fmt.Sprintf("The streams share the KEY %[1]s, but the query has no [%[1]s], so one match can mix the events of different keys. "+
		"Add [%[1]s] to WHERE.", strings.Join(key, ", "))
}

// thinningWarning is for a SKIP or SUPPRESS that has no partition, in a query that seems to be about keys.
func (s *sequencePlanner) thinningWarning() string {
	const acts = "SUPPRESS and SKIP compare a match with the last one of its partition, and this query has none, so they act across all keys. "
	if s.query.Suppress == nil && !s.query.SkipPastLast || s.partition != nil || s.by != nil {
		return ""
	}
	if links := s.links(); len(links) > 0 {
		a, b := links[0].a, links[0].b
		return acts + fmt.Sprintf("To make %s the partition, write %s BY %s and %s BY %s.", links[0].text, a.variable.label(), a.name, b.variable.label(), b.name)
	}
	if key := s.inputs[0].keyNames(); len(s.inputs) == 1 && key != nil {
		return acts + fmt.Sprintf("Add [%s] to WHERE.", strings.Join(key, ", "))
	}
	return ""
}

func (s *sequencePlanner) combinationsWarning() string {
	if q := s.query; q.Strategy.Name != "" || q.SkipPastLast || q.Suppress != nil {
		return ""
	}
	var seen []*input
	for _, v := range s.positives() {
		for _, in := range v.inputs {
			if slices.Contains(seen, in) {
				return fmt.Sprintf("%s stands in several components, so every combination of its events is a match. "+
					"Add STRATEGY skip_till_next_match, AFTER MATCH SKIP PAST LAST EVENT or SUPPRESS FOR, "+
					"or STRATEGY skip_till_any_match if that is meant.", in.object.Name)
			}
			seen = append(seen, in)
		}
	}
	return ""
}

func (p *planner) absenceWarning() string {
	var names []string
	for _, s := range p.streams() {
		if !s.FollowsWall() {
			names = append(names, syntax.QuoteName(s.Name))
		}
	}
	if names == nil {
		return ""
	}
	return fmt.Sprintf("An absence is decided only when a later event or ADVANCE STREAM moves the clock, which cannot follow the wall clock: "+
		"there is no MAX DELAY on %s. Set one, as in ALTER STREAM %s MAX DELAY 1 MINUTE.", strings.Join(names, ", "), names[0])
}

func (c *conditionPlanner) warnings() []string {
	when := c.query.When
	if !isTemporal(when) && !c.query.WithResolved && findCall(when, (*syntax.Temporal).Rolling) == nil {
		return []string{"WHEN has nothing temporal in it, so a key matches only when the condition turns from false to true. " +
			"For every event that satisfies it, write WHERE; otherwise add a period, such as DURING LAST 5 MINUTES."}
	}
	var rolling, absence, expiry string
	if !isTemporal(when) && c.query.Expire == nil && findCall(when, func(call *syntax.Temporal) bool { return call.Period.Value > 0 }) != nil {
		rolling = "A rolling function is worked out only at a key's events, so WHEN stays true through any silence, and a later burst is no new match. " +
			"To have a silent key start afresh, add EXPIRE AFTER " + formatMicros(c.program.LongestPeriod()) + "."
	}
	if c.hasCall(syntax.Never) {
		absence = c.absenceWarning()
	}
	if c.query.WithResolved && c.query.Expire != nil && (c.hasCall(syntax.Never) || c.hasCall(syntax.Always) || c.hasCall(syntax.AtLeastPercent)) {
		expiry = "The condition can stay true while a key is silent, and EXPIRE AFTER then ends the episode, so a key that has only fallen silent " +
			"is reported as resolved. Remove EXPIRE AFTER, or make it far longer than any outage."
	}
	return present(rolling, absence, expiry)
}

func (c *conditionPlanner) hasCall(function string) bool {
	return findCall(c.query.When, func(call *syntax.Temporal) bool { return call.Func == function }) != nil
}
