package step

import (
	"context"

	"millrace/app/adapter/workspace"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
)

func executePush(ctx context.Context, x *execution) (run.Outcome, error) {
	args, err := x.gitArguments("branch", "message", "path")
	if err != nil {
		return nil, err
	}
	push := workspace.Push{
		Branch:  args["branch"],
		Message: args["message"],
		Path:    args["path"],
		Key:     x.OwnKey,
		At:      x.Began,
	}
	findCredential := func(name string) (*resource.Credential, error) { return x.gitCredential(ctx, name) }
	pushed, err := x.Workspace.Push(ctx, push, findCredential)
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	output := value.NewObject(
		"commit", pushed.Commit,
		"branch", push.Branch,
		"changed", len(pushed.Files) > 0,
		"files", value.List(pushed.Files),
	)
	return x.done(output, "")
}
