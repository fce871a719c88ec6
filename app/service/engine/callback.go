package engine

import (
	"context"
	"crypto/hmac"
	"encoding/base64"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/live"
	"millrace/db"
)

// CallbackPrefix is where callbacks are served, followed by a token.
const CallbackPrefix = "/api/workflow-callbacks"

// A token is the first run's id, its signature and the step's id. So nothing is stored for an address, and a retry has the same.
const tokenHead = 32

var errNoCallback = problem.New(problem.NotFound, "No run waits at this address. Send the callback to the address exactly as it was given.")

// Callback is the address of one wait step.
type Callback struct {
	origin uuid.UUID
	step   string
}

func (c Callback) String() string { return "callback " + c.origin.String() + " " + c.step }

func (e *Engine) callbackAddress(c Callback) string {
	return e.URL + CallbackPrefix + "/" + base64.RawURLEncoding.EncodeToString(slices.Concat(c.origin[:], e.Catalog.Key().Sign(c.String()), []byte(c.step)))
}

// CallbackAddress is where a visit waits, for a caller who may end waits; otherwise "".
func (e *Engine) CallbackAddress(caller access.Caller, r *Run, v Visit) string {
	if v.Status != run.Waiting || r.Definition.Step(v.Step).Type != workflow.Wait || !caller.Can(access.Trigger) {
		return ""
	}
	return e.callbackAddress(Callback{r.origin(r.ID), v.Step})
}

func (e *Engine) callbackAddresses(origin uuid.UUID, steps []string) *value.Object {
	addresses := value.NewObject()
	for _, step := range steps {
		addresses.Set(step, e.callbackAddress(Callback{origin, step}))
	}
	return addresses
}

// FindCallback reads a token.
func (e *Engine) FindCallback(token string) (Callback, error) {
	data, err := base64.RawURLEncoding.Strict().DecodeString(token)
	if err != nil || len(data) <= tokenHead {
		return Callback{}, errNoCallback
	}
	c := Callback{uuid.UUID(data[:16]), string(data[tokenHead:])}
	if !hmac.Equal(data[16:tokenHead], e.Catalog.Key().Sign(c.String())) {
		return Callback{}, errNoCallback
	}
	return c, nil
}

// CallBack returns once the body is on disk, with a job that tells the run. A step that is reached later finds it there.
func (e *Engine) CallBack(ctx context.Context, c Callback, body value.JSON) error {
	alarm := Alarm{For: callbackAlarm, Run: c.origin, Step: c.step}
	return e.Transact(ctx, func(tx *Tx) error {
		latest, err := tx.LatestOfOrigin(ctx, c.origin)
		// A child is cancelled when a run above it fails, and a retry of that takes it up.
		over := func(status string) bool {
			return run.Status(status) == run.Completed || run.Status(status) == run.Cancelled
		}
		switch {
		case db.IsNoRows(err):
			return errNoCallback
		case err != nil:
			return err
		case run.Status(latest.Status) == run.Completed || over(latest.RootStatus):
			return problem.New(problem.Conflict, "The run has completed or was cancelled, so it takes no callback.")
		}
		added, err := tx.InsertCallback(ctx, db.InsertCallbackParams{RunID: c.origin, StepID: c.step, Body: e.Catalog.Key().Seal(string(body), []byte(c.String()))})
		if err == nil && added == 0 {
			return problem.New(problem.Conflict, "This address has had its callback, and the first one stands.")
		}
		alarm.At = tx.Now
		tx.SetAlarm(alarm)
		return err
	})
}

// answerWait sees an attempt at the step out first, since that may have looked just before the callback came.
func (e *Engine) answerWait(ctx context.Context, a Alarm, _ time.Time) error {
	latest, err := e.reads.LatestOfOrigin(ctx, a.Run)
	if db.IsNoRows(err) {
		return nil
	} else if err != nil {
		return err
	}
	var waiting *run.Visit
	err = e.Until(ctx, live.RunChanged(latest.ID), time.Second, func() (bool, error) {
		_, state, err := e.readState(ctx, latest.ID)
		waiting = append(slices.DeleteFunc(slices.Clone(state.Open), func(v *run.Visit) bool { return v.Step != a.Step }), nil)[0]
		return waiting == nil || waiting.Status() == run.Waiting, err
	})
	switch {
	case err != nil || waiting == nil:
		return err
	case waiting.Status() == run.Running:
		return errNotYet
	default:
		return e.report(latest.ID, run.Decided{Ref: run.Ref{Visit: waiting.Number, Try: waiting.Tasks[0].Try}, Key: run.CallbackKey})
	}
}

func (j *job) callback(ctx context.Context) (value.JSON, error) {
	if j.URL == "" {
		return "", problem.New(problem.Conflict, "a wait needs a server that its callback can reach. Run this on one")
	}
	c := Callback{j.lineage.origin(j.RunID), j.step.ID}
	sealed, err := patiently(ctx, func() ([]byte, error) {
		return j.reads.GetCallback(ctx, db.GetCallbackParams{RunID: c.origin, StepID: c.step})
	})
	if err != nil && !db.IsNoRows(err) {
		return "", err
	}
	body, err := j.Catalog.Key().Open(sealed, []byte(c.String()))
	return value.JSON(body), err
}
