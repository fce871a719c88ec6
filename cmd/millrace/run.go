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
	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/engine"
)

type runCommand struct {
	Files  []string `arg:"" name:"file" help:"The first workflow in these files is run. The rest is what it uses."`
	SaveTo string   `name:"save-to" default:"millrace-files" placeholder:"FOLDER" help:"Where the files that the run makes are saved. By default millrace-files."`
	runFlags
	app.RunSettings
}

func (c *runCommand) Run(ctx context.Context) error {
	resources, err := readResources(c.Files, c.FileSettings, false)
	if err != nil {
		return err
	}
	start, err := c.check(resources)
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

	id, err := start.launch(ctx, local, caller)
	if err != nil {
		return err
	}
	ended, err := follow(ctx, local, caller, id)
	if err != nil {
		return err
	}
	// An interrupted run has made files too. If they can't be saved, the result is still printed.
	keepErr := keepFiles(context.WithoutCancel(ctx), local.Files.Of(caller.Tenant.ID), ended, c.SaveTo)
	if err := runErrorWorkflow(ctx, local, caller, id); err != nil {
		return err
	}
	endErr := printEnd(api.NewRun(ended), c.JSON)
	if keepErr != nil {
		return keepErr
	}
	return endErr
}

// localStart is a start that has been checked. The files among its inputs have yet to be stored.
type localStart struct {
	workflow string
	inputs   *value.Object
	paths    inputPaths
}

func (s localStart) launch(ctx context.Context, local *app.App, caller access.Caller) (uuid.UUID, error) {
	w, err := local.Catalog.Workflow(ctx, caller.Tenant, s.workflow)
	if err != nil {
		return uuid.Nil, err
	}
	if err := s.paths.upload(ctx, local.Files.Of(caller.Tenant.ID), s.inputs); err != nil {
		return uuid.Nil, err
	}
	return local.Engine.Launch(ctx, engine.Launch{Workflow: w, Inputs: s.inputs, Trigger: run.TriggerManual, By: &caller})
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

// check finds the workflow to run and its inputs. It refuses bad ones before a database is started.
func (c *runCommand) check(resources []*resource.Resource) (localStart, error) {
	first := slices.IndexFunc(resources, func(r *resource.Resource) bool { return r.Workflow != nil })
	if first < 0 {
		return localStart{}, problem.New(problem.Invalid, "None of the files holds a workflow. Add the one to run.")
	}
	inputs, err := c.inputs()
	if err != nil {
		return localStart{}, err
	}
	def := resources[first].Workflow
	for _, name := range inputs.Without(def.InputNames()...).Keys() {
		hint := problem.Suggest(name, def.InputNames())
		fmt.Fprintf(os.Stderr, "warning: the workflow has no input %q, so it is dropped%s\n", name, hint)
	}
	paths, err := findInputPaths(def.Inputs, inputs)
	if err != nil {
		return localStart{}, err
	}
	for name := range paths {
		inputs.Set(name, file.File{}.Value()) // It stands in for the file until that has been stored.
	}
	inputs, err = def.Bind(inputs)
	return localStart{workflow: resources[first].Name, inputs: inputs, paths: paths}, err
}
