package console

import (
	"context"
	"database/sql"
)

// fate is what has become of a statement that wrote something.
type fate string

const (
	stored     fate = "stored"
	pending    fate = "pending"
	rolledBack fate = "rolled back"
	unknown    fate = "unknown"
)

// counts is the row of SHOW WRITES.
type counts struct {
	stored, pending, rolledBack, unknown, rows uint64
}

func (c counts) writes() uint64 { return c.stored + c.pending + c.rolledBack + c.unknown }

// ledger turns the server's counts into the fate of each statement, so that nothing is guessed from a statement's text.
type ledger struct {
	counts
	// open has the places of the statements that wait for a COMMIT.
	open []int
}

// follow returns the fates that the statement at a place has settled.
func (l *ledger) follow(ctx context.Context, conn *connection, place int, hasRows bool) map[int]fate {
	fates, before := map[int]fate{}, l.counts
	var database sql.NullString
	err := conn.QueryRowContext(ctx, "SHOW WRITES").Scan(&l.stored, &l.pending, &l.rolledBack, &l.unknown, &l.rows, &database)
	if err != nil && hasRows {
		return nil
	} else if err != nil { // it may have been a write, or a COMMIT
		l.open = append(l.open, place)
		l.settle(fates, unknown, uint64(len(l.open)))
		return fates
	}
	if l.writes() > before.writes() {
		l.open, fates[place] = append(l.open, place), pending
	}
	l.settle(fates, rolledBack, l.rolledBack-before.rolledBack)
	l.settle(fates, unknown, l.unknown-before.unknown)
	l.settle(fates, stored, l.stored-before.stored)
	return fates
}

// settle gives a fate to so many of the latest open statements.
func (l *ledger) settle(fates map[int]fate, outcome fate, count uint64) {
	left := max(len(l.open)-int(count), 0)
	for _, place := range l.open[left:] {
		fates[place] = outcome
	}
	l.open = l.open[:left]
}

// close returns the fates of the statements that the end of the connection takes back.
func (l *ledger) close() map[int]fate {
	fates := map[int]fate{}
	l.settle(fates, rolledBack, uint64(len(l.open)))
	return fates
}
