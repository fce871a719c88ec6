package workflow

import "millrace/app/core/field"

// Push commits a clone's changes to a branch of its origin.
var Push = &StepType{
	Name:          "push",
	Label:         "Push changes",
	Icon:          "git-commit-horizontal",
	About:         "Commits the changes in a clone to a branch.",
	Fields:        pushFields,
	SummaryFields: []string{"branch"},
	Queue:         BuildQueue,
	Outward:       true,
	Retryable:     true,
	UsesWorkspace: true,
	output: objectOutput(
		field.Field{Name: "commit"},
		field.Field{Name: "branch"},
		field.Field{Name: "changed", Kind: field.Bool},
		field.Field{Name: "files", Kind: field.List, Item: anything},
	),
	sideEffects: always,
}

var pushFields = []field.Field{
	{
		Name:     "branch",
		Required: true,
		Template: true,
		Strict:   true,
		Help:     "Name the branch to push to.",
	},
	{
		Name:     "message",
		Required: true,
		Template: true,
		Strict:   true,
		Help:     "Give the commit's message.",
		Form:     field.Form{Multiline: true},
	},
	{
		Name:     "path",
		Template: true,
		Strict:   true,
		Help:     "Which clone, if there are several.",
		Form:     field.Form{Label: "Folder"},
	},
}
