package engine

import (
	"context"
	"fmt"
	"time"

	"millrace/app/adapter/callback"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/live"
	"millrace/db"
)

// callbackAlarm tells a run that the callback of one of its wait steps has come.
const callbackAlarm AlarmKind = "callback"

// AcceptCallback returns once the body is on disk, together with an alarm that tells the run.
// If the run reaches the wait step only later, the step finds the body there.
func (e *Engine) AcceptCallback(ctx context.Context, wait callback.Wait, body value.JSON) error {
	return e.Transact(ctx, func(tx *Tx) error {
		latest, err := tx.LatestOfOrigin(ctx, wait.Origin)
		if db.IsNoRows(err) {
			return callback.ErrUnknown
		}
		if err != nil {
			return fmt.Errorf("find the run of a callback: %w", err)
		}
		// A cancelled child still accepts the callback, because a retry of its failed parent resumes it.
		root := run.Status(latest.RootStatus)
		if run.Status(latest.Status) == run.Completed || root == run.Completed || root == run.Cancelled {
			return problem.New(problem.Conflict, "The run has completed or was cancelled, so it takes no callback.")
		}
		sealed := e.config.Callbacks.Seal(wait, body)
		added, err := tx.InsertCallback(ctx, db.InsertCallbackParams{RunID: wait.Origin, StepID: wait.Step, Body: sealed})
		if err != nil {
			return fmt.Errorf("store a callback: %w", err)
		}
		if added == 0 {
			return problem.New(problem.Conflict, "This address has had its callback, and the first one stands.")
		}
		tx.SetAlarm(Alarm{For: callbackAlarm, Run: wait.Origin, Step: wait.Step, At: tx.Now})
		return nil
	})
}

// answerWait delivers a stored callback to its wait step. If an attempt of that step is still running,
// it waits for the attempt to end, since that may have looked for the callback just before it came.
func (e *Engine) answerWait(ctx context.Context, alarm Alarm, _ time.Time) error {
	latest, err := e.queries.LatestOfOrigin(ctx, alarm.Run)
	if db.IsNoRows(err) {
		return nil
	}
	if err != nil {
		return fmt.Errorf("find the run of a callback: %w", err)
	}
	var visit *run.Visit
	waiter := live.Waiter{Hub: e.config.Hub, Stopping: e.queue.Draining()}
	err = waiter.Until(ctx, live.RunChanged(latest.ID), time.Second, func() (bool, error) {
		current, err := e.readSnapshot(ctx, latest.ID)
		if err != nil {
			return false, err
		}
		visit = openVisitOf(current.state, alarm.Step)
		return visit == nil || visit.Status() == run.Waiting, nil
	})
	if err != nil || visit == nil {
		return err
	}
	if visit.Status() == run.Running {
		return errTooEarly
	}
	task := run.Ref{Visit: visit.Number, Try: visit.Tasks[0].Try}
	return e.report(e.lifetime, latest.ID, run.Decided{Ref: task, Key: run.CallbackKey})
}

func openVisitOf(state run.State, stepID string) *run.Visit {
	for _, visit := range state.Open {
		if visit.Step == stepID {
			return visit
		}
	}
	return nil
}

func (j *job) wait(stepID string) callback.Wait {
	return callback.Wait{Origin: j.meta.OriginID(j.RunID), Step: stepID}
}

// callbackAddresses returns the addresses of some wait steps, by the steps' ids.
func (j *job) callbackAddresses(stepIDs []string) *value.Object {
	addresses := value.NewObject()
	for _, id := range stepIDs {
		addresses.Set(id, j.config.Callbacks.Of(j.wait(id)))
	}
	return addresses
}

// readCallback returns the body that has come for the job's wait step, or "" if none has.
func (j *job) readCallback(ctx context.Context) (value.JSON, error) {
	if j.config.URL == "" {
		return "", problem.New(problem.Conflict, "a wait needs a server that its callback can reach. Run this on one")
	}
	wait := j.wait(j.step.ID)
	sealed, err := db.RetryTransient(ctx, func() ([]byte, error) {
		return j.queries.GetCallback(ctx, db.GetCallbackParams{RunID: wait.Origin, StepID: wait.Step})
	})
	if db.IsNoRows(err) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("look for the callback: %w", err)
	}
	return j.config.Callbacks.Open(wait, sealed)
}
