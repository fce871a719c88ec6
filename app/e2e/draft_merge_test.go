package e2e

import (
	"fmt"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestASaveOverAnApplyIsRefusedUntilMerged(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const file = `
kind: AgenticWorkflow
metadata: {name: w, title: %s}
spec: {steps: [{id: v, type: transform, transform: {value: %s}}]}`
	m.Applyf(file, "One", "old")
	m.Post("/workflows/w/draft", fmt.Sprintf(file, "One", "mine"))
	m.Applyf(file, "Two", "old") // A new title makes no version, and must not be lost either.
	m.Refused(409, "POST", "/workflows/w/draft/save", "", "there is a newer version")

	Equal(t, len(Must[api.Draft](m.Client, "POST", "/workflows/w/draft/merge", "").Clashes), 0)
	Equal(t, Must[api.SavedWorkflow](m.Client, "POST", "/workflows/w/draft/save", "").Title, "Two")
	Equal(t, m.RunForResult("w", `{}`), `"mine"`)
}

func TestAMergeAppliesAnEditToAStepThatWasRenamed(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, OK)
	m.Apply(PaymentYAML("pay", peer.URL, 5))
	m.Post("/workflows/pay/draft", PaymentYAML("pay", peer.URL, 99))
	m.Apply(PaymentYAML("send", peer.URL, 5))
	Equal(t, Must[api.Draft](m.Client, "POST", "/workflows/pay/draft/merge", "").Overtaken, false)
	m.Post("/workflows/pay/draft/save", "")

	id := m.StartRun("pay", `{}`)
	m.DecideNext(id, true)
	Contains(t, Statuses(m.WaitForRun(id, run.Completed)), "send")
	Equal(t, peer.Next().Text, `{"to":"shop","amount":99,"currency":"EUR"}`)
	Equal(t, peer.Count(), 1)
}

func TestASideOfEachClashIsChosenBeforeSaving(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, OK)
	const merge, save = "/workflows/pay/draft/merge", "/workflows/pay/draft/save"

	// The draft edits the payment, and a newer version deletes it.
	m.Apply(PaymentYAML("pay", peer.URL, 5))
	mine := Must[api.Draft](m.Client, "POST", "/workflows/pay/draft", PaymentYAML("pay", peer.URL, 99))
	m.Apply(WorkflowYAML("pay", "steps: [{id: ask, type: approval}]"))

	unmerged := Must[api.Draft](m.Client, "POST", merge, "")
	Equal(t, string(unmerged.Document), string(mine.Document))
	Equal(t, len(unmerged.Clashes), 1)
	clash := unmerged.Clashes[0]
	Contains(t, clash.Mine, "Keep “Pay”, with amount: 99")
	Equal(t, clash.Theirs, "Delete “Pay”")
	m.Refused(409, "POST", save, "", "choosing a side")

	choice := func(side string) string { return fmt.Sprintf(`{"choices": {%q: %q}}`, clash.ID, side) }
	m.Refused(400, "POST", merge, choice("both"), "is no side of a clash")
	Equal(t, Must[api.Draft](m.Client, "POST", merge, choice("mine")).Overtaken, false)
	m.Post(save, "")

	// The payment that was kept is still behind its approval.
	id := m.StartRun("pay", `{}`)
	m.DecideNext(id, false)
	m.WaitForRun(id, run.Completed)
	Equal(t, peer.Count(), 0)
}
