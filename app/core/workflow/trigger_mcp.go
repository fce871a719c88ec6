package workflow

import (
	"millrace/app/core/field"
)

// MCPTrigger offers a workflow as a tool to MCP clients.
var MCPTrigger = &TriggerType{
	Name:      "mcp",
	Label:     "MCP",
	FormLabel: "Tool for MCP clients",
	Fields:    []field.Field{enabledField(false, "Whether it is one of the tools at /mcp.")},
}

// MCP reports whether the workflow is offered as a tool.
func (t Triggers) MCP() bool { return t.Has(MCPTrigger) }
