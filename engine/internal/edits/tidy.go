package edits

import (
	"cmp"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
)

// Use is a query's reading of a table: the events of some streams read it as of their commits, but no earlier than an edition.
type Use struct {
	Table   catalog.ID   `json:"table"`
	Edition uint64       `json:"edition"`
	Streams []catalog.ID `json:"streams"`
}

// Compare gives uses of one table an order.
func (u Use) Compare(other Use) int {
	return cmp.Or(cmp.Compare(u.Edition, other.Edition), slices.Compare(u.Streams, other.Streams))
}

// Events tells of the stored events.
type Events interface {
	// LeastSeq returns the least _seq of a stream, or the greatest uint64 if it has no events.
	LeastSeq(stream catalog.ID) uint64
	// HasBetween reports whether a stream has an event with from <= _seq < to.
	HasBetween(stream catalog.ID, from, to uint64) (bool, error)
}

// Tidier removes the editions of one table that no stored event reads. No query may be defined meanwhile.
type Tidier struct {
	Store  *storage.Store
	Events Events
	Table  catalog.ID

	uses []Use
	// The edits up to joined have been joined as far as uses allow, and those up to seen have been looked at.
	joined, seen uint64
}

// editsPerRound bounds the time of one Tidy.
const editsPerRound = 2048

// Tidy is given all uses of the table, and its latest durable edition.
func (t *Tidier) Tidy(uses []Use, latest uint64) error {
	if slices.CompareFunc(uses, t.uses, Use.Compare) != 0 {
		t.uses, t.joined, t.seen = uses, 0, 0
	}
	if err := t.dropOldest(latest); err != nil {
		return err
	}
	if t.seen == latest {
		return nil
	}
	return t.joinUnread(latest)
}

// dropOldest removes the edits that every event reads. Readers start from today's rows and undo edits, so those are needless.
func (t *Tidier) dropOldest(latest uint64) error {
	leastSeqs := make([]uint64, len(t.uses))
	for i, use := range t.uses {
		leastSeqs[i] = ^uint64(0)
		for _, stream := range use.Streams {
			leastSeqs[i] = min(leastSeqs[i], t.Events.LeastSeq(stream))
		}
	}
	var through uint64
	err := Each(t.Store, t.Table, 0, latest, false, func(edit *Edit) (bool, error) {
		for i, use := range t.uses {
			if edit.Number > use.Edition && leastSeqs[i] < edit.FirstSeq {
				return false, nil
			}
		}
		through = edit.Number
		return true, nil
	})
	if err != nil || through == 0 {
		return err
	}
	return t.replace(0, through, func(*storage.Write) {})
}

// replace needs no sync: the store keeps a prefix of its writes, and so the erasure or definition that allowed this one.
func (t *Tidier) replace(after, through uint64, by func(*storage.Write)) error {
	w := t.Store.NewWrite()
	defer w.Close()
	w.DeleteRange(numbered(t.Table, editMark, after, through))
	w.DeleteRange(numbered(t.Table, rowsMark, after, through))
	by(w)
	return w.Commit(false)
}

// joinUnread makes one edit of those between which no event was committed and no query defined.
func (t *Tidier) joinUnread(latest uint64) error {
	var run []*Edit
	visited := 0
	err := Each(t.Store, t.Table, t.joined, latest, false, func(edit *Edit) (bool, error) {
		if len(run) > 0 {
			isRead, err := t.isRead(run[len(run)-1], edit)
			if err == nil && isRead {
				err = t.join(run)
				t.joined, run = edit.After, nil
			}
			if err != nil {
				return false, err
			}
		}
		run = append(run, edit)
		visited++
		t.seen = edit.Number
		return visited < editsPerRound, nil
	})
	if err != nil {
		return err
	}
	if visited < editsPerRound {
		t.seen = latest
	}
	return t.join(run)
}

// isRead reports whether the edition between two edits must stay.
func (t *Tidier) isRead(earlier, later *Edit) (bool, error) {
	if !slices.Equal(earlier.Columns, later.Columns) {
		return true, nil
	}
	var streams []catalog.ID
	for _, use := range t.uses {
		if use.Edition == earlier.Number {
			return true, nil
		}
		streams = append(streams, use.Streams...)
	}
	if earlier.FirstSeq == later.FirstSeq {
		return false, nil
	}
	slices.Sort(streams)
	for _, stream := range slices.Compact(streams) {
		if has, err := t.Events.HasBetween(stream, earlier.FirstSeq, later.FirstSeq); has || err != nil {
			return true, err
		}
	}
	return false, nil
}

// join leaves a large edit alone until those after it are of some account, so that it is rewritten only a few times.
func (t *Tidier) join(run []*Edit) error {
	const small, ratio = 64 << 10, 4
	rest := 0
	for _, edit := range run {
		rest += edit.size
	}
	for ; len(run) > 1; run = run[1:] {
		if rest -= run[0].size; run[0].size <= max(small, ratio*rest) {
			break
		}
	}
	if len(run) < 2 {
		return nil
	}
	counts := Counts{}
	for _, edit := range run {
		err := edit.Rows(t.Store, func(row []byte, count int64) error {
			counts.Add(string(row), count)
			return nil
		})
		if err != nil {
			return err
		}
	}
	joined := *run[len(run)-1]
	joined.After = run[0].After
	return t.replace(joined.After, joined.Number, func(w *storage.Write) { joined.Write(w, counts) })
}
