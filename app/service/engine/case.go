package engine

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
)

// Case says which case of an evaluation a run is for.
type Case struct {
	// Result groups the runs of one evaluating. Version is the evaluation's.
	Result  uuid.UUID `json:"result"`
	Version int64     `json:"version"`
	Index   int       `json:"index"`
	// Above has the ids of the steps that lead down to a child run, and Turns which repetition of each has done so.
	Above []string        `json:"above,omitempty"`
	Turns []resource.Turn `json:"turns,omitempty"`
}

func (c *Case) below(step string, turn resource.Turn) *Case {
	if c == nil {
		return nil
	}
	below := *c
	below.Above = append(slices.Clip(c.Above), step)
	below.Turns = make([]resource.Turn, len(below.Above)) // A stored run may have no Turns.
	copy(below.Turns, c.Turns)
	below.Turns[len(c.Above)] = turn
	return &below
}

// caseOfChild is the Case of a child that the run starts; nil outside an evaluation.
func (r *lockedRun) caseOfChild(start run.StartChild) *Case {
	if r.lineage.Case() == nil {
		return nil
	}
	var turn resource.Turn
	for _, v := range r.state.Open {
		for _, t := range v.Tasks {
			if t.Child == start.Child.ID {
				turn = resource.Turn{Lap: v.Lap, Item: t.Item, Round: t.Round}
			}
		}
	}
	return r.lineage.Case().below(start.Step, turn)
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

// cue is what a case says about one job. Outside an evaluation it is the zero value.
type cue struct {
	path string
	// mock is the outcome of the whole visit or, with ofPart, of the job's item or round.
	mock   *value.Object
	ofPart bool
	live   bool
	// recording is set in a case that was saved from a run.
	recording *resource.Recording
}

func (j *job) readCue(ctx context.Context) error {
	c := j.lineage.Case().below(j.step.ID, resource.Turn{Lap: j.visit.Lap, Item: j.task.Item, Round: j.task.Round})
	if c == nil {
		return nil
	}
	script, err := j.script(ctx, j.row.TenantID, c)
	if err != nil {
		return err
	}
	mock := script.Mock(c.Above, c.Turns)
	j.cue = cue{
		path: strings.Join(c.Above, "/"), mock: mock.Outcome, ofPart: mock.OfPart,
		live: script.IsLive(c.Above), recording: script.Recording,
	}
	return nil
}

// instead is what a case has a step do in place of its work; nil if the work is to be done.
func (j *job) instead(attempt step.Attempt) action {
	forbidden := func(why string) action {
		return func(context.Context) (run.Trace, run.Outcome) { return run.Trace{}, j.forbid(why) }
	}
	switch {
	case j.cue.path == "":
		return nil
	case j.cue.mock != nil && j.cue.ofPart:
		return j.mocker(attempt).MockPart(j.cue.mock)
	case j.cue.mock != nil:
		return j.mocker(attempt).Mock(j.cue.mock)
	case j.step.Type == workflow.Wait:
		return forbidden("would wait for a callback. Mock it")
	case j.cue.live:
		return nil
	case j.cue.recording != nil && j.step.MeetsOutside() && j.step.Inline == nil:
		return forbidden("would send something that the run behind this case did not. If that is intended, save a new run as a case")
	case j.step.HasSideEffects():
		return forbidden("would change something outside. Mock it, or list it in live")
	default:
		return nil
	}
}

func (j *job) mocker(attempt step.Attempt) step.Mocker {
	if j.cue.recording == nil {
		return step.Mocker{Attempt: attempt}
	}
	return step.Mocker{Attempt: attempt, Recorded: j.def}
}

// maxFilledItems is how many items of a mocked list are filled in, in a case that was written by hand.
const maxFilledItems = 100

// mockItems has a foreach's mock stand for all of its items.
func (j *job) mockItems(ctx context.Context, items []run.Item) (action, error) {
	if j.cue.recording == nil {
		items = items[:min(len(items), maxFilledItems)]
	}
	attempt, _, err := j.prepare(ctx, j.step.Reads)
	return j.mocker(attempt).MockItems(j.cue.mock, items), err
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
	message := fmt.Sprintf("The case was stopped: the step %q %s.", j.cue.path, why)
	if err := j.report(j.lineage.root(j.RunID), run.Halt{Message: message}); err != nil {
		slog.Error("stop a case", "run", j.RunID, "error", err)
	}
	return run.Failure{Message: message}
}

// A case that was saved from a run reads these in place of what differs from run to run. So all that its
// steps send can be compared exactly, whatever a template makes of an id. Stored cases hold them, so they never change.
const (
	StandInRunID = "00000000-0000-7000-8000-000000000000"
	// StandInServer is an address that can't exist.
	StandInServer = "https://millrace.invalid"
	StandInRunURL = StandInServer + "/runs/" + StandInRunID
)

// standInCallback is the address of a workflow's wait step. It has the step's place among them, which a rename leaves alone.
func standInCallback(index int) string {
	return fmt.Sprintf("%s%s/stand-in-%d", StandInServer, CallbackPrefix, index+1)
}

// StandIns lists the texts that are peculiar to a run, each followed by its stand-in, as strings.NewReplacer takes them.
func (e *Engine) StandIns(r *Run) []string {
	var pairs []string
	for i, id := range r.Definition.Waits() {
		address := e.callbackAddress(Callback{origin: r.origin(r.ID), step: id})
		pairs = append(pairs, address, standInCallback(i), path.Base(address), path.Base(standInCallback(i)))
	}
	return append(pairs, e.URL+"/runs/"+r.ID.String(), StandInRunURL, r.ID.String(), StandInRunID)
}

// withStandIns is what the templates of a step see. Outside a case that was saved from a run, that is the data itself.
func (c cue) withStandIns(data step.Data, def *workflow.Definition) step.Data {
	if c.recording == nil {
		return data
	}
	data.RunID, data.URL, data.Now = StandInRunID, StandInRunURL, c.recording.At
	data.Callbacks = value.NewObject()
	for i, id := range def.Waits() {
		data.Callbacks.Set(id, standInCallback(i))
	}
	data.Env = data.Env.Without()
	for name, v := range c.recording.Env.All() {
		data.Env.Set(name, v)
	}
	return data
}

// now is the time that templates read. In a case that was saved from a run, the clock stands still.
func (c cue) now(actual time.Time) time.Time {
	if c.recording == nil {
		return actual
	}
	return c.recording.At
}
