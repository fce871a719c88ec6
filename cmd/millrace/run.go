package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"millrace/app/core/access"

	"github.com/google/uuid"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/engine"
)

type runCommand struct {
	Files []string `arg:"" name:"file" help:"The first workflow in these files is run. The rest is what it uses."`
	runFlags
	app.RunSettings
}

func (c *runCommand) Run(ctx context.Context) error {
	resources, err := readResources(c.Files, c.FileSettings, false)
	if err != nil {
		return err
	}
	name, inputs, err := c.check(resources)
	if err != nil {
		return err
	}
	nobodyToAsk := ""
	if !isTerminal(os.Stdin) {
		nobodyToAsk = "an approval needs a terminal to ask on. Run this in one, or on a server"
	}
	local, caller, err := openLocal(ctx, c.RunSettings, resources, nobodyToAsk)
	if err != nil {
		return err
	}
	defer local.Close()

	w, err := local.Catalog.Workflow(ctx, caller.Tenant, name)
	if err != nil {
		return err
	}
	id, err := local.Engine.Launch(ctx, engine.Launch{Workflow: w, Inputs: inputs, Trigger: run.TriggerManual, By: &caller})
	if err != nil {
		return err
	}
	ended, err := follow(ctx, local, caller, id)
	if err != nil {
		return err
	}
	if err := runErrorWorkflow(ctx, local, caller, id); err != nil {
		return err
	}
	return printEnd(api.NewRun(ended), c.JSON)
}

// runErrorWorkflow waits for the error workflow of a run that has one due, since the database goes when the command ends.
func runErrorWorkflow(ctx context.Context, local *app.App, caller access.Caller, failed uuid.UUID) error {
	id, err := local.Engine.StartErrorWorkflow(ctx, failed)
	if err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "The error workflow can't be started:", printable(err.Error()))
	}
	if id == uuid.Nil {
		return nil
	}
	fmt.Fprintln(os.Stderr, "Starting the error workflow.")
	_, err = follow(ctx, local, caller, id)
	return err
}

// check returns the name and the inputs of the workflow to run. It refuses bad ones before a database is started.
func (c *runCommand) check(resources []*resource.Resource) (name string, inputs *value.Object, err error) {
	first := slices.IndexFunc(resources, func(r *resource.Resource) bool { return r.Workflow != nil })
	if first < 0 {
		return "", nil, problem.New(problem.Invalid, "None of the files holds a workflow. Add the one to run.")
	}
	if inputs, err = c.inputs(); err != nil {
		return "", nil, err
	}
	def := resources[first].Workflow
	for _, name := range inputs.Without(def.InputNames()...).Keys() {
		hint := problem.Suggest(name, def.InputNames())
		fmt.Fprintf(os.Stderr, "warning: the workflow has no input %q, so it is dropped%s\n", name, hint)
	}
	inputs, err = def.Bind(inputs)
	return resources[first].Name, inputs, err
}
