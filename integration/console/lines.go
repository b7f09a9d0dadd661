package console

import (
	"encoding/json"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// flushDelay is the longest that a line waits for others to share its packet.
const flushDelay = 50 * time.Millisecond

// lineWriter streams a reply as JSON Lines. It is safe for concurrent use.
type lineWriter struct {
	// size counts the bytes written.
	size atomic.Int64

	mu      sync.Mutex
	w       http.ResponseWriter // nil once closed
	control *http.ResponseController
	// waiting tells that a flush is due.
	waiting bool
}

func newLineWriter(w http.ResponseWriter) *lineWriter {
	w.Header().Set("Content-Type", "application/jsonl")
	return &lineWriter{w: w, control: http.NewResponseController(w)}
}

func (l *lineWriter) write(next line) error {
	text, err := json.Marshal(next)
	if err != nil {
		return err
	}
	l.size.Add(int64(len(text)))
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.waiting {
		l.waiting = true
		_ = l.control.SetWriteDeadline(time.Now().Add(transferTimeout))
		time.AfterFunc(flushDelay, l.flush)
	}
	_, err = l.w.Write(append(text, '\n'))
	return err
}

func (l *lineWriter) flush() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.w != nil {
		l.waiting = false
		_ = l.control.Flush() // a failure shows at the next write
	}
}

// close must come before the handler returns.
func (l *lineWriter) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.w = nil
}
