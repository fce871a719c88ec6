// Package run decides what a run does next. Advance is the only code that
// routes, retries, times out or cancels; the engine stores what it answers.
//
// The package does no I/O and reads no clock, so any history can be replayed in a test.
package run

import (
	"fmt"
	"slices"
	"time"

	"millrace/app/value"
	"millrace/app/workflow"
)

// Status is where a run or a visit stands.
type Status string

// The statuses.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Waiting   Status = "waiting"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
)

// StatusNames lists the statuses that a run can have.
func StatusNames() []string {
	return []string{string(Queued), string(Running), string(Waiting), string(Completed), string(Failed), string(Cancelled)}
}

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s == Completed || s == Failed || s == Cancelled }

// State is all that Advance needs to know of a run's past. It holds only what
// is still open, so its size doesn't grow as the run goes on.
type State struct {
	Status Status `json:"status"`
	// Visits counts the visits begun, and so numbers them.
	Visits int     `json:"visits,omitempty"`
	Open   []Visit `json:"open,omitempty"`
	// Last is the latest visit that completed. Its output is the default result.
	Last int `json:"last,omitempty"`
	// Stop is set from the moment the run is bound to fail or be cancelled.
	Stop *Stop `json:"stop,omitempty"`
}

// Stop is why a run ends early.
type Stop struct {
	Status Status `json:"status"`
	// Step is the one that failed, if a step did.
	Step    string `json:"step,omitempty"`
	Message string `json:"message"`
}

func (s *Stop) String() string {
	switch {
	case s == nil:
		return ""
	case s.Step == "":
		return s.Message
	default:
		return fmt.Sprintf("Step %q failed: %s", s.Step, s.Message)
	}
}

// Visit is one pass through a step, with all of its attempts.
type Visit struct {
	// Number counts from 1. Rendering the run's result is visit 0.
	Number int       `json:"number"`
	Step   string    `json:"step"`
	Began  time.Time `json:"began"`
	Phase  Phase     `json:"phase"`
	// Since is when the phase began, and Until when its timer fires.
	Since time.Time `json:"since"`
	Until time.Time `json:"until,omitzero"`
	// Try numbers the latest attempt. Repeats counts those that were made again after a crash.
	Try     int `json:"try"`
	Repeats int `json:"repeats,omitempty"`
	// Error is why the latest attempt failed.
	Error string `json:"error,omitempty"`
	// Output is what a sleeping visit will give.
	Output value.JSON `json:"output,omitempty"`

	branch string
}

// Phase is what an open visit is doing.
type Phase string

// The phases.
const (
	Attempting Phase = "attempting"
	BackingOff Phase = "backoff"
	Sleeping   Phase = "sleeping"
	Asking     Phase = "asking"
)

// Attempts counts the attempts that the retry policy counts.
func (v Visit) Attempts() int { return v.Try - v.Repeats }

// Status is Running during an attempt, and Waiting otherwise.
func (v Visit) Status() Status {
	if v.Phase == Attempting {
		return Running
	}
	return Waiting
}

// IsResult reports whether the visit renders the run's result instead of running a step.
func (v Visit) IsResult() bool { return v.Step == workflow.ResultID }

// Ref names an attempt, and the timer or approval that follows from it.
type Ref struct {
	Visit int `json:"visit"`
	Try   int `json:"try"`
}

// Ref names the visit's latest attempt.
func (v Visit) Ref() Ref { return Ref{v.Number, v.Try} }

// Find returns the open visit whose latest attempt is ref, if it is in one of the phases.
// Anything that refers to another is stale.
func (s State) Find(ref Ref, phases ...Phase) (Visit, bool) {
	for _, v := range s.Open {
		if v.Ref() == ref && slices.Contains(phases, v.Phase) {
			return v, true
		}
	}
	return Visit{}, false
}
