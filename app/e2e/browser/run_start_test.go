package browser

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	. "millrace/app/e2e/apptest"
)

func TestBrowserFirstRunIsAClickAway(t *testing.T) {
	_, b := signedIn(t)
	b.Click("Run the example")
	b.ExpectText(".approval", "Pay 240")
	b.Type("note", "Fine")
	b.Click("Approve")
	b.ExpectText("#run-status", "Completed")
	b.Click("Review the claim")
	b.ExpectText("#timeline", `note: "Fine"`)
	b.Click("Result")
	b.ExpectText("#run-result", "paid: 240", Email)
	b.Click("Input")
	b.ExpectText("#run-input", "amount: 240")
}

func TestBrowserUploadRunAndFail(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t, Reply(http.StatusUnprocessableEntity, `{"id": 8202522731445525542, "why": "`+markup+`"}`))

	// A file with a mistake is refused with its line. The next is accepted.
	b.Open(m.URL + "/workflows")
	uploadFile(t, b, "Order Flow.yaml", "start: a\nsteps:\n  - id: a\n    typ: http\n")
	b.ExpectText(".notice", "Order Flow.yaml:4", "steps.0.typ", `did you mean "type"?`)
	uploadFile(t, b, "Order Flow.yaml", fmt.Sprintf(`
inputs:
  - {name: count, type: number, required: true}
  - {name: note, type: text}
  - {name: rush, type: boolean, default: true}
start: a
steps:
  - id: a
    name: "%s"
    type: http
    http: {method: POST, url: "%s", body: "{{ inputs }}"}`, markup, peer.URL))
	b.ExpectText(".notice", "order-flow (version 1)")

	// A refused form keeps what was typed.
	b.Click("Run order-flow")
	b.Type("input.count", "1,200")
	b.Type("input.note", "one\ntwo")
	b.Click("Start run")
	b.ExpectText("form.card", "must be a number")
	Equal(t, b.Eval(`document.querySelector("textarea").value`), "one\ntwo")
	b.Do(chromedp.SetValue(chromedp.CSS(`[name="input.count"]`), "1200"))
	b.Click("Start run")

	// The failure shows the reply exactly, and as text.
	Equal(t, peer.Next().Text, `{"count":1200,"note":"one\ntwo","rush":true}`)
	b.ExpectText("#timeline", "Failed", "8202522731445525542", `why: "`+markup)
	Equal(t, b.Count("main img"), 0)

	b.Open(m.URL + "/runs?status=failed")
	b.ExpectText("table", "order-flow", "422")
}

func TestBrowserTheRunFormSendsWhatItShows(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(`
inputs:
  - {name: amount, type: number, default: 5}
  - {name: copyTo, default: boss@example.com}
steps: [{id: a, type: transform, transform: {value: 1}}]`)
	b.Open(m.URL + "/workflows/" + name + "/run")
	b.Fill("field-input.copyTo", "")

	for typed, refusal := range map[string]string{"": "Its default is 5", "1,200": "could mean 1200 or 1.2"} {
		b.Fill("field-input.amount", typed)
		b.Click("Start run")
		b.ExpectText("form.card", refusal)
		b.ExpectValue("field-input.amount", typed)
	}

	b.Fill("field-input.amount", "12,5")
	b.Click("Start run")
	b.ExpectText("main", "Completed")
	Equal(t, string(m.GetRun(m.Runs(name)[0].ID).Inputs), `{"amount":12.5,"copyTo":""}`)
}
