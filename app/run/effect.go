package run

import (
	"time"

	"millrace/app/value"
)

// Effect is something to be stored or set going, in the transaction that stores the new State.
type Effect interface{ effect() }

// StartAttempt hands a step to a worker, which answers with Reported.
type StartAttempt struct {
	Ref
	Step string
}

// AbortAttempt tells a worker that its answer is no longer wanted.
type AbortAttempt struct{ Ref }

// SetTimer asks for TimerFired at a time.
type SetTimer struct {
	Ref
	At time.Time
}

// ClearTimer takes a SetTimer back.
type ClearTimer SetTimer

// OpenApproval puts a question to people, who answer with Decided.
type OpenApproval struct {
	Ref
	Step, Message string
	Expires       time.Time
}

// CloseApproval takes the question away.
type CloseApproval struct{ Ref }

// RecordAttempt adds an attempt that has ended to the run's history.
type RecordAttempt struct {
	Ref
	Trace
	Queued time.Time
	Error  string
	// Output is a failed attempt's. That of a good one is its visit's.
	Output value.JSON
}

// RecordVisit adds a visit that has ended to the run's history. Each visit gets exactly one.
type RecordVisit struct {
	Number   int
	Step     string
	Status   Status
	Attempts int
	Began    time.Time
	Output   value.JSON
	Error    string
	// Branch is "true" or "false" for a condition or an approval that completed.
	Branch string
	// Reason is why a visit was cancelled.
	Reason string
}

// Finish ends the run. An empty Result stands for the output of State.Last.
type Finish struct{ Result value.JSON }

func (StartAttempt) effect()  {}
func (AbortAttempt) effect()  {}
func (SetTimer) effect()      {}
func (ClearTimer) effect()    {}
func (OpenApproval) effect()  {}
func (CloseApproval) effect() {}
func (RecordAttempt) effect() {}
func (RecordVisit) effect()   {}
func (Finish) effect()        {}
