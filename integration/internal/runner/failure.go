package runner

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/engine/ingest"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/storage"
)

type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// Fatalf returns an error that trying again cannot mend, or that it would hide.
// A session that ends with it stops its source or sink until RESUME.
func Fatalf(format string, arguments ...any) error { return fatal{fmt.Errorf(format, arguments...)} }

// IsFatal reports whether an error is or wraps one from Fatalf.
func IsFatal(err error) bool {
	_, is := errors.AsType[fatal](err)
	return is
}

// failure is stored as JSON from a fatal error until RESUME. Its key and tags are part of the data format.
type failure struct {
	Reason string    `json:"reason"`
	Time   time.Time `json:"time"`
}

func failureKey(owner catalog.Definition) storage.Key {
	return storage.Key{Space: storage.Offsets, Owner: uint64(owner.Base().ID), Name: []byte("failure/1")}
}

// fail stores the reason, since the peer's evidence of it may be gone by the next start.
func (w *Worker) fail(cause error) {
	record, _ := json.Marshal(failure{Reason: w.job.Scrub(cause), Time: time.Now()}) // it always marshals
	err := w.Engine.Define(func(c *ingest.Change) error {
		if catalog.Get[catalog.Definition](c.Catalog, w.Definition.Base().ID) == w.Definition {
			c.Write.Set(failureKey(w.Definition), record)
		}
		return nil
	})
	w.note(connector.Failed, errors.Join(cause, err))
}

// loadFailure returns nil if there is none.
func (w *Worker) loadFailure() (stopped *failure, err error) {
	record, found, err := w.Engine.Store.Get(failureKey(w.Definition))
	if found {
		err = json.Unmarshal(record, &stopped)
	}
	return stopped, err
}
