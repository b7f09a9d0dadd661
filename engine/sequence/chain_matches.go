package sequence

import (
	"slices"
	"sort"

	"github.com/sequentdb/sequent/engine/machine"
	"github.com/sequentdb/sequent/storage/column"
)

// link is a record that leads to the event being pushed.
type link struct {
	// A record of the next step follows this one if what is below it lies from index to top.
	index, top, below uint64
	event             column.Event
	// closes tells that it passes its step's closing checks.
	closes bool
}

// closeOn emits the matches that end with the event being pushed, which has a record below it.
func (c *chains) closeOn(below uint64) {
	c.work.frame.Vars[c.last().component].Event = c.now.event
	followers := []link{{below: below, closes: true}}
	for i := len(c.gathered) - 1; i >= 0; i-- {
		followers = c.gather(&c.steps[i], followers)
	}
	c.choose(0, 0, c.log.next)
}

// gather lists the records of a step that lead to some of the next.
func (c *chains) gather(s *step, followers []link) []link {
	links, lowest := c.gathered[s.index][:0], c.log.next
	for f := range followers {
		top := followers[f].below
		if top >= lowest || !followers[f].closes {
			continue
		}
		for index := top; c.alive(s.index, index) && c.proceed(); {
			links = slices.Grow(links, 1)[:len(links)+1]
			l, r := &links[len(links)-1], c.log.at(index)
			l.index, l.top, l.below = index, top, back(index, r.below)
			c.read(r, &l.event)
			c.work.frame.Vars[s.component].Event = &l.event
			l.closes = c.failing(s.closing) == nil
			lowest, index = index, back(index, r.previous)
		}
	}
	c.gathered[s.index] = links
	return links
}

// choose binds a step, in match order, to each record that has one from index to top below it.
func (c *chains) choose(at int, index, top uint64) {
	s, vars := &c.steps[at], c.work.frame.Vars
	if at == len(c.gathered) {
		if c.failing(s.enter.checks) == nil {
			c.emitFrame()
		}
		return
	}
	links := c.gathered[at]
	end := len(links)
	if at > 0 {
		end = sort.Search(end, func(i int) bool { return links[i].below < index })
	}
	for i := end - 1; i >= 0 && links[i].below <= top && c.proceed(); i-- {
		l := &links[i]
		if vars[s.component].Event = &l.event; l.closes && c.failing(s.enter.checks) == nil {
			c.choose(at+1, l.index, l.top)
		}
	}
}

func (c *chains) emitFrame() {
	match, vars := &c.work.match, c.work.frame.Vars
	match.Start, match.Time, match.Seq = vars[c.steps[0].component].Event.Time, c.now.event.Time, c.now.event.Seq
	if c.env.WithEvents {
		match.Events = match.Events[:0]
		for i := range c.steps {
			component := c.steps[i].component
			e := vars[component].Event
			match.Events = append(match.Events, machine.Bound{Variable: c.Components[component].Variable, Input: e.Input, Seq: e.Seq})
		}
	}
	c.send()
}
