package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strconv"
	"text/tabwriter"
	"time"

	"millrace/app/api"
	"millrace/app/core/run"
)

type runsCommand struct {
	ID       string `arg:"" optional:"" help:"A run to show with its steps."`
	Workflow string `help:"List only this workflow's runs."`
	Status   string `help:"List only runs with this status."`
	Limit    int    `default:"20" help:"How many to list, newest first."`
	JSON     bool   `name:"json" help:"Print JSON."`
	client
}

func (c *runsCommand) Run(ctx context.Context) error {
	if c.ID != "" {
		return c.show(ctx)
	}
	var list api.List[api.RunSummary]
	query := url.Values{"workflow": {c.Workflow}, "status": {c.Status}, "limit": {strconv.Itoa(c.Limit)}}
	if err := c.get(ctx, "/runs?"+query.Encode(), &list); err != nil {
		return err
	}
	if c.JSON {
		return printJSON(list)
	}
	if len(list.Items) == 0 {
		fmt.Fprintln(os.Stderr, "No runs. Start one with `millrace start WORKFLOW`.")
		return nil
	}
	return printRuns(list.Items...)
}

func (c *runsCommand) show(ctx context.Context) error {
	var r api.Run
	if err := c.get(ctx, "/runs/"+url.PathEscape(c.ID), &r); err != nil {
		return err
	}
	if c.JSON {
		return printJSON(r)
	}
	if err := printRuns(r.RunSummary); err != nil {
		return err
	}
	table := newTable("\nSTEP\tSTATUS\tATTEMPTS\tTOOK")
	for _, v := range r.Steps {
		fmt.Fprintf(table, "%s\t%s\t%d\t%s\n", v.ID, v.Status, v.Attempts, took(v.StartedAt, v.FinishedAt))
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if r.Error != nil {
		fmt.Println("\n" + printable(*r.Error))
	} else if r.Status == run.Completed {
		fmt.Println()
		printRunResult(r)
	}
	return nil
}

func printRuns(runs ...api.RunSummary) error {
	table := newTable("RUN\tWORKFLOW\tSTATUS\tTRIGGER\tSTARTED\tTOOK")
	for _, r := range runs {
		started := r.StartedAt.Local().Format(time.DateTime)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n",
			r.ID, r.Workflow, r.Status, r.Trigger, started, took(r.StartedAt, r.FinishedAt))
	}
	return table.Flush()
}

func newTable(header string) *tabwriter.Writer {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	return table
}
