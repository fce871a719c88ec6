package resource_test

import (
	"context"
	"slices"
	"strings"
	"testing"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

func object(t *testing.T, text string) *value.Object {
	t.Helper()
	o, err := value.JSON(text).Object()
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return o
}

func check(kind string, spec any, known field.Known) (*resource.Resource, *problem.List) {
	var problems problem.List
	r := &resource.Resource{Kind: kind}
	r.SetSpec(spec, field.Checker{List: &problems, Known: known})
	return r, &problems
}

// wantProblem fails unless there is exactly one problem and it begins with want or, if want is empty, there is none.
func wantProblem(t *testing.T, input string, problems *problem.List, want string) {
	t.Helper()
	all := problems.All()
	if want == "" && len(all) == 0 {
		return
	}
	if want == "" || len(all) != 1 || !strings.HasPrefix(all[0].String(), want) {
		t.Errorf("%s\n got %q\nwant %q", input, all, want)
	}
}

// specTest is a spec, and the beginning of its one problem. That is empty for a valid spec.
type specTest struct{ spec, want string }

func testSpecs(t *testing.T, kind string, tests []specTest) {
	t.Helper()
	for _, test := range tests {
		_, problems := check(kind, object(t, test.spec), field.Known{})
		wantProblem(t, test.spec, problems, test.want)
	}
}

func TestEnvelope(t *testing.T) {
	tests := []struct{ document, kind, want string }{
		{`{"kind": "Skill", "metadata": {"name": "workflow"}, "spec": {}}`, "Skill", ""},
		{`{"kind": "Skill", "metadata": {"name": "a"}}`, "", "spec: is required"},
		{`{"kind": "Skil", "metadata": {"name": "a"}, "spec": {}}`, "", "kind: "},
		{`{"kind": "Skill", "metadata": {"name": "A b"}, "spec": {}}`, "Skill", "metadata.name: "},
		{`{"kind": "McpServer", "metadata": {"name": "workflow"}, "spec": {}}`, "McpServer", "metadata.name: is that of built-in"},
	}
	for _, test := range tests {
		var problems problem.List
		r, _ := resource.Envelope(object(t, test.document), &problems)
		wantProblem(t, test.document, &problems, test.want)
		if r.Kind != test.kind {
			t.Errorf("%s: got the kind %q, want %q", test.document, r.Kind, test.kind)
		}
	}
}

func TestMaskingHearsOfTheSecretAndOfItsBasicForm(t *testing.T) {
	spec := object(t, `{"baseUrl": "https://a.test", "auth": {"type": "basic", "username": "ann"}}`)
	var lookup resource.Lookup = func(context.Context, string, string) (resource.Stored, error) {
		return resource.Stored{Spec: spec, Secret: "pw"}, nil
	}
	var masked []string
	credential, err := lookup.Masking(func(secret string) { masked = append(masked, secret) }).Credential(t.Context(), "c")
	if err != nil {
		t.Fatal(err)
	}
	credential.Mask("token")
	if want := []string{"pw", "ann:pw", "token"}; !slices.Equal(masked, want) {
		t.Errorf("got %q, want %q", masked, want)
	}
}

func TestNameFrom(t *testing.T) {
	for text, want := range map[string]string{
		"Quarterly Payout!": "quarterly-payout",
		"Größe prüfen":      "grosse-prufen",
		"_a__b_":            "a__b",
		"?!":                "",
	} {
		if got := resource.NameFrom(text); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestNameFromKeepsTitlesApartWhenItDropsLetters(t *testing.T) {
	long := strings.Repeat("a", 70)
	for _, titles := range [][2]string{{"請求 1", "支払 1"}, {long + "x", long + "y"}} {
		first := resource.NameFrom(titles[0])
		second := resource.NameFrom(titles[1])
		if first == second || !resource.NamePattern.MatchString(first) {
			t.Errorf("%q became %q and %q", titles, first, second)
		}
	}
}
