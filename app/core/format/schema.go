package format

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Schema returns the JSON Schema of a file in the format, made from the same declarations that check it.
func Schema(format Format) *value.Object {
	var body *value.Object
	switch format {
	case Goagents:
		body = goagentsSchema()
	case Tasks:
		body = tasksSchema()
	default:
		body = nativeSchema()
	}
	schema := value.NewObject(
		"$schema", "http://json-schema.org/draft-07/schema#",
		"title", "A Millrace file in the "+string(format)+" format",
	)
	for key, v := range body.All() {
		schema.Set(key, v)
	}
	return schema
}

// schemaRef returns a reference to the part of the same schema at a JSON pointer.
func schemaRef(pointer string) *value.Object { return value.NewObject("$ref", "#"+pointer) }

func definitionRef(kind string) *value.Object { return schemaRef("/definitions/" + kind) }

// propertySchema returns the schema of an object whose named member has the given schema.
func propertySchema(name string, schema *value.Object) *value.Object {
	return value.NewObject("properties", value.NewObject(name, schema))
}

// property returns the schema that an object's schema has for one member.
func property(schema *value.Object, name string) *value.Object {
	return schema.Object("properties").Object(name)
}

// addCase makes a schema apply another to the objects whose named member has the given text.
func addCase(schema *value.Object, name, text string, then *value.Object) {
	condition := propertySchema(name, value.NewObject("const", text))
	condition.Set("required", []any{name})
	appendTo(schema, "allOf", value.NewObject("if", condition, "then", then))
}

// nativeSchema describes a resource in an envelope or, if the file has no kind, a workflow's spec.
func nativeSchema() *value.Object {
	definitions := value.NewObject()
	envelope := field.Schema(resource.EnvelopeFields)
	for _, kind := range resource.KindNames() {
		definitions.Set(kind, field.Schema(resource.KindOf(kind).Fields))
		addCase(envelope, "kind", kind, propertySchema("spec", definitionRef(kind)))
	}
	property(definitions.Object(resource.KindWorkflow), "steps").Set("items", nativeStepSchema())
	return value.NewObject(
		"if", value.NewObject("required", []any{"kind"}),
		"then", envelope,
		"else", definitionRef(resource.KindWorkflow),
		"definitions", definitions,
	)
}

func nativeStepSchema() *value.Object {
	typeField, _ := field.Find(workflow.Transform.StepFields(), "type") // It is the same for every step type.
	step := value.NewObject(
		"type", "object",
		"required", []any{"id", "type"},
		"properties", value.NewObject("type", typeField.Schema()),
	)
	for _, t := range workflow.StepTypes {
		schema := field.Schema(t.StepFields())
		if t.RunsWorkflow {
			property(schema, t.Name).Object("properties").Set("inline", definitionRef(resource.KindWorkflow))
		}
		if slices.ContainsFunc(t.Fields, func(f field.Field) bool { return f.Required }) {
			appendTo(schema, "required", t.Name)
		}
		addCase(step, "type", t.Name, schema)
	}
	return step
}

func goagentsSchema() *value.Object {
	schema := field.Schema(goagentsFields)
	node := property(schema, "steps").Object("items")
	for _, name := range nodeTypeNames() {
		addCase(node, "type", name, propertySchema("config", configSchema(name)))
	}
	return schema
}

// configSchema describes the config of a node type. It has each field under all of its spellings,
// so it can require only the fields that have a single one.
func configSchema(nodeType string) *value.Object {
	if nodeType == slackNode {
		return field.Schema(slackFields)
	}
	var fields []field.Field
	for _, f := range stepTypeOfNode(nodeType).Fields {
		names := spellings(f.Name)
		f.Required = f.Required && len(names) == 1
		for _, name := range names {
			f.Name = name
			fields = append(fields, f)
		}
	}
	return field.Schema(fields)
}

func tasksSchema() *value.Object {
	schema := field.Schema(tasksFields)
	tasks := property(schema, "tasks")
	tasks.Set("propertyNames", value.NewObject("pattern", workflow.IDPattern.String()))
	task := tasks.Object("additionalProperties")
	task.Object("properties").Set("workflow", schemaRef(""))
	property(task, "retries").Set("anyOf", []any{maxRetriesField.Schema(), field.Schema(retriesFields)})
	for _, key := range []string{"command", "run", "prompt", "agent", "tool", "uses"} {
		appendTo(task, "oneOf", value.NewObject("required", []any{key}))
	}
	return schema
}
