package main

import (
	"fmt"
	"log"
	"time"
)

const soakMinutes = 10

// soakSample holds the throughput of one minute at full load, and the sizes at its end.
type soakSample struct {
	stepsPerSecond    float64
	residentMegabytes float64
	jobs              float64
	jobTableMegabytes float64
}

func sampledThroughput(sample soakSample) float64 { return sample.stepsPerSecond }

func sampledMemory(sample soakSample) float64 { return sample.residentMegabytes }

func sampledJobTableSize(sample soakSample) float64 { return sample.jobTableMegabytes }

// soakDrift gives a figure in the last three minutes of a soak as a percentage of that in minutes two to four.
// The first benchmark of the suite does the soak, and the others use its samples.
func soakDrift(figureOf func(soakSample) float64, unit string) measureFunc {
	return func(s *server, p *peer) (result, error) {
		runChain, err := s.applyChain(p)
		if err != nil {
			return result{}, err
		}
		for len(s.soakSamples) < soakMinutes {
			sample, err := soakOneMinute(s, p, runChain)
			if err != nil {
				return result{}, err
			}
			s.soakSamples = append(s.soakSamples, sample)
		}
		var figures []float64
		for _, sample := range s.soakSamples {
			figures = append(figures, figureOf(sample))
		}
		early := median(figures[1:4])
		late := median(figures[soakMinutes-3:])
		return result{figure: 100 * late / early, remark: fmt.Sprintf("%.0f %s early, %.0f late", early, unit, late)}, nil
	}
}

func soakOneMinute(s *server, p *peer, runChain runner) (soakSample, error) {
	stepsPerSecond, err := throughput(time.Minute)(runChain, p)
	if err != nil {
		return soakSample{}, err
	}
	resident, err := s.residentMegabytes()
	if err != nil {
		return soakSample{}, err
	}
	sample := soakSample{stepsPerSecond: stepsPerSecond, residentMegabytes: resident}
	const sql = "SELECT count(*), pg_total_relation_size('river_job') / 1e6 FROM river_job"
	if err := s.queryRow(sql, &sample.jobs, &sample.jobTableMegabytes); err != nil {
		return soakSample{}, fmt.Errorf("measure the job table: %w", err)
	}
	log.Printf("  %.0f steps/s, %.0f MB resident, %.0f jobs in %.0f MB",
		sample.stepsPerSecond, sample.residentMegabytes, sample.jobs, sample.jobTableMegabytes)
	return sample, nil
}
