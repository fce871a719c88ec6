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

// applyAgentWorkflow saves the workflow "turn", whose one step is a turn of an agent that asks the model at modelURL.
func applyAgentWorkflow(s *server, modelURL string, agent object) error {
	credential := object{"baseUrl": modelURL, "auth": object{"type": "none"}}
	if err := s.applyResource("ApiCredential", "bench", credential); err != nil {
		return err
	}
	model := object{"provider": "openai", "model": "scripted", "apiCredential": "bench"}
	if err := s.applyResource("Model", "bench", model); err != nil {
		return err
	}
	if err := s.applyResource("Agent", "bench", agent); err != nil {
		return err
	}
	return s.applySequence("turn", nil, object{
		"type":           "agent",
		"timeoutSeconds": 600,
		"agent":          object{"name": "bench", "prompt": strings.Repeat("Think it over. ", 250)},
	})
}

// sendDelta sends one chunk of a model's streamed reply, in OpenAI's format.
func sendDelta(w http.ResponseWriter, delta, finishReason string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"choices\": [{\"delta\": %s, \"finish_reason\": %q}]}\n\n", delta, finishReason)
	_ = http.NewResponseController(w).Flush() // A failure shows in the run.
}

// slowModel writes a word to each request every few seconds, until finish is closed.
type slowModel struct {
	requests atomic.Int64
	finish   chan struct{}
}

func (m *slowModel) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	m.requests.Add(1)
	for {
		select {
		case <-time.After(3 * time.Second):
			sendDelta(w, `{"content": "word "}`, "")
		case <-m.finish:
			sendDelta(w, `{"content": "done"}`, "stop")
			return
		}
	}
}

func (m *slowModel) awaitRequests(count int64) error {
	deadline := time.Now().Add(time.Minute)
	for m.requests.Load() < count {
		if time.Now().After(deadline) {
			return fmt.Errorf("only %d turns reached the model", m.requests.Load())
		}
		time.Sleep(10 * time.Millisecond)
	}
	return nil
}

// whileTurnsWait takes a measurement while waitingTurns turns are waiting for a slow model.
func whileTurnsWait(measure measureFunc) measureFunc {
	return func(s *server, p *peer) (result, error) {
		model := &slowModel{finish: make(chan struct{})}
		modelServer := httptest.NewServer(model)
		defer modelServer.Close()
		finishTurns := sync.OnceFunc(func() { close(model.finish) })
		defer finishTurns()

		if err := applyAgentWorkflow(s, modelServer.URL, object{}); err != nil {
			return result{}, err
		}
		runs, err := s.startRuns("turn", waitingTurns)
		if err != nil {
			return result{}, err
		}
		if err := model.awaitRequests(waitingTurns); err != nil {
			return result{}, err
		}

		got, err := measure(s, p)
		if err != nil {
			return result{}, err
		}

		finishTurns()
		if err := s.await(runs...); err != nil {
			return result{}, err
		}
		if model.requests.Load() != waitingTurns {
			return result{}, errors.New("a turn asked its model twice")
		}
		return got, nil
	}
}

// throughputBesideTurns is the throughput while turns wait, as a percentage of that without them.
func throughputBesideTurns(s *server, p *peer) (result, error) {
	sampler := func(measure measureFunc) sampleFunc {
		return func() (float64, error) {
			got, err := measure(s, p)
			return got.figure, err
		}
	}
	load := onChain(throughput(10 * time.Second))
	medians, err := interleavedMedians(3, sampler(load), sampler(whileTurnsWait(load)))
	if err != nil {
		return result{}, err
	}
	without, with := medians[0], medians[1]
	return result{
		figure: 100 * with / without,
		remark: fmt.Sprintf("%.0f steps/s, and %.0f without them", with, without),
	}, nil
}

// turnStorageGrowth divides the bytes that a turn stores by those of a turn with a tenth of its tool calls.
func turnStorageGrowth(s *server, p *peer) (result, error) {
	const fewCalls, manyCalls = 40, 400
	toolCall := fmt.Sprintf(
		`{"content": %q, "tool_calls": [{"function": {"name": "web_fetch", "arguments": "{\"url\": \"%s/ok\"}"}}]}`,
		strings.Repeat("So far so good. ", 30), p.URL)
	var callsLeft atomic.Int64
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // A failure shows in the run.
		if callsLeft.Add(-1) < 0 {
			sendDelta(w, `{"content": "done"}`, "stop")
			return
		}
		sendDelta(w, toolCall, "tool_calls")
	}))
	defer model.Close()
	agent := object{"tools": []string{"web_fetch/web_fetch"}, "maxTurns": manyCalls + 1}
	if err := applyAgentWorkflow(s, model.URL, agent); err != nil {
		return result{}, err
	}

	// The first turn makes no calls. It gives the total that the others add to.
	var totals []float64
	for _, calls := range []int64{0, fewCalls, manyCalls} {
		callsLeft.Store(calls)
		if err := s.run("turn"); err != nil {
			return result{}, err
		}
		total, err := agentRunBytes(s)
		if err != nil {
			return result{}, err
		}
		totals = append(totals, total)
	}
	small := totals[1] - totals[0]
	large := totals[2] - totals[1]
	return result{
		figure: large / small,
		remark: fmt.Sprintf("%d calls in %.0f kB, %d in %.0f kB", fewCalls, small/1e3, manyCalls, large/1e3),
	}, nil
}

// agentRunBytes adds up the rows of all runs that have a transcript. It asks the database, because the API gives no sizes.
func agentRunBytes(s *server) (float64, error) {
	const sql = `SELECT
		(SELECT sum(octet_length(t::text)) FROM runs t WHERE id IN (SELECT run_id FROM entries)) +
		(SELECT sum(octet_length(t::text)) FROM visits t WHERE run_id IN (SELECT run_id FROM entries)) +
		(SELECT sum(octet_length(t::text)) FROM attempts t WHERE run_id IN (SELECT run_id FROM entries)) +
		(SELECT sum(octet_length(t::text)) FROM entries t)`
	var total float64
	if err := s.queryRow(sql, &total); err != nil {
		return 0, fmt.Errorf("add up the stored rows: %w", err)
	}
	return total, nil
}
