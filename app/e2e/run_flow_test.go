package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// sortedVisits is Statuses in alphabetical order, since parallel visits come in any. It leaves out ":completed".
func sortedVisits(r api.Run) string {
	visits := strings.Fields(strings.ReplaceAll(Statuses(r), ":completed", ""))
	slices.Sort(visits)
	return strings.Join(visits, " ")
}

func TestEdgesAndNeedsDecideWhichStepsRun(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	expand := strings.NewReplacer("PASS", passStep, "FAIL", failStep, "TRUE", trueStep)
	for _, test := range []struct {
		name, steps string
		wantStatus  run.Status
		wantVisits  string
	}{
		{
			name: "a join after only one branch ran",
			steps: `
- {id: a, ifTrue: yes, ifFalse: no, TRUE}
- {id: yes, next: join, PASS}
- {id: no, next: join, PASS}
- {id: join, PASS}`,
			wantStatus: run.Completed,
			wantVisits: "a join yes",
		},
		{
			name: "one step on both sides of a condition",
			steps: `
- {id: a, ifTrue: [first, both], ifFalse: both, TRUE}
- {id: first, next: both, PASS}
- {id: both, PASS}`,
			wantStatus: run.Completed,
			wantVisits: "a both first",
		},
		{
			name: "a join by needs after only one branch ran",
			steps: `
- {id: a, TRUE}
- {id: yes, needs: [{step: a, branch: true}], PASS}
- {id: no, needs: [{step: a, branch: false}], PASS}
- {id: any, needs: [yes, no], runWhen: any, PASS}
- {id: all, needs: [yes, no], PASS}`,
			wantStatus: run.Completed,
			wantVisits: "a all:skipped any no:skipped yes",
		},
		{
			name: "a switch takes one case, or its default",
			steps: `
- {id: a, type: switch, switch: {value: 2, cases: ['1', '2']}, onCase: {'1': one, '2': [two, b], default: one}}
- {id: one, PASS}
- {id: two, PASS}
- {id: b, type: switch, switch: {value: x, cases: [X]}, onCase: {X: one, default: other}}
- {id: other, PASS}`,
			wantStatus: run.Completed,
			wantVisits: "a b other two",
		},
		{
			name: "an else follows a false if, but not a step that was skipped for its needs",
			steps: `
- {id: a, if: '1 > 2', next: after, PASS}
- {id: else, elseOf: a, PASS}
- {id: after, PASS}
- {id: b, needs: [a], if: '1 > 2', PASS}
- {id: notelse, elseOf: b, PASS}`,
			wantStatus: run.Completed,
			wantVisits: "a:skipped after b:skipped else notelse:skipped",
		},
		{
			name: "continueOnError lets the next steps run, unless a condition failed",
			steps: `
- {id: a, continueOnError: true, next: gate, FAIL}
- {id: b, needs: [a], if: steps.a.output.error, PASS}
- {id: gate, continueOnError: true, next: c, type: condition, condition: {expression: 'steps.a.output > 1'}}
- {id: c, PASS}`,
			wantStatus: run.Completed,
			wantVisits: "a:failed b gate:failed",
		},
		{
			name: "only cleanup runs while the run is failing",
			steps: `
- {id: a, FAIL}
- {id: b, needs: [a], PASS}
- {id: tidy, needs: [b], runWhen: always, next: c, foreach: [1, 2], PASS}
- {id: c, PASS}
- {id: tidier, needs: [tidy], runWhen: always, PASS}`,
			wantStatus: run.Failed,
			wantVisits: "a:failed b:skipped tidier tidy",
		},
		{
			name: "a refusal is not made up for by an unrelated need",
			steps: `
- {id: a, next: [ask, build], PASS}
- {id: ask, type: approval, approval: {timeoutSeconds: 0.01, onTimeout: reject}}
- {id: build, PASS}
- {id: deploy, needs: [ask], PASS}
- {id: ship, needs: [deploy, build], runWhen: any, PASS}
- {id: notify, needs: [{step: ask, branch: false}], PASS}
- {id: join, needs: [deploy, notify], runWhen: any, PASS}`,
			wantStatus: run.Completed,
			wantVisits: "a ask build deploy:skipped join notify ship:skipped",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := m.ForSubtest(t)
			name := c.Apply("start: a\nsteps:" + expand.Replace(test.steps))
			r := c.WaitForRun(c.StartRun(name, `{}`), test.wantStatus)
			Equal(t, sortedVisits(r), test.wantVisits)
			for _, visit := range r.Steps {
				if visit.Status == run.Skipped && visit.Reason == nil {
					t.Errorf("%s was skipped for no reason", visit.ID)
				}
			}
		})
	}
}

func TestCyclesSeeTheLatestVisit(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const spec = `
settings: {maxSteps: %d}
start: grow
steps:
  - {id: grow, type: transform, transform: {value: "{{ steps.grow.output }}x"}, next: enough}
  - id: enough
    type: condition
    condition: {left: "{{ steps.grow.output }}", operator: contains, right: xxx}
    ifFalse: grow
result: {text: "{{ steps.grow.output }}", url: "{{ run.url }}"}`

	r := m.RunToCompletion(m.Applyf(spec, 6), `{}`)
	Equal(t, string(r.Result), fmt.Sprintf(`{"text":"xxx","url":"%s/runs/%s"}`, m.URL, r.ID))
	Equal(t, string(r.Outputs), `{"grow":"xxx","enough":{"result":true,"left":"xxx","right":"xxx"}}`)

	stopped := m.RunToFailure(m.Applyf(spec, 5), `{}`, "limit of 5", "maxSteps")
	Equal(t, len(stopped.Steps), 5)

	nestsForever := m.Apply("start: a\n" + oneStepSpec("type: transform, transform: {value: ['{{ steps.a.output }}']}, next: a"))
	m.RunToFailure(nestsForever, `{}`, "100 levels")
}

func TestAJoinWaitsForACycleOnAnotherBranch(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(`
start: [quick, grow]
steps:
  - {id: quick, type: transform, transform: {value: 1}, next: join}
  - {id: grow, type: transform, transform: {value: "{{ steps.grow.output }}x"}, next: enough}
  - {id: enough, type: condition, condition: {expression: "steps.grow.output.length == 4"}, ifTrue: join, ifFalse: grow}
  - {id: join, type: transform, transform: {value: "{{ steps.quick.output }}{{ steps.grow.output }}"}}`)
	r := m.RunToCompletion(name, `{}`)
	Equal(t, string(r.Result), `"1xxxx"`)
	Equal(t, strings.Count(Statuses(r), "join"), 1)
}

func TestParallelBranchesInsideACycleJoinEachTime(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(`
start: turn
steps:
  - {id: turn, type: transform, transform: {value: "{{ (steps.turn.output or 0) + 1 }}"}, next: [fast, pause]}
  - {id: fast, type: transform, transform: {value: "f{{ steps.turn.output }}"}, next: join}
  - {id: pause, type: delay, delay: {seconds: 0.02}, next: slow}
  - {id: slow, type: transform, transform: {value: "s{{ steps.turn.output }}"}, next: join}
  - id: join
    type: transform
    transform: {value: "{{ steps.join.output }}{{ steps.fast.output }}{{ steps.slow.output }} "}
    next: again
  - {id: again, type: condition, condition: {expression: "steps.turn.output < 3"}, ifTrue: turn}
result: "{{ steps.join.output }}"`)
	Equal(t, m.RunForResult(name, `{}`), `"f1s1 f2s2 f3s3 "`)
}

func TestADelayTakesItsTimeFromATemplateAndIgnoresTheStepsTimeout(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(`
inputs: [{name: s, type: any}]
steps: [{id: d, type: delay, timeoutSeconds: 0.1, delay: {seconds: "{{ inputs.s }}"}}]`)

	r := m.RunToCompletion(name, `{"s": "0.3"}`)
	Equal(t, string(r.Result), `{"seconds":0.3}`)
	if took := r.FinishedAt.Sub(r.StartedAt); took < 300*time.Millisecond {
		t.Errorf("the run took only %s", took)
	}
	m.RunToFailure(name, `{"s": -1}`, "delay.seconds", "from 0")
	m.RunToFailure(name, `{}`, "must be a number")
}

func TestAnErrorWorkflowIsToldOnceAndStartsNoOther(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Reply(400, `{}`))
	m.Applyf(`
kind: AgenticWorkflow
metadata: {name: page}
spec:
  settings: {errorWorkflow: page}
  steps: [{id: tell, type: http, http: {method: POST, url: "%s", body: "{{ trigger }}"}}]`, peer.URL)
	name := m.Applyf("settings: {errorWorkflow: page}\nsteps: [{id: split, %s}]", failStep)

	failed := m.RunToFailure(name, `{}`)
	Contains(t, peer.Next().Text, `"workflow":"`+failed.Workflow, `"run":"`+failed.ID, `"step":"split"`, "zero")
	m.WaitForFailure(m.Runs("page")[0].ID)
	m.WaitUntilIdle()
	Equal(t, len(m.Runs("page")), 1)
}
