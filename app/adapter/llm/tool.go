package llm

import "millrace/app/core/value"

// Tool describes a tool to a model.
type Tool struct {
	Name        string
	Description string
	// Parameters is the JSON Schema of the tool's arguments.
	Parameters *value.Object
}

// providerSchema returns the parameters without the top-level keywords that providers refuse.
// Millrace itself still checks each call against the whole schema.
func (t Tool) providerSchema() any {
	return withArrayItems(t.Parameters.Without("oneOf", "allOf", "anyOf", "enum", "not"))
}

// withArrayItems returns a copy of a schema in which every array has "items", which OpenAI requires.
func withArrayItems(schema any) any {
	switch schema := schema.(type) {
	case []any:
		copied := make([]any, len(schema))
		for i, element := range schema {
			copied[i] = withArrayItems(element)
		}
		return copied
	case *value.Object:
		copied := value.NewObject()
		for key, member := range schema.All() {
			copied.Set(key, withArrayItems(member))
		}
		if schema.Get("type") == "array" && !schema.Has("items") {
			copied.Set("items", value.NewObject())
		}
		return copied
	default:
		return schema
	}
}
