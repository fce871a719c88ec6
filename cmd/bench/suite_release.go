package main

import (
	"fmt"
	"path/filepath"
)

// releasedBinary is the file that make bench builds beside the binary that it measures.
const releasedBinary = "millrace-0.1.0"

// childRuns is a foreach over the workflow "child".
func childRuns(size int) []object {
	step := childStep("child")
	step["foreach"] = fmt.Sprintf("{{ range(%d) }}", size)
	return []object{step}
}

// speedUp divides the time that the last release takes for a workflow by the time that the server takes.
func speedUp(shape workflowShape, size int) measureFunc {
	return func(s *server, _ *peer) (result, error) {
		released, err := newServer(filepath.Join(filepath.Dir(s.binary), releasedBinary))
		if err != nil {
			return result{}, err
		}
		defer released.close()

		var timers []sampleFunc
		for _, server := range []*server{s, released} {
			if err := server.applySequence("child", nil, transformStep(0)); err != nil {
				return result{}, err
			}
			timer, err := runTimer(server, shape(size), 1)
			if err != nil {
				return result{}, err
			}
			timers = append(timers, timer)
		}
		seconds, err := interleavedMedians(5, timers...)
		if err != nil {
			return result{}, err
		}
		now, before := seconds[0], seconds[1]
		return result{figure: before / now, remark: fmt.Sprintf("%.2f s, and %.2f s before", now, before)}, nil
	}
}
