package workflow

import (
	"errors"
	"path"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"millrace/app/core/field"
	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/app/core/shell"
	"millrace/app/core/value"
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
	output:          commandOutput,
	sideEffects:     always,
	check:           checkCommand,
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
		Name:     "stdin",
		Kind:     field.Any,
		Template: true,
		Outward:  true,
		Help:     "What it reads as its input: a text, a file's bytes, or any other value as JSON.",
		Form:     field.Form{Label: "Standard input", Group: moreGroup},
	},
	{
		Name:     "files",
		Kind:     field.List,
		Item:     &field.Field{Form: field.Form{Example: "out/*.pdf"}},
		Single:   true,
		Template: true,
		Strict:   true,
		Help:     "The files to keep afterwards as output.files: paths from its folder, with * and ** as wildcards.",
		Form:     field.Form{Label: "Output files", Group: moreGroup},
	},
	{
		Name: "expectExit",
		Kind: field.List,
		Item: &field.Field{Kind: field.Integer, Max: 255},
		Help: "The exit codes that mean success; 0 if empty.",
		Form: field.Form{Label: "Expected exit codes", Group: moreGroup},
	},
}

func commandOutput(block *value.Object) field.Field {
	members := []field.Field{
		{Name: "exitCode", Kind: field.Integer},
		{Name: "stdout"},
		{Name: "stderr"},
		{Name: "timedOut", Kind: field.Bool},
		{Name: "durationMs", Kind: field.Integer},
		{Name: "truncated", Kind: field.Bool},
	}
	if block.Has("files") {
		members = append(members, field.Field{Name: "files", Kind: field.List, Item: &file.Shape})
	}
	return field.Field{Kind: field.Object, Fields: members}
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
	for _, pattern := range field.Texts(s.Block.Get("files")) {
		checkFilePattern(c, pattern, s.Block.Has("workdir"), at.Key("files"))
	}
}

func checkFilePattern(c *compiler, pattern string, hasWorkdir bool, at problem.Path) {
	if field.HasPlaceholder(pattern) {
		return
	}
	if !doublestar.ValidatePattern(pattern) {
		c.Errorf(at, `%q has a bracket that is empty or not closed; write \ before one that is part of the name`, pattern)
	}
	isAbsolute := path.IsAbs(pattern) && !strings.HasPrefix(pattern, "/workspace/")
	if isAbsolute || !hasWorkdir && strings.HasPrefix(path.Clean(pattern), "../") {
		c.Errorf(at, "%q is outside the workspace; have the command write into its own folder", pattern)
	}
}
