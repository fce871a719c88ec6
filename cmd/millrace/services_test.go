package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

// cloned is a server that can be killed and started again at the same address, with a copy of a template.
type cloned struct {
	*process
	sh *shell
}

func clone(t *testing.T, template, order string, args ...any) *cloned {
	c := &cloned{sh: newShell(t, "MILLRACE_DATABASE_URL="+dbtest.MigratedURL(t))}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || listener.Close() != nil {
		t.Fatal(err)
	}
	c.sh.env = append(c.sh.env, "MILLRACE_ADDR="+listener.Addr().String())
	c.process = c.sh.serve()
	Must[any](c.Client, "POST", "/templates/"+template+"/clone", fmt.Sprintf(order, args...))
	Must[any](c.Client, "PUT", "/workflows/"+template+"/enable", "")
	return c
}

func (c *cloned) crash() {
	c.end(syscall.SIGKILL)
	c.process = c.sh.serve()
}

func TestARefundIsPaidOnceThoughItsRepliesAreLost(t *testing.T) {
	t.Parallel()
	drop := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	provider := NewPeer(t, Hang, drop, drop, Reply(409, `{"error": "that key is in progress"}`), Reply(202, `{}`))
	m := clone(t, "refund", `{"credentials": {"payments": {"baseUrl": %q, "secret": "pay-key-3310"}}}`, provider.URL)
	m.Apply(ModelYAML("m", "openai", NewPeer(t, ModelReply(`{"amount": 120, "why": "A dent."}`)).URL))
	secret, request := m.NewWebhookSecret("refund"), `{"request": "r1", "charge": "c 1&", "paid": 300, "reason": "A dent."}`
	_, id := m.Deliver("refund", secret, request)
	review := "/approvals/" + m.WaitForApprovals(id, 1)[0].ID
	m.Refused(400, "POST", review, `{"approved": true, "values": {"amount": "ninety"}}`, "values.amount", "still open")
	Must[any](m.Client, "POST", review, `{"approved": true, "values": {"amount": 90}}`)

	first := provider.Next()
	m.crash()
	_, repeated := m.Deliver("refund", secret, request)
	Equal(t, repeated, id)
	m.WaitForRun(id, run.Failed)
	form, _ := url.ParseQuery(first.Text)
	Equal(t, form.Get("charge")+form.Get("amount"), "c 1&90")
	status, _ := m.Send("POST", strings.TrimPrefix(form.Get("notify_url"), m.URL), "status=succeeded", "Content-Type", "application/x-www-form-urlencoded")
	Equal(t, status, 202)

	retry := m.WaitForRun(Must[api.Run](m.Client, "POST", "/runs/"+id+"/retry", "").ID, run.Completed)
	Equal(t, string(retry.Result), `{"amount":90,"status":"succeeded"}`)
	Equal(t, provider.Count(), 5)
	for range 4 {
		again := provider.Next()
		Equal(t, again.Header.Get("Idempotency-Key")+again.Text, first.Header.Get("Idempotency-Key")+first.Text)
	}
}

// source serves records numbered from 1 to as many as it has, to those who have a token.
func source(records *atomic.Int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token-4d21aa" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		after, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), r.FormValue("after")))
		page, items := map[string]any{}, []map[string]any{}
		for n := after + 1; n <= min(after+500, int(records.Load())); n++ {
			items = append(items, map[string]any{"id": n, "sequence": n, "name": fmt.Sprint("record ", n)})
		}
		if page["items"] = items; after+500 < int(records.Load()) {
			page["next"] = after + 500
		}
		_ = json.NewEncoder(w).Encode(page)
	}
}

func TestASyncOfFiftyThousandGoesOnFromItsCursor(t *testing.T) {
	t.Parallel()
	const total = 50_000
	var records, copied, refusedFrom atomic.Int64
	var seen, slowed sync.Map
	halfway := make(chan struct{})
	destination := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n, _ := strconv.Atoi(path.Base(r.URL.Path))
		w.Header().Set("X-Padding", strings.Repeat("x", 500)) // As large as real headers are.
		if _, told := slowed.Swap(n, nil); n%1000 == 500 && !told {
			w.WriteHeader(http.StatusTooManyRequests)
		} else if from := int(refusedFrom.Load()); from > 0 && n >= from {
			w.WriteHeader(http.StatusUnprocessableEntity)
		} else if _, again := seen.Swap(n, nil); !again && copied.Add(1) == total/2 {
			close(halfway)
		}
	}))
	defer destination.Close()
	tokens, pages := NewPeer(t, Reply(200, `{"access_token": "token-4d21aa", "expires_in": 3600}`)), NewPeer(t, source(&records))
	m := clone(t, "nightly-sync", `{"credentials": {"source": {"baseUrl": %q, "tokenUrl": %q, "secret": "client-88e1f0"}, "destination": {"baseUrl": %q, "secret": "key-52c3d9"}}}`,
		pages.URL, tokens.URL, destination.URL)
	cursor := func() string {
		return string(Must[api.State](m.Client, "GET", "/workflows/nightly-sync/state", "").Values)
	}

	records.Store(total)
	id := m.StartRun("nightly-sync", `{}`)
	select {
	case <-halfway:
	case <-time.After(5 * time.Minute):
		t.Fatal("the sync never got halfway")
	}
	m.crash()
	Must[any](m.Client, "GET", "/runs/"+id+"?wait=5m", "")
	Equal(t, string(m.WaitForRun(id, run.Completed).Result), `{"records":50000,"failed":0}`)
	Equal(t, fmt.Sprint(copied.Load(), pages.Count(), tokens.Count(), cursor()), `50000 100 1{"cursor":50000}`)

	records.Add(30)
	refusedFrom.Store(total + 1)
	m.RunToFailure("nightly-sync", `{}`, "maxFailures")
	Equal(t, cursor(), `{"cursor":50000}`)
	refusedFrom.Store(total + 29)
	Equal(t, m.RunForResult("nightly-sync", `{}`)+cursor(), `{"records":30,"failed":2}{"cursor":50000}`)
	refusedFrom.Store(0)
	Equal(t, m.RunForResult("nightly-sync", `{}`)+cursor(), `{"records":30,"failed":0}{"cursor":50030}`)
	Equal(t, copied.Load(), total+30)
	Equal(t, m.RunForResult("nightly-sync", `{}`)+cursor(), `{"records":0,"failed":0}{"cursor":50030}`)
}

func TestAReviewersEditIsPublishedAndSilenceEscalates(t *testing.T) {
	t.Parallel()
	model, slack, blog := NewPeer(t, ModelReply("A long draft."), ModelReply("A short drfat.")), NewPeer(t), NewPeer(t)
	const credentials = `"credentials": {"slack": {"baseUrl": %q, "secret": "xoxb-20417"}, "blog": {"baseUrl": %q, "secret": "blog-77120"}}`
	m := clone(t, "draft-review-revise", "{"+credentials+"}", slack.URL, blog.URL)
	m.Apply(ModelYAML("m", "openai", model.URL))
	id := m.StartRun("draft-review-revise", `{"brief": "The new wheel"}`)
	m.Decide(m.WaitForApprovals(id, 1)[0], false, "Make it shorter.")
	second := m.WaitForApprovals(id, 1)[0]
	Contains(t, string(second.Fields), "A short drfat.")
	m.crash()
	Must[any](m.Client, "POST", "/approvals/"+second.ID, `{"approved": true, "values": {"text": "A short {{ draft }}."}}`)
	m.WaitForRun(id, run.Completed)
	model.Next()
	Contains(t, model.Next().Text, "A long draft.", "Make it shorter.")
	Equal(t, blog.Next().Text, `{"text":"A short {{ draft }}."}`)

	Must[any](m.Client, "POST", "/templates/draft-review-revise/clone", `{"name": "hasty", "variables": {"escalateAfterSeconds": "0.01"}}`)
	id = m.StartRun("hasty", `{"brief": "The old wheel"}`)
	Contains(t, slack.Next().Text, "Nobody has reviewed", id)
	escalated := m.WaitForApprovals(id, 1)[0]
	Equal(t, escalated.Step+fmt.Sprint(escalated.Approvers), "decide[admin]")
	m.Decide(escalated, true, "")
	Equal(t, blog.Next().Text, `{"text":"A short drfat."}`)
}
