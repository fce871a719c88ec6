package workflow

import (
	"errors"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/shell"
)

// Command runs a command line in the run's workspace.
var Command = &StepType{
	Name:            "command",
	Label:           "Run a command",
	Icon:            "terminal",
	About:           "Runs a command line in the workspace.",
	Fields:          commandFields,
	SummaryFields:   []string{"command"},
	Queue:           BuildQueue,
	Outward:         true,
	Retryable:       true,
	UsesWorkspace:   true,
	RunsCommands:    true,
	AllowsSensitive: true,
	StreamsOutput:   true,
	output: objectOutput(
		field.Field{Name: "exitCode", Kind: field.Integer},
		field.Field{Name: "stdout"},
		field.Field{Name: "stderr"},
		field.Field{Name: "timedOut", Kind: field.Bool},
		field.Field{Name: "durationMs", Kind: field.Integer},
		field.Field{Name: "truncated", Kind: field.Bool},
	),
	sideEffects: always,
	check:       checkCommand,
}

var commandFields = []field.Field{
	{
		Name:     "command",
		Required: true,
		Template: true,
		Outward:  true,
		Help:     "Give the command line, for bash. A placeholder is always one value, never code.",
		Form:     field.Form{Multiline: true, Code: true, Example: "npm ci && npm test"},
	},
	{
		Name:     "workdir",
		Template: true,
		Strict:   true,
		Help:     "The folder of the workspace to run it in.",
		Form:     field.Form{Label: "Folder"},
	},
	{
		Name:     "env",
		Kind:     field.Map,
		Item:     &field.Field{},
		Template: true,
		Outward:  true,
		Help:     "Variables to add to its environment.",
		Form:     field.Form{Label: "Environment"},
	},
	{
		Name: "expectExit",
		Kind: field.List,
		Item: &field.Field{Kind: field.Integer, Max: 255},
		Help: "The exit codes that mean success; 0 if empty.",
		Form: field.Form{Label: "Expected exit codes", Group: moreGroup},
	},
}

// VariableName is what a variable in a command's env may be called.
var VariableName = field.NewPattern(`[A-Za-z_][\w.-]*`, "letters, digits and _, and no placeholder")

// checkCommand refuses a placeholder where the shell would not take it as one word of data.
func checkCommand(c *compiler, s *Step, at problem.Path) {
	if text := s.Templates["command"].Template(); text != nil {
		var line shell.Line
		_, err := line.Script(text.Outline(line.Mark("")))
		// The outline has every branch of the template's tags, so a syntax error in it may be gone once it is rendered.
		if err != nil && !errors.Is(err, shell.ErrSyntax) {
			c.Errorf(at.Key("command"), "%v", err)
		}
	}
	for _, name := range s.Block.Object("env").Keys() {
		if !VariableName.MatchString(name) {
			c.Errorf(at.Key("env", name), "must be named with %s", VariableName.Rule)
		}
	}
}
