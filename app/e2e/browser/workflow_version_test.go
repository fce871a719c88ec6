package browser

import (
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestBrowserProdAndRollBackActOnWhatWasShown(t *testing.T) {
	m, b := signedIn(t)
	model := NewPeer(t, Reply(http.StatusUnauthorized, `{}`), ModelReply("Yes."))
	SavePrice(m.Client, 1)
	SavePrice(m.Client, 2)
	evaluation := EvaluationYAML("fair", "price", "cases: [{name: a, judge: 'Is it fair?'}]")
	m.Apply(ModelYAML("m", "openai", model.URL) + evaluation)

	// The judge is refused its key once, and then passes version 1.
	b.Open(m.URL + "/workflows/price/releases")
	b.Click("Evaluate version 1")
	b.ExpectText("#version-1", "Failed")
	b.Click("Evaluate again")
	b.ExpectText("#version-1", "Passed")
	b.Click("Promote version 1 to prod")
	b.ExpectText("#environment-prod", "Version 1")
	b.CheckAccessibility("a version in prod")

	// A version that was saved after the page was opened doesn't go live unseen.
	SavePrice(m.Client, 3)
	b.Click("Go back to running the latest")
	b.ExpectText("main > .notice", "version 3 was saved after you opened")
	ExpectProdPrice(m, 1, 1)
	b.Click("Go back to running the latest")
	b.ExpectText("#environment-prod", "The latest runs, which is version 3")
	ExpectProdPrice(m, 3, 0)

	// Nor does a roll back replace one unseen.
	rollBack := func() {
		t.Helper()
		b.Click("Roll back")
		b.ExpectText("dialog[open]", "title, description and tags stay")
		b.Click("Roll back")
	}
	b.Open(m.URL + "/workflows/price/versions/1")
	SavePrice(m.Client, 4)
	rollBack()
	b.ExpectText("main > .notice", "Nothing was rolled back", "saved version 4")
	ExpectProdPrice(m, 4, 0)
	rollBack()
	b.ExpectText("main > .notice", "Version 1 is back, as version 5", "title, description and tags stay")
	ExpectProdPrice(m, 1, 0)
}

func TestBrowserAReviewShowsTheWholeChange(t *testing.T) {
	m, b := signedIn(t)
	saveEndingIn := func(end string) {
		m.Apply(WorkflowYAML("note", ConstantSpec(`["`+strings.Repeat("pay ", 600)+end+`"]`)))
	}
	saveEndingIn("10")
	m.Put("/tenant", `{"requireReview": true}`)
	saveEndingIn("20")

	// The diff shows a change at the end of a long line, an invisible character, and the end of a long list.
	saveEndingIn("99\u202e" + strings.Repeat(`", "more`, 6000) + `", "the very end`)
	b.Open(m.URL + "/workflows/note/versions/3")
	b.ExpectText("#diff", "pay 10", "pay 99", "202E", "the very end")

	// Version 4 is compared with the last version that was live.
	saveEndingIn("30")
	b.Open(m.URL + "/workflows/note/versions/4")
	b.ExpectText("#diff [data-tone=good] mark", "3")
	b.CheckAccessibility("a review")
	b.Click("Approve version 4")
	b.ExpectText("main", "Approved by", "From version 1 to version 4")
}

func TestBrowserAStagingRunStaysInStaging(t *testing.T) {
	m, b := signedIn(t)
	m.Apply(WorkflowYAML("ratio", "inputs: [{name: n, type: number, default: 0}]\n"+ConstantSpec(`"{{ 6 / inputs.n }}"`)))
	m.Put("/workflows/ratio/environments/staging", `{"version": 1}`)
	started := Must[api.Run](m.Client, http.MethodPost, "/workflows/ratio/runs?environment=staging", "")
	failed := m.WaitForRun(started.ID, run.Failed)

	b.Open(m.URL + "/runs/" + failed.ID)
	b.Click("New run")
	b.Fill("field-input.n", "2"+kb.Enter)
	b.ExpectText("#run-facts", "in staging")

	// After a fix, the notice says which version a retry would use.
	fix := func(runID, value string) {
		t.Helper()
		b.Open(m.URL + "/runs/" + runID)
		b.Click("Fix the step")
		b.ExpectText("#panel", "In the last run")
		valueField := b.Eval(`[...document.querySelectorAll("#panel textarea")]
			.find((field) => field.value.includes("inputs.n")).id`)
		b.Fill(valueField, value)
		b.Click("Save")
	}
	fix(failed.ID, "{{ 7 / inputs.n }}")
	b.ExpectText("main > .notice", "Retry uses version 1, which is in staging. Promote version 2")

	// The fix of a child run leads to its parent.
	parent := m.RunToFailure(m.Apply("steps: [{id: a, type: subworkflow, subworkflow: {workflow: ratio}}]"), `{}`)
	children := m.Runs("ratio")
	child := children[len(children)-1].ID
	fix(child, "{{ 8 / inputs.n }}")
	b.ExpectText("main > .notice", "Retry goes on with it from this parent run")
	b.Expect("location.pathname.endsWith(%q)", parent.ID)

	m.Put("/tenant", `{"requireReview": true}`)
	fix(child, "{{ 9 + inputs.n }}")
	b.ExpectText("main > .notice", "waits for review, so for now Retry uses version 3")
}
