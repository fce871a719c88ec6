package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	. "millrace/app/e2e/apptest"
)

// Proxy stands between a browser and a server, and fails as a network can.
type Proxy struct {
	URL string
	// RepliesToLose is how many of the next POSTs reach the server, but get 502 in place of its answer.
	RepliesToLose atomic.Int64

	server       *httptest.Server
	upstream     *httputil.ReverseProxy
	disconnected atomic.Bool
	rejections   chan int
}

// NewProxy starts a proxy for the server at serverURL, and stops it with the test.
func NewProxy(t *testing.T, serverURL string) *Proxy {
	t.Helper()
	target, err := url.Parse(serverURL)
	NoError(t, err)
	p := &Proxy{upstream: httputil.NewSingleHostReverseProxy(target), rejections: make(chan int, 10)}
	// A browser abandons requests all the time, which the default handler would log.
	p.upstream.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	p.server = httptest.NewServer(http.HandlerFunc(p.serve))
	p.URL = p.server.URL
	t.Cleanup(func() {
		p.Disconnect()
		p.server.Close()
	})
	return p
}

func (p *Proxy) serve(w http.ResponseWriter, r *http.Request) {
	isPost := r.Method == http.MethodPost
	switch {
	case p.disconnected.Load():
		DropConnection(w, r)
	case isPost && len(p.rejections) > 0:
		w.WriteHeader(<-p.rejections)
	case isPost && p.RepliesToLose.Load() > 0:
		p.RepliesToLose.Add(-1)
		p.upstream.ServeHTTP(httptest.NewRecorder(), r)
		w.WriteHeader(http.StatusBadGateway)
	default:
		p.upstream.ServeHTTP(w, r)
	}
}

// RejectNextPost answers one more POST with a status, and keeps it from the server.
func (p *Proxy) RejectNextPost(status int) {
	p.rejections <- status
}

// Disconnect drops every connection, and each new one until Reconnect.
func (p *Proxy) Disconnect() {
	p.disconnected.Store(true)
	p.server.CloseClientConnections()
}

// Reconnect lets requests through again.
func (p *Proxy) Reconnect() {
	p.disconnected.Store(false)
}
