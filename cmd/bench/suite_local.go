package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

const oneStepFile = `
kind: AgenticWorkflow
metadata: {name: one}
spec:
  steps: [{id: a, type: transform, transform: {value: 1}}]
`

// localRunTime is how long the whole command "millrace run" takes for one step.
// The first use, which may fill the cache, is left out.
func localRunTime(s *server, _ *peer) (result, error) {
	file := filepath.Join(s.dataDir, "one.yaml")
	if err := os.WriteFile(file, []byte(oneStepFile), 0o600); err != nil {
		return result{}, fmt.Errorf("write the workflow: %w", err)
	}
	var times []float64
	for range 10 {
		began := time.Now()
		if output, err := exec.Command(s.binary, "run", file).CombinedOutput(); err != nil {
			return result{}, fmt.Errorf("millrace run: %w: %s", err, output)
		}
		times = append(times, milliseconds(time.Since(began)))
	}
	return result{figure: median(times[1:])}, nil
}
