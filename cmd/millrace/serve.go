package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	"millrace/app"
)

type serveCommand struct {
	app.Settings
	LogFormat string `env:"MILLRACE_LOG_FORMAT" enum:"text,json" default:"text" help:"How the log is written to standard error: text or json."`
	LogLevel  string `env:"MILLRACE_LOG_LEVEL" enum:"debug,info,warn,error" default:"info" help:"The least that is logged: debug, info, warn or error."`
}

func (c *serveCommand) logHandler() slog.Handler {
	var level slog.Level
	_ = level.UnmarshalText([]byte(c.LogLevel)) // The flag takes only its names.
	options := &slog.HandlerOptions{Level: level}
	if c.LogFormat == "json" {
		return slog.NewJSONHandler(os.Stderr, options)
	}
	return slog.NewTextHandler(os.Stderr, options)
}

func (c *serveCommand) Run(ctx context.Context) error {
	slog.SetDefault(slog.New(c.logHandler()))
	server, err := app.Serve(ctx, c.Settings, os.Stderr)
	if err != nil {
		return err
	}
	defer server.Close()
	limitHeap(c.Memory.SoftLimit())
	go manageHeap(ctx)
	fmt.Printf("Millrace is ready at %s\n", server.URL)
	if c.Retention > 0 {
		fmt.Printf("Runs are deleted %s after their end.\n", time.Duration(c.Retention))
	}
	if server.SetupURL != "" {
		fmt.Printf("\nOpen this link to create the admin account. It works once:\n\n    %s\n\n", server.SetupURL)
	}
	select {
	case err := <-server.Failed:
		return err
	case <-ctx.Done():
		fmt.Println("Stopping once the steps in progress have finished. Runs go on at the next start.")
		return nil
	}
}
