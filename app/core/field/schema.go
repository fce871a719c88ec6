package field

import (
	"millrace/app/core/value"
)

// Schema is the JSON Schema of an object with these fields, for editors. It is
// as strict as Checker about names, and allows the spellings that Convert does
// only where they are common, such as a number for text.
func Schema(fields []Field) *value.Object {
	properties, required := value.NewObject(), []any{}
	for _, f := range fields {
		properties.Set(f.Name, f.Schema())
		if f.Required {
			required = append(required, f.Name)
		}
	}
	return value.NewObject("type", "object", "properties", properties, "required", required, "additionalProperties", false)
}

// Schema is the JSON Schema of the field's value.
func (f Field) Schema() *value.Object {
	schema := f.typeSchema()
	var others []any
	switch {
	case f.Single:
		others = []any{f.Item.Schema()}
	case f.Shorthand != "" || f.Template && (f.Kind == Number || f.Kind == Choice):
		others = []any{value.NewObject("type", "string")}
	}
	if others != nil {
		schema = value.NewObject("anyOf", append([]any{schema}, others...))
	}
	if f.Help != "" {
		schema.Set("description", f.Help)
	}
	if f.Default != nil {
		schema.Set("default", f.Default)
	}
	return schema
}

func (f Field) typeSchema() *value.Object {
	switch f.Kind {
	case Text:
		schema := value.NewObject("type", []any{"string", "number", "boolean"})
		if f.Pattern != nil && !f.Template {
			schema.Set("pattern", f.Pattern.String())
		}
		return schema
	case Number, Integer:
		schema := value.NewObject("type", map[Kind]string{Number: "number", Integer: "integer"}[f.Kind])
		if f.Max != 0 {
			schema.Set("minimum", value.Number(plain(f.Min)))
			schema.Set("maximum", value.Number(plain(f.Max)))
		}
		return schema
	case Bool:
		return value.NewObject("type", "boolean")
	case Choice:
		return value.NewObject("enum", value.List(f.Options))
	case Object:
		return Schema(f.Fields)
	case List:
		return value.NewObject("type", "array", "items", f.Item.Schema())
	case Map:
		return value.NewObject("type", "object", "additionalProperties", f.Item.Schema())
	default:
		return value.NewObject()
	}
}

// FromSchema is the shape that a JSON Schema promises, as far as it plainly does.
func FromSchema(name string, schema *value.Object) Field {
	f := Field{Name: name, Kind: Any}
	open := schema.Has("additionalProperties") && schema.Get("additionalProperties") != false
	switch kind := schema.Text("type"); {
	case open || schema.Has("allOf") || schema.Has("anyOf") || schema.Has("oneOf") || schema.Has("$ref"):
	case schema.Has("properties"):
		f.Kind = Object
		for key := range schema.Object("properties").All() {
			f.Fields = append(f.Fields, FromSchema(key, schema.Object("properties").Object(key)))
		}
	case kind == "array":
		f.Kind, f.Item = List, new(FromSchema("", schema.Object("items")))
	case kind == "string" || kind == "number" || kind == "integer" || kind == "boolean":
		f.Kind = Text
	}
	return f
}
