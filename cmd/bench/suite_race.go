package main

import (
	"errors"
	"fmt"
)

// fanOut is the number of steps, or of child runs, that one run starts at once.
const fanOut = 1000

// A raceWorkflow readies the same workflow on Millrace and on DBOS, and returns a runner for each.
type raceWorkflow func(*server, *dbosApp, *peer) (onMillrace, onDBOS runner, err error)

func raceChain(s *server, d *dbosApp, p *peer) (onMillrace, onDBOS runner, err error) {
	onMillrace, err = s.applyChain(p)
	return onMillrace, d.runner(d.chain, p.URL+"/ok"), err
}

// raceLargeChain reads back only the run's result, which is all that DBOS returns.
func raceLargeChain(s *server, d *dbosApp, p *peer) (onMillrace, onDBOS runner, err error) {
	err = s.applySequence("large", nil, chainSteps(p, "/large")...)
	return func() error { return s.runAtOnce("large", 1) }, d.runner(d.chain, p.URL+"/large"), err
}

func raceFanOut(s *server, d *dbosApp, p *peer) (onMillrace, onDBOS runner, err error) {
	err = s.applySequence("fan-out", nil, allAtOnce(p.step("/ok")))
	return func() error { return s.run("fan-out") }, d.runner(d.fanOut, p.URL+"/ok"), err
}

func raceChildren(s *server, d *dbosApp, p *peer) (onMillrace, onDBOS runner, err error) {
	if err := s.applySequence("child", nil, p.step("/ok")); err != nil {
		return nil, nil, err
	}
	err = s.applySequence("parent", nil, allAtOnce(childStep("child")))
	return func() error { return s.run("parent") }, d.runner(d.parent, p.URL+"/ok"), err
}

// allAtOnce repeats a step fanOut times, side by side.
func allAtOnce(step object) object {
	step["foreach"] = fmt.Sprintf("{{ range(%d) }}", fanOut)
	step["concurrency"] = fanOut
	return step
}

// withDBOS calls use with DBOS in a new database of the server's PostgreSQL, which it reaches through a link.
func withDBOS(s *server, link databaseLink, use func(*dbosApp) (result, error)) (result, error) {
	if err := s.exec("CREATE DATABASE dbos"); err != nil {
		return result{}, fmt.Errorf("create the database for DBOS: %w", err)
	}
	databaseURL, err := link("dbos")
	if err != nil {
		return result{}, err
	}
	app, err := startDBOS(databaseURL)
	if err != nil {
		return result{}, err
	}
	got, err := use(app)
	closeErr := app.close()
	dropErr := s.exec("DROP DATABASE dbos WITH (FORCE)")
	return got, errors.Join(err, closeErr, dropErr)
}

// ratioToDBOS divides Millrace's figure by that of DBOS.
func ratioToDBOS(workflow raceWorkflow, measure metric, unit string) measureFunc {
	return func(s *server, p *peer) (result, error) {
		return withDBOS(s, s.databaseURL, func(d *dbosApp) (result, error) {
			return raceDBOS(s, d, p, workflow, measure, unit)
		})
	}
}

// ratioToDBOSFromAfar is ratioToDBOS for the chain, with a millisecond added to each of both engines' trips to the database.
func ratioToDBOSFromAfar(measure metric, unit string) measureFunc {
	return func(s *server, p *peer) (result, error) {
		line, err := newSlowLine(s)
		if err != nil {
			return result{}, err
		}
		defer line.close()
		distant, err := line.newServer()
		if err != nil {
			return result{}, err
		}
		defer distant.close()
		return withDBOS(s, line.databaseURL, func(d *dbosApp) (result, error) {
			return raceDBOS(distant, d, p, raceChain, measure, unit)
		})
	}
}

func raceDBOS(s *server, d *dbosApp, p *peer, workflow raceWorkflow, measure metric, unit string) (result, error) {
	onMillrace, onDBOS, err := workflow(s, d, p)
	if err != nil {
		return result{}, err
	}
	ours, theirs, err := race(measure, p, onMillrace, onDBOS)
	if err != nil {
		return result{}, err
	}
	return result{figure: ours / theirs, remark: fmt.Sprintf("Millrace %.4g %s, DBOS %.4g", ours, unit, theirs)}, nil
}

// statementsPerStep counts Millrace's statements per step at full load. The remark gives its commits and
// WAL bytes, and all three figures for DBOS.
func statementsPerStep(s *server, p *peer) (result, error) {
	if err := s.enableStatementCounts(); err != nil {
		return result{}, err
	}
	return withDBOS(s, s.databaseURL, func(d *dbosApp) (result, error) {
		onMillrace, onDBOS, err := raceChain(s, d, p)
		if err != nil {
			return result{}, err
		}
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

func workPerStep(s *server, p *peer, runChain runner) (databaseWork, error) {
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
