package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"
)

type backupCommand struct {
	File   string      `arg:"" help:"The file to write, which must not exist."`
	Client clientFlags `embed:""`
}

func (c *backupCommand) Run(ctx context.Context) error {
	db, err := c.Client.connect(ctx, "")
	if err != nil {
		return err
	}
	defer db.Close()
	file, err := os.OpenFile(c.File, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and a backup never overwrites; choose a new name", c.File)
	} else if err != nil {
		return err
	}
	size, err := download(ctx, db, file)
	if err = errors.Join(err, file.Sync(), file.Close()); err != nil {
		return errors.Join(err, os.Remove(c.File))
	}
	fmt.Printf("Wrote %s (%s).\n", c.File, humanize.Bytes(size))
	return nil
}

func download(ctx context.Context, db *sql.DB, w io.Writer) (size uint64, err error) {
	rows, err := db.QueryContext(ctx, "BACKUP")
	if err != nil {
		return 0, err
	}
	defer rows.Close()
	for rows.Next() {
		var piece sql.RawBytes
		if err := rows.Scan(&piece); err != nil {
			return 0, err
		}
		if _, err := w.Write(piece); err != nil {
			return 0, err
		}
		size += uint64(len(piece))
	}
	return size, rows.Err()
}
