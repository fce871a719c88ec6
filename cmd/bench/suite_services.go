package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

func (s *server) applyOAuthCredential(name, baseURL string) error {
	auth := object{"type": "oauth2", "tokenUrl": baseURL + "/token", "clientId": name, "secret": "secret-for-the-bench"}
	return s.applyResource("ApiCredential", name, object{"baseUrl": baseURL, "auth": auth})
}

// recordService is both the source and the destination of a sync. A GET lists a page of records,
// a PUT writes one, and every answer also serves as an OAuth token.
type recordService struct {
	records int
	written atomic.Int64
}

func (rs *recordService) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	const pageSize = 500
	reply := object{"access_token": "token-for-the-bench"}
	offset, _ := strconv.Atoi(r.FormValue("page")) // The first page has none.
	switch r.Method {
	case http.MethodPut:
		rs.written.Add(1)
	case http.MethodGet:
		items := make([]object, pageSize)
		for i := range items {
			items[i] = object{"id": offset + i, "sequence": offset + i, "name": strings.Repeat("x", 100)}
		}
		reply["items"] = items
		if offset+pageSize < rs.records {
			reply["next"] = offset + pageSize
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(reply) // A failure shows in the run.
}

// syncSeconds times the gallery's nightly sync of that many records.
func syncSeconds(s *server, records int) (float64, error) {
	handler := &recordService{records: records}
	service := httptest.NewServer(handler)
	defer service.Close()
	for _, credential := range []string{"source", "destination"} {
		if err := s.applyOAuthCredential(credential, service.URL); err != nil {
			return 0, err
		}
	}
	name := fmt.Sprint("sync-", records)
	if err := s.call(http.MethodPost, "/templates/nightly-sync/clone", object{"name": name}, nil); err != nil {
		return 0, err
	}

	began := time.Now()
	if err := s.run(name); err != nil {
		return 0, err
	}
	if written := handler.written.Load(); int(written) != records {
		return 0, fmt.Errorf("%d of %d records were written", written, records)
	}
	return time.Since(began).Seconds(), nil
}

func syncGrowth(s *server, _ *peer) (result, error) {
	small, err := syncSeconds(s, 5_000)
	if err != nil {
		return result{}, err
	}
	large, err := syncSeconds(s, 50_000)
	if err != nil {
		return result{}, err
	}
	return result{figure: large / small, remark: fmt.Sprintf("5,000 in %.1f s, 50,000 in %.1f s", small, large)}, nil
}

// tokensFetched counts the OAuth tokens that are fetched when inFlight steps need one at once.
func tokensFetched(s *server, _ *peer) (result, error) {
	var fetched atomic.Int64
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/token" {
			fetched.Add(1)
			time.Sleep(200 * time.Millisecond) // This is long enough for all of the steps to need the token.
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, `{"access_token": "token-for-the-bench"}`) // A failure shows in the run.
	}))
	defer service.Close()
	if err := s.applyOAuthCredential("shared", service.URL); err != nil {
		return result{}, err
	}
	step := object{"type": "http", "http": object{"apiCredential": "shared", "url": "/"}}
	if err := s.applySequence("shared", nil, step); err != nil {
		return result{}, err
	}
	if err := concurrently(func(int) error { return s.run("shared") }); err != nil {
		return result{}, err
	}
	if fetched.Load() == 0 {
		return result{}, errors.New("the steps asked for no token")
	}
	return result{figure: float64(fetched.Load())}, nil
}

// largeRepliesMemory is the server's peak memory when 40 runs at once each fetch a list of 200,000 records,
// and read it in a second step.
func largeRepliesMemory(s *server, _ *peer) (result, error) {
	const record = `{"id":123456,"name":"customer 123456","tags":["a","b"],"active":true}`
	list := "[" + strings.Repeat(record+",", 199_999) + record + "]"
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, list) // A failure shows in the run.
	}))
	defer service.Close()
	err := s.applySequence("large", nil,
		object{"type": "http", "http": object{"url": service.URL}},
		object{"type": "transform", "transform": object{"value": "{{ steps.s0.output.body | length }}"}},
	)
	if err != nil {
		return result{}, err
	}
	runs, err := s.startRuns("large", 40)
	if err != nil {
		return result{}, err
	}
	if err := s.await(runs...); err != nil {
		return result{}, err
	}
	peak, err := s.peakMegabytes()
	if err != nil {
		return result{}, err
	}
	return result{figure: peak, remark: fmt.Sprintf("%d replies of %d MB", len(runs), len(list)/1e6)}, nil
}
