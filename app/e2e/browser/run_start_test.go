package browser

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func signedIn(t *testing.T) (*Server, *Browser) {
	m, b := Serve(t), NewBrowser(t)
	b.SetUp(m.App.SetupURL)
	return m, b
}

func upload(t *testing.T, b *Browser, name, content string) {
	t.Helper()
	choose(t, b, name, content)
	b.Click("Upload")
}

func choose(t *testing.T, b *Browser, name, content string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	b.Click("Import")
	b.Do(chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{path}))
}

func TestBrowserFirstRunIsAClickAway(t *testing.T) {
	_, b := signedIn(t)
	b.Click("Run the example")
	b.See(".approval", "Pay 240")
	b.Type("note", "Fine")
	b.Click("Approve")
	b.See("#run-status", "Completed")
	b.Click("Review the claim")
	b.See("#timeline", `note: "Fine"`)
	b.Click("Result")
	b.See("#run-result", "paid: 240", Email)
	b.Click("Input")
	b.See("#run-input", "amount: 240")
}

func TestBrowserUploadRunAndFail(t *testing.T) {
	m, b := signedIn(t)

	peer := NewPeer(t, Reply(422, `{"id": 8202522731445525542, "why": "`+markup+`"}`))
	b.Go(m.URL + "/workflows")
	upload(t, b, "Order Flow.yaml", "start: a\nsteps:\n  - id: a\n    typ: http\n")
	b.See(".notice", "Order Flow.yaml:4", "steps.0.typ", `did you mean "type"?`)
	upload(t, b, "Order Flow.yaml", fmt.Sprintf(`
inputs: [{name: count, type: number, required: true}, {name: note, type: text}, {name: rush, type: boolean, default: true}]
start: a
steps: [{id: a, name: "%s", type: http, http: {method: POST, url: "%s", body: "{{ inputs }}"}}]`, markup, peer.URL))
	b.See(".notice", "order-flow (version 1)")

	b.Click("Run order-flow")
	b.Type("input.count", "1,200")
	b.Type("input.note", "one\ntwo")
	b.Click("Start run")
	b.See("form.card", "must be a number")
	Equal(t, b.Eval(`document.querySelector("textarea").value`), "one\ntwo")
	b.Do(chromedp.SetValue(chromedp.CSS(`[name="input.count"]`), "1200"))
	b.Click("Start run")
	Equal(t, peer.Next().Text, `{"count":1200,"note":"one\ntwo","rush":true}`)
	b.See("#timeline", "Failed", "8202522731445525542", `why: "`+markup)
	Equal(t, b.Eval(`document.querySelectorAll("main img").length`), "0")

	b.Go(m.URL + "/runs?status=failed")
	b.See("table", "order-flow", "422")
}

func TestBrowserUpdatesLeaveTypingAlone(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(QuestionSpec)
	first := m.Askf(name, `{"n": "one"}`)
	b.Go(m.URL)
	b.Type("note", "half a thou")
	second := m.Askf(name, `{"n": "two"}`)
	b.See("#approvals", "1 new", "2 for you")
	Equal(t, b.Eval("document.activeElement.value"), "half a thou")
	m.Decide(second, true, "")
	b.Count("#approvals .new-rows", 0)
	b.Do(chromedp.KeyEvent("ght"))
	b.Click("Refuse")
	Contains(t, string(m.WaitForRun(first.Run, run.Completed).Result), `"approved":false,"note":"half a thought"`)
}

func TestBrowserCancel(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t, Hang)
	b.Go(m.URL + "/runs/" + m.StartRun(m.Apply(HTTPSpec(`url: "`+peer.URL+`"`)), `{}`))
	peer.Next()
	for _, step := range [][3]string{{"Cancel", "Cancel this run", "finishes first"}, {"Stop now", "Stop now", "was cancelled"}} {
		b.Click(step[0])
		b.Count("dialog[open]", 1)
		b.Click(step[1])
		b.See("main", step[2])
	}
	b.See("#run-status", "Cancelled")
}

func TestBrowserWebhookLineWorksAsPasted(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply("triggers: {webhook: {enabled: true}}\ninputs: [{name: who, default: \"it's $HOME\"}]\n" + ConstantSpec(`"{{ inputs.who }}"`))
	b.Go(m.URL + "/workflows/" + name + "/webhook")
	b.Click("Create secret")
	b.See("#curl", "openssl")
	secret := b.Eval(`document.querySelector("#secret").textContent`)
	line := b.Eval(`document.querySelector("#curl").textContent`)
	b.Do(chromedp.Reload())
	b.See("#secret", secret)
	if out, err := exec.CommandContext(t.Context(), "sh", "-c", line).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	b.Click("Executions")
	b.See("table", "Completed", "Webhook")
	Equal(t, string(m.GetRun(Must[api.List[api.RunSummary]](m.Client, "GET", "/runs", "").Items[0].ID).Result), `"it's $HOME"`)
	b.Click("Webhook")
	b.See("main", "Rotate secret")
	if strings.Contains(b.Eval("document.body.innerHTML"), secret) {
		t.Error("the secret is shown again")
	}
}
