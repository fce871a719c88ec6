package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

const (
	feedPoll = "/workflows/feed/poll"
	feedKey  = "feed-key-90210"
)

// feed is the list that the workflow "feed" polls. The interval is long, so the test says when each poll is made.
type feed struct {
	server *Server
	peer   *Peer
	reply  atomic.Pointer[http.HandlerFunc]
}

func newFeed(m *Server, reply http.HandlerFunc) *feed {
	f := &feed{server: m}
	f.answerWith(reply)
	f.peer = NewPeer(m.T, func(w http.ResponseWriter, r *http.Request) { f.reply.Load().ServeHTTP(w, r) })
	m.SetSecret("FEED", feedKey)
	return f
}

func (f *feed) answerWith(reply http.HandlerFunc) { f.reply.Store(&reply) }

// waitForPollAfter does something that causes a poll, and waits for that poll.
func (f *feed) waitForPollAfter(cause func()) api.Poll {
	f.server.T.Helper()
	began := time.Now()
	cause()
	var poll api.Poll
	Until(f.server.T, "a poll", func() bool {
		poll = Get[api.Poll](f.server.Client, feedPoll)
		return poll.PolledAt != nil && poll.PolledAt.After(began)
	})
	return poll
}

// saveWorkflow saves a workflow that polls a path of the feed and gives each item's id, and waits for its first poll.
func (f *feed) saveWorkflow(path, inputs string) api.Poll {
	f.server.T.Helper()
	trigger := fmt.Sprintf(`
inputs: [%s]
triggers:
  poll:
    enabled: true
    intervalSeconds: 100
    http: {url: %q, headers: {X-Key: "{{ secret.FEED }}"}}
`, inputs, f.peer.URL+path)
	return f.waitForPollAfter(func() {
		f.server.Apply(WorkflowYAML("feed", trigger+ConstantSpec(`"{{ trigger.id }}"`)))
	})
}

// pollNow has the server poll at once, and gives it the reply.
func (f *feed) pollNow(reply http.HandlerFunc) api.Poll {
	f.server.T.Helper()
	f.answerWith(reply)
	return f.waitForPollAfter(func() { f.server.Post(feedPoll, "") })
}

// startedItems lists the ids of the items that have had a run, oldest first.
func (f *feed) startedItems() string {
	f.server.T.Helper()
	var ids []string
	for _, r := range f.server.Runs("feed") {
		ids = append(ids, f.server.WaitForResult(r.ID))
	}
	return strings.Join(ids, " ")
}

func TestAPollStartsOneRunPerNewItemAcrossRestarts(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	f := newFeed(m, ListReply(1))
	Equal(t, f.saveWorkflow("", "").Items, 1)
	Equal(t, f.peer.Next().Header.Get("X-Key"), feedKey)
	f.pollNow(ListReply(3, 2, 3, 1))
	f.pollNow(ListReply())

	m.App.Close()
	m = m.ServeAnother()
	f.server = m
	f.pollNow(ListReply("8202522731445525542", "8202522731445525543", `"2"`, 1))
	Equal(t, f.startedItems(), "3 2 8202522731445525542 8202522731445525543")
	Equal(t, m.Runs("feed")[0].Trigger, "poll")

	// A workflow doesn't poll while it is disabled, and catches up afterwards.
	Equal(t, Must[api.Resource](m.Client, "PUT", "/workflows/feed/disable", "").Enabled, false)
	Equal(t, Get[api.Poll](m.Client, feedPoll).NextAt, nil)
	m.Refused(409, "POST", feedPoll, "", "disabled")
	ids := make([]any, 450)
	for i := range ids {
		ids[i] = i
	}
	f.answerWith(ListReply(ids...))
	f.waitForPollAfter(func() { m.Put("/workflows/feed/enable", "") })
	Equal(t, len(m.Runs("feed")), 451)
}

func TestAFailingPollBacksOffAndLosesNoItem(t *testing.T) {
	t.Parallel()
	f := newFeed(Serve(t), ListReply(1))
	f.saveWorkflow("", "")
	for i, test := range []struct {
		reply     http.HandlerFunc
		wantError string
		wantWait  time.Duration
	}{
		{Reply(500, `"no use of `+feedKey+`"`), "no use of [secret]", 200 * time.Second},
		{Reply(200, `[{"id": 2}, {"name": "x"}]`), "for item 2", 400 * time.Second},
		{ListReply(2, `" "`), "key is empty", 800 * time.Second},
		{Reply(200, `{"results": []}`), "must give a list", 15 * time.Minute},
		{Reply(429, `{}`, "Retry-After", "1800"), "429", 30 * time.Minute},
	} {
		poll := f.pollNow(test.reply)
		Contains(t, *poll.Error, test.wantError)
		Equal(t, poll.Failures, i+1)
		Equal(t, poll.NextAt.Sub(*poll.PolledAt), test.wantWait)
	}
	Equal(t, f.startedItems(), "")

	f.answerWith(ListReply(3, 2, 1))
	poll := f.saveWorkflow("?mended", "")
	Equal(t, poll.Error, nil)
	Equal(t, poll.NextAt.Sub(*poll.PolledAt), 100*time.Second)
	Equal(t, f.startedItems(), "3 2")
}

func TestAPollOfAnotherListBeginsAfreshAndKeepsARefusedItem(t *testing.T) {
	t.Parallel()
	const titleInput = "{name: title, required: true}"
	m := Serve(t)
	f := newFeed(m, ListReply(1, 2))
	f.saveWorkflow("/a", "")

	// What is in the other list at first is passed over.
	f.answerWith(ListReply(1, 7))
	Equal(t, f.saveWorkflow("/b", titleInput).Passed, 1)

	// Item 9 lacks a required input, and gets its run when it has one.
	poll := f.pollNow(Reply(200, `[{"id": 9}, {"id": 2, "title": "t"}, {"id": 7}]`))
	Contains(t, *poll.Error, `"9"`, "inputs.title")
	Equal(t, poll.Failures, 0)
	Equal(t, f.startedItems(), "2")
	f.answerWith(Reply(200, `[{"id": 9, "title": "t"}]`))
	f.saveWorkflow("/b?with=title", titleInput)
	Equal(t, f.startedItems(), "2 9")

	// Items that were passed over can be started on request.
	f.answerWith(ListReply(9, 7, 2, 4))
	Equal(t, f.saveWorkflow("/b?all", "").Passed, 2)
	poll = f.waitForPollAfter(func() { m.Post(feedPoll+"?passed=start", "") })
	Equal(t, poll.Passed, 0)
	Equal(t, f.startedItems(), "2 9 7 4")
}
