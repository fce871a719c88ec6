package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// Steps that do little, for tests in which only the order matters.
const (
	pass   = `type: transform, transform: {value: 1}`
	breaks = `type: transform, transform: {value: "{{ 1 / 0 }}"}`
	isTrue = `type: condition, condition: {expression: "1 < 2"}`
)

// tally lists a run's visits by step, since parallel ones come in no one order.
func tally(r api.Run) string {
	visits := strings.Fields(strings.ReplaceAll(Statuses(r), ":completed", ""))
	slices.Sort(visits)
	return strings.Join(visits, " ")
}

func TestOrder(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for name, c := range map[string]struct {
		status run.Status
		visits string
		steps  []string
	}{
		"a join after only one branch ran": {run.Completed, "a join yes", []string{
			"a, ifTrue: yes, ifFalse: no, " + isTrue, "yes, next: join, " + pass, "no, next: join, " + pass, "join, " + pass,
		}},
		"one step on both sides of a condition": {run.Completed, "a both first", []string{
			"a, ifTrue: [first, both], ifFalse: both, " + isTrue, "first, next: both, " + pass, "both, " + pass,
		}},
		"a join by needs after only one branch ran": {run.Completed, "a all:skipped any no:skipped yes", []string{
			"a, " + isTrue, "yes, needs: [{step: a, branch: true}], " + pass, "no, needs: [{step: a, branch: false}], " + pass,
			"any, needs: [yes, no], runWhen: any, " + pass, "all, needs: [yes, no], " + pass,
		}},
		"a switch takes one case, or its default": {run.Completed, "a b other two", []string{
			"a, type: switch, switch: {value: 2, cases: ['1', '2']}, onCase: {'1': one, '2': [two, b], default: one}", "one, " + pass, "two, " + pass,
			"b, type: switch, switch: {value: x, cases: [X]}, onCase: {X: one, default: other}", "other, " + pass,
		}},
		"an else follows a false if, but not a cascade": {run.Completed, "a:skipped after b:skipped else notelse:skipped", []string{
			"a, if: '1 > 2', next: after, " + pass, "else, elseOf: a, " + pass, "after, " + pass, "b, needs: [a], if: '1 > 2', " + pass, "notelse, elseOf: b, " + pass,
		}},
		"a failure that is let pass counts as completed, unless it is a gate's": {run.Completed, "a:failed b gate:failed", []string{
			"a, continueOnError: true, next: gate, " + breaks, "b, needs: [a], if: steps.a.output.error, " + pass,
			"gate, continueOnError: true, next: c, type: condition, condition: {expression: 'steps.a.output > 1'}", "c, " + pass,
		}},
		"only cleanup runs while the run is failing": {run.Failed, "a:failed b:skipped tidy tidier", []string{
			"a, " + breaks, "b, needs: [a], " + pass, "tidy, needs: [b], runWhen: always, next: c, foreach: [1, 2], " + pass, "c, " + pass,
			"tidier, needs: [tidy], runWhen: always, " + pass,
		}},
		"a refusal is not made up for by an unrelated need": {run.Completed, "a ask build deploy:skipped join notify ship:skipped", []string{
			"a, next: [ask, build], " + pass, "ask, type: approval, approval: {timeoutSeconds: 0.01, onTimeout: reject}", "build, " + pass,
			"deploy, needs: [ask], " + pass, "ship, needs: [deploy, build], runWhen: any, " + pass,
			"notify, needs: [{step: ask, branch: false}], " + pass, "join, needs: [deploy, notify], runWhen: any, " + pass,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			m := Client{T: t, URL: m.URL}
			r := m.WaitForRun(m.StartRun(m.Applyf("start: a\nsteps: [{id: %s}]", strings.Join(c.steps, "}, {id: ")), `{}`), c.status)
			want := strings.Fields(c.visits)
			slices.Sort(want)
			Equal(t, tally(r), strings.Join(want, " "))
			for _, v := range r.Steps {
				if v.Status == run.Skipped && v.Reason == nil {
					t.Errorf("%s was skipped for no reason", v.ID)
				}
			}
		})
	}
}

func TestAJoinWaitsForACycleOnAnotherBranch(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	r := m.WaitForRun(m.StartRun(m.Applyf(`
start: [quick, grow]
steps:
  - {id: quick, next: join, %s}
  - {id: grow, type: transform, transform: {value: "{{ steps.grow.output }}x"}, next: enough}
  - {id: enough, type: condition, condition: {expression: "steps.grow.output.length == 4"}, ifTrue: join, ifFalse: grow}
  - {id: join, type: transform, transform: {value: "{{ steps.quick.output }}{{ steps.grow.output }}"}}`, pass), `{}`), run.Completed)
	Equal(t, string(r.Result), `"1xxxx"`)
	Equal(t, strings.Count(Statuses(r), "join"), 1)
}

func TestParallelBranchesInsideACycleJoinEachTime(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	r := m.WaitForRun(m.StartRun(m.Apply(`
start: turn
result: "{{ steps.join.output }}"
steps:
  - {id: turn, type: transform, transform: {value: "{{ (steps.turn.output or 0) + 1 }}"}, next: [fast, pause]}
  - {id: fast, type: transform, transform: {value: "f{{ steps.turn.output }}"}, next: join}
  - {id: pause, type: delay, delay: {seconds: 0.02}, next: slow}
  - {id: slow, type: transform, transform: {value: "s{{ steps.turn.output }}"}, next: join}
  - {id: join, type: transform, transform: {value: "{{ steps.join.output }}{{ steps.fast.output }}{{ steps.slow.output }} "}, next: again}
  - {id: again, type: condition, condition: {expression: "steps.turn.output < 3"}, ifTrue: turn}`), `{}`), run.Completed)
	Equal(t, string(r.Result), `"f1s1 f2s2 f3s3 "`)
}

func TestCancelDuringBackOffSendsNothingMoreAndRunsNoCleanup(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Reply(503, `{}`))
	id := m.StartRun(m.Applyf(`
steps:
  - {id: call, type: http, http: {url: "%s"}, foreach: [1, 2, 3], concurrency: 2, retry: {initialIntervalSeconds: 3600}}
  - {id: tidy, needs: [call], runWhen: always, %s}`, peer.URL, pass), `{}`)
	Until(t, "the back-off", func() bool { return m.GetRun(id).Status == run.Waiting })
	r := Must[api.Run](m.Client, "POST", "/runs/"+id+"/cancel", "")
	Equal(t, fmt.Sprint(r.Status, " ", tally(r), " ", peer.Count()), "cancelled call:cancelled tidy:skipped 2")
}

func TestTheRunsTimeoutAbortsEverything(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Hang)
	r := m.RunToFailure(m.Applyf(`
settings: {timeoutSeconds: 1}
steps:
  - {id: call, type: http, http: {url: "%s"}}
  - {id: child, type: subworkflow, subworkflow: {inline: {steps: [{id: ask, type: approval}]}}}
  - {id: tidy, needs: [call], runWhen: always, %s}`, peer.URL, pass), `{}`, "timeout of 1s")
	Equal(t, tally(r), "call:cancelled child:cancelled tidy:skipped")
	Equal(t, len(m.WaitForApprovals(r.ID, 0)), 0)
}

func TestAnErrorWorkflowIsToldOnceAndStartsNoOther(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Reply(400, `{}`))
	m.Applyf(`
kind: AgenticWorkflow
metadata: {name: page}
spec:
  settings: {errorWorkflow: page}
  steps: [{id: tell, type: http, http: {method: POST, url: "%s", body: "{{ trigger }}"}}]`, peer.URL)
	failed := m.RunToFailure(m.Applyf("settings: {errorWorkflow: page}\nsteps: [{id: split, %s}]", breaks), `{}`)
	Contains(t, peer.Next().Text, `"workflow":"`+failed.Workflow, `"run":"`+failed.ID, `"step":"split"`, "zero")
	m.WaitForRun(Must[api.List[api.RunSummary]](m.Client, "GET", "/runs?workflow=page", "").Items[0].ID, run.Failed)
	awaitNoJobs(m)
	Equal(t, len(Must[api.List[api.RunSummary]](m.Client, "GET", "/runs?workflow=page", "").Items), 1)
}

func TestHundredsOfStepsSideBySideOnTwoServers(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t)
	Serve(t, func(s *app.Settings) { *s = m.Settings })
	spec := "steps:\n- {id: join, " + pass + "}"
	for i := range 300 {
		spec += fmt.Sprintf("\n- {id: s%d, next: join, type: http, http: {url: '%s'}}", i, peer.URL)
	}
	r := m.WaitForRun(m.StartRun(m.Apply(spec), `{}`), run.Completed)
	Equal(t, fmt.Sprint(len(r.Steps), r.Steps[300].ID, peer.Count()), "301join300")
}
