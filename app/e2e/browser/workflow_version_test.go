package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestBrowserProdAndRollBackActOnWhatWasShown(t *testing.T) {
	m, b := signedIn(t)
	model := NewPeer(t, Reply(401, `{}`), ModelReply("Yes."))
	SavePrice(m.Client, 1)
	SavePrice(m.Client, 2)
	m.Applyf("%s%s", ModelYAML("m", "openai", model.URL), EvaluationYAML("fair", "price", "cases: [{name: a, judge: 'Is it fair?'}]"))
	b.Go(m.URL + "/workflows/price/releases")
	b.Click("Evaluate version 1")
	b.See("#version-1", "Failed")
	b.Click("Evaluate again")
	b.See("#version-1", "Passed")
	b.Click("Promote version 1 to prod")
	b.See("#environment-prod", "Version 1")
	b.Audit("a version in prod")
	SavePrice(m.Client, 3)
	b.Click("Go back to running the latest")
	b.See("main > .notice", "version 3 was saved after you opened")
	ExpectProdPrice(m, 1, 1)
	b.Click("Go back to running the latest")
	b.See("#environment-prod", "The latest runs, which is version 3")
	ExpectProdPrice(m, 3, 0)

	rollBack := func() {
		t.Helper()
		b.Click("Roll back")
		b.See("dialog[open]", "title, description and tags stay")
		b.Click("Roll back")
	}
	b.Go(m.URL + "/workflows/price/versions/1")
	SavePrice(m.Client, 4)
	rollBack()
	b.See("main > .notice", "Nothing was rolled back", "saved version 4")
	ExpectProdPrice(m, 4, 0)
	rollBack()
	b.See("main > .notice", "Version 1 is back, as version 5", "title, description and tags stay")
	ExpectProdPrice(m, 1, 0)
}

func TestBrowserAReviewShowsTheWholeChange(t *testing.T) {
	m, b := signedIn(t)
	save := func(end string) {
		m.Apply(WorkflowYAML("note", ConstantSpec(`["`+strings.Repeat("pay ", 600)+end+`"]`)))
	}
	save("10")
	Must[any](m.Client, "PUT", "/tenant", `{"requireReview": true}`)
	save("20")
	save("99\u202e" + strings.Repeat(`", "more`, 6000) + `", "the very end`)
	b.Go(m.URL + "/workflows/note/versions/3")
	b.See("#diff", "pay 10", "pay 99", "202E", "the very end")
	save("30")
	b.Go(m.URL + "/workflows/note/versions/4")
	b.See("#diff [data-tone=good] mark", "3")
	b.Audit("a review")
	b.Click("Approve version 4")
	b.See("main", "Approved by", "From version 1 to version 4")
}

func TestBrowserAStagingRunStaysInStaging(t *testing.T) {
	m, b := signedIn(t)
	spec := "inputs: [{name: n, type: number, default: 0}]\n" + ConstantSpec("%s")
	m.Apply(WorkflowYAML("ratio", fmt.Sprintf(spec, `"{{ 6 / inputs.n }}"`)))
	Must[any](m.Client, "PUT", "/workflows/ratio/environments/staging", `{"version": 1}`)
	failed := m.WaitForRun(Must[api.Run](m.Client, "POST", "/workflows/ratio/runs?environment=staging", "").ID, run.Failed)
	b.Go(m.URL + "/runs/" + failed.ID)
	b.Click("New run")
	b.Fill("field-input.n", "2"+kb.Enter)
	b.See("#run-facts", "in staging")

	fix := func(runID, value string) {
		t.Helper()
		b.Go(m.URL + "/runs/" + runID)
		b.Click("Fix the step")
		b.See("#panel", "In the last run")
		b.Fill(b.Eval(`[...document.querySelectorAll("#panel textarea")].find(e => e.value.includes("inputs.n")).id`), value)
		b.Click("Save")
	}
	fix(failed.ID, "{{ 7 / inputs.n }}")
	b.See("main > .notice", "Retry uses version 1, which is in staging. Promote version 2")

	parent := m.RunToFailure(m.Apply("steps: [{id: a, type: subworkflow, subworkflow: {workflow: ratio}}]"), `{}`)
	children := m.Runs("ratio")
	child := children[len(children)-1].ID
	fix(child, "{{ 8 / inputs.n }}")
	b.See("main > .notice", "Retry goes on with it from this parent run")
	b.Wait("location.pathname.endsWith(%q)", parent.ID)

	Must[any](m.Client, "PUT", "/tenant", `{"requireReview": true}`)
	fix(child, "{{ 9 + inputs.n }}")
	b.See("main > .notice", "waits for review, so for now Retry uses version 3")
}

func TestBrowserARefusedCloneKeepsItsCredentials(t *testing.T) {
	m, b := signedIn(t)
	slack := NewPeer(t, Reply(200, `{"ok": true, "ts": "1", "channel": "C1"}`))
	SavePrice(m.Client, 1)
	b.Go(m.URL + "/gallery/issue-notice")
	b.Fill("field-credential.slack.baseUrl", slack.URL)
	b.Fill("field-credential.slack.secret", "xoxb-40913")
	for _, try := range [][2]string{{"price", "is taken"}, {"Not A Name", "lower-case"}} {
		b.Fill("field-name", try[0])
		b.Click("Clone")
		b.See("main", try[1], "The secret that you typed is kept")
		Equal(t, strings.Contains(b.Eval("document.documentElement.outerHTML"), "xoxb-40913"), false)
	}
	b.Fill("field-name", "news")
	b.Click("Clone")
	b.See("main > .notice", "This is your copy")
	m.RunForResult("news", `{"repository": "a/b", "title": "t", "number": 1}`)
	Equal(t, slack.Next().Header.Get("Authorization"), "Bearer xoxb-40913")
}

func TestBrowserASavedCaseHasAShortForm(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t, Reply(200, `{"id": 7, "lines": [{"a": 1, "b": 2}, {"a": 3, "b": 4}], "customer": {"name": "n", "city": "c"}}`))
	m.RunAndSaveCase(m.Apply(WorkflowYAML("order", fmt.Sprintf(`steps:
- {id: read, type: http, http: {url: %q}, next: pay}
- {id: pay, type: http, http: {method: POST, url: %[1]q, body: {sum: 5, ref: "{{ run.id }}", at: "{{ now }}"}}}`, peer.URL))))
	b.Go(m.URL + "/evaluations/order-cases")
	b.See("#gaps", "pay.body.ref", "The run's id")
	b.Audit("what isn't compared")
	b.Click("Edit cases")
	b.See("#card-spec", "Mocks", "What must be sent")
	b.Wait("document.documentElement.scrollHeight < 2000")
	b.Audit("a saved case")
	b.Click("Mocks")
	b.Wait(`[...document.querySelectorAll("#card-spec input")].some(e => e.value === "city" && e.checkVisibility())`)
}
