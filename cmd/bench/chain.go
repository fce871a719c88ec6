package main

import (
	"fmt"
	"sync/atomic"
	"time"
)

const (
	// chainLength is the number of steps in the chain, the workflow that most benchmarks run. Each step calls the peer.
	chainLength = 10

	raceRounds = 9
	roundTime  = 4 * time.Second
)

// runner runs a workflow once, from its start to its end.
type runner func() error

// metric measures a runner.
type metric func(runner, *peer) (float64, error)

// applyChain saves the chain under the name "chain", and returns a function that runs it.
func (s *server) applyChain(p *peer) (runner, error) {
	if err := s.applySequence("chain", nil, chainSteps(p, "/ok")...); err != nil {
		return nil, err
	}
	return func() error { return s.run("chain") }, nil
}

func chainSteps(p *peer, path string) []object {
	steps := make([]object, chainLength)
	for i := range steps {
		steps[i] = p.step(path)
	}
	return steps
}

// latency is the median time of 101 runs, one after another, in milliseconds.
func latency(runChain runner, _ *peer) (float64, error) {
	return medianMilliseconds(101, runChain)
}

// duration is the time of one run, in seconds. It fails unless the run makes that many requests.
func duration(requests int64) metric {
	return func(run runner, p *peer) (float64, error) {
		began := time.Now()
		callsBefore := p.calls.Load()
		if err := run(); err != nil {
			return 0, err
		}
		if calls := p.calls.Load() - callsBefore; calls != requests {
			return 0, fmt.Errorf("the run made %d requests, and should have made %d", calls, requests)
		}
		return time.Since(began).Seconds(), nil
	}
}

// throughput measures steps a second with inFlight runs at once. It fails unless each step made exactly one request.
func throughput(length time.Duration) metric {
	return func(runChain runner, p *peer) (float64, error) {
		var steps atomic.Int64
		began := time.Now()
		callsBefore := p.calls.Load()
		err := concurrently(func(int) error {
			for time.Since(began) < length {
				if err := runChain(); err != nil {
					return err
				}
				steps.Add(chainLength)
			}
			return nil
		})
		if err != nil {
			return 0, err
		}
		if calls := p.calls.Load() - callsBefore; calls != steps.Load() {
			return 0, fmt.Errorf("%d steps made %d requests", steps.Load(), calls)
		}
		return float64(steps.Load()) / time.Since(began).Seconds(), nil
	}
}

// onChain measures the server's chain once.
func onChain(measure metric) measureFunc {
	return func(s *server, p *peer) (result, error) {
		runChain, err := s.applyChain(p)
		if err != nil {
			return result{}, err
		}
		figure, err := measure(runChain, p)
		return result{figure: figure}, err
	}
}

// race measures two runners in alternating rounds, and returns the median of each.
func race(measure metric, p *peer, a, b runner) (ofA, ofB float64, err error) {
	sampleA := func() (float64, error) { return measure(a, p) }
	sampleB := func() (float64, error) { return measure(b, p) }
	medians, err := interleavedMedians(raceRounds, sampleA, sampleB)
	if err != nil {
		return 0, 0, err
	}
	return medians[0], medians[1], nil
}

// throughputAgainstEmptyServer is the server's throughput as a percentage of that of a second server,
// which has nothing stored.
func throughputAgainstEmptyServer(s *server, p *peer) (result, error) {
	empty, err := newServer(s.binary)
	if err != nil {
		return result{}, err
	}
	defer empty.close()
	runOnFull, err := s.applyChain(p)
	if err != nil {
		return result{}, err
	}
	runOnEmpty, err := empty.applyChain(p)
	if err != nil {
		return result{}, err
	}
	ofFull, ofEmpty, err := race(throughput(roundTime), p, runOnFull, runOnEmpty)
	if err != nil {
		return result{}, err
	}
	return result{
		figure: 100 * ofFull / ofEmpty,
		remark: fmt.Sprintf("%.0f steps/s, and %.0f on an empty database", ofFull, ofEmpty),
	}, nil
}
