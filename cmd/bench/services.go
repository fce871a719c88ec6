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

// syncOf times the gallery's nightly sync, for so many records.
func syncOf(s *server, records int) (time.Duration, error) {
	var written atomic.Int64
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		if r.Method == http.MethodPut {
			written.Add(1)
		}
		page := object{"access_token": "token-for-the-bench"}
		if after, _ := strconv.Atoi(r.FormValue("page")); r.Method == http.MethodGet {
			items := make([]object, 500)
			for i := range items {
				items[i] = object{"id": after + i, "sequence": after + i, "name": strings.Repeat("x", 100)}
			}
			if page["items"] = items; after+500 < records {
				page["next"] = after + 500
			}
		}
		_ = json.NewEncoder(w).Encode(page) // A failure shows in the run.
	}))
	defer service.Close()
	name := fmt.Sprint("sync-", records)
	err := errors.Join(s.oauth("source", service.URL), s.oauth("destination", service.URL), s.call(http.MethodPost, "/templates/nightly-sync/clone", object{"name": name}, nil))
	began := time.Now()
	if err == nil {
		err = s.run(name)
	}
	if err == nil && int(written.Load()) != records {
		err = fmt.Errorf("%d of %d records were written", written.Load(), records)
	}
	return time.Since(began), err
}

func (s *server) oauth(name, url string) error {
	auth := object{"type": "oauth2", "tokenUrl": url + "/token", "clientId": name, "secret": "secret-for-the-bench"}
	return s.call(http.MethodPost, "/apply", object{"kind": "ApiCredential", "metadata": object{"name": name}, "spec": object{"baseUrl": url, "auth": auth}}, nil)
}

func syncGrowth(s *server, _ *peer) (float64, string, error) {
	small, smallErr := syncOf(s, 5_000)
	large, err := syncOf(s, 50_000)
	return large.Seconds() / small.Seconds(), fmt.Sprintf("5,000 in %.1f s, 50,000 in %.1f s", small.Seconds(), large.Seconds()), errors.Join(smallErr, err)
}

func tokensFetched(s *server, _ *peer) (float64, string, error) {
	var fetched atomic.Int64
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); r.URL.Path == "/token" {
			fetched.Add(1)
			time.Sleep(200 * time.Millisecond) // Long enough for all of the steps to want it.
		}
		_, _ = io.WriteString(w, `{"access_token": "token-for-the-bench"}`) // A failure shows in the run.
	}))
	defer service.Close()
	err := errors.Join(s.oauth("shared", service.URL), s.apply("shared", nil, object{"type": "http", "http": object{"apiCredential": "shared", "url": "/"}}))
	if err == nil {
		err = together(func(int) error { return s.run("shared") })
	}
	if err == nil && fetched.Load() == 0 {
		err = errors.New("the steps asked for no token")
	}
	return float64(fetched.Load()), "", err
}

// largeReplies has runs fetch a list of 200,000 records all at once, and read it in a second step.
func largeReplies(s *server, p *peer) (float64, string, error) {
	const record = `{"id":123456,"name":"customer 123456","tags":["a","b"],"active":true}`
	list := "[" + strings.Repeat(record+",", 199_999) + record + "]"
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, list) // A failure shows in the run.
	}))
	defer service.Close()
	err := s.apply("large", nil, object{"type": "http", "http": object{"url": service.URL}}, object{"type": "transform", "transform": object{"value": "{{ steps.s0.output.body | length }}"}})
	runs := make([]run, 40)
	for i := 0; i < len(runs) && err == nil; i++ {
		runs[i], err = s.begin("large", nil)
	}
	for i := 0; i < len(runs) && err == nil; i++ {
		err = s.await(runs[i])
	}
	peak, _, peakErr := peakMemory(s, p)
	return peak, fmt.Sprintf("%d replies of %d MB", len(runs), len(list)/1e6), errors.Join(err, peakErr)
}
