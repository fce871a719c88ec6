package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"millrace/app/api"
	"millrace/app/core/value"
)

type startCommand struct {
	Workflow string `arg:"" help:"The workflow's name or id."`
	Wait     bool   `help:"Wait for the run to end, and print its result instead of its id."`
	runFlags
	client
}

func (c *startCommand) Run(ctx context.Context) error {
	inputs, err := c.inputs()
	if err != nil {
		return err
	}
	var r api.Run
	body := strings.NewReader(string(value.Encode(value.NewObject("inputs", inputs))))
	path := "/workflows/" + url.PathEscape(c.Workflow) + "/runs"
	if err := c.call(ctx, http.MethodPost, path, "application/json", body, &r); err != nil {
		return err
	}
	taken, _ := value.JSON(r.Inputs).Object()
	for _, name := range inputs.Without(taken.Keys()...).Keys() {
		fmt.Fprintf(os.Stderr, "warning: the workflow has no input %q, so it was dropped\n", name)
	}
	switch {
	case c.Wait:
		return c.await(ctx, r)
	case c.JSON:
		return printJSON(r)
	default:
		fmt.Println(r.ID)
		return nil
	}
}

func (c *startCommand) await(ctx context.Context, r api.Run) error {
	fmt.Fprintln(os.Stderr, "Waiting for run", r.ID)
	id := r.ID
	for !r.Status.Ended() {
		if err := c.get(ctx, "/runs/"+id+"?wait=30s", &r); err != nil {
			return fmt.Errorf("%w\nThe run goes on; see it with `millrace runs %s`", err, id)
		}
	}
	return printEnd(r, c.JSON)
}
