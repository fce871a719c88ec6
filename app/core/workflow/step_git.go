package workflow

import (
	"millrace/app/core/field"
	"millrace/app/core/value"
)

// Clone puts a repository into the run's workspace.
var Clone = &StepType{
	Name: "clone", Label: "Clone a repository", Icon: "git-branch", Queue: BuildQueue, Workspace: true,
	About: "Puts a Git repository into the workspace.", Gist: []string{"repo", "ref"},
	Fields: []field.Field{
		{Name: "apiCredential", Required: true, Ref: "ApiCredential", Help: "Name the credential for the repository's host."},
		{Name: "repo", Required: true, Template: true, Strict: true, Pattern: field.NewPattern(`[^:@]+`, "a path on the credential's host, such as team/app.git, and not an address"), Form: field.Form{Label: "Repository", Example: "team/app.git"}, Help: "Give the repository's path on that host."},
		{Name: "ref", Template: true, Strict: true, Help: "A branch, tag or commit; by default the repository's own branch."},
		{Name: "path", Template: true, Strict: true, Form: field.Form{Label: "Folder"}, Help: "Where in the workspace to put it; by default at the top."},
		{Name: "depth", Kind: field.Integer, Default: value.Int(1), Max: 1e6, Help: "How many commits to fetch; 0 for all."},
	},
	output: gives(field.Field{Name: "path"}, field.Field{Name: "commit"}, field.Field{Name: "ref"}),
}

// Push commits a clone's changes to a branch of its origin.
var Push = &StepType{
	Name: "push", Label: "Push changes", Icon: "git-commit-horizontal", Queue: BuildQueue, Workspace: true,
	About: "Commits the changes in a clone to a branch.", Gist: []string{"branch"},
	Fields: []field.Field{
		{Name: "branch", Required: true, Template: true, Strict: true, Help: "Name the branch to push to."},
		{Name: "message", Required: true, Template: true, Strict: true, Form: field.Form{Long: true}, Help: "Give the commit's message."},
		{Name: "path", Template: true, Strict: true, Form: field.Form{Label: "Folder"}, Help: "Which clone, if there are several."},
	},
	output: gives(field.Field{Name: "commit"}, field.Field{Name: "branch"}, field.Field{Name: "changed", Kind: field.Bool},
		field.Field{Name: "files", Kind: field.List, Item: anything}),
	sideEffects: always,
}
