package main

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"os/user"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/app"
	"millrace/app/access"
	"millrace/app/api"
	"millrace/app/engine"
	"millrace/app/field"
	"millrace/app/format"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/value"
	"millrace/app/workflow"
)

const secretPrefix = "MILLRACE_SECRET_"

type runCommand struct {
	Files []string `arg:"" name:"file" help:"The first workflow in these files is run. The rest is what it uses."`
	runFlags
	app.RunSettings
}

func (c *runCommand) Run(ctx context.Context) error {
	files, err := readFiles(c.Files)
	if err != nil {
		return err
	}
	resources, err := c.readResources(files)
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
	inPlace := ""
	if !slices.ContainsFunc(resources, func(r *resource.Resource) bool { return r.Workflow != nil && r.Workflow.WantsOwnFolder() }) {
		if inPlace, err = os.Getwd(); err != nil {
			return err
		}
	}
	local, err := app.OpenTemporary(ctx, c.RunSettings, os.Stderr, nobodyToAsk, inPlace)
	if err != nil {
		return err
	}
	defer local.Close()

	caller := access.Caller{Tenant: local.Accounts.Default, Name: userName(), Role: access.Admin}
	id, err := launch(ctx, local, caller, resources, name, inputs)
	if err != nil {
		return err
	}
	ended, err := follow(ctx, local, caller, id)
	if err != nil {
		return err
	}
	// The database goes when this returns, so the error workflow has to be seen through first.
	if handler, err := local.Engine.Alert(ctx, id); err != nil && ctx.Err() == nil {
		fmt.Fprintln(os.Stderr, "The error workflow can't be started:", harmless(err.Error()))
	} else if handler != uuid.Nil {
		fmt.Fprintln(os.Stderr, "Starting the error workflow.")
		if _, err := follow(ctx, local, caller, handler); err != nil {
			return err
		}
	}
	return printEnd(api.NewRun(ended), c.JSON)
}

// readResources refuses bad files before a database is started for them. A
// credential without a secret takes it from the environment.
func (c *runCommand) readResources(files []format.File) ([]*resource.Resource, error) {
	resources, problems := format.Read(files, field.Known{Catalog: field.Catalog{workflow.SecretKind: slices.Collect(maps.Keys(secrets()))}, Env: c.EnvNames()})
	for _, r := range resources {
		if r.Kind != resource.KindCredential || r.Secret != "" || !resource.NeedsSecret(r.Spec) {
			continue
		}
		variable := secretPrefix + strings.ToUpper(strings.ReplaceAll(r.Name, "-", "_"))
		if r.Secret = strings.TrimSpace(os.Getenv(variable)); r.Secret == "" {
			missing := r.Origin
			missing.Message = fmt.Sprintf("the credential %q has no secret; set %s, or auth.secret", r.Name, variable)
			problems.Add(missing)
		}
	}
	printProblems(os.Stderr, problems.All())
	if problems.Failed() {
		return nil, exitCode(exitInvalid)
	}
	return resources, nil
}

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
		fmt.Fprintf(os.Stderr, "warning: the workflow has no input %q, so it is dropped%s\n", name, problem.Suggest(name, def.InputNames()))
	}
	inputs, err = def.Bind(inputs)
	return resources[first].Name, inputs, err
}

func launch(ctx context.Context, local *app.App, caller access.Caller, resources []*resource.Resource, name string, inputs *value.Object) (uuid.UUID, error) {
	if _, err := local.Catalog.Save(ctx, caller, resources); err != nil {
		return uuid.Nil, err
	}
	for name, plain := range secrets() {
		if err := local.Catalog.SetSecret(ctx, caller, name, plain); err != nil {
			return uuid.Nil, fmt.Errorf("%s%s: %w", secretPrefix, name, err)
		}
	}
	w, err := local.Catalog.Workflow(ctx, caller.Tenant, name)
	if err != nil {
		return uuid.Nil, err
	}
	return local.Engine.Launch(ctx, engine.Launch{Workflow: w, Inputs: inputs, Trigger: engine.Manual, By: &caller})
}

// secrets reads MILLRACE_SECRET_<NAME>.
func secrets() map[string]string {
	found := map[string]string{}
	for _, variable := range os.Environ() {
		name, plain, _ := strings.Cut(variable, "=")
		if name, ok := strings.CutPrefix(name, secretPrefix); ok && plain != "" {
			found[name] = plain
		}
	}
	return found
}

func userName() string {
	name := ""
	if u, err := user.Current(); err == nil {
		name = u.Username
	}
	return cmp.Or(name, "terminal")
}
