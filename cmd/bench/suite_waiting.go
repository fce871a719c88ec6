package main

import (
	"fmt"
	"time"
)

const waitingRuns = 100_000

// waitingMemory is the idle server's memory while half of waitingRuns wait for a timer of a day,
// and half for an approval.
func waitingMemory(s *server, p *peer) (result, error) {
	if err := s.applySequence("asleep", nil, delayStep(86_400)); err != nil {
		return result{}, err
	}
	if err := s.applySequence("asking", nil, object{"type": "approval", "approval": object{}}); err != nil {
		return result{}, err
	}
	workflows := []string{"asleep", "asking"}
	err := concurrently(func(caller int) error {
		_, err := s.startRuns(workflows[caller%2], waitingRuns/inFlight)
		return err
	})
	if err != nil {
		return result{}, err
	}
	for waiting := 0; waiting < waitingRuns; {
		if err := s.queryRow("SELECT count(*) FROM runs WHERE status = 'waiting'", &waiting); err != nil {
			return result{}, fmt.Errorf("count waiting runs: %w", err)
		}
		time.Sleep(time.Second)
	}
	if err := s.vacuumAndCheckpoint(); err != nil {
		return result{}, err
	}
	return idleMemory(s, p)
}

// idleCPU is the percentage of one core that the idle server and its PostgreSQL use.
func idleCPU(s *server, _ *peer) (result, error) {
	const period = 30 * time.Second
	// The server is not idle until it has cleared away the jobs that started the runs.
	for completedJobs := 1; completedJobs > 0; {
		if err := s.queryRow("SELECT count(*) FROM river_job WHERE state = 'completed'", &completedJobs); err != nil {
			return result{}, fmt.Errorf("count completed jobs: %w", err)
		}
		time.Sleep(time.Second)
	}
	if err := s.vacuumAndCheckpoint(); err != nil {
		return result{}, err
	}
	before, err := cpuTime(s.pid())
	if err != nil {
		return result{}, err
	}
	time.Sleep(period)
	after, err := cpuTime(s.pid())
	if err != nil {
		return result{}, err
	}
	return result{figure: 100 * (after - before).Seconds() / period.Seconds(), remark: "of one core, with PostgreSQL"}, nil
}
