package workflow

import (
	"millrace/app/field"
	"millrace/app/value"
)

// Clone puts a repository into the run's workspace.
var Clone = &StepType{
	Name: "clone", Label: "Clone a repository", Icon: "git-branch", Workspace: true,
	About: "Puts a Git repository into the workspace.", Gist: []string{"repo", "ref"},
	Fields: []field.Field{
		{Name: "apiCredential", Required: true, Ref: "ApiCredential", Help: "Name the credential for the repository's host."},
		{Name: "repo", Required: true, Template: true, Pattern: field.NewPattern(`[^:@]+`, "a path on the credential's host, such as team/app.git, and not an address"), Form: field.Form{Label: "Repository", Example: "team/app.git"}, Help: "Give the repository's path on that host."},
		{Name: "ref", Template: true, Help: "A branch, tag or commit."},
		{Name: "path", Template: true, Help: "Where in the workspace to put it."},
		{Name: "depth", Kind: field.Integer, Default: value.Int(1), Max: 1e6, Help: "How many commits to fetch."},
	},
	output: gives(field.Field{Name: "path"}, field.Field{Name: "commit"}, field.Field{Name: "ref"}),
}

// Push commits a clone's changes to a branch of its origin.
var Push = &StepType{
	Name: "push", Label: "Push changes", Icon: "git-commit-horizontal", Workspace: true,
	About: "Commits the changes in a clone to a branch.", Gist: []string{"branch"},
	Fields: []field.Field{
		{Name: "branch", Required: true, Template: true, Help: "Name the branch to push to."},
		{Name: "message", Required: true, Template: true, Form: field.Form{Long: true}, Help: "Give the commit's message."},
		{Name: "path", Template: true, Help: "Which clone, if there are several."},
	},
	output: gives(field.Field{Name: "commit"}, field.Field{Name: "branch"}, field.Field{Name: "changed", Kind: field.Bool},
		field.Field{Name: "files", Kind: field.List, Item: anything}),
	sideEffects: always,
}
