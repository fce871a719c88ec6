package tool

import (
	"fmt"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// jsonTypes maps the type of a workflow's input to its type in a JSON Schema.
var jsonTypes = map[string]string{
	"string":   "string",
	"text":     "string",
	"dropdown": "string",
	"number":   "number",
	"boolean":  "boolean",
	"object":   "object",
	"array":    "array",
}

// FromWorkflow describes a workflow as a tool, with its inputs as the parameters.
func FromWorkflow(stored resource.Stored) Tool {
	properties := value.NewObject()
	var required []string
	for _, input := range stored.Workflow.Inputs {
		properties.Set(input.Name, inputSchema(input))
		if input.Required && input.Default == nil {
			required = append(required, input.Name)
		}
	}
	return Tool{
		ID:          workflow.WorkflowTool + stored.Name,
		Description: strings.TrimSpace(fmt.Sprintf("Runs the workflow %s. %s", stored.Name, stored.Description)),
		Parameters:  Parameters(properties, required...),
		Workflow:    stored.Name,
		Check: func(arguments *value.Object) error {
			// A run would drop an unknown input, and whoever approved the call would not know.
			known := properties.Keys()
			if unknown := arguments.Without(known...).Keys(); len(unknown) > 0 {
				return fmt.Errorf("there is no input %q%s", value.Shorten(unknown[0], 80), problem.Suggest(unknown[0], known))
			}
			_, err := stored.Workflow.Bind(arguments)
			return err
		},
	}
}

func inputSchema(input workflow.Input) *value.Object {
	schema := value.NewObject()
	if jsonType, ok := jsonTypes[input.Type]; ok {
		schema.Set("type", jsonType)
	}
	if input.Description != "" {
		schema.Set("description", input.Description)
	}
	if input.IsFile() {
		schema = fileSchema(input.Description)
	}
	if len(input.Options) > 0 {
		schema.Set("enum", value.List(input.Options))
	}
	if input.Default != nil {
		schema.Set("default", input.Default)
	}
	return schema
}

// fileSchema describes the value that stands for a file.
func fileSchema(description string) *value.Object {
	members := value.NewObject()
	for _, member := range file.Shape.Fields {
		jsonType := "string"
		if member.Kind == field.Integer {
			jsonType = "integer"
		}
		members.Set(member.Name, value.NewObject("type", jsonType))
	}
	schema := Parameters(members, members.Keys()...)
	const how = "A stored file. Pass on, unchanged, the value that POST /api/v1/files or an earlier result gave for it."
	schema.Set("description", strings.TrimSpace(description+" "+how))
	return schema
}
