package format

import (
	"millrace/app/field"
	"millrace/app/resource"
	"millrace/app/value"
	"millrace/app/workflow"
)

// Schema is the JSON Schema of a file in the format, made from the same declarations that check it.
func Schema(format Format) *value.Object {
	var body *value.Object
	switch format {
	case Goagents:
		body = field.Schema(goagentsFields)
	case Tasks:
		body = field.Schema(tasksFields)
		body.Object("properties").Object("tasks").Object("additionalProperties").Object("properties").Set("workflow", ref(""))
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
		step.Set("allOf", append(step.List("allOf"), when("type", t.Name, schema)))
	}
	definitions.Object(resource.KindWorkflow).Object("properties").Object("steps").Set("items", step)
	return value.NewObject("if", value.NewObject("required", []any{"kind"}), "then", envelope, "else", spec, "definitions", definitions)
}
