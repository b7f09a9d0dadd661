package connector

import "time"

// Replication is what a primary tells SHOW REPLICATION.
type Replication interface{ Group() Group }

// Group is the members that share a replicated log, as one of them knows it.
type Group struct {
	// Term counts the primaries that there have been.
	Term    uint64
	Members []Member
	// LastSnapshot is zero if it is not known.
	LastSnapshot time.Time
	// Trouble says why writes wait, or else why the last snapshot failed.
	Trouble string
}

// Member is a line of SHOW REPLICATION.
type Member struct {
	// Address is the one that it gives to clients.
	Address   string
	IsPrimary bool
	// Lag is how many of the log's records it had yet to read when it was last heard.
	Lag       int64
	LastHeard time.Time
}
