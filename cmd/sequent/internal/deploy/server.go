package deploy

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/sequentdb/sequent/cmd/sequent/internal/client"
	"github.com/sequentdb/sequent/cmd/sequent/internal/rules"
	"github.com/sequentdb/sequent/sql/connector"
	"github.com/sequentdb/sequent/sql/syntax"
)

// object is something that the server has.
type object struct {
	*rules.Definition
	// digests has one for each secret of a source or sink.
	digests map[string]string
}

// database is what a server has in one, as far as the user may see it.
type database struct {
	name, create string
	objects      []*object
	// hidden names those whose definitions the user may not read.
	hidden []string
	// relations has the names of its streams and patterns in small letters.
	relations map[string]bool
}

// readServer returns every database by its name in small letters, without its tables and views.
func readServer(ctx context.Context, conn *sql.Conn) (map[string]*database, error) {
	names, err := client.Rows(ctx, conn, "SHOW DATABASES")
	if err != nil {
		return nil, err
	}
	databases := map[string]*database{}
	for _, row := range names {
		if name := strings.ToLower(row[0]); name != "information_schema" && name != "mysql" {
			databases[name] = &database{name: row[0], relations: map[string]bool{}}
		}
	}
	for _, kind := range []rules.Kind{rules.Stream, rules.Pattern, rules.Source, rules.Sink} {
		digests := "option_digests"
		if kind == rules.Stream || kind == rules.Pattern {
			digests = "NULL"
		}
		rows, err := client.Rows(ctx, conn, fmt.Sprintf("SELECT DISTINCT schema_name, name, definition, %s FROM information_schema.%ss", digests, kind))
		if err != nil {
			return nil, fmt.Errorf("reading the server's %ss: %w", kind, err)
		}
		for _, row := range rows {
			if db := databases[strings.ToLower(row[0])]; db != nil {
				if err := db.add(kind, row[1], row[2], row[3]); err != nil {
					return nil, err
				}
			}
		}
	}
	return databases, nil
}

func (db *database) add(kind rules.Kind, name, text, digests string) (err error) {
	if kind == rules.Stream || kind == rules.Pattern {
		db.relations[strings.ToLower(name)] = true
	}
	if text == "" {
		db.hidden = append(db.hidden, string(kind)+" "+name)
		return nil
	}
	o := &object{}
	if o.Definition, err = rules.Of(text); err == nil && digests != "" {
		err = json.Unmarshal([]byte(digests), &o.digests)
	}
	db.objects = append(db.objects, o)
	return err
}

// counter is a table's state, and no part of its definition.
var counter = regexp.MustCompile(`(?m)^(\) ENGINE=\w+) AUTO_INCREMENT=\d+`)

func showCreate(ctx context.Context, conn *sql.Conn, kind rules.Kind, database, name string) (string, error) {
	rows, err := client.Rows(ctx, conn, fmt.Sprintf("SHOW CREATE %s %s.%s", kind, syntax.Backquote(database), syntax.Backquote(name)))
	if err != nil {
		return "", err
	}
	return counter.ReplaceAllString(rows[0][1], "$1"), nil
}

// readTables adds the tables and views.
func (db *database) readTables(ctx context.Context, conn *sql.Conn) error {
	created, err := client.Rows(ctx, conn, "SHOW CREATE DATABASE "+syntax.Backquote(db.name))
	if err != nil {
		return err
	}
	db.create = created[0][1]
	rows, err := client.Rows(ctx, conn, "SHOW FULL TABLES FROM "+syntax.Backquote(db.name))
	for _, row := range rows {
		if err != nil || db.relations[strings.ToLower(row[0])] {
			continue
		}
		kind := rules.Table
		if row[1] == "VIEW" {
			kind = rules.View
		}
		var text string
		if text, err = showCreate(ctx, conn, kind, db.name, row[0]); err == nil || isDenied(err) {
			err = db.add(kind, row[0], text, "")
		}
	}
	return err
}

func isDenied(err error) bool {
	const onDatabase, onTable, onServer = 1044, 1142, 1227
	code, _ := client.Refusal(err)
	return code == onDatabase || code == onTable || code == onServer
}

func (db *database) definitions() (definitions []*rules.Definition) {
	for _, o := range db.objects {
		definitions = append(definitions, o.Definition)
	}
	return definitions
}

// qualifiers returns the names that stand before a dot, in small letters.
func qualifiers(definitions []*rules.Definition) (names []string) {
	for _, d := range definitions {
		for i, t := range d.Rest() {
			if t.Is(".") && i > 0 {
				names = append(names, strings.ToLower(d.Rest()[i-1].Value()))
			}
		}
	}
	return names
}

// related returns a database, if it exists, and the others that it or some files name, or that name it.
func related(ctx context.Context, conn *sql.Conn, databases map[string]*database, target string, files []*rules.Definition) (found []*database, err error) {
	target = strings.ToLower(target)
	pending := append([]string{target}, qualifiers(files)...)
	for name, db := range databases {
		if slices.Contains(qualifiers(db.definitions()), target) {
			pending = append(pending, name)
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		db := databases[pending[0]]
		if db == nil || slices.Contains(found, db) {
			continue
		}
		if err := db.readTables(ctx, conn); err != nil {
			return nil, err
		}
		found, pending = append(found, db), append(pending, qualifiers(db.definitions())...)
	}
	return found, nil
}

// mirror gives a scratch server the definitions of some databases. It leaves out one that no longer works, such as a view of a dropped table.
func mirror(ctx context.Context, scratch *rules.Scratch, databases []*database) error {
	scratch.Rewrite = func(name, value string) (string, error) {
		if value == connector.Secret {
			return rules.StandIn(name), nil
		}
		return strings.ReplaceAll(value, connector.Secret, "hidden"), nil
	}
	var all []*rules.Definition
	for _, db := range databases {
		if err := scratch.Exec(ctx, "DROP DATABASE IF EXISTS "+syntax.Backquote(db.name)); err != nil {
			return err
		}
		if err := scratch.Exec(ctx, db.create); err != nil {
			return err
		}
		for _, o := range db.objects {
			o.Database = db.name
			all = append(all, o.Definition)
		}
	}
	rules.Settle(ctx, rules.InOrder(all), func(d *rules.Definition) error {
		if err := scratch.Exec(ctx, "USE "+syntax.Backquote(d.Database)); err != nil {
			return err
		}
		return scratch.Exec(ctx, d.Statement("CREATE"))
	})
	return ctx.Err()
}
