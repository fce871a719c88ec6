package step

import (
	"context"
	"errors"
	"strings"

	"millrace/app/adapter/workspace"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
)

// texts renders the named fields, each without the spaces around it.
func (x *execution) texts(fields map[string]*string) error {
	for _, f := range x.Step.Type.Fields {
		if into := fields[f.Name]; into != nil {
			text, err := x.text(f.Name)
			if *into = strings.TrimSpace(text); err != nil {
				return err
			} else if f.Required && *into == "" || strings.ContainsRune(text, 0) {
				return errors.New(x.Step.Type.Name + "." + f.Name + " came out empty, or with a NUL character; check its placeholders")
			}
		}
	}
	return nil
}

func (x *execution) gitCredential(ctx context.Context, name string) (*resource.Credential, error) {
	credential, err := x.lookup.Credential(ctx, name)
	if err != nil {
		return nil, err
	}
	return workspace.ForGit(credential), nil
}

func executeClone(ctx context.Context, x *execution) (run.Outcome, error) {
	clone := workspace.Clone{Credential: x.Step.Block.Text("apiCredential"), Key: x.Own}
	if err := x.texts(map[string]*string{"repo": &clone.Repo, "ref": &clone.Ref, "path": &clone.Path}); err != nil {
		return nil, err
	}
	credential, err := x.gitCredential(ctx, clone.Credential)
	if err == nil {
		clone, err = x.Workspace.Clone(ctx, clone, int(x.Step.Block.Float("depth")), credential)
	}
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	return x.done(value.NewObject("path", clone.Path, "commit", clone.Commit, "ref", clone.Ref), "")
}

func executePush(ctx context.Context, x *execution) (run.Outcome, error) {
	push := workspace.Push{Key: x.Own, At: x.Began}
	if err := x.texts(map[string]*string{"branch": &push.Branch, "message": &push.Message, "path": &push.Path}); err != nil {
		return nil, err
	}
	pushed, err := x.Workspace.Push(ctx, push, func(name string) (*resource.Credential, error) { return x.gitCredential(ctx, name) })
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	return x.done(value.NewObject("commit", pushed.Commit, "branch", push.Branch, "changed", len(pushed.Files) > 0, "files", value.List(pushed.Files)), "")
}
