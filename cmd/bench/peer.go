package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"
)

// peer is a loopback server for HTTP steps to call.
type peer struct {
	*httptest.Server
	// calls counts the requests to /ok and /large.
	calls atomic.Int64
	// arrivals maps each path below /mark/ and /hang/ to the time of its latest request.
	arrivals sync.Map
	// hung receives a value for the first request to each path below /hang/. That request is never answered.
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
	mux.HandleFunc("/large", func(w http.ResponseWriter, _ *http.Request) {
		p.calls.Add(1)
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(largeReply) // A failure shows in the run.
	})
	mux.HandleFunc("/mark/", func(_ http.ResponseWriter, r *http.Request) {
		p.arrivals.Store(r.URL.Path, time.Now())
	})
	mux.HandleFunc("/hang/", func(_ http.ResponseWriter, r *http.Request) {
		if _, repeated := p.arrivals.Swap(r.URL.Path, time.Now()); !repeated {
			p.hung <- struct{}{}
			<-r.Context().Done()
		}
	})
	p.Server = httptest.NewServer(mux)
	return p
}

// step returns an HTTP step that calls a path of the peer.
func (p *peer) step(path string) object {
	return object{"type": "http", "http": object{"url": p.URL + path}}
}

// arrival returns the time of the latest request to a path. There must have been one.
func (p *peer) arrival(path string) time.Time {
	at, _ := p.arrivals.Load(path)
	return at.(time.Time)
}

// largeReply is 100 kB of records, which differ as those of a real service do.
var largeReply = func() []byte {
	random := rand.New(rand.NewPCG(1, 1))
	reply := []byte("[")
	for id := 0; len(reply) < 100_000; id++ {
		const record = `{"id":%d,"customer":"customer-%d","token":"%x","total":%.2f,"paid":%t,"tags":["a","b"]},`
		reply = fmt.Appendf(reply, record, id, random.IntN(1000), random.Uint64(), 100*random.Float64(), id%3 == 0)
	}
	reply[len(reply)-1] = ']'
	return reply
}()
