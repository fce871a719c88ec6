package e2e

import (
	"cmp"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestAnItemKeepsItsKeyWhenARetryFollowsAnEdit(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const file = `
kind: AgenticWorkflow
metadata: {name: payouts}
spec:
  settings: {retry: {maximumAttempts: 1}}
  steps: [{%s, concurrency: 1, type: http, http: {method: POST, url: "%s/{{ item.to }}", body: "{{ %s }}"}}]`
	const stamp = `by: "{{ run.id }} {{ now }}"`

	// The first run pays a and fails at b. Then the step is edited, and the run is retried.
	for _, test := range []struct{ name, before, after, body, want string }{
		{
			name:   "the list is in another order",
			before: "id: pay, foreach: [{to: a}, {to: b}]",
			after:  "id: pay, foreach: [{to: c}, {to: b}, {to: a}]",
			want:   "a b c b*",
		},
		{
			name:   "members are in another order",
			before: "id: pay, foreach: [{to: a, n: 1}, {to: b, n: 1}]",
			after:  "id: pay, foreach: [{n: 1, to: a}, {n: 1, to: b}]",
			want:   "a b b*",
		},
		{
			name:   "items hold the run's id and the time",
			before: "id: pay, foreach: [{to: a, " + stamp + "}, {to: b, " + stamp + "}]",
			after:  "id: pay, foreach: [{to: a, " + stamp + "}, {to: b, " + stamp + "}, {to: c}]",
			want:   "a b b* c",
		},
		{
			name:   "items gain a member that was not sent",
			before: "id: pay, foreach: [{to: a}, {to: b}]",
			after:  "id: pay, foreach: [{to: a, note: x}, {to: b, note: y}]",
			body:   "item.to",
			want:   "a b b*",
		},
		{
			name:   "items with an id change",
			before: "id: pay, foreach: [{id: 1, to: a, n: 1}, {id: 2, to: b, n: 1}]",
			after:  "id: pay, foreach: [{id: 2, to: b, n: 2}, {id: 1, to: a, n: 2}]",
			want:   "a b b* a*",
		},
		{
			name:   "an item with no id is corrected",
			before: "id: pay, foreach: [{to: a, n: 1}, {to: b, n: 1}]",
			after:  "id: pay, foreach: [{to: a, n: 1}, {to: b, n: 2}]",
			want:   "a b b*",
		},
		{
			name:   "other items take their places",
			before: "id: pay, foreach: [{to: a}, {to: b}]",
			after:  "id: pay, foreach: [{to: c}, {to: d}]",
			want:   "a b c d",
		},
		{
			name:   "the step is renamed",
			before: "id: pay, foreach: [{to: a}, {to: b}]",
			after:  "id: transfer, foreach: [{to: a}, {to: b}]",
			want:   "a b b*",
		},
		{
			name:   "the step gains a loop",
			before: "id: pay, foreach: [{to: a}, {to: b}]",
			after:  "id: pay, loop: {maxRounds: 1}, foreach: [{to: a}, {to: b}]",
			want:   "a b a* b*",
		},
		{
			name:   "the step loses its loop",
			before: "id: pay, loop: {maxRounds: 1}, foreach: [{to: a}, {to: b}]",
			after:  "id: pay, foreach: [{to: a}, {to: b}]",
			want:   "a b a* b*",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := m.ForSubtest(t)
			peer := NewPeer(t, OK, Reply(503, `{}`), OK)
			body := cmp.Or(test.body, "item")
			c.Applyf(file, test.before, peer.URL, body)
			r := c.RunToFailure("payouts", `{}`)
			c.Applyf(file, test.after, peer.URL, body)
			c.WaitForRun(c.Retry(r.ID), run.Completed)
			Equal(t, requestLog(peer), test.want)
		})
	}
}

func TestAChildThatStartsOverAfterAnEditKeepsItsKeys(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Reply(503, `{}`), OK)
	const file = `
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
	m.Applyf(file, "first", peer.URL)
	r := m.RunToFailure("parent", `{}`)
	m.Applyf(file, "second", peer.URL)
	m.WaitForRun(m.Retry(r.ID), run.Completed)

	// A new run, unlike the retry, has a key of its own.
	m.RunToCompletion("parent", `{}`)
	Equal(t, requestLog(peer), "pay pay* pay")
}

func TestEqualItemsHaveKeysOfTheirOwn(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t)
	name := m.Applyf(`
steps:
  - id: each
    foreach: [a, a, a]
    type: subworkflow
    subworkflow:
      inline:
        steps: [{id: pay, foreach: [x, x], type: http, http: {method: POST, url: "%s/pay"}}]`, peer.URL)
	m.RunToCompletion(name, `{}`)
	Equal(t, requestLog(peer), "pay pay pay pay pay pay")
}
