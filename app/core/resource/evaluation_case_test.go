package resource_test

import (
	"slices"
	"strings"
	"testing"

	"millrace/app/core/resource"
	"millrace/app/core/value"
)

func mockedCase(t *testing.T) *resource.Case {
	return resource.NewEvaluation(object(t, withMocks(`{
		"plain": {"output": "first", "later": [{"output": "second"}, {"output": "third"}]},
		"each": {"items": [{"output": "item 1"}, {"rounds": [{"output": "round 1"}, {"output": "round 2"}]}]},
		"flat/send": {"output": "by its path"},
		"nested": {"items": [{"mocks": {"send": {"output": "in item 1"}}}, {"mocks": {}}]}
	}`))).Cases[0]
}

func TestCaseMock(t *testing.T) {
	tests := []struct {
		path string
		// top is the repetition of the path's first step.
		top    resource.Repetition
		output string
		ofPart bool
	}{
		{path: "unmocked"},
		{path: "plain", output: "first"},
		{path: "plain", top: resource.Repetition{Lap: 1}, output: "second"},
		{path: "plain", top: resource.Repetition{Lap: 5}, output: "third"},
		{path: "plain", top: resource.Repetition{Item: 2}, output: "first"},
		{path: "each", ofPart: true},
		{path: "each", top: resource.Repetition{Item: 1}, output: "item 1", ofPart: true},
		{path: "each", top: resource.Repetition{Item: 2, Round: 1}, output: "round 1", ofPart: true},
		{path: "each", top: resource.Repetition{Item: 9, Round: 9}, output: "round 2", ofPart: true},
		{path: "flat"},
		{path: "flat/send", output: "by its path"},
		{path: "nested", top: resource.Repetition{Item: 1}},
		{path: "nested/send", top: resource.Repetition{Item: 1}, output: "in item 1"},
		{path: "nested/send", top: resource.Repetition{Item: 2}},
	}
	c := mockedCase(t)
	for _, test := range tests {
		path := strings.Split(test.path, "/")
		repetitions := make([]resource.Repetition, len(path))
		repetitions[0] = test.top
		got := c.Mock(path, repetitions)
		isMocked := got.Outcome != nil
		if isMocked != (test.output != "") || got.Outcome.Text("output") != test.output || got.OfPart != test.ofPart {
			t.Errorf("%+v: got %s, OfPart=%t", test, value.Encode(got.Outcome.Without()), got.OfPart)
		}
	}
}

func TestMockedSteps(t *testing.T) {
	want := []string{"plain", "each", "flat/send", "nested/send"}
	if got := mockedCase(t).MockedSteps(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestIsLive(t *testing.T) {
	c := resource.NewEvaluation(object(t, `{"live": "pay", "cases": [{"live": ["notify/send"]}]}`)).Cases[0]
	for path, want := range map[string]bool{
		"pay":         true,
		"pay/below":   true,
		"payout":      false,
		"notify":      false,
		"notify/send": true,
	} {
		if got := c.IsLive(strings.Split(path, "/")); got != want {
			t.Errorf("%s: got %t", path, got)
		}
	}
}

func TestWeakens(t *testing.T) {
	const a, b = `{"name": "a", "result": 1}`, `{"name": "b", "result": 2}`
	spec := func(passRate string, cases ...string) *value.Object {
		return object(t, `{"passRate": `+passRate+`, "cases": [`+strings.Join(cases, ",")+`]}`)
	}
	tests := []struct {
		name          string
		before, after *value.Object
		want          bool
	}{
		{"the cases are reordered", spec("1", a, b), spec("1", b, a), false},
		{"a case is added", spec("1", a), spec("1", a, b), false},
		{"a case is added while some may fail", spec("0.5", a), spec("0.5", a, b), true},
		{"a case is removed", spec("1", a, b), spec("1", a), true},
		{"a case is changed", spec("1", a), spec("1", `{"name": "a", "result": 3}`), true},
		{"the pass rate is changed", spec("1", a), spec("0.9", a), true},
	}
	for _, test := range tests {
		if got := resource.Weakens(test.before, test.after); got != test.want {
			t.Errorf("%s: got %t", test.name, got)
		}
	}
}
