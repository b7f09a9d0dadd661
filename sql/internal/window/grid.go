package window

import (
	"time"

	"github.com/sequentdb/sequent/sql/internal/calendar"
)

const (
	day  = int64(24 * time.Hour / time.Microsecond)
	week = 7 * day
	// firstMonday is 5 January 1970.
	firstMonday = 4 * day
)

// Windows are numbered by their starts, from 1970. One holds the instants from its start up to its end, which is not its own.

func (p *Program) origin() int64 {
	if p.Step%week == 0 {
		return firstMonday
	}
	return 0
}

func (p *Program) start(window int64) int64 {
	return calendar.FromWall(p.origin()+window*p.Step, p.Zone)
}

func (p *Program) end(window int64) int64 {
	return calendar.FromWall(p.origin()+window*p.Step+p.Length, p.Zone)
}

// firstAfter returns the first window whose start, or end, is after an instant. guess must be near it.
func firstAfter(instant, guess int64, bound func(window int64) int64) int64 {
	for bound(guess) > instant {
		guess--
	}
	for bound(guess) <= instant {
		guess++
	}
	return guess
}

// around returns the first window that holds an instant, and the end of its pane.
func (p *Program) around(instant int64) (window, paneEnd int64) {
	elapsed := calendar.ToWall(instant, p.Zone) - p.origin()
	window = firstAfter(instant, (elapsed-p.Length)/p.Step, p.end)
	return window, min(p.end(window), p.start(firstAfter(instant, elapsed/p.Step, p.start)))
}

// pivot returns the start that parts a window's panes in two. Windows in a row share one, until they have passed it.
func (p *Program) pivot(window int64) int64 {
	sharing := (p.Length + p.Step - 1) / p.Step
	return p.start(window + (sharing-window%sharing)%sharing)
}
