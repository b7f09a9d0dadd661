package main

import (
	"fmt"

	"github.com/sequentdb/sequent/storage"
)

type restoreCommand struct {
	File string `arg:"" help:"A file that sequent backup wrote."`
	Data string `default:"sequent-data" placeholder:"DIR" help:"Data directory to make, which must be new or empty (default: ${default})."`
}

func (c *restoreCommand) Run() error {
	if err := storage.Restore(c.File, c.Data); err != nil {
		return err
	}
	fmt.Printf("Restored. Start it with: sequent serve --data %s\n", c.Data)
	return nil
}
