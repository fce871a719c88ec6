package apptest

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"
)

// Peer is a loopback server that gives its replies in turn, and repeats the last.
type Peer struct {
	URL string

	t        *testing.T
	count    atomic.Int64
	arrivals chan Request
}

// Request is one that a peer got.
type Request struct {
	*http.Request
	Text string
	At   time.Time
}

// NewPeer starts a peer that stops with the test. With no replies, it answers 200.
func NewPeer(t *testing.T, replies ...http.HandlerFunc) *Peer {
	p := &Peer{t: t, arrivals: make(chan Request, 100_000)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		turn := int(p.count.Add(1))
		p.arrivals <- Request{r, string(body), time.Now()}
		if len(replies) > 0 {
			replies[min(turn, len(replies))-1](w, r)
		}
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	p.URL = server.URL
	return p
}

// Next waits for the next request.
func (p *Peer) Next() Request {
	p.t.Helper()
	select {
	case r := <-p.arrivals:
		return r
	case <-time.After(patience):
		p.t.Fatal("waited in vain for a request")
		return Request{}
	}
}

// Count is how many requests have come.
func (p *Peer) Count() int { return int(p.count.Load()) }

// Reply answers with JSON, and with headers given as alternating names and values.
func Reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		for i := 0; i < len(headers); i += 2 {
			w.Header().Set(headers[i], headers[i+1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// OK is the plainest success.
var OK = Reply(http.StatusOK, `{"ok": true}`)

// Hang answers nothing until the caller gives up.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// Gate holds its replies back until open is called.
func Gate() (reply http.HandlerFunc, open func()) {
	opened := make(chan struct{})
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-opened:
			OK(w, r)
		case <-r.Context().Done():
		}
	}, func() { close(opened) }
}

// Completion is a model's reply in the Chat Completions format.
func Completion(text, finishReason string) http.HandlerFunc {
	quoted, _ := json.Marshal(text)
	return Reply(http.StatusOK, `{"choices": [{"finish_reason": "`+finishReason+`", "message": {"role": "assistant", "content": `+string(quoted)+`}}]}`)
}

// Assistant is the YAML for a playbook "assistant" whose model is at url, followed by a document marker.
func Assistant(url string) string {
	return `
kind: ApiCredential
metadata: {name: models}
spec: {baseUrl: "` + url + `/v1", auth: {type: bearer, secret: model-key-51a7}}
---
kind: Model
metadata: {name: small}
spec: {provider: openai, model: small-1, apiCredential: models, arguments: {temperature: 0.20, seed: 7}}
---
kind: Agent
metadata: {name: writer}
spec: {model: small, instruction: Write plainly., model_arguments: {seed: 8}}
---
kind: Agent
metadata: {name: critic}
spec: {runtime_name: The Critic, instruction: Find the fault.}
---
kind: Playbook
metadata: {name: assistant}
spec: {flow: {nodes: [{id: second, ref: critic}, {id: first, ref: writer}], edges: [{source: first, target: second}]}}
---
`
}
