package e2e

import (
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestAnItemKeepsItsKeyWhenARetryFollowsAnEdit(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const spec = `
kind: AgenticWorkflow
metadata: {name: payouts}
spec:
  settings: {retry: {maximumAttempts: 1}}
  steps: [{%s, concurrency: 1, type: http, http: {method: POST, url: "%s/{{ item.to }}", body: "{{ %s }}"}}]`
	for name, c := range map[string]struct{ before, after, body, want string }{
		"the list is in another order": {
			`id: pay, foreach: [{to: a}, {to: b}]`, `id: pay, foreach: [{to: c}, {to: b}, {to: a}]`, "item", "a b c b*",
		},
		"members are in another order": {
			`id: pay, foreach: [{to: a, n: 1}, {to: b, n: 1}]`, `id: pay, foreach: [{n: 1, to: a}, {n: 1, to: b}]`, "item", "a b b*",
		},
		"items hold the run's id and the time": {
			`id: pay, foreach: [{to: a, by: "{{ run.id }} {{ now }}"}, {to: b, by: "{{ run.id }} {{ now }}"}]`,
			`id: pay, foreach: [{to: a, by: "{{ run.id }} {{ now }}"}, {to: b, by: "{{ run.id }} {{ now }}"}, {to: c}]`, "item", "a b b* c",
		},
		"items gain a member that was not sent": {
			`id: pay, foreach: [{to: a}, {to: b}]`, `id: pay, foreach: [{to: a, note: x}, {to: b, note: y}]`, "item.to", "a b b*",
		},
		"items with an id change": {
			`id: pay, foreach: [{id: 1, to: a, n: 1}, {id: 2, to: b, n: 1}]`, `id: pay, foreach: [{id: 2, to: b, n: 2}, {id: 1, to: a, n: 2}]`,
			"item", "a b b* a*",
		},
		"an item with no id is corrected": {
			`id: pay, foreach: [{to: a, n: 1}, {to: b, n: 1}]`, `id: pay, foreach: [{to: a, n: 1}, {to: b, n: 2}]`, "item", "a b b*",
		},
		"other items take their places": {
			`id: pay, foreach: [{to: a}, {to: b}]`, `id: pay, foreach: [{to: c}, {to: d}]`, "item", "a b c d",
		},
		"the step is renamed": {
			`id: pay, foreach: [{to: a}, {to: b}]`, `id: transfer, foreach: [{to: a}, {to: b}]`, "item", "a b b*",
		},
		"the step gains a loop": {
			`id: pay, foreach: [{to: a}, {to: b}]`, `id: pay, loop: {maxRounds: 1}, foreach: [{to: a}, {to: b}]`, "item", "a b a* b*",
		},
		"the step loses its loop": {
			`id: pay, loop: {maxRounds: 1}, foreach: [{to: a}, {to: b}]`, `id: pay, foreach: [{to: a}, {to: b}]`, "item", "a b a* b*",
		},
	} {
		peer := NewPeer(t, OK, Reply(503, `{}`), OK)
		r := m.RunToFailure(m.Applyf(spec, c.before, peer.URL, c.body), `{}`)
		m.Applyf(spec, c.after, peer.URL, c.body)
		retry(m, r.ID, run.Completed)
		if got := heard(peer); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAChildThatStartsOverAfterAnEditKeepsItsKeys(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Reply(503, `{}`), OK)
	const spec = `
kind: AgenticWorkflow
metadata: {name: parent}
spec:
  steps:
    - id: child
      type: subworkflow
      subworkflow:
        inputs: {note: %s}
        inline:
          inputs: [{name: note}]
          steps: [{id: pay, type: http, retry: {maximumAttempts: 1}, http: {method: POST, url: "%s/pay"}}]`
	r := m.RunToFailure(m.Applyf(spec, "first", peer.URL), `{}`)
	m.Applyf(spec, "second", peer.URL)
	retry(m, r.ID, run.Completed)
	m.RunForResult("parent", `{}`)
	Equal(t, heard(peer), "pay pay* pay")
}

func TestEqualItemsHaveKeysOfTheirOwn(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t)
	m.RunForResult(m.Applyf(`
steps:
  - id: each
    foreach: [a, a, a]
    type: subworkflow
    subworkflow: {inline: {steps: [{id: pay, foreach: [x, x], type: http, http: {method: POST, url: "%s/pay"}}]}}`, peer.URL), `{}`)
	Equal(t, heard(peer), "pay pay pay pay pay pay")
}
