package template_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"

	"millrace/app/core/template"
	"millrace/app/core/value"
)

func testdata(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func corpus(t testing.TB) (templates []string, data *value.Object) {
	for line := range strings.Lines(testdata(t, "templates.txt")) {
		templates = append(templates, strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "⏎", "\n"))
	}
	data, err := value.JSON(testdata(t, "data.json")).Object()
	if err != nil {
		t.Fatal(err)
	}
	return templates, data
}

// The answers come from the real Nunjucks, which "make generate" runs.
func TestAgreesWithNunjucks(t *testing.T) {
	templates, data := corpus(t)
	var answers []string
	if err := json.Unmarshal([]byte(testdata(t, "answers.json")), &answers); err != nil {
		t.Fatal(err)
	}
	if len(answers) != len(templates) {
		t.Fatalf("%d answers for %d templates", len(answers), len(templates))
	}
	for i, source := range templates {
		parsed, err := template.Parse(source)
		if err != nil {
			t.Errorf("%s: %v", source, err)
			continue
		}
		got, err := parsed.Text(&template.Scope{Roots: data})
		if got != answers[i] || err != nil {
			t.Errorf("%s\n got %q, %v\nwant %q", source, got, err, answers[i])
		}
	}
}

// FuzzTemplate checks that no source makes the parser or any renderer panic, or give a value that is no JSON.
func FuzzTemplate(f *testing.F) {
	templates, data := corpus(f)
	for _, source := range templates {
		f.Add(source)
	}
	f.Add(`{{ "2030-01-31" | dateAdd(1, "month") | date("%F [at] HH", "Asia/Tokyo") }}` +
		`{{ fleet | map("name") | concat(1) | dump | fromjson }}`)
	f.Fuzz(func(t *testing.T, source string) {
		scope := func() *template.Scope { return &template.Scope{Roots: data} }
		if condition, err := template.ParseCondition(source); err == nil {
			_, _ = condition.Holds(scope())
		}
		parsed, err := template.Parse(source)
		if err != nil {
			return
		}
		_, _ = parsed.URL(scope())
		_ = parsed.CheckJSON()
		tree, _, _ := parsed.JSON(scope())
		if v, err := parsed.Value(scope()); err == nil && !json.Valid([]byte(value.Encode([]any{v, tree}))) {
			t.Errorf("%q gave %s", source, value.Encode(v))
		}
	})
}
