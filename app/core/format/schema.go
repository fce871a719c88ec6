package format

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Schema is the JSON Schema of a file in the format, made from the same declarations that check it.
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
	schema := value.NewObject("$schema", "http://json-schema.org/draft-07/schema#", "title", "A Millrace file in the "+string(format)+" format")
	for key, v := range body.All() {
		schema.Set(key, v)
	}
	return schema
}

func ref(path string) *value.Object { return value.NewObject("$ref", "#"+path) }

// when applies a schema to the objects whose member has a value.
func when(member, is string, then *value.Object) *value.Object {
	return value.NewObject("if", value.NewObject("properties", value.NewObject(member, value.NewObject("const", is)), "required", []any{member}), "then", then)
}

func nativeSchema() *value.Object {
	definitions, envelope := value.NewObject(), field.Schema(resource.EnvelopeFields)
	for _, kind := range resource.Kinds {
		definitions.Set(kind, field.Schema(resource.SpecFields[kind]))
		spec := value.NewObject("properties", value.NewObject("spec", ref("/definitions/"+kind)))
		envelope.Set("allOf", append(envelope.List("allOf"), when("kind", kind, spec)))
	}
	spec := ref("/definitions/" + resource.KindWorkflow)
	typeField, _ := field.Find(workflow.Transform.StepFields(), "type")
	step := value.NewObject("type", "object", "required", []any{"id", "type"}, "properties", value.NewObject("type", typeField.Schema()))
	for _, t := range workflow.StepTypes {
		schema := field.Schema(t.StepFields())
		if t == workflow.Subworkflow {
			schema.Object("properties").Object(t.Name).Object("properties").Set("inline", spec)
		}
		if slices.ContainsFunc(t.Fields, func(f field.Field) bool { return f.Required }) {
			schema.Set("required", append(schema.List("required"), t.Name))
		}
		step.Set("allOf", append(step.List("allOf"), when("type", t.Name, schema)))
	}
	definitions.Object(resource.KindWorkflow).Object("properties").Object("steps").Set("items", step)
	return value.NewObject("if", value.NewObject("required", []any{"kind"}), "then", envelope, "else", spec, "definitions", definitions)
}

func goagentsSchema() *value.Object {
	schema := field.Schema(goagentsFields)
	node := schema.Object("properties").Object("steps").Object("items")
	for _, name := range nodeTypeNames() {
		config := configSchema(findNodeType(name).Fields)
		if name == "slack-send" {
			config = field.Schema(slackFields)
		}
		node.Set("allOf", append(node.List("allOf"), when("type", name, value.NewObject("properties", value.NewObject("config", config)))))
	}
	return schema
}

// configSchema has each field under all of its spellings, so it can require only those that have one.
func configSchema(fields []field.Field) *value.Object {
	var spelt []field.Field
	for _, f := range fields {
		names := spellings(f.Name)
		for _, name := range names {
			f.Name, f.Required = name, f.Required && len(names) == 1
			spelt = append(spelt, f)
		}
	}
	return field.Schema(spelt)
}

func tasksSchema() *value.Object {
	schema := field.Schema(tasksFields)
	tasks := schema.Object("properties").Object("tasks")
	tasks.Set("propertyNames", value.NewObject("pattern", workflow.IDPattern.String()))
	task := tasks.Object("additionalProperties")
	task.Object("properties").Set("workflow", ref(""))
	task.Object("properties").Object("retries").Set("anyOf", []any{retryCount.Schema(), field.Schema(attemptsFields)})
	for _, key := range []string{"command", "run", "prompt", "agent", "tool", "uses"} {
		task.Set("oneOf", append(task.List("oneOf"), value.NewObject("required", []any{key})))
	}
	return schema
}
