package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"sync"
	"time"

	"millrace/app/adapter/panics"
	"millrace/app/core/run"
	"millrace/db"
)

const (
	beatInterval = time.Second
	// lease is how long a server may be silent. It is longer than a frozen
	// server can hold a lock, so its runs are free by the time they are recovered.
	lease = 6 * time.Second
)

// heartbeatLoop keeps this server alive in the others' eyes, and starts a sweep after each beat.
func (e *Engine) heartbeatLoop() {
	// A sweep can wait long for its commits, which must not delay the next beat.
	sweeps := make(chan bool)
	defer close(sweeps)
	e.goLoop("sweep for abandoned jobs", func() {
		var suspects map[int64]bool
		for judge := range sweeps {
			suspects = e.sweep(judge, suspects)
			e.refreshStatistics()
		}
	})

	healthySince, lastBeat, away := time.Now(), time.Now(), false
	for sleep(e.life, beatInterval) {
		err := e.beat()
		e.contact.note(err)
		if err != nil && !away && e.life.Err() == nil {
			slog.Error("the database is out of reach; work goes on when it is back", "error", err)
		} else if err == nil && away {
			slog.Info("the database is back")
		}
		// What kept us from beating, an outage or a stall, may have kept the
		// others too. They get a whole lease from the time we can beat again.
		if away = err != nil; away || time.Since(lastBeat) > lease/2 {
			healthySince = time.Now()
		}
		if !away {
			lastBeat = time.Now()
			select {
			case sweeps <- time.Since(healthySince) >= lease:
			default:
			}
		}
	}
}

func (e *Engine) beat() error {
	ctx, cancel := context.WithTimeout(e.life, lease/2)
	defer cancel()
	return e.control.Beat(ctx, db.BeatParams{ID: e.id, Host: e.Host.ID})
}

// sweep recovers the jobs of dead servers, if we may judge, and those of our own
// that we aren't working, as when the reply to a fetch was lost. One of ours looks
// like that for a moment before and after its work, so it must be seen twice.
func (e *Engine) sweep(judge bool, suspects map[int64]bool) (nextSuspects map[int64]bool) {
	jobs, err := e.unattended(judge)
	db.LogFailure("look for abandoned jobs", err)
	nextSuspects = map[int64]bool{}
	var recoveries sync.WaitGroup
	reported := make(chan int64, len(jobs))
	for _, job := range jobs {
		if _, taken := e.inHand.Load(job.ID); job.Ours && (taken || !suspects[job.ID]) {
			nextSuspects[job.ID] = !taken
			continue
		}
		recoveries.Go(func() {
			if err := panics.Catch("recover a job", func() error { return e.reportLost(job) }); err == nil {
				reported <- job.ID
			} else if e.life.Err() == nil {
				slog.Error("recover a job", "job", job.ID, "error", err)
			}
		})
	}
	recoveries.Wait()
	// The runs hear first and the jobs end second. A crash or an error between the two
	// repeats the events, which are then stale; the other order could lose a run.
	if ids := make([]int64, len(reported)); len(ids) > 0 {
		for i := range ids {
			ids[i] = <-reported
		}
		db.LogFailure("discard recovered jobs", e.control.DiscardJobs(e.life, ids))
	}
	return nextSuspects
}

func (e *Engine) unattended(judge bool) ([]db.UnattendedJobsRow, error) {
	ctx, cancel := context.WithTimeout(e.life, lease)
	defer cancel()
	if judge {
		dead, err := e.control.DeleteSilentServers(ctx, lease.Seconds())
		if err = cmp.Or(err, e.giveUpOnHosts(ctx)); err != nil {
			return nil, err
		}
		for _, id := range dead {
			slog.Info("a server stopped without a word; taking over its work", "server", id)
		}
	}
	inHand := []int64{}
	for id := range e.inHand.Range {
		inHand = append(inHand, id.(int64))
	}
	return e.control.UnattendedJobs(ctx, db.UnattendedJobsParams{Server: e.id, InHand: inHand, Judge: judge})
}

func (e *Engine) reportLost(job db.UnattendedJobsRow) error {
	var t turnArgs // Every job about a run can be read as one.
	if err := json.Unmarshal(job.Args, &t); err != nil {
		return err
	}
	switch job.Kind {
	case alertArgs{}.Kind():
		return e.alertPatiently(t.RunID)
	case turnArgs{}.Kind():
		return e.report(t.RunID, t.event())
	case Alarm{}.Kind():
		var alarm Alarm
		return e.Transact(e.life, func(tx *Tx) error {
			err := json.Unmarshal(job.Args, &alarm)
			tx.SetAlarm(alarm)
			return err
		})
	case timerArgs{}.Kind():
		return e.report(t.RunID, run.TimerFired{Ref: t.Ref})
	default:
		return e.report(t.RunID, run.Interrupted{Ref: t.Ref})
	}
}
