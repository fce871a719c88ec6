package api

import (
	"encoding/json"
	"time"

	"millrace/app/core/run"
	"millrace/app/service/history"
)

// RunSummary is a run without its data.
type RunSummary struct {
	ID          string     `json:"id" format:"uuid"`
	Workflow    string     `json:"workflow"`
	Version     int        `json:"version"`
	Status      run.Status `json:"status" enum:"queued,running,waiting,completed,failed,cancelled"`
	Trigger     string     `json:"trigger"`
	Environment string     `json:"environment,omitempty" doc:"Given if it runs an environment's version, and not the one that triggers run."`
	StartedBy   string     `json:"startedBy"`
	StartedAt   time.Time  `json:"startedAt"`
	FinishedAt  *time.Time `json:"finishedAt"`
	Error       *string    `json:"error" doc:"Why the run failed, with the step's id and message."`
	Parent      *string    `json:"parent" doc:"The run whose subworkflow this is."`
	RetryOf     *string    `json:"retryOf" doc:"The run that this one retries."`
	Usage       Usage      `json:"usage" doc:"Its children's included."`
}

// Run is a run with its data and history.
type Run struct {
	RunSummary
	Inputs     json.RawMessage `json:"inputs"`
	Result     json.RawMessage `json:"result" doc:"Null until the run has completed."`
	ResultNote string          `json:"resultNote,omitempty" doc:"Why a completed run's result is left out."`
	Outputs    json.RawMessage `json:"outputs,omitempty" doc:"The latest output of each step, by its id. Left out only with outputs=false."`
	Steps      []Visit         `json:"steps" nullable:"false" doc:"One per visit, in order."`

	RetryRestartsFrom *string `json:"retryRestartsFrom,omitempty" doc:"The step from which a retry would do completed work again, to fill a new workspace."`
	RestartedFrom     *string `json:"restartedFrom,omitempty" doc:"The step from which this retry does so."`
	Queue             *Queue  `json:"queue,omitempty" doc:"Given while the run waits for a slot."`

	// outputs, if it is set, is written in place of Outputs.
	outputs *outputStream
}

// Queue is where a run stands under its workflow's concurrency limit.
type Queue struct {
	Key   string `json:"key"`
	Limit int    `json:"limit"`
	Ahead int    `json:"ahead" doc:"How many queued runs come before it, counted up to 1,000."`
}

// Visit is one pass through a step.
type Visit struct {
	ID          string     `json:"id" doc:"The step's id."`
	Visit       int        `json:"visit"`
	Status      run.Status `json:"status"`
	Attempts    int        `json:"attempts" doc:"Over all of its items and rounds."`
	Items       int        `json:"items,omitempty" doc:"The length of its foreach's list."`
	FailedItems *int       `json:"failedItems,omitempty" doc:"How many of those have failed."`
	OutputNote  string     `json:"outputNote,omitempty" doc:"Why its output is left out."`
	Error       *string    `json:"error"`
	Branch      *string    `json:"branch" doc:"The way that a step which branches went."`
	Reason      *string    `json:"reason" doc:"Why the step waits, was skipped, or did not finish."`
	Usage       Usage      `json:"usage,omitzero" required:"false"`
	StartedAt   time.Time  `json:"startedAt"`
	FinishedAt  *time.Time `json:"finishedAt"`
	Callback    string     `json:"callback,omitempty" doc:"The address at which a wait step is waiting."`
}

func newRunSummary(r history.Summary) RunSummary {
	summary := RunSummary{
		ID:          r.ID.String(),
		Workflow:    r.Workflow,
		Version:     r.Version,
		Status:      r.Status,
		Trigger:     string(r.Trigger),
		Environment: r.Environment,
		StartedBy:   r.StartedBy,
		StartedAt:   r.StartedAt,
		FinishedAt:  r.FinishedAt,
		Parent:      idOrNull(r.ParentID()),
		RetryOf:     idOrNull(r.RetryOf()),
		Usage:       newUsage(r.Usage),
	}
	if r.Status == run.Failed {
		summary.Error = orNull(r.Stop.String())
	}
	return summary
}

// NewRun renders a run that was read with its data.
func NewRun(r *history.Run) Run {
	answer := newRunWithoutOutputs(r)
	answer.Outputs = rawJSON(r.Outputs())
	return answer
}

func newRunWithoutOutputs(r *history.Run) Run {
	return Run{
		RunSummary:    newRunSummary(r.Summary),
		Inputs:        rawJSON(r.Inputs),
		Result:        rawJSON(r.Result),
		ResultNote:    r.ResultNote,
		RestartedFrom: orNull(r.Restart.From),
		Steps:         convertAll(r.Visits, newVisit),
	}
}

func newVisit(v history.Visit) Visit {
	visit := Visit{
		ID:         v.Step,
		Visit:      v.Number,
		Status:     v.Status,
		Attempts:   v.Attempts,
		Items:      v.Items,
		Error:      orNull(v.Error),
		Branch:     orNull(v.Branch),
		Reason:     orNull(v.Reason),
		StartedAt:  v.StartedAt,
		FinishedAt: v.FinishedAt,
		Usage:      newUsage(v.Usage),
	}
	if v.Items > 0 {
		visit.FailedItems = &v.FailedItems
	}
	if v.Oversized {
		visit.OutputNote = history.OversizedOutputNote
	}
	return visit
}
