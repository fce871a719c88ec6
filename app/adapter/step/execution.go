package step

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/adapter/secret"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// maxMessage bounds the length of an error message or a note.
const maxMessage = 2000

// execution is an attempt in progress.
type execution struct {
	Attempt
	renderer
	// masker knows every secret that the attempt has come across so far.
	masker secret.Masker
	// maskingLookup is Attempt.Lookup, but also has the secret of whatever it finds masked from then on.
	maskingLookup resource.Lookup
	// log is what a command or code has printed.
	log string
	// succeeded is set once the executor has called done.
	succeeded bool
}

// perform runs a job. It turns an error or a panic into a failure, and masks the secrets in the job's trace.
func (a Attempt) perform(ctx context.Context, do executeFunc) (run.Trace, run.Outcome) {
	x := &execution{Attempt: a, renderer: newRenderer(a.Step, a.maskedData())}
	x.scope.OnSecret = x.useDerivedSecret
	x.maskingLookup = a.Lookup.Masking(x.useSecret)
	x.openSensitive()

	outcome, err := x.catchPanic(ctx, do)
	if err != nil {
		outcome = run.Failure{Message: x.message(err.Error()), Cause: run.CauseOf(err)}
	}
	if a.Step.Sensitive != nil {
		// The log and the message were masked before the output's sensitive values were known.
		x.log = x.masker.Text(x.log)
		if failure, failed := outcome.(run.Failure); failed {
			failure.Message = x.message(failure.Message)
			outcome = failure
		}
	}
	return x.trace(), outcome
}

func (x *execution) catchPanic(ctx context.Context, do executeFunc) (outcome run.Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a step panicked",
				"run", x.Data.RunID,
				"step", x.Step.ID,
				"cause", x.message(fmt.Sprint(cause)),
				"stack", string(debug.Stack()))
			err = errors.New("this step met a fault in Millrace; the server's log has the details")
		}
	}()
	return do(ctx, x)
}

// trace returns what the job did, with its secrets masked.
func (x *execution) trace() run.Trace {
	trace := run.Trace{Log: x.log}
	if x.rendered.Len() > 0 {
		trace.Input = value.Encode(x.masker.Value(x.rendered))
	}
	if x.passedOnMask(trace.Input) {
		x.scope.Notes = append(x.scope.Notes, "it used the text "+secret.Mask+" and not the value behind it. "+
			"A sensitive value is real only in a field that is sent outward, read straight from its step")
	}
	for _, note := range x.scope.Notes {
		trace.Notes = append(trace.Notes, x.message(note))
	}
	return trace
}

// passedOnMask reports whether the step has sent the mask outward, or saved it as state, in place of a real value.
func (x *execution) passedOnMask(maskedInput value.JSON) bool {
	if !x.Step.Type.Outward && !x.Step.IsResult() {
		return false
	}
	// The first test only saves encoding the fields again, in the usual case that there is no mask.
	return strings.Contains(string(maskedInput), secret.Mask) && strings.Contains(string(value.Encode(x.rendered)), secret.Mask)
}

// message prepares a text for users. It masks before it shortens, so that no half of a secret is left at the cut.
func (x *execution) message(text string) string {
	return value.Printable(value.Shorten(x.masker.Message(text), maxMessage))
}

// encodeOutput encrypts an output's sensitive values, masks its secrets and encodes it.
// From then on, messages have those sensitive values masked too.
func (x *execution) encodeOutput(output any) (value.JSON, error) {
	if err := x.learnRunSecrets(); err != nil {
		return "", err
	}
	encoded := value.Encode(x.masker.Value(x.sealSensitive(output)))
	if len(encoded) > value.MaxBytes {
		return "", fmt.Errorf("the step's output is larger than the limit of %d MiB; handle less at a time", value.MaxBytes>>20)
	}
	return encoded, nil
}

// done returns the outcome of an attempt that has succeeded. The branch is "" for a type that doesn't branch.
func (x *execution) done(output any, branch string) (run.Outcome, error) {
	x.succeeded = true
	encoded, err := x.encodeOutput(output)
	if err != nil {
		return nil, err
	}
	return run.Done{Output: encoded, Branch: branch}, nil
}

// callFailed turns an error from the outside world into an outcome: a wait if a rate limit has kept the call back,
// and otherwise a failure.
func (x *execution) callFailed(ctx context.Context, err error) run.Outcome {
	if throttled, ok := errors.AsType[outbound.Throttled](err); ok {
		return run.Throttled{Throttle: throttled.Throttle}
	}
	return x.failure(ctx, err)
}

// failure describes a call that has failed, and says whether to try again.
func (x *execution) failure(ctx context.Context, err error) run.Failure {
	if ctx.Err() != nil {
		cause := context.Cause(ctx)
		return run.Failure{Message: cause.Error(), Cause: run.CauseOf(cause), Transient: true}
	}
	if err := x.learnRunSecrets(); err != nil { // The message may quote a reply that holds one.
		return run.Failure{Message: err.Error()}
	}
	transient, retryAfter := outbound.Transient(err, time.Now())
	_, isProblem := errors.AsType[*problem.Error](err)
	status, answered := errors.AsType[*outbound.StatusError](err)
	return run.Failure{
		Message:    x.message(err.Error()),
		Cause:      run.CauseOf(err),
		Transient:  transient && !isProblem,
		RetryAfter: retryAfter,
		Rejected:   answered && x.provesNoEffect(status.Response.StatusCode),
	}
}

// provesNoEffect reports whether an HTTP status shows that the work has had no effect.
// Some refusals say nothing of whether an earlier attempt took effect, so they count only if there was none.
func (x *execution) provesNoEffect(status int) bool {
	inconclusive := []int{http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}
	return status/100 == 4 && (x.EarlierAttempt.IsZero() || !slices.Contains(inconclusive, status))
}

// credential returns the credential that the step names, or nil if it names none.
func (x *execution) credential(ctx context.Context) (*resource.Credential, error) {
	name := x.Step.Block.Text(workflow.CredentialField)
	if name == "" {
		return nil, nil
	}
	return x.maskingLookup.Credential(ctx, name)
}
