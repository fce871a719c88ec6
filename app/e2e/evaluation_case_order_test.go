package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// shorthands lets a workflow's text name the kind of each step in a word.
func shorthands(peer *Peer) *strings.Replacer {
	return strings.NewReplacer(
		"ASK", "type: approval, approval: {}",
		"YES", "type: condition, condition: {expression: 1 < 2}",
		"PURE", "type: transform, transform: {value: 1}",
		"PAY", fmt.Sprintf("type: http, http: {method: POST, url: '%s/pay'}", peer.URL),
		"TELL", fmt.Sprintf("type: http, http: {method: PUT, url: '%s/tell'}", peer.URL),
		"@", peer.URL,
	)
}

func TestASavedCaseComparesTheOrderOfItsSteps(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, OK)
	const freed, early = `"pay" is no longer behind "ask" (ifTrue)`, `"tell" no longer comes after "pay"`
	const inline = "[{id: sub, type: subworkflow, foreach: [1], subworkflow: {inline: {steps: %s}}}]"
	for name, test := range map[string]struct {
		steps string
		// edits has other versions of the steps, each with its verdict.
		edits [][2]string
	}{
		"approval": {"[{id: ask, ASK, ifTrue: pay}, {id: pay, PAY}]", [][2]string{
			{"[{id: ask, ASK}, {id: pay, PAY}]", freed},
			{"[{id: ask, ASK, ifTrue: pay}, {id: pay, PAY}]\nstart: [ask, pay]", freed},
			{"[{id: pay, PAY, next: ask}, {id: ask, ASK}]", freed},
			{"[{id: ask, ASK, ifTrue: pay, ifFalse: pay}, {id: pay, PAY}]", freed},
			{"[{id: ask, ASK, ifTrue: pay, onError: pay}, {id: pay, PAY}]", freed},
			{"[{id: ask, ASK}, {id: pay, PAY, needs: [ask], runWhen: always}]", freed},
			{"[{id: c, YES, ifTrue: ask, ifFalse: pay}, {id: ask, ASK, ifTrue: pay}, {id: pay, PAY}]", freed},
			{"[{id: ask, ASK, ifTrue: t}, {id: t, PURE, next: pay}, {id: pay, PAY}]", "passed"},
			{"[{id: pay, PAY, needs: [ask]}, {id: ask, ASK}]", "passed"},
			{"[{id: check, ASK, next: send}, {id: send, PAY}]", "passed"},
			{"[{id: check, ASK}, {id: send, PAY}]", `"send" is no longer behind "check"`},
		}},
		"bypass": {"[{id: c, YES, ifTrue: ask, ifFalse: pay}, {id: ask, ASK, ifTrue: pay}, {id: pay, PAY}]", [][2]string{
			{"[{id: c, YES, ifTrue: ask, ifFalse: pay}, {id: ask, ASK, ifTrue: pay, ifFalse: pay}, {id: pay, PAY}]", freed},
			{"[{id: c, YES, ifTrue: ask, ifFalse: t}, {id: t, PURE, next: pay}, {id: ask, ASK, ifTrue: pay}, {id: pay, PAY}]", "passed"},
		}},
		"cycle": {"[{id: tell, TELL, next: ask}, {id: ask, ASK, ifTrue: pay, ifFalse: tell}, {id: pay, PAY}]\nstart: tell", [][2]string{
			{"[{id: tell, TELL, next: [ask, pay]}, {id: ask, ASK, ifTrue: pay, ifFalse: tell}, {id: pay, PAY}]\nstart: tell", freed},
		}},
		"condition": {"[{id: c, YES, ifTrue: pay}, {id: pay, PAY}]", [][2]string{
			{"[{id: pay, PAY}]", `no longer behind "c"`},
			{"[{id: c, type: condition, condition: {expression: 1 > 2}, ifFalse: pay}, {id: pay, PAY}]", `no longer behind "c" (ifTrue)`},
		}},
		"switch": {"[{id: s, type: switch, switch: {value: a}, onCase: {a: pay}}, {id: pay, PAY}]", [][2]string{
			{"[{id: s, type: switch, switch: {value: a}, onCase: {a: pay, default: pay}}, {id: pay, PAY}]", `"s" (case:a)`},
		}},
		"if": {"[{id: pay, PAY, if: 1 < 2}, {id: tell, TELL, needs: [pay]}]", [][2]string{
			{"[{id: pay, PAY}, {id: tell, TELL, needs: [pay]}]", "its own if"},
			{"[{id: pay, PAY, if: 1 < 2, next: tell}, {id: tell, TELL}]", `"tell" is no longer behind "pay"`},
			{"[{id: pay, PAY, if: 1 < 2, continueOnError: true}, {id: tell, TELL, needs: [pay]}]", "passed"},
		}},
		"sequence": {"[{id: pay, PAY, next: tell}, {id: tell, TELL}]", [][2]string{
			{"[{id: tell, TELL, next: pay}, {id: pay, PAY}]", early},
			{"[{id: pay, PAY}, {id: tell, TELL}]", early},
			{"[{id: pay, PAY, next: t}, {id: t, PURE, next: tell}, {id: tell, TELL}]", "passed"},
		}},
		"parallel": {"[{id: pay, PAY}, {id: tell, TELL}]", [][2]string{{"[{id: tell, TELL, next: pay}, {id: pay, PAY}]", "passed"}}},
		"inline": {fmt.Sprintf(inline, "[{id: c, YES, ifTrue: pay}, {id: pay, PAY, next: tell}, {id: tell, TELL}]"), [][2]string{
			{fmt.Sprintf(inline, "[{id: c, YES, ifTrue: send}, {id: send, PAY, next: tell}, {id: tell, TELL}]"), "passed"},
			{fmt.Sprintf(inline, "[{id: c, YES}, {id: send, PAY}, {id: tell, TELL}]"), `behind "sub/c" … "sub/tell" no longer comes after "sub/send"`},
		}},
		"delay": {"[{id: rest, type: delay, delay: {seconds: 0}, next: pay}, {id: pay, PAY}]", [][2]string{
			{"[{id: rest, type: delay, delay: {seconds: 86400}, next: pay}, {id: pay, PAY}]", `seconds of the step "rest" … 86400`},
			{"[{id: rest, type: delay, delay: {seconds: 0}}, {id: pay, PAY}]", `"pay" no longer comes after "rest"`},
		}},
		"state": {"[{id: pay, PAY}]\nsaveState: {cursor: 1}", [][2]string{
			{"[{id: pay, PAY}]\nsaveState: {cursor: 100}", "state to save … 100"}, {"[{id: pay, PAY}]", "state to save"},
		}},
		"stateless": {"[{id: pay, PAY}]", [][2]string{{"[{id: pay, PAY}]\nsaveState: {cursor: 1}", "state to save"}}},
	} {
		apply := func(steps string) {
			m.Apply(named(name, "result: done\nsteps: "+shorthands(peer).Replace(steps)))
		}
		apply(test.steps)
		id := m.StartRun(name, `{}`)
		if strings.Contains(test.steps, "ASK") {
			m.Decide(m.WaitForApprovals(id, 1)[0], true, "")
		}
		Must[any](m.Client, "POST", "/runs/"+m.WaitForRun(id, run.Completed).ID+"/case", "")
		for i, edit := range test.edits {
			apply(edit[0])
			result := evaluated(m.Client, name+"-cases", 0)
			t.Run(fmt.Sprint(name, i), func(t *testing.T) { expectVerdicts(t, result, edit[1]) })
		}
		expectVerdicts(t, evaluated(m.Client, name+"-cases", 1), "passed")
	}
}

func TestASavedCaseComparesWhatStandsBesideASecret(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Reply(200, `{"t": "canary-t-4410", "u": "canary-u-7302"}`))
	viewer := invited(m, m.Client, "viewer@example.com", "viewer")
	Must[any](m.Client, "PUT", "/secrets/A", `{"value": "canary-a:canary-1958"}`)
	Must[any](m.Client, "PUT", "/secrets/B", `{"value": "canary-b-6623"}`)
	Must[any](m.Client, "PUT", "/secrets/FILE", `{"value": "{\"password\": \"canary-p-8031\", \"canary-key\": 1}"}`)
	spec := shorthands(peer).Replace(`workspace: {}
result: done
steps:
- {id: login, type: http, http: {url: @}, sensitive: [body.t, body.u], next: made}
- {id: made, type: transform, transform: {value: {x: first, y: second}}, sensitive: [x, y], next: pay}
- id: pay
  type: http
  next: split
  http:
    method: POST
    url: '{{ "@/refund/10?key=" ~ secret.B }}'
    body:
      dumped: "{{ {key: secret.A, amount: 11} | dump }}"
      encoded: "{{ {key: secret.A, amount: 12} | urlencode }}"
      joined: "{{ secret.A ~ ':' ~ 13 }}"
      fetched: "{{ {key: steps.login.output.body.t, amount: 14} | dump }}"
      made: "{{ {key: steps.made.output.x, amount: 15} | dump }}"
      member: "{{ {key: (secret.FILE | fromjson).password, amount: 16} | dump }}"
      pair: ["{{ secret.A }}", "{{ secret.B }}"]
- {id: split, type: http, http: {method: POST, url: @, body: {part: "{{ secret.A.split(':')[2 - 1].split('-')[1] }}", n: 17}}}`)
	saveAsCase(m, m.Apply(named("keys", spec)))
	changes := []change{
		{"", "", "passed"}, {"/refund/10", "/charge/1000", "url"}, {"body.t, amount", "body.u, amount", "body"}, {"output.x", "output.y", "body"},
		{`A }}", "{{ secret.B`, `B }}", "{{ secret.A`, "body"}, {"~ 13", "~ 1000", "1000"}, {"n: 17", "n: 1000", "1000"},
	}
	for _, amount := range []string{"11", "12", "14", "15", "16"} {
		changes = append(changes, change{"amount: " + amount, "amount: 1000", "1000"})
	}
	for _, c := range changes {
		Contains(t, spec, c.from)
		m.Apply(named("keys", strings.Replace(spec, c.from, c.to, 1)))
		result := evaluated(m.Client, "keys-cases", 0)
		expectVerdicts(t, result, c.want)
		Equal(t, strings.Contains(fmt.Sprint(result), "canary"), false)
	}
	saved := string(Must[api.Resource](m.Client, "GET", "/catalog/Evaluation/keys-cases", "").Spec)
	Equal(t, strings.Contains(saved, "canary") || strings.Contains(saved, `"1958"`), false)
	page := viewer.read("GET", "/evaluations/keys-cases", nil)
	Contains(t, page, "split.body.part", "whole of a placeholder", "pay.url", "expectStatus", "maximumAttempts", "runner")
}
