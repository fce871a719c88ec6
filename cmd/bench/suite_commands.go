package main

import (
	"fmt"
	"net/http"
	"time"
)

// applyCommand saves a workflow, named after its runner, that runs one command line with a secret to mask.
func applyCommand(s *server, runner, line string) error {
	if err := s.call(http.MethodPut, "/secrets/BENCH", object{"value": "a-key-to-be-masked"}, nil); err != nil {
		return err
	}
	step := object{
		"id":             "a",
		"type":           "command",
		"timeoutSeconds": 600,
		"command":        object{"command": line, "env": object{"KEY": "{{ secret.BENCH }}"}},
	}
	return s.applyWorkflow(runner, object{"workspace": object{"runner": runner}, "steps": []object{step}})
}

// sandboxCost compares whole runs with and without the sandbox. They alternate, so that a busy moment slows both.
func sandboxCost(s *server, _ *peer) (result, error) {
	runners := []string{"sandbox", "host"}
	for _, runner := range runners {
		if err := applyCommand(s, runner, "true"); err != nil {
			return result{}, err
		}
	}
	times := map[string][]float64{}
	for range 50 {
		for _, runner := range runners {
			began := time.Now()
			if err := s.run(runner); err != nil {
				return result{}, err
			}
			times[runner] = append(times[runner], milliseconds(time.Since(began)))
		}
	}
	inSandbox := median(times["sandbox"])
	onHost := median(times["host"])
	return result{
		figure: inSandbox - onHost,
		remark: fmt.Sprintf("a run takes %.0f ms, and %.0f ms unconfined", inSandbox, onHost),
	}, nil
}

// largeOutputMemory is the server's peak memory over two commands that each print 1 GB.
func largeOutputMemory(s *server, _ *peer) (result, error) {
	// A new process starts with no peak from the earlier benchmarks.
	if err := s.restart(); err != nil {
		return result{}, err
	}
	began := time.Now()
	for _, line := range []string{"yes 'a line of a long build log' | head -c 1000000000", "head -c 1000000000 /dev/zero"} {
		if err := applyCommand(s, "sandbox", line); err != nil {
			return result{}, err
		}
		if err := s.run("sandbox"); err != nil {
			return result{}, err
		}
	}
	took := time.Since(began)
	peak, err := s.peakMegabytes()
	if err != nil {
		return result{}, err
	}
	return result{figure: peak, remark: fmt.Sprintf("in lines and then without a break, in %.0f s", took.Seconds())}, nil
}
