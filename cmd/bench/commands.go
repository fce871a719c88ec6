package main

import (
	"fmt"
	"net/http"
	"slices"
	"syscall"
	"time"
)

func applyCommand(s *server, runner, line string) error {
	step := object{"id": "a", "type": "command", "timeoutSeconds": 600, "command": object{"command": line, "env": object{"KEY": "{{ secret.BENCH }}"}}}
	if err := s.call(http.MethodPut, "/secrets/BENCH", object{"value": "a-key-to-be-masked"}, nil); err != nil {
		return err
	}
	return s.call(http.MethodPost, "/apply?name="+runner, object{"workspace": object{"runner": runner}, "steps": []object{step}}, nil)
}

// sandboxCost compares whole runs, in turns, so that a busy moment weighs on both.
func sandboxCost(s *server, _ *peer) (float64, string, error) {
	times := map[string][]float64{}
	for i := range 100 {
		runner := []string{"sandbox", "host"}[i%2]
		if i < 2 {
			if err := applyCommand(s, runner, "true"); err != nil {
				return 0, "", err
			}
		}
		began := time.Now()
		if err := s.run(runner); err != nil {
			return 0, "", err
		}
		times[runner] = append(times[runner], time.Since(began).Seconds()*1000)
	}
	confined, bare := slices.Sorted(slices.Values(times["sandbox"]))[25], slices.Sorted(slices.Values(times["host"]))[25]
	return confined - bare, fmt.Sprintf("a run takes %.0f ms, and %.0f ms unconfined", confined, bare), nil
}

func loudCommand(s *server, p *peer) (float64, string, error) {
	s.signal(syscall.SIGTERM) // The peak is that of a process.
	err, began := s.start(), time.Now()
	for _, line := range []string{"yes 'a line of a long build log' | head -c 1000000000", "head -c 1000000000 /dev/zero"} {
		if err == nil {
			err = applyCommand(s, "sandbox", line)
		}
		if err == nil {
			err = s.run("sandbox")
		}
	}
	if err != nil {
		return 0, "", err
	}
	took := time.Since(began)
	peak, _, err := peakMemory(s, p)
	return peak, fmt.Sprintf("in lines and then without a break, in %.0f s", took.Seconds()), err
}
