package e2e

import (
	"strings"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestARefusalAmongRepeatedApprovalsEndsThePathUnlessAStepReadsIt(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const twice = "foreach: [a, b], concurrency: 1"
	pay := func(fields string) string { return "\n- {id: pay, " + passStep + ", " + fields + "}" }
	tell := func(fields string) string { return "\n- {id: tell, " + passStep + ", " + fields + "}" }
	read := func(fields string) string {
		return "\n- {id: read, type: transform, transform: {value: '{{ steps.ask.output }}'}, " + fields + "}"
	}

	for _, test := range []struct {
		askFields, otherSteps string
		// answers has a y or an n for each decision.
		answers string
		// want is the branch that the approval takes, and then the steps that complete.
		want string
	}{
		{twice + ", next: pay", pay(""), "yy", "true pay"},
		{twice + ", next: pay", pay(""), "ny", "false"},
		{twice, pay("needs: [ask]"), "yy", "true pay"},
		{twice, pay("needs: [ask]"), "yn", "false"},
		{twice + ", ifTrue: pay, ifFalse: tell", pay("") + tell(""), "yy", "true pay"},
		{twice + ", ifTrue: pay, ifFalse: tell", pay("") + tell(""), "yn", "false tell"},
		{twice, tell("needs: [{step: ask, branch: false}]"), "nn", "false tell"},
		{"foreach: [], next: pay", pay(""), "", "true pay"},

		{twice + ", next: read", read("next: pay") + pay(""), "yn", "false read pay"},
		{twice + ", next: pay", pay("next: read") + read(""), "yn", "false pay read"},
		{twice, read("needs: [ask]") + pay("needs: [ask, read]"), "yn", "false read pay"},
		{twice + ", next: [read, pay]", read("") + pay(""), "yn", "false read"},
		{twice + ", ifTrue: read", read(""), "yn", "false"},

		{"loop: {maxRounds: 2}, next: pay", pay(""), "ny", "false"},
		{"loop: {maxRounds: 2}, next: pay", pay(""), "yy", "true pay"},
		{"loop: {until: output.approved}, next: pay", pay(""), "nny", "true pay"},
		{"loop: {until: output.approved or round == 2}, next: pay", pay(""), "nn", "false"},
		{twice + ", continueOnError: true, approval: {timeoutSeconds: 0.01}, next: pay", pay(""), "", "false"},
	} {
		spec := "steps:\n- {id: ask, type: approval, " + test.askFields + "}" + test.otherSteps
		id := m.StartRun(m.Apply(spec), `{}`)
		for _, answer := range test.answers {
			m.DecideNext(id, answer == 'y')
		}
		r := m.WaitForRun(id, run.Completed)

		got := []string{*r.Steps[0].Branch}
		for _, visit := range r.Steps[1:] {
			if visit.Status == run.Completed {
				got = append(got, visit.ID)
			}
		}
		if strings.Join(got, " ") != test.want {
			t.Errorf("after the answers %q: got %s, want %s, in\n%s", test.answers, got, test.want, spec)
		}
	}
}

func TestARetryRemembersARefusalAmongItsKeptItems(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Applyf(`
steps:
  - {id: ask, type: approval, foreach: [a, b], concurrency: 1, next: pay}
  - {id: pay, %s}`, passStep)

	first := m.StartRun(name, `{}`)
	m.DecideNext(first, false)
	m.WaitForApproval(first)
	m.Cancel(first)
	m.WaitForRun(first, run.Cancelled)

	second := m.Retry(first)
	m.DecideNext(second, true)
	Equal(t, Statuses(m.WaitForRun(second, run.Completed)), "ask:completed")
}
