package main

import (
	"errors"
	"fmt"
)

// withDBOS calls measure with the chain on Millrace and on DBOS, and removes DBOS afterwards.
func withDBOS(s *server, p *peer, measure func(onMillrace, onDBOS chainRunner) (result, error)) (result, error) {
	onMillrace, err := s.applyChain(p)
	if err != nil {
		return result{}, err
	}
	app, err := startDBOS(s, p)
	if err != nil {
		return result{}, err
	}
	got, err := measure(onMillrace, app.run)
	closeErr := app.close()
	return got, errors.Join(err, closeErr)
}

// ratioToDBOS divides Millrace's figure by that of DBOS.
func ratioToDBOS(metric chainMetric, unit string) measureFunc {
	return func(s *server, p *peer) (result, error) {
		return withDBOS(s, p, func(onMillrace, onDBOS chainRunner) (result, error) {
			ours, theirs, err := race(metric, p, onMillrace, onDBOS)
			if err != nil {
				return result{}, err
			}
			return result{
				figure: ours / theirs,
				remark: fmt.Sprintf("Millrace %.1f %s, DBOS %.1f", ours, unit, theirs),
			}, nil
		})
	}
}

// statementsPerStep counts Millrace's statements per step at full load. The remark gives its commits and
// WAL bytes, and all three figures for DBOS.
func statementsPerStep(s *server, p *peer) (result, error) {
	if err := s.enableStatementCounts(); err != nil {
		return result{}, err
	}
	return withDBOS(s, p, func(onMillrace, onDBOS chainRunner) (result, error) {
		ours, err := workPerStep(s, p, onMillrace)
		if err != nil {
			return result{}, err
		}
		theirs, err := workPerStep(s, p, onDBOS)
		if err != nil {
			return result{}, err
		}
		remark := fmt.Sprintf("%.2f commits, %.0f WAL bytes; DBOS: %.1f, %.2f, %.0f",
			ours.commits, ours.walBytes, theirs.statements, theirs.commits, theirs.walBytes)
		return result{figure: ours.statements, remark: remark}, nil
	})
}

func workPerStep(s *server, p *peer, runChain chainRunner) (databaseWork, error) {
	callsBefore := p.calls.Load()
	before, err := s.databaseWork()
	if err != nil {
		return databaseWork{}, err
	}
	if _, err := throughput(3*roundTime)(runChain, p); err != nil {
		return databaseWork{}, err
	}
	after, err := s.databaseWork()
	if err != nil {
		return databaseWork{}, err
	}
	steps := float64(p.calls.Load() - callsBefore)
	return databaseWork{
		statements: (after.statements - before.statements) / steps,
		commits:    (after.commits - before.commits) / steps,
		walBytes:   (after.walBytes - before.walBytes) / steps,
	}, nil
}
