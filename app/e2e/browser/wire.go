package browser

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
)

// Wire stands between a browser and a server, and can be cut.
type Wire struct {
	URL string

	server *httptest.Server
	cut    atomic.Bool
	// LoseReplies is how many POSTs are still to be carried out without their answer arriving.
	LoseReplies atomic.Int64
}

// NewWire leads to a server until the test ends.
func NewWire(t *testing.T, to string) *Wire {
	target, _ := url.Parse(to)
	w, proxy := &Wire{}, httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(http.ResponseWriter, *http.Request, error) {}
	w.server = httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, r *http.Request) {
		switch {
		case w.cut.Load():
			panic(http.ErrAbortHandler)
		case r.Method == http.MethodPost && w.LoseReplies.Load() > 0:
			w.LoseReplies.Add(-1)
			proxy.ServeHTTP(httptest.NewRecorder(), r)
			reply.WriteHeader(http.StatusBadGateway)
		default:
			proxy.ServeHTTP(reply, r)
		}
	}))
	t.Cleanup(func() {
		w.Cut()
		w.server.Close()
	})
	w.URL = w.server.URL
	return w
}

// Cut drops every connection, and each new one until Mend.
func (w *Wire) Cut() {
	w.cut.Store(true)
	w.server.CloseClientConnections()
}

// Mend lets requests through again.
func (w *Wire) Mend() { w.cut.Store(false) }
