package workflow

import (
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// The tools that need no server, and what the name of a workflow as a tool starts with.
const (
	WebFetch     = "web_fetch/web_fetch"
	WebSearch    = "web_search/web_search"
	WorkflowTool = "workflow/"
)

// SearchCredential is the one through which WebSearch reaches its engine.
const SearchCredential = "web-search"

// ToolKind is the key under which a catalog lists tools to suggest.
const ToolKind = "Tool"

const mcpServerKind = "McpServer"

// WorkspaceServer starts the names of the tools that an agent's workspace permissions give it.
const WorkspaceServer = "workspace"

// ReservedServers can't be the names of MCP servers.
var ReservedServers = []string{"workflow", "web_fetch", "web_search", WorkspaceServer}

// Tool calls one tool.
var Tool = &StepType{
	Name: "tool", Label: "Tool", Icon: "wrench", Queue: RequestQueue,
	About: "Calls one tool, with no model.", Gist: []string{"tool"},
	Fields: []field.Field{
		{Name: "tool", Required: true, Ref: ToolKind, Loose: true, Pattern: field.NewPattern(`[\w.-]+/[\w./-]+`, "server/name, such as "+WebFetch), Help: "Name the tool, as server/name."},
		{Name: "with", Kind: field.Map, Item: anything, Template: true, Outward: true, Form: field.Form{Label: "Arguments"}, Help: "The tool's arguments."},
	},
	output: toolOutput,
	// A workflow's own steps answer for what they do.
	sideEffects: func(block *value.Object) bool {
		server, _, _ := strings.Cut(block.Text("tool"), "/")
		return !slices.Contains(ReservedServers, server)
	},
	check: checkToolStep,
}

func toolOutput(block *value.Object) field.Field {
	switch block.Text("tool") {
	case WebFetch:
		return field.Field{Kind: field.Object, Fields: []field.Field{{Name: "content"}, {Name: "url"}}}
	case WebSearch:
		return field.Field{Kind: field.List, Item: &field.Field{Kind: field.Object, Fields: []field.Field{{Name: "title"}, {Name: "url"}, {Name: "snippet"}}}}
	default:
		return field.Field{Kind: field.Any}
	}
}

// CalledAsTool is the workflow that a tool step runs; "" for any other step.
func (s *Step) CalledAsTool() string {
	if name, ok := strings.CutPrefix(s.Block.Text("tool"), WorkflowTool); ok && s.Type == Tool {
		return name
	}
	return ""
}

func checkToolStep(c *compiler, s *Step, at problem.Path) {
	CheckTool(c.Checker, s.Block.Text("tool"), at.Key("tool"))
}

// CheckTool warns of a tool that the catalog doesn't have. What an MCP server offers is known only to the server.
func CheckTool(check field.Checker, tool string, at problem.Path) {
	switch server, name, _ := strings.Cut(tool, "/"); {
	case tool == "" || tool == WebFetch:
	case tool == WebSearch:
		check.Refer("ApiCredential", SearchCredential, at)
	case tool == WorkflowTool+"*":
		check.Errorf(at, "must name one workflow")
	case server+"/" == WorkflowTool:
		check.Refer(workflowKind, name, at)
	case server == WorkspaceServer:
		check.Errorf(at, "can't be listed; an Agent gets the workspace's tools by workspaceTools, workspaceWrites or workspaceCommands")
	case slices.Contains(ReservedServers, server):
		check.Errorf(at, "there is no tool %q; write %s/%[2]s", tool, server)
	default:
		check.Refer(mcpServerKind, server, at)
	}
}

// SuggestTools lists what the names of a catalog's tools are, or start with.
func SuggestTools(catalog field.Catalog) []string {
	tools := []string{WebFetch, WebSearch}
	for _, server := range catalog[mcpServerKind] {
		tools = append(tools, server+"/*")
	}
	for _, name := range catalog[workflowKind] {
		tools = append(tools, WorkflowTool+name)
	}
	return tools
}
