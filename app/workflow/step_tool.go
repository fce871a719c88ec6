package workflow

import (
	"slices"
	"strings"

	"millrace/app/field"
	"millrace/app/problem"
)

// Tool calls one tool.
var Tool = &StepType{
	Name: "tool", Label: "Tool", Icon: "wrench",
	About: "Calls one tool, with no model.", Gist: []string{"tool"},
	Fields: []field.Field{
		{Name: "tool", Required: true, Pattern: field.NewPattern(`[\w.-]+/[\w./-]+`, "server/name, such as web_fetch/web_fetch"), Help: "Name the tool, as server/name."},
		{Name: "with", Kind: field.Map, Item: anything, Template: true, Outward: true, Form: field.Form{Label: "Arguments"}, Help: "The tool's arguments."},
	},
	sideEffects: always,
	check:       checkTool,
}

var builtInTools = []string{"web_fetch/web_fetch", "web_search/web_search"}

func checkTool(c *compiler, s *Step, at problem.Path) {
	tool := s.Block.Text("tool")
	name, isWorkflow := strings.CutPrefix(tool, "workflow/")
	if known := slices.Contains(builtInTools, tool) || isWorkflow && slices.Contains(c.Catalog[workflowKind], name); !known && tool != "" && c.Catalog != nil {
		c.Warnf(at.Key("tool"), "there is no tool %q yet, and runs will fail here until there is%s", tool, problem.Suggest(tool, builtInTools))
	}
}
