package ingest

import (
	"errors"
	"maps"
	"slices"

	"github.com/sequentdb/sequent/catalog"
	"github.com/sequentdb/sequent/storage"
	"github.com/sequentdb/sequent/storage/column"
)

// firstClockID keeps the owners of clock records apart from catalog ids.
const firstClockID = 1 << 62

var headerKey = storage.Key{Space: storage.Log}

func definitionKey(id catalog.ID) storage.Key {
	return storage.Key{Space: storage.Definitions, Owner: uint64(id)}
}

func streamKey(id catalog.ID) storage.Key { return storage.Key{Space: storage.Log, Owner: uint64(id)} }

func clockKey(id uint64) storage.Key { return storage.Key{Space: storage.Clocks, Owner: id} }

func (h header) encode() []byte {
	var e column.Encoder
	e.Uint(h.seq)
	e.Int(h.wall)
	e.Uint(h.lastClock)
	return e.Bytes()
}

func (s StreamState) encode() []byte {
	var e column.Encoder
	e.Int(s.Newest)
	e.Int(s.Advanced)
	e.Int(s.Dropped)
	e.Uint(s.Appended)
	e.Uint(s.Erasures)
	return e.Bytes()
}

func (c *Clock) encode() []byte {
	var e column.Encoder
	e.Position(c.working.Position)
	e.Uint(c.working.Late)
	e.Uint(c.working.LastLate)
	e.Count(len(c.streams))
	for _, s := range c.streams {
		e.Uint(uint64(s.id))
	}
	return e.Bytes()
}

func (l *Log) load() error {
	definitions := map[catalog.ID][]byte{}
	err := l.eachOwner(storage.Definitions, func(owner uint64, record []byte) error {
		definitions[catalog.ID(owner)] = record
		return nil
	})
	if err != nil {
		return err
	}
	loaded, err := catalog.Decode(definitions)
	if err != nil {
		return err
	}
	l.catalog.Store(loaded)
	l.adopt(loaded, slices.Sorted(maps.Keys(definitions)))
	if err := l.eachOwner(storage.Log, l.loadState); err != nil {
		return err
	}
	l.durableSeq.Store(l.header.seq)
	return errors.Join(l.eachOwner(storage.Clocks, l.loadClock), l.eachOwner(storage.Edits, l.loadEdition), l.loadErasures())
}

func (l *Log) eachOwner(space storage.Space, visit func(owner uint64, record []byte) error) error {
	owners, err := l.store.Owners(space)
	if err != nil {
		return err
	}
	for _, owner := range owners {
		record, found, err := l.store.Get(storage.Key{Space: space, Owner: owner})
		if err == nil && found {
			err = visit(owner, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l *Log) loadState(owner uint64, record []byte) error {
	d := column.NewDecoder(record)
	if owner == headerKey.Owner {
		l.header = header{seq: d.Uint(), wall: d.Int(), lastClock: d.Uint()}
		return d.Err()
	}
	s := l.streams[catalog.ID(owner)]
	if s == nil {
		return errors.New("a stream has state but no definition")
	}
	s.working = StreamState{Newest: d.Int(), Advanced: d.Int(), Dropped: d.Int(), Appended: d.Uint()}
	if d.More() { // format 1 ends here
		s.working.Erasures = d.Uint()
	}
	s.durable = s.working
	return d.Err()
}

func (l *Log) loadClock(owner uint64, record []byte) error {
	d := column.NewDecoder(record)
	stored := Head{Position: d.Position(), Late: d.Uint(), LastLate: d.Uint()}
	clock := &Clock{log: l, id: owner, working: stored}
	for range d.Count() {
		// A subscription's clock can outlive a stream. No pattern resumes it, so Sweep drops it.
		if s := l.streams[catalog.ID(d.Uint())]; s != nil {
			clock.streams = append(clock.streams, s)
		}
	}
	clock.working = l.next(clock)
	clock.working.Time = stored.Time // only a commit moves it
	clock.durable = clock.working
	l.register(clock)
	return d.Err()
}
