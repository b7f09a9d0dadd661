package catalog

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The ways in which an edit is refused.
var (
	ErrExists   = errors.New("already exists")
	ErrNotFound = errors.New("does not exist")
	ErrInUse    = errors.New("is in use")
)

// Edit builds the next catalog. Its own Catalog shows the changes so far.
type Edit struct {
	*Catalog
	now     int64
	changed map[ID]bool
}

// Edit starts a change made at the time now. The catalog itself stays as it is.
func (c *Catalog) Edit(now int64) *Edit {
	next := &Catalog{byID: maps.Clone(c.byID), byName: maps.Clone(c.byName), header: c.header}
	return &Edit{Catalog: next, now: now, changed: map[ID]bool{}}
}

// Create gives a definition its id and adds it. The caller does not change it afterwards.
func (e *Edit) Create(d Definition) error {
	object := d.Base()
	if taken := e.byName[nameOfDefinition(d)]; taken != nil && !isFurtherLane(d) {
		return fmt.Errorf("%s %w", Describe(taken), ErrExists)
	}
	if _, isDatabase := d.(*Database); !isDatabase {
		database := Find[*Database](e.Catalog, "", object.Database)
		if database == nil {
			return fmt.Errorf("database `%s` %w", object.Database, ErrNotFound)
		}
		object.Database = database.Name
	}
	e.header.LastID++
	object.ID, object.Created = e.header.LastID, e.now
	return e.put(d)
}

// Replace puts a definition in the place of the one with its id. The name may differ.
func (e *Edit) Replace(d Definition) error {
	old := e.byID[d.Base().ID]
	if old == nil {
		return fmt.Errorf("%s %w", Describe(d), ErrNotFound)
	}
	if taken := e.byName[nameOfDefinition(d)]; taken != nil && taken != old && !isFurtherLane(d) {
		return fmt.Errorf("%s %w", Describe(taken), ErrExists)
	}
	e.remove(old)
	return e.put(d)
}

func (e *Edit) put(d Definition) error {
	for _, id := range d.Needs() {
		if e.byID[id] == nil {
			return fmt.Errorf("something that %s needs %w any more", Describe(d), ErrNotFound)
		}
	}
	e.index(d)
	e.changed[d.Base().ID] = true
	return nil
}

func (e *Edit) remove(d Definition) {
	delete(e.byID, d.Base().ID)
	if !isFurtherLane(d) {
		delete(e.byName, nameOfDefinition(d))
	}
	e.changed[d.Base().ID] = true
}

// Drop removes a definition, with a database all that is in it, and with a sink its lanes. It is
// refused while anything else needs what it would remove.
func (e *Edit) Drop(d Definition) error {
	current := e.byID[d.Base().ID]
	if current == nil {
		return fmt.Errorf("%s %w", Describe(d), ErrNotFound)
	}
	doomed := []Definition{current}
	switch d := current.(type) {
	case *Database:
		doomed = append(doomed, In[Definition](e.Catalog, d.Name)...)
	case *Sink:
		for _, lane := range e.Family(d) {
			doomed = append(doomed, lane)
		}
	}
	var lanes []*Sink
	for _, victim := range doomed {
		var users []Definition
		for _, user := range e.Dependents(victim.Base().ID) {
			switch {
			case slices.Contains(doomed, user):
			case isChosenByLike(user):
				lanes = append(lanes, user.(*Sink))
			default:
				users = append(users, user)
			}
		}
		if len(users) > 0 {
			return InUse(victim, users)
		}
	}
	for _, victim := range doomed {
		e.remove(victim)
	}
	for _, lane := range lanes {
		e.DropLane(lane)
	}
	return nil
}

// SetUsers stores the accounts and their grants.
func (e *Edit) SetUsers(users []byte) { e.header.Users = users }

// Changed returns the ids of what was created, replaced or dropped, in order.
func (e *Edit) Changed() []ID { return slices.Sorted(maps.Keys(e.changed)) }

// InUse returns the error for changing a definition that others need.
func InUse(d Definition, users []Definition) error { return &InUseError{Needed: d, Users: users} }

// ColumnInUse returns the error for dropping a column that something reads.
func ColumnInUse(stream *Stream, index int, user Definition) error {
	return &InUseError{Needed: stream, Column: stream.Columns[index].Name, Users: []Definition{user}}
}

// InUseError wraps ErrInUse.
type InUseError struct {
	Needed Definition
	// Column is set if only that is needed.
	Column string
	Users  []Definition
	// Unnamed tells that it has more users, which the reader may not know of.
	Unnamed bool
}

func (e *InUseError) Error() string {
	names := make([]string, len(e.Users))
	for i, user := range e.Users {
		names[i] = Describe(user)
		if other := user.Base().Database; other != e.Needed.Base().Database {
			names[i] += " in database `" + other + "`"
		}
	}
	if e.Unnamed {
		names = append(names, "something on which you have no privilege")
	}
	if e.Column != "" {
		return fmt.Sprintf("column `%s` of %s %v by %s; replace or drop that first", e.Column, Describe(e.Needed), ErrInUse, strings.Join(names, ", "))
	}
	return fmt.Sprintf("%s %v by %s; drop that first", Describe(e.Needed), ErrInUse, strings.Join(names, ", "))
}

func (e *InUseError) Unwrap() error { return ErrInUse }

// Describe names a definition in a message, such as "stream `quotes`".
func Describe(d Definition) string { return d.Kind() + " `" + d.Base().Name + "`" }
