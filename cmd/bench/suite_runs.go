package main

import (
	"fmt"
	"slices"
	"syscall"
	"time"
)

func idleMemory(s *server, _ *peer) (result, error) {
	time.Sleep(5 * time.Second)
	megabytes, err := s.residentMegabytes()
	return result{figure: megabytes, remark: "resident, without PostgreSQL"}, err
}

func peakMemory(s *server, _ *peer) (result, error) {
	megabytes, err := s.peakMegabytes()
	return result{figure: megabytes, remark: "resident, over all of the above"}, err
}

// timerLateness times each delay between two requests, so the figure includes the steps around the delay.
// The delays go past 5 s, which is where River's own scheduler starts to take part.
func timerLateness(s *server, p *peer) (result, error) {
	inputs := []object{{"name": "seconds", "type": "number"}}
	err := s.applySequence("timer", inputs,
		p.step("/mark/{{ run.id }}/set"),
		delayStep("{{ inputs.seconds }}"),
		p.step("/mark/{{ run.id }}/fired"),
	)
	if err != nil {
		return result{}, err
	}
	lateness := make([]float64, inFlight)
	err = concurrently(func(caller int) error {
		seconds := float64(caller) * 0.08
		r, err := s.startRun("timer", object{"seconds": seconds})
		if err != nil {
			return err
		}
		if err := s.await(r); err != nil {
			return err
		}
		set := p.arrival("/mark/" + r.ID + "/set")
		fired := p.arrival("/mark/" + r.ID + "/fired")
		lateness[caller] = (fired.Sub(set).Seconds() - seconds) * 1000
		return nil
	})
	if err != nil {
		return result{}, err
	}
	if earliest := slices.Min(lateness); earliest < 0 {
		return result{}, fmt.Errorf("a timer fired %.1f ms early", -earliest)
	}
	return result{
		figure: slices.Max(lateness),
		remark: fmt.Sprintf("of %d from 0 to 8 s; median %.1f ms", inFlight, median(lateness)),
	}, nil
}

// recoveryTime kills the server while requests are in progress, restarts it, and waits for their runs to complete.
func recoveryTime(s *server, p *peer) (result, error) {
	if err := s.applySequence("hang", nil, p.step("/hang/{{ run.id }}")); err != nil {
		return result{}, err
	}
	runs := make([]run, inFlight)
	for i := range runs {
		r, err := s.startRun("hang", nil)
		if err != nil {
			return result{}, err
		}
		runs[i] = r
		<-p.hung
	}

	killed := time.Now()
	s.stop(syscall.SIGKILL)
	if err := s.start(); err != nil {
		return result{}, err
	}
	if err := concurrently(func(caller int) error { return s.await(runs[caller]) }); err != nil {
		return result{}, err
	}
	return result{
		figure: time.Since(killed).Seconds(),
		remark: fmt.Sprintf("until %d interrupted runs have completed", inFlight),
	}, nil
}
