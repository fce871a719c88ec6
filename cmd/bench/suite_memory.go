package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

// serveRecords starts a server that answers every request with a list of records, of about that many megabytes.
func serveRecords(megabytes float64) *httptest.Server {
	record := `{"id":123456,"note":"` + strings.Repeat("x", 140) + `"}`
	list := "[" + strings.Repeat(record+",", int(megabytes*1e6)/(len(record)+1)) + record + "]"
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, list) // A failure shows in the run.
	}))
}

func getStep(url string) object {
	return object{"type": "http", "http": object{"url": url}}
}

// runAtOnce starts that many runs, and waits for them to complete. It doesn't read their outputs.
func (s *server) runAtOnce(workflow string, count int) error {
	runs, err := s.startRuns(workflow, count)
	if err != nil {
		return err
	}
	return s.awaitWith("&outputs=false", runs)
}

// manyRepliesMemory is the server's peak memory when 300 runs at once each fetch 8.6 MB.
func manyRepliesMemory(s *server, _ *peer) (result, error) {
	service := serveRecords(8.6)
	defer service.Close()
	if err := s.applySequence("replies", nil, getStep(service.URL), transformStep(1)); err != nil {
		return result{}, err
	}
	began := time.Now()
	if err := s.runAtOnce("replies", 300); err != nil {
		return result{}, err
	}
	took := time.Since(began)
	peak, err := s.peakMegabytes()
	return result{figure: peak, remark: fmt.Sprintf("in %.0f s", took.Seconds())}, err
}

// largeRunMemory is the peak memory of a server that has only been asked for a run with 30 outputs of 8 MB.
func largeRunMemory(s *server, _ *peer) (result, error) {
	service := serveRecords(8)
	defer service.Close()
	steps := make([]object, 30)
	for i := range steps {
		steps[i] = getStep(service.URL)
	}
	if err := s.applySequence("outputs", nil, steps...); err != nil {
		return result{}, err
	}
	runs, err := s.startRuns("outputs", 1)
	if err != nil {
		return result{}, err
	}
	if err := s.awaitWith("&outputs=false", runs); err != nil {
		return result{}, err
	}
	if _, err := s.peakMegabytes(); err != nil { // This restarts the server.
		return result{}, err
	}
	if err := s.await(runs...); err != nil {
		return result{}, err
	}
	peak, err := s.peakMegabytes()
	return result{figure: peak}, err
}

// largeLoopsGrowth compares the CPU time of 20 runs at once with that of 2. Each of a run's 300 items reads its reply of 10 MB.
func largeLoopsGrowth(s *server, _ *peer) (result, error) {
	service := serveRecords(10)
	defer service.Close()
	loop := object{
		"type":      "transform",
		"foreach":   "{{ range(300) }}",
		"transform": object{"value": "{{ steps.s0.output.body[index].id }}"},
	}
	if err := s.applySequence("loops", nil, getStep(service.URL), loop); err != nil {
		return result{}, err
	}
	few, err := cpuSecondsOfRuns(s, "loops", 2)
	if err != nil {
		return result{}, err
	}
	many, err := cpuSecondsOfRuns(s, "loops", 20)
	if err != nil {
		return result{}, err
	}
	return result{figure: many / few, remark: fmt.Sprintf("2 take %.1f s, 20 take %.1f s", few, many)}, nil
}

// cpuSecondsOfRuns includes PostgreSQL's time.
func cpuSecondsOfRuns(s *server, workflow string, count int) (float64, error) {
	before, err := cpuTime(s.pid())
	if err != nil {
		return 0, err
	}
	if err := s.runAtOnce(workflow, count); err != nil {
		return 0, err
	}
	after, err := cpuTime(s.pid())
	return (after - before).Seconds(), err
}
