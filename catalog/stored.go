package catalog

import (
	"encoding/json"
	"fmt"
)

// HeaderID is the id under which the catalog stores what belongs to no definition.
const HeaderID ID = 0

// envelope is the stored form of a definition.
type envelope struct {
	Kind       string          `json:"kind"`
	Definition json.RawMessage `json:"definition"`
}

var blanks = map[string]func() Definition{
	"database": func() Definition { return &Database{} },
	"stream":   func() Definition { return &Stream{} },
	"pattern":  func() Definition { return &Pattern{} },
	"view":     func() Definition { return &View{} },
	"table":    func() Definition { return &Table{} },
	"source":   func() Definition { return &Source{} },
	"sink":     func() Definition { return &Sink{} },
}

// Encode returns the stored form of the definition with an id, or nil if there is none.
func (c *Catalog) Encode(id ID) ([]byte, error) {
	if id == HeaderID {
		return json.Marshal(c.header)
	}
	d := c.byID[id]
	if d == nil {
		return nil, nil
	}
	body, err := json.Marshal(d)
	if err != nil {
		return nil, err
	}
	return json.Marshal(envelope{Kind: d.Kind(), Definition: body})
}

// Decode returns the catalog whose records Encode wrote. No records give an empty one.
func Decode(records map[ID][]byte) (*Catalog, error) {
	c := &Catalog{byID: map[ID]Definition{}, byName: map[name]Definition{}}
	for id, record := range records {
		if err := c.decode(id, record); err != nil {
			return nil, fmt.Errorf("reading definition %d: %w", id, err)
		}
	}
	return c, nil
}

func (c *Catalog) decode(id ID, record []byte) error {
	if id == HeaderID {
		return json.Unmarshal(record, &c.header)
	}
	var stored envelope
	if err := json.Unmarshal(record, &stored); err != nil {
		return err
	}
	blank, known := blanks[stored.Kind]
	if !known {
		return fmt.Errorf("unknown kind %q", stored.Kind)
	}
	d := blank()
	if err := json.Unmarshal(stored.Definition, d); err != nil {
		return err
	}
	c.index(d)
	return nil
}
