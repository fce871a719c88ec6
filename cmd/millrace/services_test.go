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

// templateServer is a server with an enabled copy of one of the gallery's templates. It keeps its address
// when it is restarted, so that callback addresses stay valid.
type templateServer struct {
	*process
	sh *shell
}

// serveTemplate starts a server, and clones a template under its own name with the request in body.
func serveTemplate(t *testing.T, template, body string) *templateServer {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NoError(t, err)
	NoError(t, listener.Close())
	sh := newShell(t, "MILLRACE_DATABASE_URL="+dbtest.MigratedURL(t), "MILLRACE_ADDR="+listener.Addr().String())
	m := &templateServer{process: sh.serve(), sh: sh}
	m.Post("/templates/"+template+"/clone", body)
	m.Put("/workflows/"+template+"/enable", "")
	return m
}

func (m *templateServer) killAndRestart() {
	m.stop(syscall.SIGKILL)
	m.process = m.sh.serve()
}

func TestARefundIsPaidOnceThoughItsRepliesAreLost(t *testing.T) {
	t.Parallel()
	provider := NewPeer(t,
		Hang,
		DropConnection,
		DropConnection,
		Reply(http.StatusConflict, `{"error": "that key is in progress"}`),
		Reply(http.StatusAccepted, `{}`),
	)
	m := serveTemplate(t, "refund", fmt.Sprintf(`{"credentials": {
		"payments": {"baseUrl": %q, "secret": "pay-key-3310"}
	}}`, provider.URL))
	model := NewPeer(t, ModelReply(`{"amount": 120, "why": "A dent."}`))
	m.Apply(ModelYAML("m", "openai", model.URL))
	secret := m.NewWebhookSecret("refund")

	// A reviewer lowers the amount that the model has proposed.
	const request = `{"request": "r1", "charge": "c 1&", "paid": 300, "reason": "A dent."}`
	_, id := m.Deliver("refund", secret, request)
	review := "/approvals/" + m.WaitForApproval(id).ID
	const notANumber = `{"approved": true, "values": {"amount": "ninety"}}`
	m.Refused(http.StatusBadRequest, http.MethodPost, review, notANumber, "values.amount", "still open")
	m.Post(review, `{"approved": true, "values": {"amount": 90}}`)

	// The server dies during the payment, and the later attempts fail. The webhook is delivered again.
	first := provider.Next()
	m.killAndRestart()
	_, repeated := m.Deliver("refund", secret, request)
	Equal(t, repeated, id)
	m.WaitForRun(id, run.Failed)

	// The provider's callback comes while the run is failed, and is kept for the retry.
	form, err := url.ParseQuery(first.Text)
	NoError(t, err)
	Equal(t, form.Get("charge"), "c 1&")
	Equal(t, form.Get("amount"), "90")
	callbackPath := strings.TrimPrefix(form.Get("notify_url"), m.URL)
	Equal(t, postForm(m.Client, callbackPath, url.Values{"status": {"succeeded"}}), http.StatusAccepted)

	// All five requests are the same, so the provider can tell that they are one payment.
	Equal(t, m.WaitForResult(m.Retry(id)), `{"amount":90,"status":"succeeded"}`)
	Equal(t, provider.Count(), 5)
	for range 4 {
		again := provider.Next()
		Equal(t, again.Header.Get("Idempotency-Key"), first.Header.Get("Idempotency-Key"))
		Equal(t, again.Text, first.Text)
	}
}

// syncSource lists records numbered from 1 to count, in pages, to a caller with the right token.
func syncSource(count *atomic.Int64) http.HandlerFunc {
	const pageSize = 500
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer token-4d21aa" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		// The first request of a sync has its cursor as "after", and the later ones have a "page".
		after, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), r.FormValue("after")))
		total := int(count.Load())
		last := min(after+pageSize, total)
		items := []map[string]any{}
		for n := after + 1; n <= last; n++ {
			items = append(items, map[string]any{"id": n, "sequence": n, "name": fmt.Sprint("record ", n)})
		}
		page := map[string]any{"items": items}
		if last < total {
			page["next"] = last
		}
		_ = json.NewEncoder(w).Encode(page) // A failure shows in the run.
	}
}

const syncRecords = 50_000

// syncDestination accepts records by their numbers. It asks for one record in a thousand to be sent again later.
type syncDestination struct {
	// refuseFrom, unless it is 0, is the first number that is refused for good.
	refuseFrom atomic.Int64
	// copied counts the different records that were accepted.
	copied atomic.Int64
	// halfway is closed when copied reaches half of syncRecords.
	halfway chan struct{}

	requested sync.Map
	accepted  sync.Map
}

func (d *syncDestination) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	n, _ := strconv.Atoi(path.Base(r.URL.Path))
	w.Header().Set("X-Padding", strings.Repeat("x", 500)) // This makes the headers as large as real ones.
	_, wasRequested := d.requested.Swap(n, nil)
	if n%1000 == 500 && !wasRequested {
		w.WriteHeader(http.StatusTooManyRequests)
		return
	}
	if from := int(d.refuseFrom.Load()); from > 0 && n >= from {
		w.WriteHeader(http.StatusUnprocessableEntity)
		return
	}
	if _, wasAccepted := d.accepted.Swap(n, nil); wasAccepted {
		return
	}
	if d.copied.Add(1) == syncRecords/2 {
		close(d.halfway)
	}
}

func TestASyncOfFiftyThousandGoesOnFromItsCursor(t *testing.T) {
	t.Parallel()
	var records atomic.Int64
	source := NewPeer(t, syncSource(&records))
	tokens := NewPeer(t, Reply(http.StatusOK, `{"access_token": "token-4d21aa", "expires_in": 3600}`))
	destination := &syncDestination{halfway: make(chan struct{})}
	destinationServer := httptest.NewServer(destination)
	defer destinationServer.Close()
	m := serveTemplate(t, "nightly-sync", fmt.Sprintf(`{"credentials": {
		"source": {"baseUrl": %q, "tokenUrl": %q, "secret": "client-88e1f0"},
		"destination": {"baseUrl": %q, "secret": "key-52c3d9"}
	}}`, source.URL, tokens.URL, destinationServer.URL))
	savedState := func() string {
		return string(Get[api.State](m.Client, "/workflows/nightly-sync/state").Values)
	}

	// The server is killed halfway. It then reads no page twice, and fetches no second token.
	records.Store(syncRecords)
	id := m.StartRun("nightly-sync", `{}`)
	select {
	case <-destination.halfway:
	case <-time.After(5 * time.Minute):
		t.Fatal("the sync never got halfway")
	}
	m.killAndRestart()
	m.GetText("/runs/" + id + "?wait=5m") // The rest may take longer than WaitForResult waits.
	Equal(t, m.WaitForResult(id), `{"records":50000,"failed":0}`)
	Equal(t, destination.copied.Load(), syncRecords)
	Equal(t, source.Count(), 100)
	Equal(t, tokens.Count(), 1)
	Equal(t, savedState(), `{"cursor":50000}`)

	// The cursor stays where it is while all of 30 new records are refused, and while the last two are.
	records.Add(30)
	destination.refuseFrom.Store(syncRecords + 1)
	m.RunToFailure("nightly-sync", `{}`, "maxFailures")
	Equal(t, savedState(), `{"cursor":50000}`)
	destination.refuseFrom.Store(syncRecords + 29)
	Equal(t, m.RunForResult("nightly-sync", `{}`), `{"records":30,"failed":2}`)
	Equal(t, savedState(), `{"cursor":50000}`)

	// It moves once they are all accepted, and the next sync has nothing to do.
	destination.refuseFrom.Store(0)
	Equal(t, m.RunForResult("nightly-sync", `{}`), `{"records":30,"failed":0}`)
	Equal(t, savedState(), `{"cursor":50030}`)
	Equal(t, destination.copied.Load(), syncRecords+30)
	Equal(t, m.RunForResult("nightly-sync", `{}`), `{"records":0,"failed":0}`)
	Equal(t, savedState(), `{"cursor":50030}`)
}

func TestAReviewersEditIsPublishedAndSilenceEscalates(t *testing.T) {
	t.Parallel()
	model := NewPeer(t, ModelReply("A long draft."), ModelReply("A short drfat."))
	slack := NewPeer(t)
	blog := NewPeer(t)
	m := serveTemplate(t, "draft-review-revise", fmt.Sprintf(`{"credentials": {
		"slack": {"baseUrl": %q, "secret": "xoxb-20417"},
		"blog": {"baseUrl": %q, "secret": "blog-77120"}
	}}`, slack.URL, blog.URL))
	m.Apply(ModelYAML("m", "openai", model.URL))

	// The reviewer sends the first draft back, and corrects the second. Their text is never read as a template.
	id := m.StartRun("draft-review-revise", `{"brief": "The new wheel"}`)
	m.Decide(m.WaitForApproval(id), false, "Make it shorter.")
	second := m.WaitForApproval(id)
	Contains(t, string(second.Fields), "A short drfat.")
	m.killAndRestart()
	m.Post("/approvals/"+second.ID, `{"approved": true, "values": {"text": "A short {{ draft }}."}}`)
	m.WaitForRun(id, run.Completed)
	model.Skip(1)
	Contains(t, model.Next().Text, "A long draft.", "Make it shorter.")
	Equal(t, blog.Next().Text, `{"text":"A short {{ draft }}."}`)

	// In a copy that hardly waits for a reviewer, an admin is asked instead.
	m.Post("/templates/draft-review-revise/clone", `{"name": "hasty", "variables": {"escalateAfterSeconds": "0.01"}}`)
	id = m.StartRun("hasty", `{"brief": "The old wheel"}`)
	Contains(t, slack.Next().Text, "Nobody has reviewed", id)
	escalated := m.WaitForApproval(id)
	Equal(t, escalated.Step, "decide")
	Equal(t, fmt.Sprint(escalated.Approvers), "[admin]")
	m.Decide(escalated, true, "")
	Equal(t, blog.Next().Text, `{"text":"A short drfat."}`)
}
