package run

import (
	"time"

	"github.com/google/uuid"

	"millrace/app/core/journal"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Outcome is how a job ended. A worker sends it in a Reported event.
type Outcome interface {
	// settle moves the task on: to its next job, to a wait, or to its end.
	settle(a *advance, v *Visit, t Task)
}

// Done says that the job has succeeded.
type Done struct {
	Output value.JSON
	// Branch is the way that a branching step went or, from the Check stage, whether the loop is over.
	Branch string
	// Stored is what a Gather gives in place of an Output that would be too large.
	Stored *StoredItems
	// Kept is set if the output is an earlier run's, so that no work was done.
	Kept bool
	// Saves is the state that the Result step has rendered, for the engine to write if the run completes.
	Saves value.JSON
}

// StoredItems says where the outputs of a foreach's items are, one to a row.
type StoredItems struct {
	Run   uuid.UUID `json:"run"`
	Visit int       `json:"visit"`
	Count int       `json:"count"`
}

// Failure says that the job has failed.
type Failure struct {
	Message string
	Cause   Cause
	Output  value.JSON
	// Transient is set if another attempt could end differently.
	Transient bool
	// RetryAfter is how long the other side asked to wait before the next request.
	RetryAfter time.Duration
	// Rejected is set if the other side refused the request, so that it is known to have had no effect.
	Rejected bool
}

// Sleep makes the task wait for some time, and then succeed with the output.
type Sleep struct {
	For    time.Duration
	Output value.JSON
}

// Ask opens an approval, whose answer is then the step's outcome.
type Ask struct {
	Question
	Timeout time.Duration
	// Values holds the defaults of the approval's fields, which are its values if it times out.
	Values value.JSON
}

// CallbackKey is the key of the question that a callback answers. No approval is opened for it.
const CallbackKey = "callback"

// Pause suspends the work until all of its questions are answered. The same attempt then goes on.
type Pause struct {
	Questions []Question
	Timeout   time.Duration
}

// Question is put to a person. Key tells it from the others of its item and round, and is empty for an Ask.
type Question struct {
	Key, Message string
	Terms        Terms
}

// Terms says who may answer a question, and which values come with the answer.
type Terms struct {
	// Approvers lists e-mail addresses and roles. Without any, whoever may approve at all can.
	Approvers []string `json:"approvers,omitempty"`
	// Barred lists the people who may not answer, because they started the run.
	Barred []string `json:"barred,omitempty"`
	// Fields declares the values that come with the answer, with their defaults rendered.
	Fields value.JSON `json:"fields,omitempty"`
}

// Call starts a child run, whose outcome is then the step's.
type Call struct {
	Child Child
	// Begun is set if the child is only a tool call in an agent's turn. The entry is recorded as the child
	// starts, and the same attempt goes on when the child has ended.
	Begun *journal.Entry
}

// Child is a run to be started on behalf of a step.
type Child struct {
	ID, WorkflowID uuid.UUID
	WorkflowName   string
	VersionID      int64
	// Inline leads to the child's definition, if that is written inside the version.
	Inline     []string
	Definition *workflow.Definition
	Inputs     value.JSON
	// Earlier lists the runs that the child retries, newest first.
	Earlier []uuid.UUID
	Restart Restart
	// Slot is nil unless the child's workflow has a concurrency limit.
	Slot *Slot
	// KeySeed is what the Idempotency-Keys of its steps are made from.
	KeySeed uuid.UUID
}

// Restart says which work a retry does again because the workspace of the earlier runs is gone.
type Restart struct {
	// Stale maps each step that begins again to the number of earlier runs, oldest first, whose work it must ignore.
	Stale map[string]int `json:"stale,omitempty"`
	// From is the first step whose completed work is done again, if there is one.
	From string `json:"from,omitempty"`
	// Kept lists the workspace steps that are not done again. With any, the run can have no workspace.
	Kept []string `json:"kept,omitempty"`
}

// Moved says that the work has not begun, and can only be done on another host.
type Moved struct{ Host string }

// Yielded says that the work has stopped at a checkpoint, because its visit was halted.
type Yielded struct{}

// Skip says that the step's if is false.
type Skip struct{}

// Planned is the outcome of the Plan stage that lets a visit's work begin.
type Planned struct {
	// Items is the list of a foreach.
	Items   []Item
	Earlier []Earlier
}

// Item is one element of a foreach's list.
type Item struct {
	Value value.JSON
	// Key is its Idempotency-Key, unless it takes over an earlier run's.
	Key     string
	Earlier []Earlier
}

// Kept ends a visit as it ended in an earlier run. Error is set if that was a failure that the workflow handled.
type Kept struct {
	Output             value.JSON
	Stored             *StoredItems
	Branch, Error      string
	Items, FailedItems int
	// Mocked is set if the outcome comes from an evaluation's mock, and not from an earlier run.
	Mocked bool
}

// Branch returns the branch of a condition or an approval: workflow.True or workflow.False.
func Branch(holds bool) string {
	if holds {
		return workflow.True
	}
	return workflow.False
}
