package field_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

var declared = []field.Field{
	{Name: "name", Required: true, Help: "Give a name."},
	{Name: "count", Kind: field.Integer, Min: 1, Max: 1e6, Template: true},
	{Name: "on", Kind: field.Bool},
	{Name: "method", Kind: field.Choice, Options: []string{"GET", "POST"}},
	{Name: "data", Kind: field.Any},
	{Name: "to", Kind: field.List, Item: &field.Field{}, Single: true},
	{Name: "sizes", Kind: field.Map, Item: &field.Field{Kind: field.Number}},
	{Name: "need", Kind: field.Object, Shorthand: "step", Fields: []field.Field{{Name: "step"}, {Name: "branch"}}},
	{Name: "agent", Ref: "Agent"},
	{Name: "model", Ref: "Model", LooseRef: true},
}

func object(t *testing.T, text string) *value.Object {
	t.Helper()
	o, err := value.JSON(text).Object()
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func check(t *testing.T, document string) (value.JSON, []problem.Problem) {
	t.Helper()
	catalog := field.Catalog{"Agent": {"helper"}, "Agent" + field.OtherNames: {"alias"}}
	checker := field.Checker{List: &problem.List{}, Known: field.Known{Catalog: catalog}}
	checked := checker.Object(declared, object(t, document), nil)
	return value.Encode(checked), checker.All()
}

func TestObjectGivesTheCanonicalForm(t *testing.T) {
	for _, c := range []struct{ given, want string }{
		{`{"on": " TRUE", "count": "30", "name": 7}`, `{"name":"7","count":30,"on":true}`},
		{`{"name": "a", "method": "post"}`, `{"name":"a","method":"POST"}`},
		{`{"name": "a", "count": "{{ n }}"}`, `{"name":"a","count":"{{ n }}"}`},
		{`{"name": "a", "on": null, "method": "", "data": null}`, `{"name":"a","data":null}`},
		{`{"name": "a", "to": ["b"], "need": {"step": "c"}}`, `{"name":"a","to":"b","need":"c"}`},
		{`{"name": "a", "sizes": {"z": "1", "b": 2}}`, `{"name":"a","sizes":{"z":1,"b":2}}`},
		{`{"name": "a", "agent": "alias", "model": "any"}`, `{"name":"a","agent":"alias","model":"any"}`},
	} {
		got, problems := check(t, c.given)
		if string(got) != c.want || len(problems) > 0 {
			t.Errorf("%s: got %s and %v, want %s", c.given, got, problems, c.want)
		}
	}
}

func TestObjectReportsEachMistakeOnce(t *testing.T) {
	for _, c := range []struct{ given, want string }{
		{`{}`, `name: is required. Give a name.`},
		{`{"nmae": "a"}`, `nmae: unknown field "nmae"; did you mean "name"?`},
		{`{"name": []}`, `name: must be text`},
		{`{"name": "a", "count": 0}`, `count: must be from 1 to 1000000, not 0`},
		{`{"name": "a", "count": 1.5}`, `count: must be a whole number`},
		{`{"name": "a", "on": "yes"}`, `on: must be true or false`},
		{`{"name": "a", "to": ["b", {}]}`, `to.1: must be text`},
		{`{"name": "a", "sizes": [1]}`, `sizes: must be an object of names and values`},
		{`{"name": "a", "agent": "{{ x }}"}`, `agent: can't be a template; write the Agent's name`},
		{`{"name": "a", "agent": "helpr"}`, `agent: warning: there is no Agent named "helpr" yet`},
	} {
		_, problems := check(t, c.given)
		if len(problems) != 1 || !strings.HasPrefix(problems[0].String(), c.want) {
			t.Errorf("%s: got %v, want %s", c.given, problems, c.want)
		}
	}
}

func TestTitle(t *testing.T) {
	for name, want := range map[string]string{
		"timeoutSeconds": "Timeout (seconds)",
		"apiCredential":  "API credential",
		"base_url":       "Base URL",
	} {
		if got := (field.Field{Name: name}).Title(); got != want {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}

func TestFromSchema(t *testing.T) {
	for _, c := range []struct {
		schema  string
		kind    field.Kind
		members string
	}{
		{`{"properties": {"a": {}, "b": {}}}`, field.Object, "[a b]"},
		{`{"properties": {"a": {}}, "additionalProperties": false}`, field.Object, "[a]"},
		{`{"properties": {"a": {}}, "additionalProperties": true}`, field.Any, "[]"},
		{`{"type": "array"}`, field.List, "[]"},
		{`{"type": "integer"}`, field.Text, "[]"},
		{`{"type": "string", "anyOf": []}`, field.Any, "[]"},
	} {
		got := field.FromSchema("", object(t, c.schema))
		if got.Kind != c.kind || fmt.Sprint(field.Names(got.Fields)) != c.members {
			t.Errorf("%s: got kind %d with %v", c.schema, got.Kind, field.Names(got.Fields))
		}
	}
}
