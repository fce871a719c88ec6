package api

import (
	"encoding/json"
	"time"

	"millrace/app/engine"
	"millrace/app/run"
	"millrace/app/value"
)

// RunSummary is a run without its data.
type RunSummary struct {
	ID         string     `json:"id" format:"uuid"`
	Workflow   string     `json:"workflow"`
	Version    int        `json:"version"`
	Status     run.Status `json:"status" enum:"queued,running,waiting,completed,failed,cancelled"`
	Trigger    string     `json:"trigger"`
	StartedBy  string     `json:"startedBy"`
	StartedAt  time.Time  `json:"startedAt"`
	FinishedAt *time.Time `json:"finishedAt"`
	Error      *string    `json:"error" doc:"Why the run failed, with the step's id and message."`
}

// Run is a run with its data and history.
type Run struct {
	RunSummary
	Inputs  json.RawMessage `json:"inputs"`
	Result  json.RawMessage `json:"result" doc:"Null until the run has completed."`
	Outputs json.RawMessage `json:"outputs" doc:"The latest output of each step, by its id."`
	Steps   []Visit         `json:"steps" nullable:"false" doc:"One per visit, in order."`
}

// Visit is one pass through a step.
type Visit struct {
	ID         string     `json:"id" doc:"The step's id."`
	Visit      int        `json:"visit"`
	Status     run.Status `json:"status"`
	Attempts   int        `json:"attempts"`
	Error      *string    `json:"error"`
	Branch     *string    `json:"branch" doc:"The way that a step which branches went."`
	Reason     *string    `json:"reason" doc:"Why the step waits, or did not finish."`
	StartedAt  time.Time  `json:"startedAt"`
	FinishedAt *time.Time `json:"finishedAt"`
}

// Attempt is one try at a visit.
type Attempt struct {
	Number     int             `json:"number"`
	Input      json.RawMessage `json:"input" doc:"The step's fields, as they were rendered."`
	Notes      []string        `json:"notes" doc:"Paths that were missing, and taken as empty."`
	Output     json.RawMessage `json:"output" doc:"What a failed attempt got back."`
	Error      *string         `json:"error"`
	QueuedAt   time.Time       `json:"queuedAt"`
	StartedAt  time.Time       `json:"startedAt"`
	FinishedAt time.Time       `json:"finishedAt"`
}

// VisitDetail is a visit's output, and a page of its attempts.
type VisitDetail struct {
	Output   json.RawMessage `json:"output"`
	Attempts List[Attempt]   `json:"attempts"`
}

func newRunSummary(r engine.Summary) RunSummary {
	summary := RunSummary{
		ID: r.ID.String(), Workflow: r.Workflow, Version: r.Version, Status: r.Status, Trigger: string(r.Trigger),
		StartedBy: r.StartedBy, StartedAt: r.StartedAt, FinishedAt: r.FinishedAt,
	}
	if r.Status == run.Failed {
		summary.Error = orNull(r.Stop.String())
	}
	return summary
}

// NewRun renders a run that was read with its data.
func NewRun(r *engine.Run) Run {
	outputs := []byte("{")
	for _, v := range r.Visits {
		if v.Output == "" {
			continue
		}
		if len(outputs) > 1 {
			outputs = append(outputs, ',')
		}
		outputs = append(append(append(outputs, value.Encode(v.Step)...), ':'), v.Output...)
	}
	return Run{
		RunSummary: newRunSummary(r.Summary), Inputs: raw(r.Inputs), Result: raw(r.Result), Outputs: append(outputs, '}'),
		Steps: each(r.Visits, func(v engine.Visit) Visit {
			return Visit{
				ID: v.Step, Visit: v.Number, Status: v.Status, Attempts: v.Attempts, Error: orNull(v.Error), Branch: orNull(v.Branch), Reason: orNull(v.Reason),
				StartedAt: v.StartedAt, FinishedAt: v.FinishedAt,
			}
		}),
	}
}

func newAttempt(a engine.Attempt) Attempt {
	return Attempt{
		Number: a.Number, Input: raw(a.Input), Notes: a.Notes, Output: raw(a.Output), Error: orNull(a.Error),
		QueuedAt: a.QueuedAt, StartedAt: a.StartedAt, FinishedAt: a.FinishedAt,
	}
}
