package main

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

func childStep(workflow string) object {
	return object{"id": stepID(0), "type": "subworkflow", "subworkflow": object{"workflow": workflow}}
}

// runawayTime is how long a workflow that calls itself for each of eight items takes to fail.
func runawayTime(s *server, _ *peer) (result, error) {
	step := childStep("runaway")
	step["foreach"] = "{{ range(8) }}"
	step["continueOnError"] = true
	if err := s.applyWorkflow("runaway", object{"steps": []object{step}}); err != nil {
		return result{}, err
	}
	began := time.Now()
	r, err := s.startRun("runaway", nil)
	if err != nil {
		return result{}, err
	}
	if err := s.call(http.MethodGet, "/runs/"+r.ID+"?wait=1m", nil, &r); err != nil {
		return result{}, err
	}
	took := time.Since(began)
	if r.Status != "failed" || !strings.Contains(r.Error, "limit of") {
		return result{}, fmt.Errorf("run %s should have failed at a limit, and is %s: %s", r.ID, r.Status, r.Error)
	}
	var runs int
	if err := s.queryRow("SELECT count(*) FROM runs WHERE root_id = '"+r.ID+"'", &runs); err != nil {
		return result{}, err
	}
	return result{figure: took.Seconds(), remark: fmt.Sprintf("after %d runs", runs)}, nil
}

// nestedOutputStorage is the size of all outputs of a tree in which one of 20 kB is passed up through nine levels.
func nestedOutputStorage(s *server, _ *peer) (result, error) {
	const levels = 9
	step := transformStep(0)
	step["transform"] = object{"value": strings.Repeat("x", 20_000)}
	var name string
	for level := range levels + 1 {
		name = fmt.Sprint("level-", level)
		if err := s.applyWorkflow(name, object{"steps": []object{step}}); err != nil {
			return result{}, err
		}
		step = childStep(name)
	}
	r, err := s.startRun(name, nil)
	if err != nil {
		return result{}, err
	}
	if err := s.await(r); err != nil {
		return result{}, err
	}
	var bytes float64
	sql := "SELECT sum(octet_length(output)) FROM visits WHERE run_id IN (SELECT id FROM runs WHERE root_id = '" + r.ID + "')"
	if err := s.queryRow(sql, &bytes); err != nil {
		return result{}, err
	}
	return result{figure: bytes / 1e3}, nil
}

// manyChildrenTime is how long a foreach of 100,000 child runs takes.
func manyChildrenTime(s *server, _ *peer) (result, error) {
	if err := s.applySequence("child", nil, transformStep(0)); err != nil {
		return result{}, err
	}
	steps := childRuns(100_000)
	steps[0]["concurrency"] = 100
	if err := s.applySequence("many", nil, steps...); err != nil {
		return result{}, err
	}
	began := time.Now()
	err := s.runAtOnce("many", 1)
	return result{figure: time.Since(began).Seconds()}, err
}
