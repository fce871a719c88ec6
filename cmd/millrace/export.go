package main

import (
	"context"
	"fmt"
	"net/url"
	"os"

	"millrace/app/core/format"
	"millrace/app/core/value"
)

type exportCommand struct {
	Workflow string `arg:"" help:"The workflow's name or id."`
	Format   string `enum:",native,goagents,tasks" default:"" help:"native, goagents or tasks. By default goagents if that can say the workflow, and otherwise native."`
	client
}

func (c *exportCommand) Run(ctx context.Context) error {
	return c.get(ctx, "/workflows/"+url.PathEscape(c.Workflow)+"/export?format="+c.Format, os.Stdout)
}

type schemaCommand struct {
	Format format.Format `enum:"native,goagents,tasks" default:"native" help:"native, goagents or tasks."`
}

func (c *schemaCommand) Run() error {
	_, err := fmt.Println(value.Encode(format.Schema(c.Format)).Indented())
	return err
}
