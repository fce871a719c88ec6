package run

import (
	"time"

	"github.com/google/uuid"

	"millrace/app/core/journal"
	"millrace/app/core/value"
)

// Effect is something that the engine must store or start, in the transaction that stores the new State.
type Effect interface{ effect() }

// StartAttempt hands a task to a worker, which answers with Reported.
type StartAttempt struct {
	Ref
	Step  string
	Stage Stage
	// Host, if it is set, is the only host that can do the task's work.
	Host string
}

// AbortAttempt tells a worker that its answer is no longer wanted.
type AbortAttempt struct{ Ref }

// SetTimer asks for TimerFired at a time.
type SetTimer struct {
	Ref
	At time.Time
}

// ClearTimer cancels a SetTimer.
type ClearTimer SetTimer

// OpenApproval puts a question to people, who answer with Decided.
type OpenApproval struct {
	Ref
	Part
	Question
	Step    string
	Expires time.Time
}

// CloseApproval closes a question, and stores its answer if it has one.
type CloseApproval struct {
	Ref
	Key    string
	Answer *Answer
}

// StartChild starts a child run. The event ChildEnded reports its end.
type StartChild struct {
	Ref
	Step  string
	Child Child
}

// CancelChild passes a stop on to a child run.
type CancelChild struct {
	ID    uuid.UUID
	Force bool
}

// StoreItems keeps a foreach's list, so that it is rendered once and each worker reads only its own item.
type StoreItems struct {
	Visit int
	Items []Item
}

// RecordAttempt adds a job that has ended to the run's history.
type RecordAttempt struct {
	Ref
	Part
	Stage Stage
	Trace
	Queued time.Time
	Error  string
	// Output is set only for a failed attempt. The output of a successful one is recorded with its visit or part.
	Output   value.JSON
	Rejected bool
	Child    uuid.UUID
}

// RecordEntry adds to the journal of an item's or a round's work. Number counts from 1.
type RecordEntry struct {
	Visit int
	Part
	Number int
	Entry  journal.Entry
}

// ChargeParent passes spending on to the run's parent, if it has one, as Spent.
type ChargeParent struct{ Usage journal.Usage }

// RecordPart records a round that has ended or, with round 0, an item. Each is recorded at most once.
type RecordPart struct {
	Visit int
	Part
	Status Status
	Output value.JSON
	Error  string
}

// RecordVisit adds a visit that has ended to the run's history. Each visit gets exactly one.
type RecordVisit struct {
	Number, Lap     int
	Step            string
	Status          Status
	Attempts, Items int
	FailedItems     int
	Began           time.Time
	Output          value.JSON
	// Stored is set in place of Output for a foreach whose outputs are too large to be one value.
	Stored *StoredItems
	Error  string
	Cause  Cause
	// Branch is the way that a condition, a switch or an approval went.
	Branch string
	// Reason is why the step did not run, or not to its end.
	Reason string
	// IsReply is set if the output is the run's reply.
	IsReply bool
	// Keep is set if a retry of the run should take this outcome as it is.
	Keep bool
	// Cleanup is set if the work was done for a run that was failing, so that a retry does it afresh.
	Cleanup bool
	Usage   journal.Usage
}

// Finish ends the run. Without a Result, the result is the output of Visit, or null if that is 0.
type Finish struct {
	Result value.JSON
	Visit  int
}

func (StartAttempt) effect()  {}
func (AbortAttempt) effect()  {}
func (SetTimer) effect()      {}
func (ClearTimer) effect()    {}
func (OpenApproval) effect()  {}
func (CloseApproval) effect() {}
func (StartChild) effect()    {}
func (CancelChild) effect()   {}
func (StoreItems) effect()    {}
func (RecordAttempt) effect() {}
func (RecordEntry) effect()   {}
func (ChargeParent) effect()  {}
func (RecordPart) effect()    {}
func (RecordVisit) effect()   {}
func (Finish) effect()        {}
