package storage

import (
	"errors"
	"time"
)

// These bound the logs, and with them memory and the work of Open.
const (
	// logBytesToSeal is the size of all logs at which even unfilled segments are sealed.
	logBytesToSeal = 32 << 20
	// Beyond either of these, a commit seals before it appends.
	logBytesLimit = 48 << 20
	segmentsLimit = 8
)

// repeat does some background work now and then, and when woken, until Close or a disk failure.
func (s *Store) repeat(wake <-chan struct{}, work func() error) {
	const pauseAfterFault = 10 * time.Second
	ticker := time.NewTicker(max(s.options.IdleAfter/4, time.Millisecond))
	defer ticker.Stop()
	for {
		select {
		case <-s.running.Done():
			return
		case <-ticker.C:
		case <-wake:
		}
		if err := work(); err != nil && s.running.Err() == nil {
			s.options.Logger.Error("storage maintenance failed", "error", err)
			select {
			case <-s.running.Done():
			case <-time.After(pauseAfterFault):
			}
		}
	}
}

func (s *Store) wakeSealer() {
	select {
	case s.sealNow <- struct{}{}:
	default:
	}
}

func (s *Store) isIdle(st *stream) bool {
	st.mu.RLock()
	defer st.mu.RUnlock()
	return time.Since(st.writtenAt) >= s.options.IdleAfter
}

func (s *Store) sealDue() (err error) {
	crowded := s.logBytes.Load() > logBytesToSeal
	for _, st := range s.allStreams() {
		err = errors.Join(err, s.seal(st, crowded || s.isIdle(st)))
	}
	return err
}

func (s *Store) sealAll() error {
	for _, st := range s.allStreams() {
		if err := s.seal(st, true); err != nil {
			return err
		}
	}
	return nil
}

// limitLog makes a writer that outruns the background do the sealing itself.
func (s *Store) limitLog(st *stream) error {
	if s.logBytes.Load() > logBytesLimit {
		return s.sealAll()
	}
	st.mu.RLock()
	segments := len(st.log)
	st.mu.RUnlock()
	if segments > segmentsLimit {
		return s.seal(st, false)
	}
	return nil
}

// seal turns a stream's closed segments into blocks, and with all, the open one too.
func (s *Store) seal(st *stream, all bool) error {
	st.mu.Lock()
	segments := len(st.log)
	if segments > 0 && all {
		st.log[segments-1].closed = true
	} else if segments > 0 && !st.log[segments-1].closed {
		segments--
	}
	st.mu.Unlock()
	for range segments {
		if err := s.sealOldest(st); err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) sealOldest(st *stream) error {
	s.replacing.Lock()
	defer s.replacing.Unlock()
	c := change{stream: st}
	st.mu.RLock()
	if len(st.log) > 0 && st.log[0].closed {
		c.sealed = append(c.sealed, st.log[0])
	}
	st.mu.RUnlock()
	if len(c.sealed) == 0 {
		return nil
	}
	var err error
	if c.added, err = s.writeBlocks(st.id, &c.sealed[0].rows); err != nil {
		return err
	}
	return s.commitChange(&c)
}

// commitChange commits a change that only moves events. It need not be synced,
// as a crash leaves them where they were. The caller holds s.replacing.
func (s *Store) commitChange(c *change) error {
	batch := newBatch()
	defer freeBatch(batch)
	s.record(batch, c)
	if err := s.apply(batch, false); err != nil {
		s.release(c.added...)
		return err
	}
	s.install(c)
	return nil
}
