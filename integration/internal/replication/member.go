package replication

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/sequentdb/sequent/sql/connector"
)

// Member is one server of a group. Its directory is either its own, in Follow, or a store's, during a Term. It is safe for concurrent use.
type Member struct {
	*checked
	dir    Directory
	logger *slog.Logger

	mu           sync.Mutex
	term         uint64
	primary      string
	peers        map[string]peer
	lastSnapshot time.Time
	// trouble is why a standby is not following, and snapshotTrouble why a primary's last snapshot failed.
	trouble, snapshotTrouble error
	// leading is nil on a standby.
	leading *Term
}

// peer is what has been heard from a member.
type peer struct {
	heard time.Time
	lag   int64
	// stored is the offset from which it would read after a restart.
	stored int64
}

// NewMember only checks the configuration.
func NewMember(dir Directory, config Config, logger *slog.Logger) (*Member, error) {
	c, err := config.check()
	if err != nil {
		return nil, err
	}
	return &Member{checked: c, dir: dir, logger: logger, peers: map[string]peer{}}, nil
}

// hear notes what a record, which a ledger has just taken, tells of the group.
func (m *Member) hear(l *ledger, r *received) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case r.Kind == report && r.Member != "":
		m.peers[r.Member] = peer{heard: r.time, lag: max(r.offset-r.Read, 0), stored: r.Stored}
	case r.counts && l.Primary != "":
		stored := m.peers[l.Primary].stored
		if r.Kind == batch || r.Kind == claim {
			stored = l.Next
		}
		m.peers[l.Primary] = peer{heard: r.time, stored: stored}
	}
	if r.counts && r.Snapshot.After(m.lastSnapshot) {
		m.lastSnapshot = r.Snapshot
	}
	m.term, m.primary = l.Term, l.Primary
}

// recentPeers needs mu. A member that has fallen silent is listed for a while, and the log is kept for its return.
func (m *Member) recentPeers() map[string]peer {
	remembered := max(3*m.SnapshotInterval, 10*m.Beat)
	maps.DeleteFunc(m.peers, func(_ string, p peer) bool { return time.Since(p.heard) > remembered })
	return m.peers
}

// leastStored returns the least offset from which a member would read after a restart.
func (m *Member) leastStored() int64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	least := int64(math.MaxInt64)
	for _, p := range m.recentPeers() {
		least = min(least, p.stored)
	}
	return least
}

// Primary returns the address of the other member that leads, or "".
func (m *Member) Primary() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.primary == m.Address {
		return ""
	}
	return m.primary
}

// Trouble returns why a primary cannot commit, or a standby is not following.
func (m *Member) Trouble() error {
	m.mu.Lock()
	leading, trouble := m.leading, m.trouble
	m.mu.Unlock()
	if leading == nil {
		return trouble
	}
	_, cause := leading.Outage()
	return cmp.Or(context.Cause(leading.ended), cause)
}

// note logs trouble as it begins and ends, not as it goes on.
func (m *Member) note(trouble *error, what string, err error) {
	m.mu.Lock()
	before := *trouble
	*trouble = err
	m.mu.Unlock()
	switch {
	case err != nil && before == nil:
		m.logger.Warn(what+" has failed, and will be tried again", "error", err)
	case err == nil && before != nil:
		m.logger.Info(what + " works again")
	}
}

// Group implements connector.Replication. The primary comes first.
func (m *Member) Group() connector.Group {
	trouble := m.Trouble()
	m.mu.Lock()
	defer m.mu.Unlock()
	group := connector.Group{Term: m.term, LastSnapshot: m.lastSnapshot}
	if trouble = cmp.Or(trouble, m.snapshotTrouble); trouble != nil {
		group.Trouble = trouble.Error()
	}
	for _, address := range slices.Sorted(maps.Keys(m.recentPeers())) {
		p, at := m.peers[address], len(group.Members)
		isPrimary := address == m.primary && (address != m.Address || m.leading != nil)
		if isPrimary {
			at = 0
		}
		group.Members = slices.Insert(group.Members, at, connector.Member{Address: address, IsPrimary: isPrimary, Lag: p.lag, LastHeard: p.heard})
	}
	return group
}
