package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync/atomic"
	"time"
)

// slowestLoneRun runs a workflow of one step twenty times, over two seconds, and returns the longest time in seconds.
func slowestLoneRun(s *server, step object) (result, error) {
	if err := s.applyOneStep("lone", step); err != nil {
		return result{}, err
	}
	times := make([]float64, 20)
	for i := range times {
		time.Sleep(100 * time.Millisecond)
		began := time.Now()
		if err := s.run("lone"); err != nil {
			return result{}, err
		}
		times[i] = time.Since(began).Seconds()
	}
	return result{figure: slices.Max(times), remark: fmt.Sprintf("the median is %.3f s", median(times))}, nil
}

// besideFlood times a lone step while some runs each repeat a slow one a thousand times at once.
func besideFlood(s *server, runs int, slow, lone object) (result, error) {
	if err := s.applyOneStep("flood", allAtOnce(slow)); err != nil {
		return result{}, err
	}
	flood, err := s.startRuns("flood", runs)
	if err != nil {
		return result{}, err
	}
	got, err := slowestLoneRun(s, lone)
	if err != nil {
		return result{}, err
	}
	for _, r := range flood {
		if err := s.call(http.MethodPost, "/runs/"+r.ID+"/cancel?force=true", nil, nil); err != nil {
			return result{}, err
		}
		if err := s.call(http.MethodGet, "/runs/"+r.ID+"?wait=1m", nil, nil); err != nil {
			return result{}, err
		}
	}
	return got, nil
}

// besideSlowCalls has more requests waiting than a server has workers for.
func besideSlowCalls(s *server, p *peer) (result, error) {
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	defer service.Close()
	return besideFlood(s, 6, getStep(service.URL), p.step("/ok"))
}

func besideSleepingCommands(s *server, _ *peer) (result, error) {
	command := func(line string) object { return object{"type": "command", "command": object{"command": line}} }
	return besideFlood(s, 1, command("sleep 60"), command("true"))
}

// besideLargePoll times a lone step while a poll starts a run for each of 50,000 new items.
func besideLargePoll(s *server, p *peer) (result, error) {
	items := make([]object, 50_000)
	for i := range items {
		items[i] = object{"id": i}
	}
	var polls atomic.Int64
	sent := make(chan struct{})
	feed := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if polls.Add(1) != 2 { // The first poll only records what is there.
			_, _ = w.Write([]byte("[]"))
			return
		}
		_ = json.NewEncoder(w).Encode(items) // A failure shows in the count below.
		close(sent)
	}))
	defer feed.Close()

	step := p.step("/ok")
	step["id"] = stepID(0)
	poll := object{"enabled": true, "http": object{"url": feed.URL}, "intervalSeconds": 1}
	if err := s.applyWorkflow("polled", object{"triggers": object{"poll": poll}, "steps": []object{step}}); err != nil {
		return result{}, err
	}
	<-sent
	got, err := slowestLoneRun(s, p.step("/mark/lone"))
	if err != nil {
		return result{}, err
	}
	var started int
	if err := s.queryRow("SELECT count(*) FROM runs WHERE trigger = 'poll'", &started); err != nil {
		return result{}, err
	}
	if started == 0 {
		return result{}, fmt.Errorf("the poll of %d items has started no run", len(items))
	}
	got.remark += fmt.Sprintf("; the poll started %d runs meanwhile", started)
	return got, nil
}

// applyOneStep saves a workflow of one step, with a workspace if that needs one.
func (s *server) applyOneStep(name string, step object) error {
	step["id"] = stepID(0)
	spec := object{"steps": []object{step}}
	if step["type"] == "command" {
		spec["workspace"] = object{}
	}
	return s.applyWorkflow(name, spec)
}
