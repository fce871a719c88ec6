package run

import (
	"time"

	"millrace/app/core/value"
)

// Event is something that happened to a run.
type Event interface {
	// apply reports whether the event still meant anything.
	apply(a *advance) bool
}

// Started lets a queued run begin.
type Started struct{}

// Reported is a worker's account of a job.
type Reported struct {
	Ref
	Trace
	Outcome Outcome
}

// Trace is what a job did, kept for people to read.
type Trace struct {
	Started time.Time
	// Input is the step's fields as they were rendered.
	Input value.JSON
	// Notes point out paths that were taken as empty.
	Notes []string
	// Log is the start and the end of what a command printed.
	Log string
}

// Interrupted says that a job's worker is gone, and nobody knows how far it got.
type Interrupted struct{ Ref }

// Withdrawn says that a worker did not begin a job, because its visit withholds it.
type Withdrawn struct{ Ref }

// TimerFired says that the time of a SetTimer has come.
type TimerFired struct{ Ref }

// Decided is the answer to a question: a person's, or a callback.
type Decided struct {
	Ref
	// Key is the question's.
	Key string
	Answer
}

// Answer is a decision.
type Answer struct {
	Approved bool   `json:"approved"`
	Note     string `json:"note"`
	Actor    string `json:"actor"`
	// Values is set for a question that has fields.
	Values value.JSON `json:"-"`
}

// Done is the outcome of an approval step that was given the answer. More is further members of its output, in pairs.
func (a Answer) Done(more ...any) Done {
	output := value.Encode(value.NewObject(append([]any{"approved", a.Approved, "note", a.Note, "actor", a.Actor}, more...)...))
	if a.Values != "" {
		output = output[:len(output)-1] + `,"values":` + a.Values + "}"
	}
	return Done{Output: output, Branch: Branch(a.Approved)}
}

// ChildEnded says that the run of a StartChild has ended.
type ChildEnded struct {
	Ref
	Status Status
}

// Cancel stops a run. Attempts in progress finish first, unless it is forced.
type Cancel struct {
	Actor string
	Force bool
}

// Halt fails a run at once, for a reason outside its steps.
type Halt struct{ Message string }
