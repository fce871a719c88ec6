package workflow

import "millrace/app/field"

// Command runs a command line in the run's workspace.
var Command = &StepType{
	Name: "command", Label: "Run a command", Icon: "terminal", Workspace: true,
	About: "Runs a command line in the workspace.", Gist: []string{"command"},
	Fields: []field.Field{
		{Name: "command", Required: true, Template: true, Outward: true, Form: field.Form{Long: true}, Help: "Give the command line."},
		{Name: "workdir", Template: true, Form: field.Form{Label: "Folder"}, Help: "The folder of the workspace to run it in."},
		{Name: "env", Kind: field.Map, Item: &field.Field{}, Template: true, Outward: true, Form: field.Form{Label: "Environment"}, Help: "Variables to add to its environment."},
		{Name: "expectExit", Kind: field.List, Item: &field.Field{Kind: field.Integer, Max: 255}, Form: field.Form{Label: "Expected exit codes", Group: more}, Help: "The exit codes that mean success; 0 if empty."},
	},
	output: gives(field.Field{Name: "exitCode", Kind: field.Integer}, field.Field{Name: "stdout"}, field.Field{Name: "stderr"},
		field.Field{Name: "timedOut", Kind: field.Bool}, field.Field{Name: "durationMs", Kind: field.Integer}, field.Field{Name: "truncated", Kind: field.Bool}),
	sideEffects: always,
	check:       checkShell,
}
