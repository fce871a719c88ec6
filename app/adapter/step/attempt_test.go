package step_test

import (
	"context"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"millrace/app/adapter/secret"
	"millrace/app/adapter/step"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// inputs is what the templates of these tests can read.
const inputs = `{"n": 5, "text": "a&b \"c\"", "rows": [1, 2], "none": []}`

func object(t *testing.T, text string) *value.Object {
	t.Helper()
	o, err := value.JSON(text).Object()
	if err != nil {
		t.Fatal(err)
	}
	return o
}

// load compiles a workflow with the given members, which declares the inputs of these tests.
func load(t *testing.T, members string) *workflow.Definition {
	t.Helper()
	const declared = `[{"name": "n"}, {"name": "text"}, {"name": "rows"}, {"name": "none"}]`
	def, err := workflow.Load(object(t, `{"inputs": `+declared+`, `+members+`}`))
	if err != nil {
		t.Fatal(err)
	}
	return def
}

// attemptAt returns an attempt at a step of the given type, which may have further members.
func attemptAt(t *testing.T, stepType, block string, members ...string) step.Attempt {
	t.Helper()
	members = append(members, fmt.Sprintf(`"id": "a", "type": %q, %[1]q: %s`, stepType, block))
	def := load(t, `"steps": [{`+strings.Join(members, ", ")+`}]`)
	return step.Attempt{Step: def.Step("a"), Data: step.Data{Inputs: object(t, inputs)}}
}

// expect compares outcomes. Of a failure, it wants only a part of the message.
func expect(t *testing.T, name string, got, want run.Outcome) {
	t.Helper()
	if wanted, wantsFailure := want.(run.Failure); wantsFailure {
		if failure, failed := got.(run.Failure); failed && strings.Contains(failure.Message, wanted.Message) {
			return
		}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", name, got, want)
	}
}

func TestStepsThatOnlyCompute(t *testing.T) {
	for _, c := range []struct {
		stepType, block string
		want            run.Outcome
	}{
		{"transform", `{"value": {"twice": "{{ inputs.n * 2 }}"}}`, run.Done{Output: `{"twice":10}`}},
		{"switch", `{"value": "{{ inputs.n }}", "cases": [4, 5]}`, run.Done{Output: `{"branch":"5"}`, Branch: "5"}},
		{"switch", `{"value": 3, "cases": [4]}`, run.Done{Output: `{"branch":"default"}`, Branch: "default"}},
		{"delay", `{"seconds": "{{ inputs.n }}"}`, run.Sleep{For: 5 * time.Second, Output: `{"seconds":5}`}},
		{"delay", `{"seconds": "{{ inputs.text }}"}`, run.Failure{Message: "delay.seconds: must be a number"}},
		{
			"condition", `{"expression": "inputs.n > 4"}`,
			run.Done{Output: `{"result":true,"left":null,"right":null}`, Branch: "true"},
		},
	} {
		_, got := attemptAt(t, c.stepType, c.block).Execute(t.Context())
		expect(t, c.block, got, c.want)
	}
}

func TestConditionOperators(t *testing.T) {
	// Each operator compares the left values with 5.
	lefts := []string{"4", "5", "6"}
	for operator, want := range map[string]string{
		"eq":  "false true false",
		"ne":  "true false true",
		"gt":  "false false true",
		"gte": "false true true",
		"lt":  "true false false",
		"lte": "true true false",
	} {
		var got []string
		for _, left := range lefts {
			block := fmt.Sprintf(`{"left": %s, "operator": %q, "right": 5}`, left, operator)
			_, outcome := attemptAt(t, "condition", block).Execute(t.Context())
			got = append(got, outcome.(run.Done).Branch)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", operator, got, want)
		}
	}
}

func TestPlan(t *testing.T) {
	for members, want := range map[string]run.Outcome{
		`"if": "inputs.n > 9"`:           run.Skip{},
		`"if": "inputs.n > 1"`:           run.Planned{},
		`"foreach": "{{ inputs.rows }}"`: run.Planned{Items: []run.Item{{Value: "1"}, {Value: "2"}}},
		`"foreach": "{{ inputs.n }}"`:    run.Failure{Message: "foreach needs a list"},
	} {
		_, got := attemptAt(t, "transform", `{"value": 1}`, members).Plan(t.Context())
		expect(t, members, got, want)
	}
}

func TestCheckAfterTheSecondRound(t *testing.T) {
	readRound := func(_ context.Context, round int) (any, error) { return value.Int(round * 10), nil }
	for loop, want := range map[string]run.Outcome{
		`{"until": "output == 20"}`:                      run.Done{Output: "20", Branch: "true"},
		`{"until": "output == 30"}`:                      run.Done{Output: "20", Branch: "false"},
		`{"maxRounds": 2, "collect": ["{{ output }}"]}`:  run.Done{Output: "[10,20]", Branch: "true"},
		`{"maxRounds": 3, "collect": ["{{ output }}"]}`:  run.Done{Output: "20", Branch: "false"},
		`{"maxRounds": 3, "collect": "{{ output + 1}}"}`: run.Failure{Message: "collect needs a list"},
	} {
		attempt := attemptAt(t, "transform", `{"value": 1}`, `"loop": `+loop)
		attempt.Data.Round = 2
		attempt.Data.Output = value.Int(20)
		_, got := attempt.Check(readRound)(t.Context())
		expect(t, loop, got, want)
	}
}

func TestTheResultSavesNoNulls(t *testing.T) {
	def := load(t, `"result": "{{ inputs.n }}", "saveState": {"a": "{{ inputs.rows }}", "b": null},
		"steps": [{"id": "a", "type": "wait"}]`)
	_, got := step.Attempt{Step: def.Result, Data: step.Data{Inputs: object(t, inputs)}}.Execute(t.Context())
	expect(t, "result", got, run.Done{Output: "5", Saves: `{"a":[1,2]}`})
}

func TestWaitPausesUntilItsCallback(t *testing.T) {
	for received, want := range map[value.JSON]run.Outcome{
		``:        run.Pause{Questions: []run.Question{{Key: run.CallbackKey}}, Timeout: time.Minute},
		`{"a":1}`: run.Done{Output: `{"body":{"a":1}}`},
	} {
		attempt := attemptAt(t, "wait", `{"timeoutSeconds": 60}`)
		attempt.Callback = func(context.Context) (value.JSON, error) { return received, nil }
		_, got := attempt.Execute(t.Context())
		expect(t, string(received), got, want)
	}
}

func TestAPanicFailsOnlyTheStep(t *testing.T) {
	attempt := attemptAt(t, "wait", `{}`)
	attempt.Callback = func(context.Context) (value.JSON, error) { panic("a mistake") }
	_, got := attempt.Execute(t.Context())
	expect(t, "panic", got, run.Failure{Message: "this step met a fault in Millrace"})
}

// A test of a draft renders the request and asks before it sends, so these need no server.
func TestARequestIsRenderedForConsent(t *testing.T) {
	const post = `{"method": "POST", "url": "https://a.test/", `
	for _, c := range []struct{ members, want string }{
		{`"query": {"q": "{{ inputs.text }}", "r": [1, 2], "s": null}`, `"url":"https://a.test/?q=a%26b%20%22c%22&r=1&r=2"`},
		{`"body": {"n": "{{ inputs.n }}"}`, `"body":{"n":5}`},
		{`"body": "{\"t\": \"{{ inputs.text }}\"}"`, `"body":{"t":"a&b \"c\""}`},
		{`"body": "<a>{{ inputs.text }}</a>", "headers": {"Content-Type": "text/xml"}`, `<a>a&amp;b `},
	} {
		attempt := attemptAt(t, "http", post+c.members+"}")
		attempt.AsksConsent = true
		trace, outcome := attempt.Execute(t.Context())
		pause, paused := outcome.(run.Pause)
		if !paused || pause.Questions[0].Key != step.ConsentKey || !strings.Contains(string(trace.Input), c.want) {
			t.Errorf("%s: got %+v with %s, want a question and %s", c.members, outcome, trace.Input, c.want)
		}
	}
}

func TestARefusedRequestIsNotSent(t *testing.T) {
	attempt := attemptAt(t, "http", `{"method": "POST", "url": "https://a.test/"}`)
	attempt.AsksConsent = true
	attempt.Answers = map[string]run.Answer{step.ConsentKey: {Actor: "ann"}}
	_, got := attempt.Execute(t.Context())
	expect(t, "refused", got, run.Failure{Message: "it was not sent, because ann said no"})
}

func TestSensitiveValuesAreSealed(t *testing.T) {
	key, err := secret.NewKey(strings.Repeat("ab", 32))
	if err != nil {
		t.Fatal(err)
	}
	for output, want := range map[string]string{
		`{"a": {"token": "hunter22", "id": 1}}`:            `{"a":{"token":"MASK","id":1}}`,
		`{"a": {"token": "hunter22"}, "b": "is hunter22"}`: `{"a":{"token":"MASK"},"b":"is MASK"}`,
		`{"a": "token=hunter22"}`:                          `{"a":"MASK"}`,
		`{"a": [{"token": "hunter22"}]}`:                   `{"a":"MASK"}`,
	} {
		attempt := attemptAt(t, "transform", `{"value": `+output+`}`, `"sensitive": "a.token"`)
		attempt.Vault = secret.Vault{Key: key}
		_, outcome := attempt.Execute(t.Context())
		got := string(secret.Hide(outcome.(run.Done).Output))
		if got != strings.ReplaceAll(want, "MASK", secret.Mask) {
			t.Errorf("%s: got %s, want %s", output, got, want)
		}
	}
}

func TestMocks(t *testing.T) {
	const decision = `{"approved":false,"note":"","actor":"evaluation"}`
	for _, c := range []struct {
		stepType, block, mock string
		want                  run.Outcome
	}{
		{"http", `{"url": "https://a.test/{{ secret.KEY }}"}`, `{"output": 1}`, run.Kept{Output: "1", Mocked: true}},
		{"http", `{"url": "https://a.test/"}`, `{"error": "down"}`, run.Kept{Error: "down", Mocked: true}},
		{"http", `{"url": "https://a.test/{{ inputs.n.x }}"}`, `{"output": 1}`, run.Failure{Message: "http.url: "}},
		{"approval", `{}`, `{"approved": false}`, run.Kept{Output: decision, Branch: "false", Mocked: true}},
	} {
		mocker := step.Mocker{Attempt: attemptAt(t, c.stepType, c.block)}
		_, got := mocker.Mock(object(t, c.mock))(t.Context())
		expect(t, c.block+c.mock, got, c.want)
	}
}
