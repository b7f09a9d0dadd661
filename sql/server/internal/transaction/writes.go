package transaction

// Writes counts a session's statements that changed rows or definitions, by what has become of them.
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

// Count is told how many rows the running statement has changed, once that has succeeded.
func (t *Txn) Count(rows uint64) {
	if rows == 0 && !t.hasDefined {
		return
	}
	t.writes.Rows += rows
	if t.Events.Empty() && t.Tables.Empty() { // it has committed by itself
		t.writes.Stored++
	} else {
		t.writes.Pending++
	}
}
