// Package step executes one attempt of one step: it renders the step's fields,
// does its I/O, and answers with an outcome in which every secret is masked.
// It knows nothing of the engine, the database or what comes next.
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

	"millrace/app/adapter/agent"
	"millrace/app/adapter/llm"
	"millrace/app/adapter/outbound"
	"millrace/app/adapter/secret"
	"millrace/app/adapter/workspace"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

const maxMessage = 2000

// executor does a job. An error from one is a failure that no retry can mend.
type executor func(context.Context, *execution) (run.Outcome, error)

var executors = map[*workflow.StepType]executor{
	workflow.Agent:       executeAgent,
	workflow.Approval:    executeApproval,
	workflow.Clone:       executeClone,
	workflow.Command:     executeCommand,
	workflow.Integration: executeIntegration,
	workflow.Push:        executePush,
	workflow.Condition:   executeCondition,
	workflow.Wait:        executeWait,
	workflow.Ending:      executeEnding,
	workflow.Delay:       executeDelay,
	workflow.HTTP:        executeHTTP,
	workflow.Prompt:      executePrompt,
	workflow.Tool:        executeTool,
	workflow.Subworkflow: executeSubworkflow,
	workflow.Switch:      executeSwitch,
	workflow.Transform:   executeTransform,
}

// Attempt is everything that an executor may use.
type Attempt struct {
	Step *workflow.Step
	Data Data
	// Key is the same for all attempts at one visit, item and round, and differs between those.
	// A retry of the run may take it over, which it never does with Own.
	Key, Own string
	// Began is when the visit did. Tried, unless it is zero, is when an earlier attempt did, which may have taken effect.
	Began, Tried time.Time
	Client       *outbound.Client
	Lookup       resource.Lookup
	Models       llm.Environment
	Checkpointer agent.Checkpointer
	// Workspace is nil for work that needs none.
	Workspace *workspace.Workspace
	// Follow shows a command's output while it runs, and Report stores how the work has left the workspace.
	Follow func() (write func(string), end func())
	Report func(*secret.Masker)
	// MayStartPrograms allows MCP servers that are programs on this machine.
	MayStartPrograms bool
	// Repeats counts the crashes that the work has been begun again after.
	Repeats int
	// Used is how much of its timeout the attempt had had when it last went to wait.
	Used time.Duration
	// Session returns what the run's shared agent steps have asked and answered.
	Session func(context.Context) ([]Exchange, error)
	// Spawn prepares a child run of the named workflow, or of the step's inline one.
	Spawn func(ctx context.Context, name string, inputs *value.Object) (run.Child, error)
	// Test is set in a test of a draft, where nothing outside is changed without asking.
	Test bool
	// Starters lists those who started the run, or one that it retries or is a child of.
	Starters []string
	Vault    secret.Vault
	// RunSecrets is nil for work that can meet no secret of another step's.
	RunSecrets RunSecrets
	// ShowRequest shows the step's fields on the run's page, until end is called. It may be nil.
	ShowRequest func(fields value.JSON) (end func())
	// Callback reads what has come for a wait step; "" if nothing has.
	Callback func(context.Context) (value.JSON, error)
	// Answers holds, by key, what people have said to the questions that the work paused for.
	Answers map[string]run.Answer
}

// Exchange is a completed visit's rendered fields and its output.
type Exchange struct{ Input, Output *value.Object }

// execution is an attempt in progress.
type execution struct {
	Attempt
	renderer
	masker secret.Masker
	// lookup masks the secret of whatever it finds, from then on.
	lookup    resource.Lookup
	log       string
	succeeded bool
}

// Execute makes the attempt, within the step's timeout.
func (a Attempt) Execute(ctx context.Context) (run.Trace, run.Outcome) {
	ctx, cancel := context.WithTimeoutCause(ctx, a.Step.Timeout-a.Used, fmt.Errorf("the attempt reached its timeout of %s; raise timeoutSeconds if it needs longer", a.Step.Timeout))
	defer cancel()
	return a.perform(ctx, func(ctx context.Context, x *execution) (run.Outcome, error) {
		if err := x.prepareSecrets(); err != nil {
			return nil, err
		}
		x.refusesMasks = a.RunSecrets != nil && a.Step.HasSideEffects()
		if a.Test && a.Step.HasSideEffects() {
			if outcome, err := x.askFirst(ctx); outcome != nil || err != nil {
				return outcome, err
			}
		}
		if a.Workspace != nil {
			defer a.Report(&x.masker)
		}
		return executors[a.Step.Type](ctx, x)
	})
}

func (a Attempt) perform(ctx context.Context, do executor) (run.Trace, run.Outcome) {
	x := &execution{Attempt: a, renderer: newRenderer(a.Step, a.hidden(masked))}
	x.scope.OnSecret, x.lookup = x.useDerivedSecret, a.Lookup.Masking(x.useSecret)
	x.unseal()
	outcome, err := x.guarded(ctx, do)
	if err != nil {
		outcome = run.Failure{Message: x.message(err.Error()), Cause: run.CauseOf(err)}
	}
	trace := run.Trace{Log: x.log}
	if failure, failed := outcome.(run.Failure); a.Step.Sensitive != nil { // These were masked before the output was known.
		if failure.Message, trace.Log = x.message(failure.Message), x.masker.Text(x.log); failed {
			outcome = failure
		}
	}
	if x.rendered.Len() > 0 {
		trace.Input = value.Encode(x.masker.Value(x.rendered))
	}
	if (a.Step.Type.Queue != workflow.QuickQueue || a.Step.Type == workflow.Ending) && strings.Contains(string(trace.Input), secret.Mask) && strings.Contains(string(value.Encode(x.rendered)), secret.Mask) {
		x.scope.Notes = append(x.scope.Notes, "it used the text "+secret.Mask+" and not the value behind it. A sensitive value is real only in a field that is sent outward, read straight from its step")
	}
	for _, note := range x.scope.Notes {
		trace.Notes = append(trace.Notes, x.message(note))
	}
	return trace, outcome
}

func (x *execution) guarded(ctx context.Context, do executor) (_ run.Outcome, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a step panicked", "run", x.Data.RunID, "step", x.Step.ID, "cause", x.message(fmt.Sprint(cause)), "stack", string(debug.Stack()))
			err = errors.New("this step met a fault in Millrace; the server's log has the details")
		}
	}()
	return do(ctx, x)
}

// message is masked before it is cut, so that no half of a secret is left at the cut.
func (x *execution) message(text string) string {
	return value.Printable(value.Shorten(x.masker.Message(text), maxMessage))
}

func (x *execution) encode(output any) (value.JSON, error) {
	if err := x.learnRunSecrets(); err != nil {
		return "", err
	}
	encoded := value.Encode(x.masker.Value(x.seal(output)))
	if len(encoded) > value.MaxBytes {
		return "", fmt.Errorf("the step's output is larger than the limit of %d MiB; handle less at a time", value.MaxBytes>>20)
	}
	return encoded, nil
}

func (x *execution) done(output any, branch string) (run.Outcome, error) {
	x.succeeded = true
	encoded, err := x.encode(output)
	return run.Done{Output: encoded, Branch: branch}, err
}

// callFailed turns an error from the outside world into a failure that says whether to try again.
func (x *execution) callFailed(ctx context.Context, err error) run.Failure {
	if ctx.Err() != nil {
		why := context.Cause(ctx)
		return run.Failure{Message: why.Error(), Cause: run.CauseOf(why), Transient: true}
	}
	if err := x.learnRunSecrets(); err != nil { // The message may quote a reply.
		return run.Failure{Message: err.Error()}
	}
	transient, retryAfter := outbound.Transient(err, time.Now())
	_, refused := errors.AsType[*problem.Error](err)
	status, answered := errors.AsType[*outbound.StatusError](err)
	return run.Failure{
		Message: x.message(err.Error()), Cause: run.CauseOf(err), Transient: transient && !refused, RetryAfter: retryAfter,
		Rejected: answered && x.isRefusal(status.Response.StatusCode),
	}
}

// isRefusal is false of an answer that says nothing of whether an earlier attempt took effect.
func (x *execution) isRefusal(status int) bool {
	inconclusive := []int{http.StatusUnauthorized, http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests}
	return status/100 == 4 && (x.Tried.IsZero() || !slices.Contains(inconclusive, status))
}
