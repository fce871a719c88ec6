package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

const waitingTurns = 1000

func applyModel(s *server, url string, agent object) error {
	for kind, spec := range map[string]object{
		"ApiCredential": {"baseUrl": url, "auth": object{"type": "none"}},
		"Model":         {"provider": "openai", "model": "scripted", "apiCredential": "bench"},
		"Agent":         agent,
	} {
		if err := s.call(http.MethodPost, "/apply", object{"kind": kind, "metadata": object{"name": "bench"}, "spec": spec}, nil); err != nil {
			return err
		}
	}
	return s.apply("turn", nil, object{"type": "agent", "timeoutSeconds": 600, "agent": object{"name": "bench", "prompt": strings.Repeat("Think it over. ", 250)}})
}

func sendDelta(w http.ResponseWriter, delta, finish string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"choices\": [{\"delta\": %s, \"finish_reason\": %q}]}\n\n", delta, finish)
	_ = http.NewResponseController(w).Flush() // A failure shows in the run.
}

// whileTurnsWait takes a measure while a model that writes a word every few seconds holds that many turns.
func whileTurnsWait(take take) take {
	return func(s *server, p *peer) (float64, string, error) {
		var asked atomic.Int64
		release := make(chan struct{})
		model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			for asked.Add(1); ; sendDelta(w, `{"content": "word "}`, "") {
				select {
				case <-time.After(3 * time.Second):
				case <-release:
					sendDelta(w, `{"content": "done"}`, "stop")
					return
				}
			}
		}))
		defer model.Close()
		letGo := sync.OnceFunc(func() { close(release) })
		defer letGo()

		runs, err := make([]run, waitingTurns), applyModel(s, model.URL, object{})
		for i := 0; i < len(runs) && err == nil; i++ {
			runs[i], err = s.begin("turn", nil)
		}
		for deadline := time.Now().Add(time.Minute); err == nil && asked.Load() < waitingTurns; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				err = fmt.Errorf("only %d turns reached the model", asked.Load())
			}
		}
		if err != nil {
			return 0, "", err
		}
		figure, remark, err := take(s, p)
		letGo()
		for i := 0; i < len(runs) && err == nil; i++ {
			err = s.await(runs[i])
		}
		if err == nil && asked.Load() != waitingTurns {
			err = errors.New("a turn asked its model twice")
		}
		return figure, remark, err
	}
}

func paceBesideTurns(s *server, p *peer) (float64, string, error) {
	taking := func(take take) func() (float64, error) {
		return func() (float64, error) {
			figure, _, err := take(s, p)
			return figure, err
		}
	}
	load := single(pace(10 * time.Second))
	paces, err := medians(3, taking(load), taking(whileTurnsWait(load)))
	return 100 * paces[1] / paces[0], fmt.Sprintf("%.0f steps/s, and %.0f without them", paces[1], paces[0]), err
}

// turnStorage compares what a turn adds to the tables with what one of a tenth of its tool calls does.
func turnStorage(s *server, p *peer) (float64, string, error) {
	const most = 400
	var left atomic.Int64
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // A failure shows in the run.
		if left.Add(-1) < 0 {
			sendDelta(w, `{"content": "done"}`, "stop")
			return
		}
		sendDelta(w, fmt.Sprintf(`{"content": %q, "tool_calls": [{"function": {"name": "web_fetch", "arguments": "{\"url\": \"%s/ok\"}"}}]}`, strings.Repeat("So far so good. ", 30), p.URL), "tool_calls")
	}))
	defer model.Close()
	err := applyModel(s, model.URL, object{"tools": []string{"web_fetch/web_fetch"}, "maxTurns": most + 1})
	var sizes [3]float64
	for i, calls := range []int64{0, most / 10, most} {
		if left.Store(calls); err == nil {
			err = s.run("turn")
		}
		if err == nil {
			sizes[i], err = storedBytes(s)
		}
	}
	small, large := sizes[1]-sizes[0], sizes[2]-sizes[1]
	return large / small, fmt.Sprintf("%d calls in %.0f kB, %d in %.0f kB", most/10, small/1e3, most, large/1e3), err
}

// storedBytes adds up the rows of the runs that have a transcript. The API doesn't tell, so it asks the server's database.
func storedBytes(s *server) (bytes float64, _ error) {
	var sums []string
	for table, column := range map[string]string{"runs": "id", "visits": "run_id", "attempts": "run_id", "entries": "run_id"} {
		sums = append(sums, fmt.Sprintf("(SELECT sum(octet_length(t::text)) FROM %s t WHERE %s IN (SELECT run_id FROM entries))", table, column))
	}
	err := s.query("SELECT "+strings.Join(sums, " + "), &bytes)
	return bytes, err
}
