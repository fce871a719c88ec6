package browser

import (
	"testing"

	"github.com/chromedp/chromedp"

	. "millrace/app/e2e/apptest"
)

func TestBrowserAPlaceholderOutlivesAChangeOfType(t *testing.T) {
	_, b := editingPay(t)
	b.Fill("set-http.body.0", "{{ run.id }}")
	b.At(`[id="retype-http.body.0"]`)
	b.Do(chromedp.Focus(chromedp.CSS(`[id="retype-http.body.0"]`)))
	b.Keys("N")
	b.See("#wizard-notices", "The placeholder stays")
	b.Holds("set-http.body.0", "{{ run.id }}")
}

func TestBrowserAStepKeepsItsDataWhenItIsNamed(t *testing.T) {
	_, b, _ := editing(t, twoSteps)
	b.ClickOn("#node-total a")
	b.Click("Add step")
	b.Click("Transform")
	b.Fill("set-transform.value", "tested")
	b.Click("Test this step")
	b.See("#step-outcome", "tested")
	b.Fill("set-name", "Named later")
	b.Holds("rename-", "named_later")
	b.See("#step-outcome", "tested")

	b.Click("Add step")
	b.Click("Transform")
	b.Fill("set-transform.value", "{{ steps.named_later.output }} again")
	b.See("#panel .preview", "tested again")
	b.Count("#step-outcome", 0)
	b.Click("Test this step")
	b.See("#step-outcome", "tested again")
}

func TestBrowserDescribeKeepsATypedTitleAndNamesItsSchedule(t *testing.T) {
	m, b := signedIn(t)
	model := NewPeer(t, WorkflowReply("own, title: Its own", "{triggers: {schedule: {enabled: true, cron: '0 9 * * *'}}, steps: [{id: a, type: approval}]}"))
	m.Apply(ModelYAML("m", "openai", model.URL))
	b.Go(m.URL + "/new/workflows")
	b.Fill("set-metadata.title", "Überweisung prüfen")
	b.Holds("set-metadata.name", "uberweisung-prufen")
	b.Click("Next")
	b.Click("Describe")
	b.Fill("wish", "Ask every morning")
	b.Click("Write a draft")
	b.See("#proposal", "Its schedule is on", "09:00")
	b.See("h1", "Überweisung prüfen")
	b.Click("Accept")
	b.Click("Settings")
	b.Click("Create workflow")
	b.See("main .notice", "Its schedule is on")
}

func TestBrowserOnAPhoneNothingCoversTheSelectedStep(t *testing.T) {
	m, b := editingPay(t)
	b.Do(chromedp.EmulateViewport(360, 667))
	b.Go(m.URL + payEditor)
	const uncovered = `(card => [0.05, 0.95].every(down => [0.1, 0.5, 0.9].every(across => {
		const box = card.getBoundingClientRect();
		return card.contains(document.elementFromPoint(box.x + box.width * across, box.y + box.height * down));
	})))(document.querySelector("#node-pay a"))`
	b.Wait(uncovered)
	b.ClickOn("#toggle-test")
	b.At("#run-test")
	b.Wait(uncovered)
	b.ClickOn("#node-pay a")
	b.At("#set-name")
}

func TestBrowserAProblemNamesItsFieldAsTheFormDoes(t *testing.T) {
	m, b := signedIn(t)
	b.Go(m.URL + "/new/playbooks?part=workflow")
	b.Click("Choose a node")
	b.Click("Agent")
	b.ClickOn("#problems summary")
	b.See("#problems", "Agent is required")
}
