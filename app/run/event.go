package run

import (
	"time"

	"millrace/app/value"
	"millrace/app/workflow"
)

// Event is something that happened to a run.
type Event interface {
	// apply reports whether the event still meant anything.
	apply(a *advance) bool
}

// Started lets a queued run begin.
type Started struct{}

// Reported is a worker's account of an attempt.
type Reported struct {
	Ref
	Trace
	Outcome Outcome
}

// Trace is what an attempt did, kept for people to read.
type Trace struct {
	Started time.Time
	// Input is the step's fields as they were rendered.
	Input value.JSON
	// Notes point out paths that were taken as empty.
	Notes []string
}

// Interrupted says that an attempt's worker is gone, and nobody knows how far it got.
type Interrupted struct{ Ref }

// Withdrawn says that a worker did not begin an attempt, because the run is stopping.
type Withdrawn struct{ Ref }

// TimerFired says that the time of a SetTimer has come.
type TimerFired struct{ Ref }

// Decided is a person's answer to an approval.
type Decided struct {
	Ref
	Approved    bool
	Note, Actor string
}

// Cancel stops a run. Attempts in progress finish first, unless it is forced.
type Cancel struct {
	Actor string
	Force bool
}

// Halt fails a run at once, for a reason outside its steps.
type Halt struct{ Message string }

// Outcome is how an attempt ended: Done, Failure, Sleep or Ask.
type Outcome interface {
	settle(a *advance, v Visit)
}

// Done completes the visit, which leaves by Port.
type Done struct {
	Output value.JSON
	Port   workflow.Port
}

// Failure fails the attempt.
type Failure struct {
	Message string
	Output  value.JSON
	// Transient is set if another attempt could end differently.
	Transient bool
	// RetryAfter is how long the other side asked to be left alone.
	RetryAfter time.Duration
}

// Sleep completes the visit after a wait.
type Sleep struct {
	For    time.Duration
	Output value.JSON
}

// Ask leaves the visit to a person.
type Ask struct {
	Message string
	Timeout time.Duration
}
