package engine

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/app/access"
	"millrace/app/catalog"
	"millrace/app/resource"
	"millrace/app/run"
	"millrace/app/step"
	"millrace/app/value"
	"millrace/app/workflow"
)

// Forbidden starts the error of an evaluation's run that came to something which its case doesn't allow.
const Forbidden = "The case was stopped"

// Case says which case of an evaluation a run is for.
type Case struct {
	// Result groups the runs of one evaluating. Version is the evaluation's.
	Result  uuid.UUID `json:"result"`
	Version int64     `json:"version"`
	Index   int       `json:"index"`
	// Above has the ids of the steps that lead down to a child run.
	Above []string `json:"above,omitempty"`
}

func (c *Case) below(step string) *Case {
	if c == nil {
		return nil
	}
	return &Case{c.Result, c.Version, c.Index, append(slices.Clip(c.Above), step)}
}

// PrepareCase is Prepare for the run of a case. Its end rings a VerdictAlarm.
func (e *Engine) PrepareCase(ctx context.Context, caller access.Caller, w catalog.Workflow, c Case) (*Prepared, error) {
	script, err := e.script(ctx, w.Tenant.ID, &c)
	if err != nil {
		return nil, err
	}
	p, err := e.Prepare(ctx, Launch{Workflow: w, Inputs: script.Inputs(w.Definition), Payload: script.Trigger, Trigger: Test, lineage: Lineage{Test: &Trial{Case: &c}}})
	if err == nil {
		p.root.startedBy = caller.Name
	}
	return p, err
}

func (e *Engine) script(ctx context.Context, tenantID int64, c *Case) (*resource.Case, error) {
	version, err := e.Catalog.Version(ctx, tenantID, c.Version)
	if err != nil {
		return nil, err
	}
	return version.Evaluation.Cases[c.Index], nil
}

// cue is what a case says about one visit. Outside an evaluation it is the zero value.
type cue struct {
	path string
	mock *value.Object
	live bool
}

func (j *job) readCue(ctx context.Context) error {
	c := j.lineage.Case().below(j.step.ID)
	if c == nil {
		return nil
	}
	script, err := j.script(ctx, j.row.TenantID, c)
	if err == nil {
		j.cue = cue{strings.Join(c.Above, "/"), script.Mock(c.Above, j.visit.Lap), script.IsLive(c.Above)}
	}
	return err
}

// instead is what a case has a step do in place of its work; nil if the work is to be done.
func (j *job) instead(attempt step.Attempt) action {
	forbidden := func(why string) action {
		return func(context.Context) (run.Trace, run.Outcome) { return run.Trace{}, j.forbid(why) }
	}
	switch {
	case j.cue.mock != nil:
		return attempt.Mock(j.cue.mock)
	case j.cue.path != "" && j.step.Type == workflow.Wait:
		return forbidden("would wait for a callback. Mock it")
	case j.cue.path != "" && !j.cue.live && j.step.HasSideEffects():
		return forbidden("would change something outside. Mock it, or list it in live")
	default:
		return nil
	}
}

// mockItems has a foreach's mock stand for all of its items.
func (j *job) mockItems(ctx context.Context, items []run.Item) (action, error) {
	attempt, _, err := j.prepare(ctx, j.step.Reads)
	return attempt.MockItems(j.cue.mock, items), err
}

// unattended fails work that has come to a question where nobody is there to ask.
func (j *job) unattended(outcome run.Outcome) run.Outcome {
	_, asks := outcome.(run.Ask)
	pause, pauses := outcome.(run.Pause)
	switch {
	case !asks && !pauses || j.cue.path == "" && j.NobodyToAsk == "":
		return outcome
	case j.cue.path == "":
		return run.Failure{Message: j.NobodyToAsk}
	case asks:
		return j.forbid("would wait for someone. Mock it")
	}
	call, _, _ := strings.Cut(pause.Questions[0].Message, "\n")
	if j.cue.live {
		return j.forbid("makes a call that a person must approve (" + call + "). Mock the step")
	}
	return j.forbid("makes a call that could change something outside (" + call + "). Mock the step, or list it in live")
}

// forbid halts the whole case. A mere failure might be handled, and the case would pass without having tested its step.
func (j *job) forbid(why string) run.Outcome {
	message := fmt.Sprintf("%s: the step %q %s.", Forbidden, j.cue.path, why)
	if err := j.report(j.lineage.root(j.RunID), run.Halt{Message: message}); err != nil {
		slog.Error("stop a case", "run", j.RunID, "error", err)
	}
	return run.Failure{Message: message}
}
