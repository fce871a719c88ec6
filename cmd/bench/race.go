package main

import (
	"errors"
	"fmt"
	"log"
	"slices"
	"sync/atomic"
	"time"

	"github.com/dbos-inc/dbos-transact-golang/dbos"
)

const (
	chainLength = 10
	inFlight    = 100
	raceRounds  = 9
	roundTime   = 4 * time.Second
)

// runner does one chain, from its start to its end.
type runner func() error

// timing gives one figure for a runner.
type timing func(runner, *peer) (float64, error)

func (s *server) chain(p *peer) (runner, error) {
	steps := make([]object, chainLength)
	for i := range steps {
		steps[i] = p.step("/ok")
	}
	return func() error { return s.run("chain") }, s.apply("chain", nil, steps...)
}

// alone is the median time of 101 runs, one after another, in milliseconds.
func alone(run runner, _ *peer) (float64, error) {
	times := make([]float64, 101)
	for i := range times {
		began := time.Now()
		if err := run(); err != nil {
			return 0, err
		}
		times[i] = time.Since(began).Seconds() * 1000
	}
	return median(times), nil
}

// pace is the steps a second with many runs in flight. Each step must have made exactly one request.
func pace(lasting time.Duration) timing {
	return func(run runner, p *peer) (float64, error) {
		var steps atomic.Int64
		began, before := time.Now(), p.calls.Load()
		err := together(func(int) (err error) {
			for err == nil && time.Since(began) < lasting {
				err = run()
				steps.Add(chainLength)
			}
			return err
		})
		if calls := p.calls.Load() - before; err == nil && calls != steps.Load() {
			err = fmt.Errorf("%d steps made %d requests", steps.Load(), calls)
		}
		return float64(steps.Load()) / time.Since(began).Seconds(), err
	}
}

// medians takes timings in turns, each round begun by the next of them, so that whatever slows the machine slows them all.
func medians(rounds int, timings ...func() (float64, error)) ([]float64, error) {
	taken, figures := make([][]float64, len(timings)), make([]float64, len(timings))
	for round := range rounds {
		for turn := range timings {
			i := (round + turn) % len(timings)
			figure, err := timings[i]()
			if err != nil {
				return figures, err
			}
			taken[i] = append(taken[i], figure)
		}
	}
	log.Printf("  rounds: %.2f", taken)
	for i := range taken {
		figures[i] = median(taken[i])
	}
	return figures, nil
}

func race(time timing, p *peer, a, b runner) (ofA, ofB float64, err error) {
	figures, err := medians(raceRounds, func() (float64, error) { return time(a, p) }, func() (float64, error) { return time(b, p) })
	return figures[0], figures[1], err
}

func median(figures []float64) float64 { return slices.Sorted(slices.Values(figures))[len(figures)/2] }

func single(time timing) take {
	return func(s *server, p *peer) (float64, string, error) {
		run, err := s.chain(p)
		if err != nil {
			return 0, "", err
		}
		figure, err := time(run, p)
		return figure, "", err
	}
}

// withRival hands both runners to a measure, and leaves nothing of DBOS behind.
func withRival(measure func(s *server, p *peer, ours, theirs runner) (float64, string, error)) take {
	return func(s *server, p *peer) (float64, string, error) {
		ours, chainErr := s.chain(p)
		r, err := newRival(s, p)
		if err = errors.Join(err, chainErr); err != nil {
			return 0, "", err
		}
		figure, remark, err := measure(s, p, ours, r.run)
		return figure, remark, errors.Join(err, dbos.Shutdown(r.context, time.Minute), s.exec("DROP DATABASE dbos WITH (FORCE)"))
	}
}

func againstDBOS(time timing, unit string) take {
	return withRival(func(_ *server, p *peer, ours, theirs runner) (float64, string, error) {
		a, b, err := race(time, p, ours, theirs)
		return a / b, fmt.Sprintf("Millrace %.1f %s, DBOS %.1f", a, unit, b), err
	})
}

// costOfAStep gives Millrace's statements per step at full load, and remarks on the rest.
func costOfAStep(s *server, p *peer) (float64, string, error) {
	if err := s.countStatements(); err != nil {
		return 0, "", err
	}
	return withRival(func(s *server, p *peer, ours, theirs runner) (float64, string, error) {
		a, oursErr := workPerStep(s, p, ours)
		b, err := workPerStep(s, p, theirs)
		remark := fmt.Sprintf("%.2f commits, %.0f WAL bytes; DBOS: %.1f, %.2f, %.0f", a.commits, a.walBytes, b.statements, b.commits, b.walBytes)
		return a.statements, remark, errors.Join(oursErr, err)
	})(s, p)
}

func workPerStep(s *server, p *peer, run runner) (work, error) {
	calls := p.calls.Load()
	before, beforeErr := s.work()
	_, paceErr := pace(3*roundTime)(run, p)
	after, err := s.work()
	steps := float64(p.calls.Load() - calls)
	return work{(after.statements - before.statements) / steps, (after.commits - before.commits) / steps, (after.walBytes - before.walBytes) / steps},
		errors.Join(beforeErr, paceErr, err)
}
