package run

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/journal"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Visit is one pass through a step.
type Visit struct {
	// Number counts from 1. Rendering the run's result is visit 0.
	Number int    `json:"number"`
	Step   string `json:"step"`
	// Index is the step's place in the declared order, which is quicker to look up than its id.
	Index int       `json:"index,omitempty"`
	Began time.Time `json:"began"`
	// Lap is how often the step was begun before.
	Lap int `json:"lap,omitempty"`
	// Tasks is what the visit is doing: one thing, or one for each item in progress.
	Tasks []Task `json:"tasks"`
	// Tries numbers all the jobs of the visit. Attempts counts those that did the step's work.
	Tries    int `json:"tries"`
	Attempts int `json:"attempts,omitempty"`

	// Items is the length of a foreach's list, Begun how far it has got, and Bytes the size of its outputs.
	Items int `json:"items,omitempty"`
	Begun int `json:"begun,omitempty"`
	Bytes int `json:"bytes,omitempty"`
	// Failures counts the items that have failed.
	Failures int `json:"failures,omitempty"`
	// Refused is set once a repeated approval has had an answer that keeps it from counting as granted.
	Refused bool `json:"refused,omitempty"`

	// Halted is set once the visit may start no more work, and Cut once that has left some undone.
	Halted bool `json:"halted,omitempty"`
	Cut    bool `json:"cut,omitempty"`
	// Failure is what the visit will fail with, once its other items have ended.
	Failure      string `json:"failure,omitempty"`
	FailureCause Cause  `json:"failureCause,omitempty"`
	// Cleanup is set if the run was already failing when the visit began.
	Cleanup bool          `json:"cleanup,omitempty"`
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
	// Key is the Idempotency-Key that it was given there. It is empty if that run made keys from its id.
	Key string `json:"key,omitempty"`
	// KeyOnly is set if an edit has made it other work, so that only its Idempotency-Key is taken over.
	KeyOnly bool `json:"keyOnly,omitempty"`
	// LoopToggled is set if the step has gained or lost its loop since.
	LoopToggled bool `json:"loopToggled,omitempty"`
}

// Part says which item and round some work is for. Each counts from 1, and is 0 for a step that has none.
type Part struct {
	Item  int `json:"item,omitempty"`
	Round int `json:"round,omitempty"`
}

// Task is one line of work in a visit.
type Task struct {
	Part
	Stage Stage `json:"stage"`
	Phase Phase `json:"phase"`
	// Try is the number of its latest job.
	Try int `json:"try"`
	// Since is when the phase began, and Until when its timer fires.
	Since time.Time `json:"since"`
	Until time.Time `json:"until,omitzero"`
	// Attempts is what the retry policy counts. Repeats counts the jobs that were made again after a crash.
	Attempts int `json:"attempts,omitempty"`
	Repeats  int `json:"repeats,omitempty"`
	// Kept is set if the round was an earlier run's, which has already paused after it.
	Kept bool `json:"kept,omitempty"`
	// Error is why the latest attempt failed.
	Error string `json:"error,omitempty"`
	Cause Cause  `json:"cause,omitempty"`
	// Refused is set if the latest round was an approval's, and was refused.
	Refused bool `json:"refused,omitempty"`
	// Output is what a sleeping task will give, or the values that an approval has if it times out.
	Output value.JSON `json:"output,omitempty"`
	Child  uuid.UUID  `json:"child,omitzero"`
	// Unanswered holds the keys of the questions that are open. Paused is set once the work has answers to read.
	Unanswered []string `json:"unanswered,omitempty"`
	Paused     bool     `json:"paused,omitempty"`
	// Lapse is the error of a wait whose time is up, while a job takes a last look for its callback.
	Lapse string `json:"lapse,omitempty"`
	// Entries is the length of the work's journal. Resumes is set if the work goes on when its child has ended.
	Entries int  `json:"entries,omitempty"`
	Resumes bool `json:"resumes,omitempty"`
	// Host is the one that holds the workspace, once a job has found that to be another than its own.
	Host string `json:"host,omitempty"`
	// Once the work has waited, First is when it began, and Used how much of the attempt's timeout it has had.
	First time.Time     `json:"first,omitzero"`
	Used  time.Duration `json:"used,omitempty"`
}

// Stage is what a worker is asked to do. All but Work only read and render, so they can safely be repeated.
type Stage string

// The stages.
const (
	// Plan tests the step's if, renders its foreach, and looks for what an earlier run left to keep.
	Plan Stage = "plan"
	// Work is an attempt at the step itself.
	Work Stage = "work"
	// PartialAttempt is in a run's history only. It is a job of an attempt that went on to wait.
	PartialAttempt Stage = "stint"
	// Collect reads the outcome of a child run.
	Collect Stage = "collect"
	// Check tests a loop's until.
	Check Stage = "check"
	// Gather makes one list of the items' outputs.
	Gather Stage = "gather"
)

// Phase is what a task is waiting for.
type Phase string

// The phases.
const (
	Attempting Phase = "attempting"
	BackingOff Phase = "backoff"
	Pausing    Phase = "pausing" // between two rounds
	Sleeping   Phase = "sleeping"
	Asking     Phase = "asking"
	Calling    Phase = "calling"
)

// Status is Running while the task has a job, and Waiting otherwise.
func (t Task) Status() Status {
	if t.Phase == Attempting {
		return Running
	}
	return Waiting
}

// Status is Running while any of its tasks is.
func (v *Visit) Status() Status {
	if slices.ContainsFunc(v.Tasks, func(t Task) bool { return t.Status() == Running }) {
		return Running
	}
	return Waiting
}

// IsResult reports whether the visit renders the run's result instead of running a step.
func (v *Visit) IsResult() bool { return v.Step == workflow.ResultID }

// Withholds reports whether a worker should leave the task alone, and answer Withdrawn.
func (v *Visit) Withholds(t Task) bool { return v.Halted && (t.Stage == Plan || t.Stage == Work) }

// Ref names a job, and the timer, approval or child run that follows from it.
type Ref struct {
	Visit int `json:"visit"`
	Try   int `json:"try"`
}

func (v *Visit) ref(t Task) Ref { return Ref{v.Number, t.Try} }

// Find returns the task whose latest job is ref, if it is in one of the phases.
// The visit is nil if there is none, and whatever refers to it is stale.
func (s State) Find(ref Ref, phases ...Phase) (*Visit, Task) {
	for _, v := range s.Open {
		if v.Number != ref.Visit {
			continue
		}
		for _, t := range v.Tasks {
			if t.Try == ref.Try && slices.Contains(phases, t.Phase) {
				return v, t
			}
		}
	}
	return nil, Task{}
}

// put stores a task in place of that item's last.
func (v *Visit) put(t Task) {
	if i := slices.IndexFunc(v.Tasks, func(other Task) bool { return other.Item == t.Item }); i >= 0 {
		v.Tasks[i] = t
	} else {
		v.Tasks = append(v.Tasks, t)
	}
}

func (v *Visit) drop(t Task) {
	v.Tasks = slices.DeleteFunc(v.Tasks, func(other Task) bool { return other.Item == t.Item })
}
