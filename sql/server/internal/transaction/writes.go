package transaction

// Writes counts a session's statements that changed rows, definitions or accounts, by what has become of them.
type Writes struct {
	Stored, Pending, RolledBack uint64
	// Unknown are those whose commit met a failing disk or the loss of the primary. They are there whole or not at all.
	Unknown uint64
	// Rows is how many they all said that they changed.
	Rows uint64
}

// settle gives all but the first so many pending statements another fate.
func (w *Writes) settle(fate *uint64, left uint64) {
	if left < w.Pending {
		*fate += w.Pending - left
		w.Pending = left
	}
}

// Writes returns the counts so far.
func (t *Txn) Writes() Writes { return t.writes }

// NoteAccountChange tells that the running statement has changed users or grants.
func (t *Txn) NoteAccountChange() { t.running.hasChangedAccounts = true }

// Count is told how many rows the running statement has changed, once that has succeeded.
func (t *Txn) Count(rows uint64) {
	t.writes.Rows += rows
	switch {
	case t.running.hasChangedAccounts:
		t.writes.Stored++
	case rows == 0 && !t.running.hasDefined:
	case t.Events.Empty() && t.Tables.Empty(): // it has committed by itself
		t.writes.Stored++
	default:
		t.writes.Pending++
	}
}
