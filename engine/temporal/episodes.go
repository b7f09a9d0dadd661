package temporal

import "github.com/sequentdb/sequent/storage/column"

// episode lasts from a key's match until its condition is next false, or it expires.
// Keys have one only where the program repeats or resolves.
type episode struct {
	lasts bool
	// start is its rows' match_start, and latest the time of its last row.
	start, latest int64
}

// rows is what a key gives when it is asked, in this order.
type rows uint8

const (
	firstRow rows = 1 << iota
	repeatRow
	resolvedRow
)

// Resolved is the match_state of an episode's last row.
const Resolved = "resolved"

func (p *Program) hasEpisodes() bool { return p.Repeat > 0 || p.WithResolved }

// follow moves a key's episode on after it was asked, and sets the timers for that.
func (m *matcher) follow(k *key, result outcome, now int64, atEnd bool) (given rows) {
	if result == matched {
		given = firstRow
	}
	p := m.program
	if !p.hasEpisodes() {
		return given
	}
	e := &k.more.episode
	if result == matched {
		e.lasts, e.latest = true, now
	}
	expiry := column.Never
	if p.ExpireAfter > 0 {
		expiry = k.last.Time + p.ExpireAfter
	}
	switch {
	case !e.lasts:
		return given
	case result == isFalse, atEnd && now == expiry:
		e.lasts = false
		if p.WithResolved {
			given |= resolvedRow
		}
		return given
	case atEnd && p.Repeat > 0 && now == e.latest+p.Repeat:
		e.latest = now
		given |= repeatRow
	}
	if p.Repeat > 0 {
		m.timers.wakeBy(k, e.latest+p.Repeat)
	}
	m.timers.wakeBy(k, expiry)
	return given
}

// give sends a key's rows. The frame holds the key's latest event.
func (m *matcher) give(k *key, given rows, now int64, atEnd bool) (err error) {
	for row := firstRow; row <= given && err == nil; row <<= 1 {
		if given&row != 0 {
			err = m.emit(k, row, now, atEnd)
		}
	}
	return err
}

// startOf returns the match_start of a row.
func (m *matcher) startOf(k *key, row rows, now int64) int64 {
	if row != firstRow {
		return k.more.episode.start
	}
	m.chain.begin(k)
	start := m.chain.starts(m.root, present(now))[0].Time
	if k.more != nil {
		k.more.episode.start = start
	}
	return start
}

func (e *episode) save(out *column.Encoder) {
	out.Bool(e.lasts)
	out.Int(e.start)
	out.Int(e.latest)
}

func (e *episode) load(in *column.Decoder) {
	e.lasts, e.start, e.latest = in.Bool(), in.Int(), in.Int()
}
