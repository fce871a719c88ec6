package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"
)

// peer is the outside world: a loopback server for HTTP steps to call.
type peer struct {
	*httptest.Server
	// calls counts the requests to /ok.
	calls atomic.Int64
	// arrivals holds when each /mark/… was last asked for.
	arrivals sync.Map
	// hung hears of each first request to a /hang/…, which is never answered.
	hung chan struct{}
}

func newPeer() *peer {
	p := &peer{hung: make(chan struct{}, inFlight)}
	mux := http.NewServeMux()
	mux.HandleFunc("/ok", func(w http.ResponseWriter, _ *http.Request) {
		p.calls.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"ok":true}`) // A failure shows in the run.
	})
	mux.HandleFunc("/mark/", func(_ http.ResponseWriter, r *http.Request) { p.arrivals.Store(r.URL.Path, time.Now()) })
	mux.HandleFunc("/hang/", func(_ http.ResponseWriter, r *http.Request) {
		if _, again := p.arrivals.Swap(r.URL.Path, time.Now()); !again {
			p.hung <- struct{}{}
			<-r.Context().Done()
		}
	})
	p.Server = httptest.NewServer(mux)
	return p
}

func (p *peer) step(path string) object {
	return object{"type": "http", "http": object{"url": p.URL + path}}
}

func (p *peer) arrival(path string) time.Time {
	at, _ := p.arrivals.Load(path)
	return at.(time.Time)
}
