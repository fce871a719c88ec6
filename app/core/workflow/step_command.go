package workflow

import (
	"errors"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/shell"
)

// Command runs a command line in the run's workspace.
var Command = &StepType{
	Name: "command", Label: "Run a command", Icon: "terminal", Queue: BuildQueue, Workspace: true,
	About: "Runs a command line in the workspace.", Gist: []string{"command"},
	Fields: []field.Field{
		{Name: "command", Required: true, Template: true, Outward: true, Form: field.Form{Long: true, Code: true, Example: "npm ci && npm test"}, Help: "Give the command line, for bash. A placeholder is always one value, never code."},
		{Name: "workdir", Template: true, Strict: true, Form: field.Form{Label: "Folder"}, Help: "The folder of the workspace to run it in."},
		{Name: "env", Kind: field.Map, Item: &field.Field{}, Template: true, Outward: true, Form: field.Form{Label: "Environment"}, Help: "Variables to add to its environment."},
		{Name: "expectExit", Kind: field.List, Item: &field.Field{Kind: field.Integer, Max: 255}, Form: field.Form{Label: "Expected exit codes", Group: more}, Help: "The exit codes that mean success; 0 if empty."},
	},
	output: gives(field.Field{Name: "exitCode", Kind: field.Integer}, field.Field{Name: "stdout"}, field.Field{Name: "stderr"},
		field.Field{Name: "timedOut", Kind: field.Bool}, field.Field{Name: "durationMs", Kind: field.Integer}, field.Field{Name: "truncated", Kind: field.Bool}),
	sideEffects: always,
	check:       checkShell,
}

// checkShell refuses a placeholder where the shell would not take it as one word of data.
func checkShell(c *compiler, s *Step, at problem.Path) {
	if text := s.Templates["command"].Template(); text != nil {
		var line shell.Line
		// What doesn't parse with every branch of its tags taken may still do so once it is rendered.
		if _, err := line.Script(text.Outline(line.Mark(""))); err != nil && !errors.Is(err, shell.ErrSyntax) {
			c.Errorf(at.Key("command"), "%v", err)
		}
	}
	for _, name := range s.Block.Object("env").Keys() {
		if !VariableName.MatchString(name) {
			c.Errorf(at.Key("env", name), "must be named with %s", VariableName.Rule)
		}
	}
}

// VariableName is what a variable of a command's env may be called.
var VariableName = field.NewPattern(`[A-Za-z_][\w.-]*`, "letters, digits and _, and no placeholder")
