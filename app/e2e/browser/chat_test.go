package browser

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestBrowserAMessageWaitsForTheAnswerBefore(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(ChatTrigger + `result: "{{ inputs.message }} after {{ trigger.history | length // 2 }}"
steps: [{id: ask, type: approval, approval: {message: "Answer {{ inputs.message }}?"}}]`)
	b.Go(m.URL + "/workflows/" + name + "/chat")
	b.Fill("message", "one"+kb.Enter)
	b.See("#messages", "Answer one?")
	b.Fill("message", "two"+kb.Enter)
	b.See("#held", "will be sent")
	b.Audit("a message that waits")
	Equal(t, len(m.Runs(name)), 1)

	b.Click("Approve")
	b.See("#messages", "one after 0", "Answer two?")
	b.Click("Approve")
	b.See("#messages", "two after 1")
	Equal(t, len(m.Runs(name)), 2)
}

func TestBrowserAChatShowsRetriesEmptyAnswersAndOldMessages(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t, Reply(400, "out of stock"), Reply(200, `{"text": "in stock"}`), Reply(200, `{"text": "", "count": 3}`))
	name := m.Applyf(ChatTrigger+`result: "{{ steps.a.output.body }}"
steps: [{id: a, type: http, http: {url: %q, query: {seen: "{{ trigger.history | map('content') | join('/') }}"}}}]`, peer.URL)
	failed := m.WaitForRun(m.SendMessage(name, "any rye?", ""), run.Failed).ID
	b.Go(m.URL + "/workflows/" + name + "/chat?after=" + failed)
	b.See("#messages", "out of stock")
	Must[api.Run](m.Client, "POST", "/runs/"+failed+"/retry", "")
	b.See("#messages", "in stock")
	b.Count("#messages .notice", 0)
	b.Fill("message", "how much?"+kb.Enter)
	b.See("#messages", "its answer is empty", "count")
	b.Count(".said", 2)
	b.Count("[aria-label='Your chats'] a", 1)

	const length = 102
	long, last := m.Apply(ChatTrigger+`steps: [{id: a, type: transform, transform: {value: "{{ trigger.history | length }} lines"}}]`), ""
	for i := range length {
		last = m.SendMessage(long, fmt.Sprintf("message %d.", i), last)
	}
	b.Go(m.URL + "/workflows/" + long + "/chat?after=" + last)
	b.See("#messages", "message 2.", "no longer remembers", "38 lines")
	b.Click("Show earlier messages")
	b.See("#messages", "message 0.")
	b.Count(".said", length)
	b.Audit("a long chat")
}
