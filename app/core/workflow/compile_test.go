package workflow_test

import (
	"strings"
	"testing"
	"time"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func compile(t *testing.T, spec string) (*workflow.Definition, []problem.Problem) {
	t.Helper()
	v, err := value.Parse([]byte(spec))
	if err != nil {
		t.Fatal(err)
	}
	var problems problem.List
	known := field.Known{Catalog: field.Catalog{"Playbook": {"support"}}, Env: []string{"REGION"}}
	def := workflow.Compile(v, field.Checker{List: &problems, Known: known})
	return def, problems.All()
}

func withSteps(steps string) string {
	return `{"inputs": [{"name": "ticket"}], "start": "a", "steps": [` + steps + `]}`
}

func transform(id, template, more string) string {
	return `{"id": "` + id + `", "type": "transform", "transform": {"value": "` + template + `"}` + more + `}`
}

func TestEachMistakeIsReportedOnce(t *testing.T) {
	get := `{"id": "a", "type": "http", "http": {"url": "https://a.test"}, "next": "b"},`
	for _, c := range []struct{ steps, want string }{
		{
			steps: ``,
			want:  `steps: is empty`,
		},
		{
			steps: transform("a", "x", `, "next": "revew"`) + "," + transform("review", "{{ steps.a.output }}", ""),
			want:  `steps.0.next: there is no step "revew"; did you mean "review"?`,
		},
		{
			steps: transform("a", "{{ inputs.tiket }}", ""),
			want:  `steps.0.transform.value: the workflow declares no input "tiket"; did you mean "ticket"?`,
		},
		{
			steps: transform("a", "{{ ticket }}", ""),
			want:  `did you mean "inputs.ticket"?`,
		},
		{
			steps: transform("a", "{{ run.identity }}", ""),
			want:  `run has no "identity"`,
		},
		{
			steps: transform("a", "{{ steps.b.output }}", `, "next": "b"`) + "," + transform("b", "x", ""),
			want:  `the step "b" doesn't come before "a"`,
		},
		{
			steps: transform("a", "{{ steps.a.output }}", ""),
			want:  `the step "a" has no output until it has run`,
		},
		{
			steps: transform("a", "x", `, "ifTrue": "a"`),
			want:  `steps.0.ifTrue: only a condition or an approval branches`,
		},
		{
			steps: transform("a", "x", `, "timeoutSeconds": 86401`),
			want:  `must be from 0.001 to 86400`,
		},
		{
			steps: transform("a", "x", `, "retry": {"maximumAttempts": 1.5}`),
			want:  `must be a whole number`,
		},
		{
			steps: transform("a", "x", "") + "," + transform("a", "y", ""),
			want:  `steps.1.id: an earlier step (number 1) already has the id "a"`,
		},
		{
			steps: transform("a", "x", "") + "," + transform("b", "y", ""),
			want:  `steps.1: warning: nothing leads to the step "b"`,
		},
		{
			steps: get + transform("b", "{{ steps.a.body }}", ""),
			want:  `did you mean "output.body"?`,
		},
		{
			steps: get + transform("b", "{{ steps.a.output.staus }}", ""),
			want:  `warning: steps.a.output has no "staus"; did you mean "status"?`,
		},
		{
			steps: `{"id": "a", "type": "htpp", "http": {"url": "x"}}`,
			want:  `steps.0.type: can't be "htpp"; did you mean "http"?`,
		},
		{
			steps: `{"id": "a", "type": "http", "http": {"ulr": "https://a.test"}}`,
			want:  `steps.0.http.ulr: unknown field "ulr"; did you mean "url"?`,
		},
		{
			steps: `{"id": "a", "type": "http", "url": "https://a.test"}`,
			want:  `steps.0.url: belongs inside the step's "http" block`,
		},
		{
			steps: `{"id": "a", "type": "http"}`,
			want:  `steps.0.http.url: is required`,
		},
		{
			steps: `{"id": "a", "type": "http", "http": {"url": "a.test/x"}}`,
			want:  `must start with https://`,
		},
		{
			steps: `{"id": "a", "type": "http", "http": {"url": "https://{{ inputs.ticket }}.a.test"}}`,
			want:  `can't be part of the host`,
		},
		{
			steps: `{"id": "a", "type": "http", "http": {"url": "https://a.test", "headers": {"X Y": "1"}}}`,
			want:  `steps.0.http.headers.X Y`,
		},
		{
			steps: `{"id": "a", "type": "http", "http": {"url": "https://a.test", "body": "{{.Id}}"}}`,
			want:  `{% raw %}`,
		},
		{
			steps: `{"id": "a", "type": "condition", "condition": {"left": 1}}`,
			want:  `steps.0.condition.right: is required by the operator eq`,
		},
		{
			steps: `{"id": "a", "type": "condition", "condition": {"left": "inputs.ticket", "right": 1}}`,
			want:  `warning: is compared as plain text`,
		},
		{
			steps: `{"id": "a", "type": "condition", "condition": {"left": "{{ inputs.ticket }} > 5", "operator": "truthy"}}`,
			want:  `warning: is text around a placeholder`,
		},
		{
			steps: `{"id": "a", "type": "condition", "condition": {"left": 1, "operator": ">", "right": 1}}`,
			want:  `did you mean "gt"?`,
		},
		{
			steps: transform("a", "x", `, "retry": {"maxAttempts": 2}`),
			want:  `did you mean "maximumAttempts"?`,
		},
		{
			steps: `{"id": "a", "type": "delay", "delay": {"seconds": "5m"}}`,
			want:  `must be a number`,
		},
		{
			steps: `{"id": "a", "type": "approval", "timeoutSeconds": 60}`,
			want:  `warning: doesn't limit the wait`,
		},
		{
			steps: `{"id": "a", "type": "agent", "agent": {"playbook": "suport", "prompt": "Hi"}}`,
			want:  `warning: there is no Playbook named "suport" yet`,
		},
	} {
		_, problems := compile(t, withSteps(c.steps))
		if c.steps == "" {
			problems = problems[:1] // The other problem is that start names no step.
		}
		if len(problems) != 1 || !strings.Contains(problems[0].String(), c.want) {
			t.Errorf("%s\n got %v\nwant %s", c.steps, problems, c.want)
		}
	}
}

func TestAStepMayReadItselfOnACycle(t *testing.T) {
	def, problems := compile(t, withSteps(transform("a", "{{ steps.a.output }}{{ inputs.ticket }}", `, "next": "a"`)))
	if reads := def.Step("a").Reads; len(problems) != 0 || !reads.Inputs || len(reads.Steps) != 1 {
		t.Errorf("problems %v, reads %v", problems, reads)
	}
}

func TestSpellingsOfOneSpecAreOneSpec(t *testing.T) {
	tidy, _ := compile(t, `{"start": "a", "steps": [{
		"id": "a", "type": "http", "timeoutSeconds": 5,
		"http": {"method": "POST", "url": "https://a.test", "body": {"z": 1, "a": 2}}
	}]}`)
	loose, problems := compile(t, `{"steps": [{
		"http": {"body": {"z": 1, "a": 2}, "url": "https://a.test", "method": "post"},
		"next": null, "timeoutSeconds": "5", "type": "HTTP", "id": "a"
	}], "start": "a"}`)
	if len(problems) != 0 {
		t.Fatal(problems)
	}
	reloaded, err := workflow.Load(loose.Spec)
	if err != nil {
		t.Fatal(err)
	}
	want := value.Encode(tidy.Spec)
	for _, def := range []*workflow.Definition{loose, reloaded} {
		if got := value.Encode(def.Spec); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestBackoff(t *testing.T) {
	for retry, want := range map[string][4]time.Duration{
		`{}`: {1, 2, 4, 60},
		`{"initialIntervalSeconds": 2, "backoffCoefficient": 3, "maximumIntervalSeconds": 10}`: {2, 6, 10, 10},
		`{"initialIntervalSeconds": 300}`:                          {300, 300, 300, 300},
		`{"initialIntervalSeconds": 0, "backoffCoefficient": 100}`: {},
	} {
		def, _ := compile(t, withSteps(transform("a", "x", `, "retry": `+retry)))
		for i, attempt := range []int{1, 2, 3, 999} {
			if got := def.Step("a").Retry.Backoff(attempt); got != want[i]*time.Second {
				t.Errorf("%s after attempt %d waits %s, want %s", retry, attempt, got, want[i]*time.Second)
			}
		}
	}
}

func TestBind(t *testing.T) {
	def, _ := compile(t, `{"start": "a", "steps": [`+transform("a", "x", "")+`], "inputs": [
		{"name": "title", "required": true},
		{"name": "count", "type": "number", "default": "3"},
		{"name": "on", "type": "boolean"},
		{"name": "meta", "type": "object"},
		{"name": "tags", "type": "array"},
		{"name": "size", "type": "dropdown", "options": ["S", "M"]}
	]}`)
	bind := func(given value.JSON) (*value.Object, error) {
		object, _ := given.Object()
		return def.Bind(object)
	}
	got, err := bind(`{"extra": 1, "size": "m", "tags": "[1]", "meta": "{\"b\": 1}", "on": "TRUE", "title": 42, "count": null}`)
	want := value.JSON(`{"title":"42","count":3,"on":true,"meta":{"b":1},"tags":[1],"size":"M"}`)
	if err != nil || value.Encode(got) != want {
		t.Errorf("got %s, %v", value.Encode(got), err)
	}
	_, err = bind(`{"titel": "x", "count": "1,200", "on": "yes", "meta": [], "tags": "a,b", "size": "XL"}`)
	for _, want := range []string{
		"inputs.title: is required", `"titel"`, "inputs.count", "1,200",
		"inputs.on", "inputs.meta", "inputs.tags", "inputs.size",
	} {
		if !problem.Is(err, problem.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v\nlacks %q", err, want)
		}
	}
}
