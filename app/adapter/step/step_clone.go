package step

import (
	"context"
	"fmt"
	"strings"

	"millrace/app/adapter/workspace"
	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func executeClone(ctx context.Context, x *execution) (run.Outcome, error) {
	args, err := x.gitArguments("repo", "ref", "path")
	if err != nil {
		return nil, err
	}
	clone := workspace.Clone{
		Repo:       args["repo"],
		Ref:        args["ref"],
		Path:       args["path"],
		Credential: x.Step.Block.Text(workflow.CredentialField),
		Key:        x.OwnKey,
	}
	credential, err := x.gitCredential(ctx, clone.Credential)
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	clone, err = x.Workspace.Clone(ctx, clone, int(x.Step.Block.Float("depth")), credential)
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	return x.done(value.NewObject("path", clone.Path, "commit", clone.Commit, "ref", clone.Ref), "")
}

// gitArguments renders the named fields as arguments for Git, each without the spaces around it.
func (x *execution) gitArguments(names ...string) (map[string]string, error) {
	args := map[string]string{}
	for _, name := range names {
		text, err := x.text(name)
		if err != nil {
			return nil, err
		}
		text = strings.TrimSpace(text)
		declared, _ := field.Find(x.Step.Type.Fields, name)
		if declared.Required && text == "" || strings.ContainsRune(text, 0) {
			return nil, fmt.Errorf("%s.%s came out empty, or with a NUL character; check its placeholders", x.Step.Type.Name, name)
		}
		args[name] = text
	}
	return args, nil
}

func (x *execution) gitCredential(ctx context.Context, name string) (*resource.Credential, error) {
	credential, err := x.maskingLookup.Credential(ctx, name)
	if err != nil {
		return nil, err
	}
	return workspace.ForGit(credential), nil
}
