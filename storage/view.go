package storage

import "github.com/sequentdb/sequent/storage/column"

// View is some of a stream's blocks as they were at one moment. It lacks the log, so it is for
// a stream whose events are all staged and flushed. It keeps the blocks on disk until it is closed.
type View struct {
	store  *Store
	blocks []*block
}

// View returns the blocks with events from one time through another.
func (s *Store) View(stream uint64, from, through int64) *View {
	v := &View{store: s}
	st := s.findStream(stream)
	if st == nil {
		return v
	}
	span := everything
	span.After, span.Through = column.StartOf(from), column.EndOf(through)
	st.mu.RLock()
	defer st.mu.RUnlock()
	for _, b := range st.candidates(&span) {
		b.holders.Add(1)
		v.blocks = append(v.blocks, b)
	}
	return v
}

// Scan is Store.Scan at the view's moment.
func (v *View) Scan(o ScanOptions) (*Cursor, error) {
	if v.store.closed.Load() {
		return nil, ErrClosed
	}
	return v.store.newCursor(o, v.blocks, nil)
}

// Close frees the view. Closing it again does nothing.
func (v *View) Close() {
	v.store.release(v.blocks...)
	v.blocks = nil
}

// BlockRows returns the most events in a block.
func (s *Store) BlockRows() int { return s.options.BlockRows }
