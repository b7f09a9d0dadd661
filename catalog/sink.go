package catalog

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/storage/column"
)

// Sink sends matches to a Kafka topic or a webhook. It has a lane for each of its patterns, with a position
// of its own. Each lane is a Sink with the same name and settings, and only the first, the head, is found by that name.
type Sink struct {
	Object
	// Head is the sink that a further lane belongs to.
	Head ID `json:"head,omitempty"`
	// Pattern is this lane's. It is 0 in a head that is no lane.
	Pattern ID `json:"pattern"`
	// After is the match_id that the lane started after.
	After uint64 `json:"after"`
	// Since is set if the lane joined as its pattern was created. It sends the matches that are decided after that point.
	Since *column.Position `json:"since,omitempty"`

	// The rest is the same in all lanes.

	// Listed has the patterns that were named, unless there is one, or Like chooses among those of the sink's database.
	Listed []ID    `json:"listed,omitempty"`
	Like   *string `json:"like,omitempty"`
	// Filter and Return are the SQL texts after WHERE and RETURN, or empty.
	Filter  string            `json:"filter,omitempty"`
	Return  string            `json:"return,omitempty"`
	Webhook bool              `json:"webhook,omitempty"`
	Options map[string]string `json:"options"`
	Paused  bool              `json:"paused,omitempty"`
	// Identity is random, since names and ids repeat between data directories. Format 1 lacks it.
	Identity string `json:"identity,omitempty"`
	// Bookmark is what a lane that has stored nothing yet must know of the destination.
	Bookmark json.RawMessage `json:"bookmark,omitempty"`
}

// Kind implements Definition.
func (*Sink) Kind() string { return "sink" }

// Needs implements Definition. A lane that Like has chosen goes with its pattern.
func (s *Sink) Needs() []ID {
	if s.Pattern == 0 {
		return nil
	}
	return []ID{s.Pattern}
}

// IsShaped reports whether the sink has WHERE or RETURN.
func (s *Sink) IsShaped() bool { return s.Filter != "" || s.Return != "" }

// HasSeveral reports whether the sink may have more than one lane.
func (s *Sink) HasSeveral() bool { return s.Like != nil || len(s.Listed) > 1 }

// Lane returns a further lane of a head, which has no id yet.
func (s *Sink) Lane(pattern ID) *Sink {
	lane := *s
	lane.Head, lane.Pattern, lane.After, lane.Since = s.ID, pattern, 0, nil
	return &lane
}

// Family returns a sink's head and further lanes, by id.
func (c *Catalog) Family(s *Sink) []*Sink {
	head := cmp.Or(s.Head, s.ID)
	var family []*Sink
	for _, d := range c.byID {
		if sink, ok := d.(*Sink); ok && cmp.Or(sink.Head, sink.ID) == head {
			family = append(family, sink)
		}
	}
	slices.SortFunc(family, func(a, b *Sink) int { return cmp.Compare(a.ID, b.ID) })
	return family
}

// PatternsOf returns the patterns that a sink asks for, as far as they exist.
func (c *Catalog) PatternsOf(s *Sink) (patterns []*Pattern) {
	if s.Like != nil {
		like := compileLike(*s.Like)
		return slices.DeleteFunc(In[*Pattern](c, s.Database), func(p *Pattern) bool { return !like.MatchString(p.Name) })
	}
	ids := s.Listed
	if ids == nil {
		ids = s.Needs()
	}
	for _, id := range ids {
		if p := Get[*Pattern](c, id); p != nil {
			patterns = append(patterns, p)
		}
	}
	return patterns
}

// Join gives a new pattern a lane in each sink whose Like it meets.
func (e *Edit) Join(p *Pattern, since column.Position) error {
	for _, sink := range In[*Sink](e.Catalog, p.Database) {
		if sink.Head != 0 || sink.Like == nil || !compileLike(*sink.Like).MatchString(p.Name) {
			continue
		}
		lane := sink.Lane(p.ID)
		lane.Since = &since
		if err := e.Create(lane); err != nil {
			return err
		}
	}
	return nil
}

// DropLane removes one lane of a sink. A head stays, with no pattern.
func (e *Edit) DropLane(lane *Sink) {
	if lane.Head != 0 {
		e.remove(lane)
		return
	}
	head := *lane
	head.Pattern = 0
	_ = e.put(&head) // it needs nothing
}

func isChosenByLike(d Definition) bool {
	sink, ok := d.(*Sink)
	return ok && sink.Like != nil
}

func isFurtherLane(d Definition) bool {
	sink, ok := d.(*Sink)
	return ok && sink.Head != 0
}

// compileLike reads SQL's %, _ and backslash. Letter case does not matter, as in all names.
func compileLike(like string) *regexp.Regexp {
	var source strings.Builder
	escaped := false
	for _, r := range like {
		switch {
		case !escaped && r == '%':
			source.WriteString(".*")
		case !escaped && r == '_':
			source.WriteString(".")
		case escaped || r != '\\':
			source.WriteString(regexp.QuoteMeta(string(r)))
		}
		escaped = !escaped && r == '\\'
	}
	return regexp.MustCompile("(?is)^" + source.String() + "$")
}
