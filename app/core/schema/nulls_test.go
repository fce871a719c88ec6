package schema

import (
	"testing"

	"millrace/app/core/value"
)

func TestOnlyTheNullsThatASchemaRefusesAreLeftOut(t *testing.T) {
	for _, test := range []struct{ source, given, want value.JSON }{
		{`{"properties": {"a": {"type": "string"}, "b": {"type": ["string", "null"]}}}`, `{"a":null,"b":null}`, `{"b":null}`},
		{`{"properties": {"a": {"anyOf": [{"type": "string"}, {"type": "null"}]}}}`, `{"a":null}`, `{"a":null}`},
		{`{"properties": {"a": {"properties": {"b": {"enum": [1]}}}}}`, `{"a":{"b":null}}`, `{"a":{}}`},
		{`{"additionalProperties": false}`, `{"a":null,"b":1}`, `{"b":1}`},
		{`{"properties": {"a": {"type": "file"}, "b": {"type": "null"}}}`, `{"a":null,"b":null}`, `{"b":null}`},
	} {
		source, _ := test.source.Object()
		given, _ := test.given.Object()
		if got := value.Encode(WithoutRefusedNulls(source, given)); got != test.want || value.Encode(given) != test.given {
			t.Errorf("%s: got %s, and what was given is now %s", test.source, got, value.Encode(given))
		}
	}
}
