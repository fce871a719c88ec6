package format_test

import (
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"
	"pgregory.net/rapid"

	"millrace/app/core/format"
	"millrace/app/core/value"
)

// decode reads a file as an editor would, without Millrace's own reader.
func decode(t rapid.TB, text string) any {
	t.Helper()
	if v, err := jsonschema.UnmarshalJSON(strings.NewReader(text)); err == nil {
		return v
	}
	var v any
	if err := yaml.Unmarshal([]byte(text), &v); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return v
}

// compileSchema compiles a format's schema, which also checks it against the version of JSON Schema that it names.
func compileSchema(t *testing.T, of format.Format) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("schema.json", decode(t, string(value.Encode(format.Schema(of))))); err != nil {
		t.Fatal(err)
	}
	schema, err := compiler.Compile("schema.json")
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func TestSchemasTellGoodFilesFromBad(t *testing.T) {
	// A mistake replaces one text in a good file with another.
	type mistake struct{ old, new string }
	for _, c := range []struct {
		format   format.Format
		good     string
		mistakes []mistake
	}{
		{
			format: format.Native,
			good:   tasksAsNative,
			mistakes: []mistake{
				{"type: tool", "type: tol"},
				{"elseOf", "else_of"},
				{"maxRounds: 3", "maxRounds: 0"},
				{"id: only", "id: o o"},
				{", command: {command: ./warm}", ""},
			},
		},
		{
			format:   format.Native,
			good:     "kind: Model\nmetadata: {name: m}\nspec: {provider: openai, model: tiny, apiCredential: c}",
			mistakes: []mistake{{"Model", "Agent"}, {"name: m", "name: M"}},
		},
		{
			format: format.Goagents,
			good:   goagentsFile,
			mistakes: []mistake{
				{`"llm"`, `"lm"`},
				{"depends_on", "needs"},
				{"1h30m", "soon"},
				{`workflow_id": "wf_order`, `flow": "wf_order`},
				{`"prompt": "Say why"`, ""},
				{"channel", "room"},
			},
		},
		{
			format: format.Tasks,
			good:   tasksFile,
			mistakes: []mistake{
				{"/v1", "/v2"},
				{"else_of", "elseOf"},
				{"retries: 2", "retries: two"},
				{"run: ./warm, ", ""},
				{"uses: transform", "uses: magic"},
				{"warm:", "warm up:"},
			},
		},
	} {
		schema := compileSchema(t, c.format)
		if err := schema.Validate(decode(t, c.good)); err != nil {
			t.Errorf("%s: %v", c.format, err)
		}
		for _, m := range c.mistakes {
			bad := strings.Replace(c.good, m.old, m.new, 1)
			if err := schema.Validate(decode(t, bad)); err == nil {
				t.Errorf("%s accepts %q for %q", c.format, m.new, m.old)
			}
		}
	}
}
