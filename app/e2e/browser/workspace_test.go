package browser

import (
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestBrowserFollowsACommandAndShowsWhatChanged(t *testing.T) {
	m, b := signedIn(t)
	held, release := HeldReply()
	peer := NewPeer(t, held)
	script := `printf '\033[1;31mwarming\033[0m up\n'; curl -s ` + peer.URL + "; exit 1"

	// A command's output shows, in colour, while it runs.
	id := startAndOpenRun(m, b, WorkspaceSpec("", CommandStep("true"), CommandStep(script)))
	b.ExpectText(".terminal .red.bold", "warming")
	b.CheckAccessibility("a running command")
	release()
	b.ExpectText(".terminal", `{"ok"`)
	m.WaitForRun(id, run.Failed)

	// Its workspace is gone, so a retry has to begin with the first step.
	b.Click("Retry")
	b.ExpectText("dialog[open]", "Retry from “s1”?")

	// A run that holds its workspace shows what has changed in it.
	id, _, _ = StartRepairRun(m)
	m.WaitForApproval(id)
	b.Open(m.URL + "/runs/" + id)
	b.ExpectText(".terminal", "PASS <b>area</b>")
	b.ExpectText("#run-facts", "Sandbox held")
	b.Click("Workspace")
	b.ExpectText("#run-workspace", "mill/wheel.git", "area.sh", "+1", "−1")
	wordsBeforeTime := b.Eval(`document.querySelector("#run-workspace local-time").previousSibling.data`)
	Contains(t, wordsBeforeTime, "It is reclaimed ")
	b.ExpectText(".diff-line[data-tone=good]", "2", "$1 * $2")
	b.SetColorScheme("dark")
	b.UsePhoneViewport()
	b.CheckAccessibility("a workspace")
}
