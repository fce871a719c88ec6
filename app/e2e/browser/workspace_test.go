package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestBrowserFollowsACommandAndShowsWhatChanged(t *testing.T) {
	m, b := signedIn(t)
	held, release := HeldReply()
	id := m.StartRun(m.Apply(WorkspaceSpec("", CommandStep("true"), CommandStep(`printf '\033[1;31mwarming\033[0m up\n'; curl -s `+NewPeer(t, held).URL+"; exit 1"))), `{}`)
	b.Go(m.URL + "/runs/" + id)
	b.See(".terminal .red.bold", "warming")
	b.Audit("a running command")
	release()
	b.See(".terminal", `{"ok"`)
	m.WaitForRun(id, run.Failed)
	b.Click("Retry")
	b.See("dialog[open]", "Retry from “s1”?")

	id, _, _ = StartRepairRun(m)
	m.WaitForApprovals(id, 1)
	b.Go(m.URL + "/runs/" + id)
	b.See(".terminal", "PASS <b>area</b>")
	b.See("#run-facts", "Sandbox held")
	b.Click("Workspace")
	b.See("#run-workspace", "mill/wheel.git", "area.sh", "+1", "−1")
	Contains(t, b.Eval(`document.querySelector("#run-workspace local-time").previousSibling.data`), "It is reclaimed ")
	b.See(".diff-line[data-tone=good]", "2", "$1 * $2")
	b.Do(inScheme("dark"), chromedp.EmulateViewport(390, 800))
	b.Audit("a workspace")
}

func TestBrowserHasAFormForEachAction(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(CredentialYAML("api", "https://example.com", "api-token-1") + IntegrationSpec("github", "get-branch", "owner: a, repo: b, branch: c"))
	b.Go(m.URL + "/workflows/" + name + "/edit?part=workflow&step=a")
	b.Choose(`[id="set-integration.action"]`, "merge-pull-request")
	b.Fill("set-integration.with.number", "12")
	b.See("#panel", "empty it to remove it")
	b.Fill("set-integration.with.branch", "")
	b.Count(`[id="set-integration.with.branch"]`, 0)
	b.Count("#node-a[data-tone=bad]", 0)
}
