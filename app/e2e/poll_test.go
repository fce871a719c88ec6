package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

// feed is a poll's other side. Its interval is long, so the test says when each poll is made.
type feed struct {
	*Server
	peer  *Peer
	reply atomic.Value
}

func newFeed(t *testing.T, first string) *feed {
	f := &feed{Server: Serve(t)}
	f.reply.Store(Reply(200, first))
	f.peer = NewPeer(t, func(w http.ResponseWriter, r *http.Request) { f.reply.Load().(http.HandlerFunc)(w, r) })
	Must[any](f.Client, "PUT", "/secrets/FEED", `{"value": "feed-key-90210"}`)
	return f
}

func (f *feed) after(do func()) (p api.Poll) {
	f.T.Helper()
	began := time.Now()
	do()
	Until(f.T, "a poll", func() bool {
		p = Must[api.Poll](f.Client, "GET", "/workflows/feed/poll", "")
		return p.PolledAt != nil && p.PolledAt.After(began)
	})
	return p
}

func (f *feed) save(path, inputs string) api.Poll {
	f.T.Helper()
	return f.after(func() {
		f.Apply(named("feed", fmt.Sprintf(`inputs: [%s]
triggers: {poll: {enabled: true, intervalSeconds: 100, http: {url: "%s", headers: {X-Key: "{{ secret.FEED }}"}}}}
`+constant, inputs, f.peer.URL+path, `"{{ trigger.id }}"`)))
	})
}

func (f *feed) poll(reply http.HandlerFunc) api.Poll {
	f.T.Helper()
	f.reply.Store(reply)
	return f.after(func() { Must[any](f.Client, "POST", "/workflows/feed/poll", "") })
}

func (f *feed) started() (ids string) {
	f.T.Helper()
	for _, r := range f.Runs("feed") {
		ids += string(f.WaitForRun(r.ID, run.Completed).Result) + " "
	}
	return strings.TrimSpace(ids)
}

func listOf(ids ...any) http.HandlerFunc {
	items := make([]string, len(ids))
	for i, id := range ids {
		items[i] = fmt.Sprintf(`{"id": %v}`, id)
	}
	return Reply(200, "["+strings.Join(items, ",")+"]")
}

func TestAPollStartsOneRunPerNewItemAcrossRestarts(t *testing.T) {
	t.Parallel()
	f := newFeed(t, `[{"id": 1}]`)
	Equal(t, f.save("", "").Items, 1)
	Equal(t, f.peer.Next().Header.Get("X-Key"), "feed-key-90210")
	f.poll(listOf(3, 2, 3, 1))
	f.poll(listOf())
	f.App.Close()
	f.Server = Serve(t, func(s *app.Settings) { *s = f.Settings })
	f.poll(listOf("8202522731445525542", "8202522731445525543", `"2"`, 1))
	Equal(t, f.started(), "3 2 8202522731445525542 8202522731445525543")
	Equal(t, f.Runs("feed")[0].Trigger, "poll")

	Equal(t, Must[api.Resource](f.Client, "PUT", "/workflows/feed/disable", "").Enabled, false)
	Equal(t, Must[api.Poll](f.Client, "GET", "/workflows/feed/poll", "").NextAt, nil)
	f.Refused(409, "POST", "/workflows/feed/poll", "", "disabled")
	many := make([]any, 450)
	for i := range many {
		many[i] = i
	}
	f.reply.Store(listOf(many...))
	f.after(func() { Must[any](f.Client, "PUT", "/workflows/feed/enable", "") })
	Equal(t, len(f.Runs("feed")), 451)
}

func TestAFailingPollBacksOffAndLosesNoItem(t *testing.T) {
	t.Parallel()
	f := newFeed(t, `[{"id": 1}]`)
	f.save("", "")
	for i, c := range []struct {
		reply http.HandlerFunc
		word  string
		wait  time.Duration
	}{
		{Reply(500, `"no use of feed-key-90210"`), "no use of [secret]", 200 * time.Second},
		{Reply(200, `[{"id": 2}, {"name": "x"}]`), "for item 2", 400 * time.Second},
		{listOf(2, `" "`), "key is empty", 800 * time.Second},
		{Reply(200, `{"results": []}`), "must give a list", 15 * time.Minute},
		{Reply(429, `{}`, "Retry-After", "1800"), "429", 30 * time.Minute},
	} {
		p := f.poll(c.reply)
		Contains(t, *p.Error, c.word)
		Equal(t, [2]any{p.Failures, p.NextAt.Sub(*p.PolledAt)}, [2]any{i + 1, c.wait})
	}
	Equal(t, f.started(), "")

	f.reply.Store(listOf(3, 2, 1))
	p := f.save("?mended", "")
	Equal(t, [3]any{p.Error == nil, p.NextAt.Sub(*p.PolledAt), f.started()}, [3]any{true, 100 * time.Second, "3 2"})
}

func TestAnotherListIsBegunAfreshAndARefusedItemIsKept(t *testing.T) {
	t.Parallel()
	f := newFeed(t, `[{"id": 1}, {"id": 2}]`)
	f.save("/a", "")
	f.reply.Store(listOf(1, 7))
	Equal(t, f.save("/b", "{name: title, required: true}").Passed, 1)
	p := f.poll(Reply(200, `[{"id": 9}, {"id": 2, "title": "t"}, {"id": 7}]`))
	Contains(t, *p.Error, `"9"`, "inputs.title")
	Equal(t, [2]any{p.Failures, f.started()}, [2]any{0, "2"})
	f.reply.Store(Reply(200, `[{"id": 9, "title": "t"}]`))
	f.save("/b?with=title", "{name: title, required: true}")
	Equal(t, f.started(), "2 9")

	f.reply.Store(listOf(9, 7, 2, 4))
	Equal(t, f.save("/b?all", "").Passed, 2)
	p = f.after(func() { Must[any](f.Client, "POST", "/workflows/feed/poll?passed=start", "") })
	Equal(t, [2]any{p.Passed, f.started()}, [2]any{0, "2 9 7 4"})
}
