package deploy

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/sequentdb/sequent/cmd/sequent/internal/rules"
	"github.com/sequentdb/sequent/sql/connector"
)

// Dump writes a file for each definition of a database, and returns their number. A secret becomes a
// variable of the environment, without which apply keeps the server's value.
func Dump(ctx context.Context, conn *sql.Conn, name, folder string) (written int, err error) {
	if present, err := rules.Find([]string{folder}, ".sql"); len(present) > 0 {
		return 0, fmt.Errorf("%s exists, and a dump never overwrites or mixes with other rules; remove the .sql files, or choose another folder", present[0])
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	databases, err := readServer(ctx, conn)
	if err != nil {
		return 0, err
	}
	db := databases[strings.ToLower(name)]
	if db == nil {
		return 0, fmt.Errorf("the server has no database %s that the user may see", name)
	}
	if err := db.readTables(ctx, conn); err != nil {
		return 0, err
	}
	if db.hidden != nil {
		return 0, fmt.Errorf("the user may not read the definition of %s", strings.Join(db.hidden, ", "))
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return 0, err
	}
	for _, o := range db.objects {
		text, err := o.asFile(db.name)
		if err == nil {
			err = writeNew(filepath.Join(folder, string(o.Kind)+"s"), o.Name, text+";\n")
		}
		if err != nil {
			return written, err
		}
		written++
	}
	return written, nil
}

var (
	notInVariable = regexp.MustCompile(`[^A-Z0-9]+`)
	notInFileName = regexp.MustCompile(`[^\pL\pN_-]+`)
)

func (o *object) asFile(database string) (string, error) {
	if o.Kind != rules.Source && o.Kind != rules.Sink {
		return o.Statement("CREATE"), nil
	}
	c, err := parseConnection(o.Definition, database)
	return c.text("CREATE", func(name, value string) string {
		if _, isSecret := o.digests[name]; isSecret {
			variable := notInVariable.ReplaceAllString(strings.ToUpper(fmt.Sprintf("%s_%s_%s", o.Kind, o.Name, name)), "_")
			return fmt.Sprintf("${%s:-%s}", variable, connector.Secret)
		}
		return rules.Escape(value)
	}), err
}

// writeNew keeps a name inside the folder, and numbers one that is taken.
func writeNew(folder, name, text string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	const longest = 48 // characters, each of up to four bytes
	name = fmt.Sprintf("%.*s", longest, notInFileName.ReplaceAllString(name, "_"))
	for n, suffix := 2, ""; ; n, suffix = n+1, fmt.Sprint("_", n) {
		file, err := os.OpenFile(filepath.Join(folder, name+suffix+".sql"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		if errors.Is(err, fs.ErrExist) {
			continue
		}
		if err != nil {
			return err
		}
		_, err = file.WriteString(text)
		return errors.Join(err, file.Close())
	}
}
