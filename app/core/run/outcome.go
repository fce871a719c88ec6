package run

import (
	"time"

	"github.com/google/uuid"

	"millrace/app/core/journal"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Outcome is how a job ended.
type Outcome interface {
	settle(a *advance, v *Visit, t Task)
}

// Done gives an output. Branch is the way that a gate went or, from a Check, whether until holds.
type Done struct {
	Output value.JSON
	Branch string
	// Stored is what a Gather gives in place of an Output that would be too large.
	Stored *StoredItems
	// Kept is set if the output is an earlier run's, so that no work was done.
	Kept bool
	// Saves is the state that a run's ending has rendered, for the engine to write if the run completes.
	Saves value.JSON
}

// StoredItems says where the outputs of a foreach's items are, one to a row.
type StoredItems struct {
	Run   uuid.UUID `json:"run"`
	Visit int       `json:"visit"`
	Count int       `json:"count"`
}

// Failure fails the job.
type Failure struct {
	Message string
	Cause   Cause
	Output  value.JSON
	// Transient is set if another attempt could end differently.
	Transient bool
	// RetryAfter is how long the other side asked to be left alone.
	RetryAfter time.Duration
	// Rejected is set if the other side refused the request, so that it is known to have had no effect.
	Rejected bool
}

// Sleep gives an output after a wait.
type Sleep struct {
	For    time.Duration
	Output value.JSON
}

// Ask leaves the outcome to a person.
type Ask struct {
	Question
	Timeout time.Duration
	// Values are those of its fields as they stand, which is what a timeout leaves them as.
	Values value.JSON
}

// CallbackKey is that of the question which a callback answers. No person is asked it.
const CallbackKey = "callback"

// Pause holds the work until all of its questions are answered. The same attempt then goes on.
type Pause struct {
	Questions []Question
	Timeout   time.Duration
}

// Question is put to a person. Key tells it from the others of its item and round, and is empty for an Ask.
type Question struct {
	Key, Message string
	Terms        Terms
}

// Terms says who may answer a question, and with what.
type Terms struct {
	// Approvers lists e-mail addresses and roles. Without any, whoever may approve at all can.
	Approvers []string `json:"approvers,omitempty"`
	// Barred lists those who may not, since they started the run.
	Barred []string `json:"barred,omitempty"`
	// Fields declares the values that come with the answer, with their defaults rendered.
	Fields value.JSON `json:"fields,omitempty"`
}

// Call leaves the outcome to a child run. With Begun, it only lends the child a part of the work:
// that entry is recorded as the child starts, and the same attempt goes on when it has ended.
type Call struct {
	Child Child
	Begun *journal.Entry
}

// Child is a run to be started on behalf of a step.
type Child struct {
	ID, WorkflowID uuid.UUID
	VersionID      int64
	// Inline leads to the child's definition, if that is written inside the version.
	Inline     []string
	Definition *workflow.Definition
	Inputs     value.JSON
	// Earlier lists the runs that the child retries, newest first.
	Earlier []uuid.UUID
	Restart Restart
	Slot    *Slot
	// KeySeed is what the Idempotency-Keys of its steps are made from.
	KeySeed uuid.UUID
}

// Restart is how a retry deals with the workspace of the runs that it retries, which is gone.
type Restart struct {
	// Stale has, for a step that begins again, how many of the oldest earlier runs don't count for it.
	Stale map[string]int `json:"stale,omitempty"`
	// From is the first step whose completed work is done again, if there is one.
	From string `json:"from,omitempty"`
	// Kept lists the workspace steps that are not done again. With any, the run can have no workspace.
	Kept []string `json:"kept,omitempty"`
}

// Moved says that the work has not begun, and can only be done on another host.
type Moved struct{ Host string }

// Skip says that the step's if is false.
type Skip struct{}

// Planned lets a visit's work begin.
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
	// Mocked is set if the outcome is an evaluation's instead.
	Mocked bool
}

// Branch is the way that a condition or an approval goes.
func Branch(holds bool) string {
	if holds {
		return workflow.True
	}
	return workflow.False
}
