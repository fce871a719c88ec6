package browser

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestBrowserAMessageWaitsForTheAnswerBefore(t *testing.T) {
	m, b := signedIn(t)
	name := m.Apply(ChatTrigger + `
result: "{{ inputs.message }} after {{ trigger.history | length // 2 }}"
steps:
  - {id: ask, type: approval, approval: {message: "Answer {{ inputs.message }}?"}}`)
	b.Open(m.URL + "/workflows/" + name + "/chat")
	b.Fill("message", "one"+kb.Enter)
	b.ExpectText("#messages", "Answer one?")
	b.Fill("message", "two"+kb.Enter)
	b.ExpectText("#held", "will be sent")
	b.CheckAccessibility("a message that waits")
	Equal(t, len(m.Runs(name)), 1)

	b.Click("Approve")
	b.ExpectText("#messages", "one after 0", "Answer two?")
	b.Click("Approve")
	b.ExpectText("#messages", "two after 1")
	Equal(t, len(m.Runs(name)), 2)
}

func TestBrowserAChatShowsRetriesEmptyAnswersAndOldMessages(t *testing.T) {
	m, b := signedIn(t)
	peer := NewPeer(t,
		Reply(http.StatusBadRequest, "out of stock"),
		Reply(http.StatusOK, `{"text": "in stock"}`),
		Reply(http.StatusOK, `{"text": "", "count": 3}`),
	)
	name := m.Applyf(ChatTrigger+`
result: "{{ steps.a.output.body }}"
steps:
  - id: a
    type: http
    http:
      url: %q
      query: {seen: "{{ trigger.history | map('content') | join('/') }}"}`, peer.URL)

	// The answer of a retry takes the place of the error.
	failed := m.WaitForRun(m.SendMessage(name, "any rye?", ""), run.Failed).ID
	b.Open(m.URL + "/workflows/" + name + "/chat?after=" + failed)
	b.ExpectText("#messages", "out of stock")
	m.Retry(failed)
	b.ExpectText("#messages", "in stock")
	b.ExpectCount("#messages .notice", 0)

	b.Fill("message", "how much?"+kb.Enter)
	b.ExpectText("#messages", "its answer is empty", "count")
	b.ExpectCount(".said", 2)
	b.ExpectCount("[aria-label='Your chats'] a", 1)

	// A long chat shows its latest messages first.
	const length = 102
	long := m.Apply(ChatTrigger + ConstantSpec(`"{{ trigger.history | length }} lines"`))
	last := ""
	for i := range length {
		last = m.SendMessage(long, fmt.Sprintf("message %d.", i), last)
	}
	b.Open(m.URL + "/workflows/" + long + "/chat?after=" + last)
	b.ExpectText("#messages", "message 2.", "no longer remembers", "38 lines")
	b.Click("Show earlier messages")
	b.ExpectText("#messages", "message 0.")
	b.ExpectCount(".said", length)
	b.CheckAccessibility("a long chat")
}
