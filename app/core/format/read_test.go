package format_test

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"millrace/app/core/field"
	"millrace/app/core/format"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// read reads a file against an empty catalog, and returns its problems one to a line, without the file's name.
func read(text string) ([]*resource.Resource, string) {
	file := format.File{Name: "My Flow.yaml", Data: []byte(text)}
	resources, problems := format.Read([]format.File{file}, field.Known{Catalog: field.Catalog{}})
	var lines []string
	for _, p := range problems.All() {
		lines = append(lines, strings.TrimPrefix(p.String(), "My Flow.yaml:"))
	}
	return resources, strings.Join(lines, "\n")
}

// mustRead reads one resource that may name others, and has no other problem.
func mustRead(t rapid.TB, text string) *resource.Resource {
	t.Helper()
	resources, problems := format.Read([]format.File{{Name: "flow", Data: []byte(text)}}, field.Known{})
	if len(problems.All()) > 0 || len(resources) != 1 {
		t.Fatalf("%d resources, %v in\n%s", len(resources), problems.All(), text)
	}
	return resources[0]
}

// head is a workflow that ends just before the value of its only step.
const head = "start: a\nsteps:\n  - id: a\n    type: transform\n    transform:\n      value: "

// valueOf returns the value of the transform step "a" in a valid file.
func valueOf(t rapid.TB, text string) value.JSON {
	t.Helper()
	resources, problems := read(text)
	if problems != "" {
		t.Fatalf("%q: %s", text, problems)
	}
	return value.Encode(resources[0].Workflow.Step("a").Block.Get("value"))
}

func TestYAMLValues(t *testing.T) {
	for _, c := range []struct {
		yaml string
		want value.JSON
	}{
		{"[Yes, no, on, 2026-01-02, 12:30, true, ~, .inf]", `["Yes","no","on","2026-01-02","12:30",true,null,".inf"]`},
		{"[82025227314455255420001, 1.10, 1e3, +1, .5]", `[82025227314455255420001,1.10,1e3,1,0.5]`},
		{"[0x1F, 01234, 1_000, '7']", `[31,"01234","1_000","7"]`},
		{"{z: 1, a: 2, 3: x, true: y, null: z}", `{"z":1,"a":2,"3":"x","true":"y","null":"z"}`},
		{"[&b {p: 1, q: 2}, {<<: *b, q: 3}, !!str 12]", `[{"p":1,"q":2},{"q":3,"p":1},"12"]`},
		{"|\n        one # kept\n        ---\n        two\n", `"one # kept\n---\ntwo\n"`},
		{">-\n        12\n", `"12"`},
		{`"tab\t\u00e9 \"q\""`, `"tab\té \"q\""`},
		{"a\tb", `"a\tb"`},
		{"|-\n        ends in spaces  \n", `"ends in spaces  "`},
		{"Hello {{ run.id }} # a note", `"Hello {{ run.id }}"`},
	} {
		if got := valueOf(t, head+c.yaml); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.yaml, got, c.want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for _, clean := range []string{
		head + "|\n        Café\n        crème\n",
		`{
	"start": "a",
	"steps": [{"id": "a", "type": "transform", "transform": {"value": "Caf\u00e9\ncrème\n"}}]
}
`,
		`{
	"name": "Menu",
	"steps": [{"id": "a", "type": "transform", "config": {"value": "Caf\u00e9\ncrème\n"}}]
}
`,
		"tasks:\n  a:\n    uses: transform\n    value: |\n      Café\n      crème\n",
	} {
		want := value.Encode(mustRead(t, clean).Spec)
		little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
		big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(clean)
		for _, text := range []string{
			clean,
			"\uFEFF" + clean,
			little,
			big,
			strings.ReplaceAll(clean, "\n", "\r\n"),
			strings.ReplaceAll(clean, "\n", "\r"),
			"\n\n" + clean,
			"# note\n" + clean,
			"---\n# note\n" + clean + "...\n",
			"%YAML 1.2\n---\n" + clean + "---\n",
		} {
			if got := valueOf(t, text); got != `"Café\ncrème\n"` || value.Encode(mustRead(t, text).Spec) != want {
				t.Errorf("%q gave %s", text, got)
			}
		}
	}
}

func TestJSONMayHaveCommentsAndTrailingCommas(t *testing.T) {
	for _, text := range []string{
		`{"start": "a", /* another */ "steps": [{"id": "a", "type": "transform", "transform": {"value": "http://a.test", },},]}`,
		`{"steps": [/* another */ {"id": "a", "type": "transform", "config": {"value": "http://a.test", },},]}`,
		`{"tasks": {/* another */ "a": {"uses": "transform", "value": "http://a.test", },},}`,
	} {
		if got := valueOf(t, "// a note\n"+text+" // the end"); got != `"http://a.test"` {
			t.Errorf("%s gave %s", text, got)
		}
	}
}

func TestEveryProblemHasItsLine(t *testing.T) {
	const want = `2: metadata.name: "Bad Name" is not allowed; use up to 63 lower-case letters, digits, - and _
4: start: there is no step "frist"; did you mean "first"?
8: steps.0.http.metod: unknown field "metod"; did you mean "method"?
9: steps.0.http.apiCredential: warning: there is no ApiCredential named "desk" yet, and runs will fail here until there is
10: steps.0.http.url: the workflow declares no input "id"
11: spec.steps.0.http.url: the key "url" is already on line 10; remove one`
	for _, text := range []string{`kind: AgenticWorkflow
metadata: {name: Bad Name}
spec:
  start: frist
  steps:
    - {id: first, type: http,
      http: {
        metod: GET,
        apiCredential: desk,
        url: "/t/{{ inputs.id }}",
        url: again}}
`, `{"kind": "AgenticWorkflow",
"metadata": {"name": "Bad Name"},
"spec": {
  "start": "frist",
  "steps": [
    {"id": "first", "type": "http",
      "http": {
        "metod": "GET",
        "apiCredential": "desk",
        "url": "/t/{{ inputs.id }}",
        "url": "again"}}]}}`} {
		if _, got := read(text); got != want {
			t.Errorf("got\n%s", got)
		}
	}
}

func TestBrokenFiles(t *testing.T) {
	// Each line repeats the one before it eight times, so the file expands to far more than the limit.
	aliasBomb := "a0: &a0 [x, x, x, x, x, x, x, x]\n"
	for i := range 12 {
		aliasBomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 8))
	}
	for _, c := range []struct{ file, want string }{
		{"", "empty"},
		{"# only a note\n", "empty"},
		{"just words", "1: must be an object"},
		{"{\n\"start\": \"a\"\n\"steps\": []}", "3: this is not valid JSON"},
		{
			file: "{\"start\": \"a\"\n# note\n}",
			want: "2: this is not valid JSON (invalid character '#' after object value (expecting ',' or '}')): " +
				"a comment in JSON starts with //",
		},
		{"{\n“start”: 1}", "curly quotes"},
		{
			file: "```yaml\nstart: a\n```",
			want: "1: this is not valid YAML (found character that cannot start any token): remove the Markdown fence",
		},
		{
			file: "kind:\u00a0Model\nspec: {}",
			want: "1: this is not valid YAML (mapping values are not allowed in this context): there is a no-break space",
		},
		{"a: 1\nb: \"open\nc: 1\n", "2: this is not valid YAML"},
		{head + "{{ inputs.x }} and more", "put it in quotes"},
		{"a: &a [*a]", "limit of 100 levels"},
		{"a: &a {<<: *a}", "limit of 100 levels"},
		{"{\"start\": [\n", "ends too early"},
		{"start: a\nsteps:\n\t- id: a\n", "not tabs"},
		{head + "{{ inputs.x }}", "6: YAML reads a value that starts with {{"},
		{head + "Ticket #{{ run.id }}", "warning: YAML drops the rest"},
		{head + "*nowhere", "6: this is not valid YAML (unknown anchor"},
		{head + "!include other.yaml", "6: the tag !include"},
		{head + "caf\xe9", "6: this line is not UTF-8"},
		{head + strings.Repeat("[", 100_000), "limit of 100 levels"},
		{strings.Repeat("- ", 5000), "limit of 100 levels"},
		{`{"a": ` + strings.Repeat("[", 100_000), "limit of 100 levels"},
		{aliasBomb, "limit of 2 MiB"},
		{strings.Repeat("#", format.MaxBytes+1), "limit of 2 MiB"},
		{"start: a\nsteps: [" + strings.Repeat("1, ", 2001) + "]", "the limit is 2000"},
		{head + "1\n---\n" + head + "2", `8: the AgenticWorkflow "my-flow" is already defined at My Flow.yaml:1`},
		{"kind: Modle\nmetadata: {name: m}\nspec: {}", `1: kind: can't be "Modle"; did you mean "Model"?`},
		{
			file: "kind: Playbook\nmetadata: {name: p}\nspec: {flow: {nodes: [{id: a, ref: x}, {id: b, ref: x}]}}",
			want: "must be in the tree",
		},
	} {
		if _, got := read(c.file); !strings.Contains(got, c.want) {
			t.Errorf("%.60q\n got %.300s\nwant %s", c.file, got, c.want)
		}
	}
}

func TestResourcesMayReferToEachOther(t *testing.T) {
	resources, problems := read(`
kind: Model
metadata: {name: local}
spec: {provider: openai, model: tiny, apiCredential: server}
---
# An empty document doesn't end the file.
---
kind: ApiCredential
metadata: {name: server}
spec: {baseUrl: "http://models.test/v1", auth: {type: bearer, secret: " key-1234 \n"}}
`)
	if problems != "" || len(resources) != 2 {
		t.Fatalf("%d resources: %s", len(resources), problems)
	}
	credential := resources[1]
	if credential.Secret != "key-1234" {
		t.Errorf("the secret is %q", credential.Secret)
	}
	if spec := string(value.Encode(credential.Spec)); strings.Contains(spec, "key-1234") {
		t.Errorf("the secret is still in the spec: %s", spec)
	}
}

func TestNoProblemQuotesASecret(t *testing.T) {
	for _, auth := range []string{
		"hunter2-key",
		"[hunter2-key]",
		"{type: bearer, secret: [hunter2-key]}",
		`{type: bearer, secret: "hunter2-key\nmore"}`,
	} {
		_, problems := read("kind: ApiCredential\nmetadata: {name: c}\nspec: {baseUrl: 'https://a.test', auth: " + auth + "}")
		if problems == "" || strings.Contains(problems, "hunter2") {
			t.Errorf("%s: %q", auth, problems)
		}
	}
}

func TestJSONInsideYAMLReadsAsJSON(t *testing.T) {
	texts := rapid.StringOf(rapid.RuneFrom([]rune("ab1 :#-,'\"\\\n\t[]}&*!|>é😀")))
	rapid.Check(t, func(t *rapid.T) {
		key := "k" + texts.Draw(t, "key")
		items := []any{texts.Draw(t, "text"), value.Int(rapid.Int().Draw(t, "n"))}
		want := value.Encode(value.NewObject(key, items))
		if got := valueOf(t, head+string(want)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestAnyBytesGiveAResourceOrAProblem(t *testing.T) {
	pieces := rapid.SampledFrom([]string{
		"\n", "  ", "- ", ": ", "? ", "a", "steps", "kind", "spec",
		"{", "}", "[", "]", ",", `"`, "'", "&x ", "*x", "<<", "|", "!!str ", "#", "---", "%",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 30).Draw(t, "pieces"), "")
		if _, problems := read(text); problems == "" {
			t.Fatalf("%q was accepted", text)
		}
	})
}
