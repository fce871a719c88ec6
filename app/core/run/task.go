package run

import (
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/value"
)

// Part says which item and round some work is for. Each counts from 1, and is 0 for a step that has none.
type Part struct {
	Item  int `json:"item,omitempty"`
	Round int `json:"round,omitempty"`
}

// Task is the work in progress on a visit, or on one of its items. It has one job or one wait at a time.
type Task struct {
	Part
	Stage Stage `json:"stage"`
	Phase Phase `json:"phase"`
	// Try is the number of its latest job.
	Try int `json:"try"`
	// Since is when the phase began, and Until is when its timer fires.
	Since time.Time `json:"since"`
	Until time.Time `json:"until,omitzero"`
	// Attempts is what the retry policy counts.
	Attempts int `json:"attempts,omitempty"`
	// Repeats counts the jobs that were made again after a crash.
	Repeats int `json:"repeats,omitempty"`
	// Kept is set if the round was taken from an earlier run, which has already waited after it.
	Kept bool `json:"kept,omitempty"`
	// Error and Cause say why the latest attempt failed.
	Error string `json:"error,omitempty"`
	Cause Cause  `json:"cause,omitempty"`
	// Refused is set if the step is an approval, and its latest round was refused.
	Refused bool `json:"refused,omitempty"`
	// Output is what a sleeping task will give, or the values that an approval has if it times out.
	Output value.JSON `json:"output,omitempty"`
	// Child is the latest child run that the task has started.
	Child uuid.UUID `json:"child,omitzero"`
	// Unanswered holds the keys of the questions that are open.
	Unanswered []string `json:"unanswered,omitempty"`
	// Paused is set once the work has answered with Pause, so that its later jobs have answers to read.
	Paused bool `json:"paused,omitempty"`
	// TimeoutError is the error of a wait whose time is up. It is kept here while a job looks once more for the callback.
	TimeoutError string `json:"lapse,omitempty"`
	// Entries is the length of the work's journal.
	Entries int `json:"entries,omitempty"`
	// Resumes is set if the same attempt goes on when Child has ended.
	Resumes bool `json:"resumes,omitempty"`
	// Host is the host that holds the workspace. It is set once a job on another host has answered with Moved.
	Host string `json:"host,omitempty"`
	// Throttle is what the task waits for while it is InLine.
	Throttle Throttle `json:"throttle,omitzero"`
	// First is when the work first began, and Used is how much of its timeout the attempt has used up.
	// Both are set only once the work has been suspended for a wait.
	First time.Time     `json:"first,omitzero"`
	Used  time.Duration `json:"used,omitempty"`
}

// Stage is what a worker is asked to do. All stages but Work only read and render, so they can safely be repeated.
type Stage string

// The stages of a task.
const (
	// Plan tests the step's if, renders its foreach, and looks for what an earlier run left to keep.
	Plan Stage = "plan"
	// Work is an attempt at the step itself.
	Work Stage = "work"
	// PartialAttempt appears only in a run's history. It is a job that ended with its attempt suspended for a wait.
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

// The phases of a task.
const (
	Attempting Phase = "attempting" // for a worker to report on its job
	BackingOff Phase = "backoff"    // for the time between two attempts
	Pausing    Phase = "pausing"    // for the time between two rounds
	Sleeping   Phase = "sleeping"   // for the end of a delay
	Asking     Phase = "asking"     // for decisions, or a callback
	Calling    Phase = "calling"    // for a child run
	InLine     Phase = "inLine"     // for its turn at a credential that is limited or paused
)

// Status is Running while the task has a job, and Waiting otherwise.
func (t Task) Status() Status {
	if t.Phase == Attempting {
		return Running
	}
	return Waiting
}

// AwaitsCallback reports whether the task is waiting for a callback.
func (t Task) AwaitsCallback() bool { return slices.Contains(t.Unanswered, CallbackKey) }
