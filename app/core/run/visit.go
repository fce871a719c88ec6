package run

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/journal"
	"millrace/app/core/workflow"
)

// Visit is one pass through a step, while it is in progress. When it ends, it becomes a RecordVisit.
type Visit struct {
	// Number counts from 1. The visit that renders the run's result has the number 0.
	Number int    `json:"number"`
	Step   string `json:"step"`
	// Index is the step's place in the declared order, which is quicker to look up than its id.
	Index int       `json:"index,omitempty"`
	Began time.Time `json:"began"`
	// Lap is how often the run has begun this step before. It can be above 0 only on a cycle.
	Lap int `json:"lap,omitempty"`
	// Tasks is what the visit is doing: one task, or one for each item in progress.
	Tasks []Task `json:"tasks"`
	// Tries counts all the jobs of the visit, and so numbers them.
	Tries int `json:"tries"`
	// Attempts counts the attempts at the step's own work, over all items and rounds.
	Attempts int `json:"attempts,omitempty"`

	// Items is the length of a foreach's list, and Begun is how many of the items have been begun.
	Items int `json:"items,omitempty"`
	Begun int `json:"begun,omitempty"`
	// Bytes is the size of the items' outputs so far.
	Bytes int `json:"bytes,omitempty"`
	// Failures counts the items that have failed.
	Failures int `json:"failures,omitempty"`
	// Refused is set once a repeated approval has had an answer that keeps it from counting as granted.
	Refused bool `json:"refused,omitempty"`

	// Halted is set once the visit may start no more work.
	Halted bool `json:"halted,omitempty"`
	// LeftUndone is set once being halted has kept some of its work from being done.
	LeftUndone bool `json:"cut,omitempty"`
	// Failure and FailureCause are what a foreach will fail with, once its other items have ended.
	Failure      string `json:"failure,omitempty"`
	FailureCause Cause  `json:"failureCause,omitempty"`
	// Cleanup is set if the run was already failing when the visit began.
	Cleanup bool `json:"cleanup,omitempty"`
	// Earlier lists the same visit in the runs that this one retries.
	Earlier []Earlier     `json:"earlier,omitempty"`
	Usage   journal.Usage `json:"usage,omitzero"`
}

// Earlier is the same visit or item in a run that this one retries.
type Earlier struct {
	Run   uuid.UUID `json:"run"`
	Visit int       `json:"visit"`
	Item  int       `json:"item,omitempty"`
	// Unedited is set if no edit since could have changed the step's list, its child's inputs or what its agent is asked.
	Unedited bool `json:"unedited,omitempty"`
	// Key is the Idempotency-Key that the work had there. It is empty if that run made keys from its id.
	Key string `json:"key,omitempty"`
	// KeyOnly is set if an edit has made it different work, so that only its Idempotency-Key is taken over.
	KeyOnly bool `json:"keyOnly,omitempty"`
	// LoopToggled is set if the step has gained or lost its loop since.
	LoopToggled bool `json:"loopToggled,omitempty"`
}

// Ref names a job, and the timer, approval or child run that follows from it.
type Ref struct {
	Visit int `json:"visit"`
	Try   int `json:"try"`
}

// Status is Running while any of the visit's tasks is, and Waiting otherwise.
func (v *Visit) Status() Status {
	if slices.ContainsFunc(v.Tasks, func(t Task) bool { return t.Status() == Running }) {
		return Running
	}
	return Waiting
}

// IsResult reports whether the visit renders the run's result instead of running a step.
func (v *Visit) IsResult() bool { return v.Step == workflow.ResultID }

// MustWithdraw reports whether a worker must not begin the task's job, and answer with Withdrawn instead.
// A halted visit still runs the stages that only record work which is already done.
func (v *Visit) MustWithdraw(t Task) bool { return v.Halted && (t.Stage == Plan || t.Stage == Work) }

func (v *Visit) ref(t Task) Ref { return Ref{Visit: v.Number, Try: t.Try} }

// putTask stores a task, in place of the one for the same item if there is one.
func (v *Visit) putTask(t Task) {
	if i := slices.IndexFunc(v.Tasks, func(other Task) bool { return other.Item == t.Item }); i >= 0 {
		v.Tasks[i] = t
		return
	}
	v.Tasks = append(v.Tasks, t)
}

func (v *Visit) dropTask(t Task) {
	v.Tasks = slices.DeleteFunc(v.Tasks, func(other Task) bool { return other.Item == t.Item })
}
