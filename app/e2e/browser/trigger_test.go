package browser

import (
	"net/http"
	"os/exec"
	"testing"

	. "millrace/app/e2e/apptest"
)

// runInShell runs a command line that a page offers for pasting, and returns what it printed.
func runInShell(t *testing.T, line string) string {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "sh", "-c", line).CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return string(out)
}

// checkWithLargeText checks the page on a small phone whose text is at twice its size.
func checkWithLargeText(b *Browser, name string) {
	b.t.Helper()
	b.SetViewport(360, 740)
	b.Eval(`document.documentElement.style.fontSize = "200%"`)
	b.CheckAccessibility(name + " with large text")
	b.Eval(`document.documentElement.style.fontSize = ""`)
	b.UseDesktopViewport()
}

func TestBrowserSetsUpAScheduleAndWatchesIt(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(ApprovalSpec(""))
	const field = "set-spec.triggers.schedule."
	b.SetTimeZone("America/Denver")

	// A new schedule starts in the browser's time zone.
	b.Open(m.URL + "/workflows/" + name + "/schedules")
	b.Click("Open the settings")
	b.Click("Schedule")
	b.Click("Weekdays")
	b.ExpectValue(field+"cron", "0 9 * * 1-5")
	b.ExpectText("#schedule-reading", "At 09:00, Monday to Friday", "09:00 M")
	b.ExpectValue(field+"timezone", "America/Denver")

	b.Fill(field+"timezone", "tokyo")
	b.ExpectText("#card-triggers", `did you mean "Asia/Tokyo"`)
	b.Fill(field+"timezone", "Asia/Tokyo")
	b.ExpectText("#schedule-reading", "09:00 JST")

	b.Fill(field+"timezone", "UTC")
	b.Fill(field+"cron", DistantCron())
	b.ExpectText("#schedule-reading", "every day")
	b.ClickOn("#save")
	b.Click("Schedules")
	b.ExpectText("#ticks", "not been due")

	// Of two overdue ticks, one starts a run. While that waits, the next is skipped.
	RewindSchedules(t, m.DB(), 2)
	b.ExpectTextInList("#ticks", "Waiting", "Missed")
	RewindSchedules(t, m.DB(), 1)
	b.ExpectTextInList("#ticks", "Skipped", "still going")
	b.CheckAccessibility("the Schedules tab")
	checkWithLargeText(b, "the Schedules tab")

	b.Click("Run now")
	b.ExpectText("[role=alert]", "still going")

	b.Click("Pause")
	b.ExpectText("#schedule", "is paused")
	m.DecideNext(m.Runs(name)[0].ID, true)
	b.ExpectText("#ticks", "Completed")
	b.Click("Resume")
	b.ExpectText("#schedule", "Next times")
	b.Click("Run now")
	b.ExpectText("#run-facts", "Schedule", Email)
}

func TestBrowserShowsDeliveriesPollsAndQueues(t *testing.T) {
	m, b := signedIn(t)
	for _, auth := range []string{"signature", "token"} {
		name := m.Applyf(`
inputs: [{name: sku, from: order.lines.0.sku, required: true}]
settings: {concurrency: {limit: 1}}
triggers:
  webhook:
    enabled: true
    auth: %s
    if: trigger.kind == "it's paid" and trigger.live == true
    key: "{{ trigger.order.id }}"
`+ApprovalSpec(""), auth)

		// The page's example must pass the webhook's condition, and give its key and its input.
		b.Open(m.URL + "/workflows/" + name + "/webhook")
		b.Click("Create secret")
		b.ExpectText("#curl", "curl")
		Contains(t, runInShell(t, b.TextOf("#curl")), "runId")
		m.Deliver(name, "wrong", "{}")
		b.ExpectTextInList("#deliveries", "Waiting", "Refused", "Answered 401", "current secret")
		b.ExpectText("main", "Copy the secret now")
		checkWithLargeText(b, "the Webhook tab")

		// The delivered run holds the only slot, so another has to queue.
		b.Open(m.URL + "/runs/" + m.StartRun(name, `{"sku": "a"}`))
		b.ExpectText("#run-notices", "allows 1 run at once", "It is next", "A slot is held")
	}
	b.CheckAccessibility("a queued run")

	// The first poll fails, and the next lists two items.
	feed := NewPeer(t, Reply(http.StatusServiceUnavailable, `"down"`), ListReply(1, 2))
	name := m.Applyf("triggers: {poll: {enabled: true, http: {url: %q}}}\n"+ConstantSpec("1"), feed.URL)
	b.Open(m.URL + "/workflows/" + name)
	b.ExpectText("#poll", "The last poll failed", "503")
	b.Open(m.URL + "/workflows")
	b.ExpectText("#row-"+name, "Poll is failing")
	b.Click(name)
	b.Click("Poll now")
	b.ExpectText("#poll", "2 items")
}

func TestBrowserWebhookLineWorksAsPasted(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(`
triggers: {webhook: {enabled: true}}
inputs: [{name: who, default: "it's $HOME"}]
` + ConstantSpec(`"{{ inputs.who }}"`))
	b.Open(m.URL + "/workflows/" + name + "/webhook")
	b.Click("Create secret")
	b.ExpectText("#curl", "openssl")
	secret := b.TextOf("#secret")
	line := b.TextOf("#curl")
	b.Reload()
	b.ExpectText("#secret", secret)

	runInShell(t, line)
	b.Click("Executions")
	b.ExpectText("table", "Completed", "Webhook")
	Equal(t, string(m.GetRun(m.Runs(name)[0].ID).Result), `"it's $HOME"`)

	// The secret is not shown again.
	b.Click("Webhook")
	b.ExpectText("main", "Rotate secret")
	NotContains(t, b.PageHTML(), secret)
}
