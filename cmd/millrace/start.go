package main

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"millrace/app/api"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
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
	if err := c.uploadFiles(ctx, inputs); err != nil {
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

// uploadFiles replaces each @PATH that is given for a file by the value of that file on the server.
func (c *startCommand) uploadFiles(ctx context.Context, inputs *value.Object) error {
	if inputs.Len() == 0 {
		return nil
	}
	declared, err := c.declaredInputs(ctx)
	if err != nil {
		return err
	}
	paths, err := findInputPaths(declared, inputs)
	if err != nil {
		return err
	}
	return paths.upload(ctx, &c.client, inputs)
}

// declaredInputs reads the inputs of the version that runs.
func (c *startCommand) declaredInputs(ctx context.Context) (workflow.Inputs, error) {
	path := "/workflows/" + url.PathEscape(c.Workflow)
	var w api.Resource
	if err := c.get(ctx, path, &w); err != nil {
		return nil, err
	}
	encoded := w.Spec
	if w.LiveVersion != nil && *w.LiveVersion != w.Version {
		var live api.Version
		if err := c.get(ctx, fmt.Sprintf("%s/versions/%d", path, *w.LiveVersion), &live); err != nil {
			return nil, err
		}
		encoded = live.Spec
	}
	spec, err := value.JSON(encoded).Object()
	if err != nil {
		return nil, fmt.Errorf("read the workflow's inputs: %w", err)
	}
	return workflow.CompileInputs(spec.Objects("inputs"), nil, &problem.List{}), nil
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
