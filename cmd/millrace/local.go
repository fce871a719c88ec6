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

	"millrace/app"
	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/format"
	"millrace/app/core/resource"
	"millrace/app/core/workflow"
)

// These serve the commands that run files with no server.

const secretPrefix = "MILLRACE_SECRET_"

// readResources refuses bad files before a database is started for them. A credential
// without a secret takes it from the environment or else, if steps may be mocked, is left out.
func readResources(paths []string, settings app.FileSettings, mocked bool) ([]*resource.Resource, error) {
	files, err := readFiles(paths)
	if err != nil {
		return nil, err
	}
	known := field.Known{Catalog: field.Catalog{workflow.SecretKind: slices.Collect(maps.Keys(secrets()))}, Env: settings.EnvNames()}
	if mocked { // What a mocked step names need not be there.
		known.Catalog = nil
	}
	resources, problems := format.Read(files, known)
	resources = slices.DeleteFunc(resources, func(r *resource.Resource) bool {
		if r.Secret != "" || !resource.KindOf(r.Kind).NeedsSecret(r.Spec) {
			return false
		}
		variable := secretPrefix + strings.ToUpper(strings.ReplaceAll(r.Name, "-", "_"))
		if r.Secret = strings.TrimSpace(os.Getenv(variable)); r.Secret == "" {
			missing := r.Origin
			missing.Message, missing.Warning = fmt.Sprintf("the credential %q has no secret; set %s, or auth.secret", r.Name, variable), mocked
			if mocked {
				missing.Message += ", unless the steps that use it are mocked"
			}
			problems.Add(missing)
		}
		return r.Secret == ""
	})
	printProblems(os.Stderr, problems.All())
	if problems.Failed() {
		return nil, exitCode(exitInvalid)
	}
	return resources, nil
}

// openLocal starts an engine that has the resources, and the environment's secrets.
func openLocal(ctx context.Context, settings app.RunSettings, resources []*resource.Resource, nobodyToAsk string) (local *app.App, caller access.Caller, err error) {
	inPlace := ""
	if !slices.ContainsFunc(resources, func(r *resource.Resource) bool { return r.Workflow != nil && r.Workflow.WantsOwnFolder() }) {
		inPlace, err = os.Getwd()
	}
	if err == nil {
		local, err = app.OpenTemporary(ctx, settings, os.Stderr, nobodyToAsk, inPlace)
	}
	if err != nil {
		return nil, caller, err
	}
	caller = access.Caller{Tenant: local.Accounts.Default, Name: userName(), Role: access.Admin}
	if err = stock(ctx, local, caller, resources); err != nil {
		local.Close()
	}
	return local, caller, err
}

func stock(ctx context.Context, local *app.App, caller access.Caller, resources []*resource.Resource) error {
	for name, plain := range secrets() {
		if err := local.Catalog.SetSecret(ctx, caller, name, plain); err != nil {
			return fmt.Errorf("%s%s: %w", secretPrefix, name, err)
		}
	}
	_, err := local.Catalog.Save(ctx, caller, resources)
	return err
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
