package main

import (
	"errors"
	"log"
	"slices"
	"sync"
	"time"
)

// inFlight is how many callers work at once when a server is under load.
const inFlight = 100

// concurrently calls work from inFlight goroutines, numbered from 0, and waits for all of them.
func concurrently(work func(caller int) error) error {
	failures := make([]error, inFlight)
	var callers sync.WaitGroup
	for i := range inFlight {
		callers.Go(func() { failures[i] = work(i) })
	}
	callers.Wait()
	return errors.Join(failures...)
}

func milliseconds(d time.Duration) float64 {
	return d.Seconds() * 1000
}

func median(figures []float64) float64 {
	sorted := slices.Sorted(slices.Values(figures))
	return sorted[len(sorted)/2]
}

// medianMilliseconds calls work count times, one after another, and returns the median time of a call.
func medianMilliseconds(count int, work func() error) (float64, error) {
	times := make([]float64, count)
	for i := range times {
		began := time.Now()
		if err := work(); err != nil {
			return 0, err
		}
		times[i] = milliseconds(time.Since(began))
	}
	return median(times), nil
}

// sampleFunc takes one sample of a figure.
type sampleFunc func() (float64, error)

// interleavedMedians calls each function once a round, and returns the median of each one's samples.
// Each round begins with the next function, so that whatever slows the machine slows all of them alike.
func interleavedMedians(rounds int, funcs ...sampleFunc) ([]float64, error) {
	samples := make([][]float64, len(funcs))
	for round := range rounds {
		for turn := range funcs {
			i := (round + turn) % len(funcs)
			sample, err := funcs[i]()
			if err != nil {
				return nil, err
			}
			samples[i] = append(samples[i], sample)
		}
	}
	log.Printf("  rounds: %.2f", samples)
	medians := make([]float64, len(funcs))
	for i := range samples {
		medians[i] = median(samples[i])
	}
	return medians, nil
}
