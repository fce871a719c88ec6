package browser

import (
	"context"
	"fmt"
	"os/exec"
	"testing"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"

	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

func inZone(name string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, err := cdp.Call(ctx, t, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: name})
		return err
	})
}

// auditWithLargeText checks the page on a small phone whose text is at twice its size.
func auditWithLargeText(b *Browser, name string) {
	b.Do(chromedp.EmulateViewport(360, 740))
	b.Eval(`document.documentElement.style.fontSize = "200%"`)
	b.Audit(name + " with large text")
	b.Eval(`document.documentElement.style.fontSize = ""`)
	b.Do(chromedp.EmulateViewport(1280, 900))
}

func TestBrowserSetsUpAScheduleAndWatchesIt(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(ApprovalSpec(""))
	const field = "set-spec.triggers.schedule."
	b.Do(inZone("America/Denver"))
	b.Go(m.URL + "/workflows/" + name + "/schedules")
	b.Click("Open the settings")
	b.Click("Schedule")
	b.Click("Weekdays")
	b.Holds(field+"cron", "0 9 * * 1-5")
	b.See("#schedule-reading", "At 09:00, Monday to Friday", "09:00 M")
	b.Holds(field+"timezone", "America/Denver")
	b.Fill(field+"timezone", "tokyo")
	b.See("#card-triggers", `did you mean "Asia/Tokyo"`)
	b.Fill(field+"timezone", "Asia/Tokyo")
	b.See("#schedule-reading", "09:00 JST")
	b.Fill(field+"timezone", "UTC")
	b.Fill(field+"cron", DistantCron())
	b.See("#schedule-reading", "every day")
	b.ClickOn("#save")
	b.Click("Schedules")
	b.See("#ticks", "not been due")

	conn := dbtest.Connect(t, m.Settings.DatabaseURL)
	RewindSchedules(t, conn, 2)
	b.SeeListed("#ticks", "Waiting", "Missed")
	RewindSchedules(t, conn, 1)
	b.SeeListed("#ticks", "Skipped", "still going")
	b.Audit("the Schedules tab")
	auditWithLargeText(b, "the Schedules tab")
	b.Click("Run now")
	b.See("[role=alert]", "still going")
	b.Click("Pause")
	b.See("#schedule", "is paused")
	m.Decide(m.WaitForApprovals(m.Runs(name)[0].ID, 1)[0], true, "")
	b.See("#ticks", "Completed")
	b.Click("Resume")
	b.See("#schedule", "Next times")
	b.Click("Run now")
	b.See("#run-facts", "Schedule", Email)
}

func TestBrowserShowsDeliveriesPollsAndQueues(t *testing.T) {
	m, b := signedIn(t)
	for _, auth := range []string{"signature", "token"} {
		name := m.Applyf(`inputs: [{name: sku, from: order.lines.0.sku, required: true}]
settings: {concurrency: {limit: 1}}
triggers: {webhook: {enabled: true, auth: %s, if: "trigger.kind == \"it's paid\" and trigger.live == true", key: "{{ trigger.order.id }}"}}
`+ApprovalSpec(""), auth)
		b.Go(m.URL + "/workflows/" + name + "/webhook")
		b.Click("Create secret")
		b.See("#curl", "curl")
		out, err := exec.CommandContext(t.Context(), "sh", "-c", b.Eval("document.getElementById('curl').textContent")).Output()
		Contains(t, fmt.Sprint(string(out), err), "runId")
		m.Deliver(name, "wrong", "{}")
		b.SeeListed("#deliveries", "Waiting", "Refused", "Answered 401", "current secret")
		b.See("main", "Copy the secret now")
		auditWithLargeText(b, "the Webhook tab")

		b.Go(m.URL + "/runs/" + m.StartRun(name, `{"sku": "a"}`))
		b.See("#run-notices", "allows 1 run at once", "It is next", "A slot is held")
	}
	b.Audit("a queued run")

	name := m.Applyf("triggers: {poll: {enabled: true, http: {url: %q}}}\n"+ConstantSpec("1"), NewPeer(t, Reply(503, `"down"`), ListReply(1, 2)).URL)
	b.Go(m.URL + "/workflows/" + name)
	b.See("#poll", "The last poll failed", "503")
	b.Go(m.URL + "/workflows")
	b.See("#row-"+name, "Poll is failing")
	b.Click(name)
	b.Click("Poll now")
	b.See("#poll", "2 items")
}
