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
	v, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
	if err != nil {
		err = yaml.Unmarshal([]byte(text), &v)
	}
	if err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	return v
}

// compileSchema also holds the schema to the draft that it names.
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
	// Each slip replaces one text with another.
	for _, c := range []struct {
		format format.Format
		good   string
		slips  [][2]string
	}{
		{format.Native, tasksAsNative, [][2]string{
			{"type: tool", "type: tol"}, {"elseOf", "else_of"}, {"maxRounds: 3", "maxRounds: 0"}, {"id: only", "id: o o"}, {", command: {command: ./warm}", ""},
		}},
		{format.Native, "kind: Model\nmetadata: {name: m}\nspec: {provider: openai, model: tiny, apiCredential: c}", [][2]string{
			{"Model", "Agent"}, {"name: m", "name: M"},
		}},
		{format.Goagents, goagentsFile, [][2]string{
			{`"llm"`, `"lm"`}, {"depends_on", "needs"}, {"1h30m", "soon"}, {"workflow_id\": \"wf_order", "flow\": \"wf_order"}, {`"prompt": "Say why"`, ""}, {"channel", "room"},
		}},
		{format.Tasks, tasksFile, [][2]string{
			{"/v1", "/v2"}, {"else_of", "elseOf"}, {"retries: 2", "retries: two"}, {"run: ./warm, ", ""}, {"uses: transform", "uses: magic"}, {"warm:", "warm up:"},
		}},
	} {
		schema := compileSchema(t, c.format)
		if err := schema.Validate(decode(t, c.good)); err != nil {
			t.Errorf("%s: %v", c.format, err)
		}
		for _, slip := range c.slips {
			if schema.Validate(decode(t, strings.Replace(c.good, slip[0], slip[1], 1))) == nil {
				t.Errorf("%s accepts %q for %q", c.format, slip[1], slip[0])
			}
		}
	}
}
