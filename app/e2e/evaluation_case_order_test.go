package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestASavedCaseComparesTheOrderOfItsSteps(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, OK)
	expand := strings.NewReplacer(
		"ASK", ApprovalStep,
		"TRUE", trueStep,
		"PASS", passStep,
		"PAY", fmt.Sprintf("type: http, http: {method: POST, url: '%s/pay'}", peer.URL),
		"TELL", fmt.Sprintf("type: http, http: {method: PUT, url: '%s/tell'}", peer.URL),
	)
	inline := func(steps string) string {
		return "[{id: sub, type: subworkflow, foreach: [1], subworkflow: {inline: {steps: " + steps + "}}}]"
	}
	const unguarded, tooEarly = `"pay" is no longer behind "ask" (ifTrue)`, `"tell" no longer comes after "pay"`

	// A run of the first steps is saved as a case, which then judges each edit of them.
	type edit struct{ steps, verdict string }
	for name, test := range map[string]struct {
		steps string
		edits []edit
	}{
		"approval": {
			steps: "[{id: ask, ASK, ifTrue: pay}, {id: pay, PAY}]",
			edits: []edit{
				{"[{id: ask, ASK}, {id: pay, PAY}]", unguarded},
				{"[{id: ask, ASK, ifTrue: pay}, {id: pay, PAY}]\nstart: [ask, pay]", unguarded},
				{"[{id: pay, PAY, next: ask}, {id: ask, ASK}]", unguarded},
				{"[{id: ask, ASK, ifTrue: pay, ifFalse: pay}, {id: pay, PAY}]", unguarded},
				{"[{id: ask, ASK, ifTrue: pay, onError: pay}, {id: pay, PAY}]", unguarded},
				{"[{id: ask, ASK}, {id: pay, PAY, needs: [ask], runWhen: always}]", unguarded},
				{"[{id: c, TRUE, ifTrue: ask, ifFalse: pay}, {id: ask, ASK, ifTrue: pay}, {id: pay, PAY}]", unguarded},
				{"[{id: ask, ASK, ifTrue: t}, {id: t, PASS, next: pay}, {id: pay, PAY}]", "passed"},
				{"[{id: pay, PAY, needs: [ask]}, {id: ask, ASK}]", "passed"},
				{"[{id: check, ASK, next: send}, {id: send, PAY}]", "passed"},
				{"[{id: check, ASK}, {id: send, PAY}]", `"send" is no longer behind "check"`},
			},
		},
		"bypass": {
			steps: "[{id: c, TRUE, ifTrue: ask, ifFalse: pay}, {id: ask, ASK, ifTrue: pay}, {id: pay, PAY}]",
			edits: []edit{
				{"[{id: c, TRUE, ifTrue: ask, ifFalse: pay}, {id: ask, ASK, ifTrue: pay, ifFalse: pay}, {id: pay, PAY}]", unguarded},
				{
					steps: `
- {id: c, TRUE, ifTrue: ask, ifFalse: t}
- {id: t, PASS, next: pay}
- {id: ask, ASK, ifTrue: pay}
- {id: pay, PAY}`,
					verdict: "passed",
				},
			},
		},
		"cycle": {
			steps: "[{id: tell, TELL, next: ask}, {id: ask, ASK, ifTrue: pay, ifFalse: tell}, {id: pay, PAY}]\nstart: tell",
			edits: []edit{
				{
					steps: `
- {id: tell, TELL, next: [ask, pay]}
- {id: ask, ASK, ifTrue: pay, ifFalse: tell}
- {id: pay, PAY}
start: tell`,
					verdict: unguarded,
				},
			},
		},
		"condition": {
			steps: "[{id: c, TRUE, ifTrue: pay}, {id: pay, PAY}]",
			edits: []edit{
				{"[{id: pay, PAY}]", `no longer behind "c"`},
				{
					steps:   "[{id: c, type: condition, condition: {expression: 1 > 2}, ifFalse: pay}, {id: pay, PAY}]",
					verdict: `no longer behind "c" (ifTrue)`,
				},
			},
		},
		"switch": {
			steps: "[{id: s, type: switch, switch: {value: a}, onCase: {a: pay}}, {id: pay, PAY}]",
			edits: []edit{
				{"[{id: s, type: switch, switch: {value: a}, onCase: {a: pay, default: pay}}, {id: pay, PAY}]", `"s" (case:a)`},
			},
		},
		"if": {
			steps: "[{id: pay, PAY, if: 1 < 2}, {id: tell, TELL, needs: [pay]}]",
			edits: []edit{
				{"[{id: pay, PAY}, {id: tell, TELL, needs: [pay]}]", "its own if"},
				{"[{id: pay, PAY, if: 1 < 2, next: tell}, {id: tell, TELL}]", `"tell" is no longer behind "pay"`},
				{"[{id: pay, PAY, if: 1 < 2, continueOnError: true}, {id: tell, TELL, needs: [pay]}]", "passed"},
			},
		},
		"sequence": {
			steps: "[{id: pay, PAY, next: tell}, {id: tell, TELL}]",
			edits: []edit{
				{"[{id: tell, TELL, next: pay}, {id: pay, PAY}]", tooEarly},
				{"[{id: pay, PAY}, {id: tell, TELL}]", tooEarly},
				{"[{id: pay, PAY, next: t}, {id: t, PASS, next: tell}, {id: tell, TELL}]", "passed"},
			},
		},
		"parallel": {
			steps: "[{id: pay, PAY}, {id: tell, TELL}]",
			edits: []edit{{"[{id: tell, TELL, next: pay}, {id: pay, PAY}]", "passed"}},
		},
		"inline": {
			steps: inline("[{id: c, TRUE, ifTrue: pay}, {id: pay, PAY, next: tell}, {id: tell, TELL}]"),
			edits: []edit{
				{inline("[{id: c, TRUE, ifTrue: send}, {id: send, PAY, next: tell}, {id: tell, TELL}]"), "passed"},
				{
					steps:   inline("[{id: c, TRUE}, {id: send, PAY}, {id: tell, TELL}]"),
					verdict: `behind "sub/c" … "sub/tell" no longer comes after "sub/send"`,
				},
			},
		},
		"delay": {
			steps: "[{id: rest, type: delay, delay: {seconds: 0}, next: pay}, {id: pay, PAY}]",
			edits: []edit{
				{"[{id: rest, type: delay, delay: {seconds: 86400}, next: pay}, {id: pay, PAY}]", `seconds of the step "rest" … 86400`},
				{"[{id: rest, type: delay, delay: {seconds: 0}}, {id: pay, PAY}]", `"pay" no longer comes after "rest"`},
			},
		},
		"state": {
			steps: "[{id: pay, PAY}]\nsaveState: {cursor: 1}",
			edits: []edit{
				{"[{id: pay, PAY}]\nsaveState: {cursor: 100}", "state to save … 100"},
				{"[{id: pay, PAY}]", "state to save"},
			},
		},
		"stateless": {
			steps: "[{id: pay, PAY}]",
			edits: []edit{{"[{id: pay, PAY}]\nsaveState: {cursor: 1}", "state to save"}},
		},
	} {
		save := func(steps string) { m.Apply(WorkflowYAML(name, "result: done\nsteps: "+expand.Replace(steps))) }
		save(test.steps)
		id := m.StartRun(name, `{}`)
		if strings.Contains(test.steps, "ASK") {
			m.DecideNext(id, true)
		}
		m.WaitForRun(id, run.Completed)
		m.Post("/runs/"+id+"/case", "")

		for i, e := range test.edits {
			save(e.steps)
			result := m.Evaluate(name+"-cases", 0)
			t.Run(fmt.Sprint(name, i), func(t *testing.T) { expectVerdicts(t, result, e.verdict) })
		}
		expectVerdicts(t, m.Evaluate(name+"-cases", 1), "passed")
	}
}
