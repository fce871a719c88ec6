package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// answerInTurn grants or refuses a run's approvals one at a time, by the letters y and n.
func answerInTurn(m *Server, id, answers string) {
	for _, answer := range answers {
		m.Decide(m.WaitForApprovals(id, 1)[0], answer == 'y', "")
	}
}

func TestARefusalAmongRepeatedApprovalsEndsThePathUnlessAStepReadsIt(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const (
		each   = "foreach: [a, b], concurrency: 1"
		reader = `{id: read, type: transform, transform: {value: "{{ steps.ask.output }}"}`
	)
	pay, tell := "{id: pay, "+pass, "{id: tell, "+pass
	for _, c := range []struct{ ask, others, answers, want string }{
		{each + ", next: pay", pay + "}", "yy", "true pay"},
		{each + ", next: pay", pay + "}", "ny", "false"},
		{each, pay + ", needs: [ask]}", "yy", "true pay"},
		{each, pay + ", needs: [ask]}", "yn", "false"},
		{each + ", ifTrue: pay, ifFalse: tell", pay + "}, " + tell + "}", "yy", "true pay"},
		{each + ", ifTrue: pay, ifFalse: tell", pay + "}, " + tell + "}", "yn", "false tell"},
		{each, tell + ", needs: [{step: ask, branch: false}]}", "nn", "false tell"},
		{"foreach: [], next: pay", pay + "}", "", "true pay"},

		{each + ", next: read", reader + ", next: pay}, " + pay + "}", "yn", "false read pay"},
		{each + ", next: pay", pay + ", next: read}, " + reader + "}", "yn", "false pay read"},
		{each, reader + ", needs: [ask]}, " + pay + ", needs: [ask, read]}", "yn", "false read pay"},
		{each + ", next: [read, pay]", reader + "}, " + pay + "}", "yn", "false read"},
		{each + ", ifTrue: read", reader + "}", "yn", "false"},

		{"loop: {maxRounds: 2}, next: pay", pay + "}", "ny", "false"},
		{"loop: {maxRounds: 2}, next: pay", pay + "}", "yy", "true pay"},
		{"loop: {until: output.approved}, next: pay", pay + "}", "nny", "true pay"},
		{"loop: {until: output.approved or round == 2}, next: pay", pay + "}", "nn", "false"},
		{each + ", continueOnError: true, approval: {timeoutSeconds: 0.01}, next: pay", pay + "}", "", "false"},
	} {
		id := m.StartRun(m.Applyf("steps: [{id: ask, type: approval, %s}, %s]", c.ask, c.others), `{}`)
		answerInTurn(m, id, c.answers)
		r := m.WaitForRun(id, run.Completed)
		got := []string{*r.Steps[0].Branch}
		for _, v := range r.Steps[1:] {
			if v.Status == run.Completed {
				got = append(got, v.ID)
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s; %s; %s: got %v, want %s", c.ask, c.others, c.answers, got, c.want)
		}
	}
}

func TestARetryRemembersARefusalAmongItsKeptItems(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	id := m.StartRun(m.Applyf("steps: [{id: ask, type: approval, foreach: [a, b], concurrency: 1, next: pay}, {id: pay, %s}]", pass), `{}`)
	answerInTurn(m, id, "n")
	m.WaitForApprovals(id, 1)
	m.Call("POST", "/runs/"+id+"/cancel", "")
	m.WaitForRun(id, run.Cancelled)
	again := Must[struct{ ID string }](m.Client, "POST", fmt.Sprintf("/runs/%s/retry", id), "").ID
	answerInTurn(m, again, "y")
	Equal(t, Statuses(m.WaitForRun(again, run.Completed)), "ask:completed")
}
