package apptest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"millrace/app/core/value"
)

// Peer is a mock of a service that Millrace calls. It gives its replies in turn, repeats the last one,
// and records every request.
type Peer struct {
	URL string

	t        *testing.T
	count    atomic.Int64
	requests chan Request
}

// Request is a request that a peer has received.
type Request struct {
	*http.Request
	// Text is the body.
	Text string
	At   time.Time
}

// NewPeer starts a peer on loopback that stops with the test. With no replies, it answers 200 with no body.
func NewPeer(t *testing.T, replies ...http.HandlerFunc) *Peer {
	p := &Peer{t: t, requests: make(chan Request, 100_000)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := peekBody(r)
		count := int(p.count.Add(1))
		p.requests <- Request{Request: r, Text: string(body), At: time.Now()}
		if len(replies) > 0 {
			replies[min(count, len(replies))-1](w, r)
		}
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	p.URL = server.URL
	return p
}

// Next returns the oldest request that it hasn't returned yet, and waits for one if need be.
func (p *Peer) Next() Request {
	p.t.Helper()
	select {
	case r := <-p.requests:
		return r
	case <-time.After(Patience):
		p.t.Fatal("timed out waiting for a request")
		return Request{}
	}
}

// Skip waits for that many requests, and discards them.
func (p *Peer) Skip(count int) {
	p.t.Helper()
	for range count {
		p.Next()
	}
}

// Count is how many requests have come.
func (p *Peer) Count() int { return int(p.count.Load()) }

// Reply answers with JSON, and with headers given as alternating names and values.
func Reply(status int, body string, headers ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		setHeaders(w.Header(), headers)
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

// OK answers 200 with {"ok": true}.
var OK = Reply(http.StatusOK, `{"ok": true}`)

// Hang answers nothing until the caller gives up.
func Hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

// DropConnection closes the connection without an answer.
func DropConnection(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

// HeldReply returns a reply that answers as OK does, but not before release has been called.
func HeldReply() (reply http.HandlerFunc, release func()) {
	released := make(chan struct{})
	reply = func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-released:
			OK(w, r)
		case <-r.Context().Done():
		}
	}
	return reply, func() { close(released) }
}

// ListReply answers with a list that has one object, such as {"id": 1}, for each id. A string is written as it is.
func ListReply(ids ...any) http.HandlerFunc {
	items := make([]string, len(ids))
	for i, id := range ids {
		items[i] = fmt.Sprintf(`{"id": %v}`, id)
	}
	return Reply(http.StatusOK, "["+strings.Join(items, ",")+"]")
}

// JSONBody returns the JSON object in a request's body, or nil. The body can be read again afterwards.
func JSONBody(r *http.Request) *value.Object {
	body, _ := value.JSON(peekBody(r)).Object()
	return body
}

// peekBody reads a request's body, and puts a copy in its place.
func peekBody(r *http.Request) []byte {
	body, _ := io.ReadAll(r.Body) // If the caller has gone, the part that came will do.
	r.Body = io.NopCloser(bytes.NewReader(body))
	return body
}
