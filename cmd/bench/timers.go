package main

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"time"
)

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
