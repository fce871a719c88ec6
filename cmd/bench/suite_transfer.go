package main

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"sync/atomic"
	"time"
)

// transferMemory is the server's peak memory when a run fetches 500 MB, and sends it on as a body and in a multipart form.
// The requests have a credential, so the file is also searched for its secret.
func transferMemory(s *server, _ *peer) (result, error) {
	const size = 500_000_000
	source := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(size))
		_, _ = io.CopyN(w, rand.Reader, size) // A failure shows in the run.
	}))
	defer source.Close()
	var arrived atomic.Int64
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if length, err := io.Copy(io.Discard, r.Body); err == nil && length >= size && length == r.ContentLength {
			arrived.Add(1)
		}
	}))
	defer sink.Close()

	credential := object{"baseUrl": source.URL, "auth": object{"type": "bearer", "secret": rand.Text()}}
	if err := s.applyResource("ApiCredential", "source", credential); err != nil {
		return result{}, err
	}
	request := func(fields object) object { return object{"type": "http", "timeoutSeconds": 600, "http": fields} }
	const fetched = "{{ steps.s0.output.body }}"
	err := s.applySequence("transfer", nil,
		request(object{"apiCredential": "source", "url": "/large.bin", "response": "file"}),
		request(object{"method": "PUT", "url": sink.URL, "body": fetched}),
		request(object{"method": "POST", "url": sink.URL, "multipart": object{"upload": fetched}}))
	if err != nil {
		return result{}, err
	}
	began := time.Now()
	if err := s.runAtOnce("transfer", 1); err != nil {
		return result{}, err
	}
	took := time.Since(began)
	if arrived.Load() != 2 {
		return result{}, fmt.Errorf("the file arrived whole %d times of 2", arrived.Load())
	}
	peak, err := s.peakMegabytes()
	return result{figure: peak, remark: fmt.Sprintf("in %.0f s", took.Seconds())}, err
}
