package run

import (
	"time"

	"millrace/app/core/journal"
	"millrace/app/core/value"
)

// Event is something that happened to a run. Advance takes one at a time.
type Event interface {
	// apply changes the run, and returns false if the event is stale or repeated.
	apply(a *advance) bool
}

// Started lets a queued run begin.
type Started struct{}

// Reported says that a worker has finished a job, and how.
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
	// Log is the start and the end of what a command printed, or what code has logged.
	Log string
	// Waited is how long the job has waited for rate limits.
	Waited time.Duration
}

// Checkpointed adds entries to the journal of an attempt that is still running.
type Checkpointed struct {
	Ref
	// After is how many entries the worker knows of, so that a repeat of the event adds nothing.
	After   int
	Entries []journal.Entry
}

// Spent says what a child run of a visit has just paid for.
type Spent struct {
	Visit int
	Usage journal.Usage
}

// Interrupted says that a job's worker is gone, and nobody knows how far it got.
type Interrupted struct{ Ref }

// Withdrawn says that a worker did not begin a job, because its visit has been halted.
type Withdrawn struct{ Ref }

// TimerFired says that the time of a SetTimer has come, or the turn of a JoinLine.
type TimerFired struct{ Ref }

// Decided is the answer to a question: a person's, or a callback.
type Decided struct {
	Ref
	// Key is the key of the question that is answered.
	Key string
	Answer
}

// Answer is what a person has decided.
type Answer struct {
	Approved bool   `json:"approved"`
	Note     string `json:"note"`
	Actor    string `json:"actor"`
	// Values is set for a question that has fields.
	Values value.JSON `json:"-"`
}

// Done returns the outcome of an approval step that was given this answer.
// The arguments are further members of its output, as alternating keys and values.
func (a Answer) Done(more ...any) Done {
	members := append([]any{"approved", a.Approved, "note", a.Note, "actor", a.Actor}, more...)
	output := value.Encode(value.NewObject(members...))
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
