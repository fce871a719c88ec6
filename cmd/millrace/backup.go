package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"millrace/app"
	"millrace/app/service/backup"
)

type backupCommand struct {
	File string `arg:"" help:"The new file, such as millrace-monday.zip."`
	app.StoreSettings
}

func (c *backupCommand) Run(ctx context.Context) error {
	m, err := app.Backup(ctx, c.StoreSettings, c.File, os.Stderr)
	if err != nil {
		return err
	}
	source, found := c.FindKey(m.KeyFingerprint)
	if !found {
		source = "the server's MILLRACE_ENCRYPTION_KEY, or in encryption.key in its data folder"
	}
	fmt.Printf("Wrote %s (%s).\n\n", c.File, contents(m))
	fmt.Println("The encryption key is not in the backup, and a restored server won't start without it.")
	fmt.Printf("It is in %s. Keep a copy, apart from the backup.\n", source)
	return nil
}

type restoreCommand struct {
	File string `arg:"" help:"What millrace backup wrote."`
	app.StoreSettings
}

func (c *restoreCommand) Run(ctx context.Context) error {
	m, err := app.Restore(ctx, c.StoreSettings, c.File, os.Stderr)
	if err != nil {
		return err
	}
	fmt.Printf("Restored the data as it was at %s (%s).\n\n", m.TakenAt.UTC().Format(time.RFC3339), contents(m))
	if source, found := c.FindKey(m.KeyFingerprint); found {
		fmt.Printf("The encryption key in %s is the right one.\n", source)
	} else {
		fmt.Printf("A backup holds no encryption key, and this one's is not in %s.\n", source)
		fmt.Println("Before you serve, put the old server's encryption.key in the data folder, " +
			"or set MILLRACE_ENCRYPTION_KEY to its key.")
	}
	fmt.Println("Runs go on from that moment when a server starts, so stop the old one first.")
	return nil
}

func contents(m backup.Manifest) string {
	return fmt.Sprintf("resources: %d, runs: %d, people: %d", m.Rows("resources"), m.Rows("runs"), m.Rows("users"))
}
