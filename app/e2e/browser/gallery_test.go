package browser

import (
	"net/http"
	"sync"
	"testing"

	"github.com/chromedp/chromedp/kb"

	. "millrace/app/e2e/apptest"
)

func TestBrowserARefusedCloneKeepsItsCredentials(t *testing.T) {
	m, b := signedIn(t)
	slack := NewPeer(t, Reply(http.StatusOK, `{"ok": true, "ts": "1", "channel": "C1"}`))
	SavePrice(m.Client, 1)
	b.Open(m.URL + "/gallery/issue-notice")
	b.Fill("field-credential.slack.baseUrl", slack.URL)
	b.Fill("field-credential.slack.secret", "xoxb-40913")

	attempts := []struct{ name, refusal string }{{"price", "is taken"}, {"Not A Name", "lower-case"}}
	for _, attempt := range attempts {
		b.Fill("field-name", attempt.name)
		b.Click("Clone")
		b.ExpectText("main", attempt.refusal, "The secret that you typed is kept")
		NotContains(t, b.PageHTML(), "xoxb-40913")
	}

	b.Fill("field-name", "news")
	b.Click("Clone")
	b.ExpectText("main > .notice", "This is your copy")
	m.RunForResult("news", `{"repository": "a/b", "title": "t", "number": 1}`)
	Equal(t, slack.Next().Header.Get("Authorization"), "Bearer xoxb-40913")
}

func TestBrowserACloneIsChattedWith(t *testing.T) {
	m, b := signedIn(t)
	handbook := NewPeer(t, Reply(http.StatusOK, "Leave is 28 days.", "Content-Type", "text/plain"))
	more := make(chan struct{})
	model := NewPeer(t, func(w http.ResponseWriter, r *http.Request) {
		replyChunk("You get ")(w, r)
		<-more
		EventStream(`{"choices": [{"delta": {"content": "**28** days."}, "finish_reason": "stop"}]}`, "[DONE]")(w, r)
	}, ModelReply("Yes."))
	finishReply := sync.OnceFunc(func() { close(more) })
	defer finishReply()
	m.Apply(ModelYAML("m", "openai", model.URL))

	b.Open(m.URL + "/gallery")
	b.ClickOn("#template-handbook-chat")
	b.ExpectText("#needs", "A default model", "You have it")
	b.Fill("field-input.handbook", handbook.URL)
	b.Click("Clone")
	b.Click("Enable")

	// The answer shows while it is written.
	b.Click("Chat")
	b.Fill("message", "How much leave?"+kb.Enter)
	b.ExpectText("#messages .writing", "You get")
	finishReply()
	b.ExpectText("#messages strong", "28")

	// The next message comes with the chat so far.
	b.Fill("message", "From the start?"+kb.Enter)
	b.ExpectText("#messages", "How much leave?", "Yes.")
	model.Skip(1)
	Contains(t, model.Next().Text, "assistant: You get **28** days.")
	b.CheckAccessibility("a chat")
}
