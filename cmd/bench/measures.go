package main

import (
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	chainLength = 10
	inFlight    = 100
)

func idleMemory(s *server, _ *peer) (float64, string, error) {
	time.Sleep(5 * time.Second)
	out, err := exec.Command("ps", "-o", "rss=", "-p", strconv.Itoa(s.process.Process.Pid)).Output()
	if err != nil {
		return 0, "", err
	}
	kilobytes, err := strconv.ParseFloat(strings.TrimSpace(string(out)), 64)
	return kilobytes * 1024 / 1e6, "resident, without PostgreSQL", err
}

func applyChain(s *server, p *peer) error {
	steps := make([]object, chainLength)
	for i := range steps {
		steps[i] = p.step("/ok")
	}
	return s.apply("chain", nil, steps...)
}

func oneRunAlone(s *server, p *peer) (float64, string, error) {
	const runs = 200
	err := applyChain(s, p)
	var times []float64
	for i := 0; i < runs && err == nil; i++ {
		began := time.Now()
		err = s.run("chain")
		times = append(times, time.Since(began).Seconds()*1000)
	}
	if err != nil {
		return 0, "", err
	}
	slices.Sort(times)
	return times[runs/2], fmt.Sprintf("median of %d; 99th percentile %.1f ms", runs, times[runs*99/100]), nil
}

func throughput(s *server, p *peer) (float64, string, error) {
	if err := applyChain(s, p); err != nil {
		return 0, "", err
	}
	var runs atomic.Int64
	began, callsBefore := time.Now(), p.calls.Load()
	err := together(func(int) error {
		for time.Since(began) < 20*time.Second {
			if err := s.run("chain"); err != nil {
				return err
			}
			runs.Add(1)
		}
		return nil
	})
	elapsed, steps := time.Since(began), runs.Load()*chainLength
	if calls := p.calls.Load() - callsBefore; err == nil && calls != steps {
		err = fmt.Errorf("%d steps made %d requests", steps, calls)
	}
	return float64(steps) / elapsed.Seconds(), fmt.Sprintf("%d runs in %.0f s", runs.Load(), elapsed.Seconds()), err
}

// timerLateness times each delay between two requests, so the figure also holds
// the steps around it. The delays reach past the 5 s at which River's own scheduler takes part.
func timerLateness(s *server, p *peer) (float64, string, error) {
	delay := object{"type": "delay", "delay": object{"seconds": "{{ inputs.seconds }}"}}
	err := s.apply("timer", []object{{"name": "seconds", "type": "number"}}, p.step("/mark/{{ run.id }}/set"), delay, p.step("/mark/{{ run.id }}/fired"))
	if err != nil {
		return 0, "", err
	}
	late := make([]float64, inFlight)
	err = together(func(i int) error {
		seconds := float64(i) * 0.08
		r, err := s.begin("timer", object{"seconds": seconds})
		if err := errors.Join(err, s.await(r)); err != nil {
			return err
		}
		late[i] = (p.arrival("/mark/"+r.ID+"/fired").Sub(p.arrival("/mark/"+r.ID+"/set")).Seconds() - seconds) * 1000
		return nil
	})
	if slices.Sort(late); err == nil && late[0] < 0 {
		err = fmt.Errorf("a timer fired %.1f ms early", -late[0])
	}
	return late[inFlight-1], fmt.Sprintf("of %d from 0 to 8 s; median %.1f ms", inFlight, late[inFlight/2]), err
}

func recovery(s *server, p *peer) (float64, string, error) {
	err := s.apply("hang", nil, p.step("/hang/{{ run.id }}"))
	runs := make([]run, inFlight)
	for i := 0; i < inFlight && err == nil; i++ {
		if runs[i], err = s.begin("hang", nil); err == nil {
			<-p.hung
		}
	}
	if err != nil {
		return 0, "", err
	}
	killed := time.Now()
	s.signal(syscall.SIGKILL)
	if err := s.start(); err != nil {
		return 0, "", err
	}
	err = together(func(i int) error { return s.await(runs[i]) })
	return time.Since(killed).Seconds(), fmt.Sprintf("until %d interrupted runs have completed", inFlight), err
}

func together(work func(i int) error) error {
	errs := make([]error, inFlight)
	var workers sync.WaitGroup
	for i := range errs {
		workers.Go(func() { errs[i] = work(i) })
	}
	workers.Wait()
	return errors.Join(errs...)
}
