// Package run decides what a run does next. Advance is the only code that routes,
// joins, skips, repeats, retries, times out or cancels; the engine stores what it answers.
//
// The package does no I/O and reads no clock, so any history can be replayed in a test.
package run

import (
	"fmt"
	"slices"
	"time"

	"millrace/app/core/journal"
)

// Status is where a run or a visit stands.
type Status string

// The statuses. Only a visit can be skipped.
const (
	Queued    Status = "queued"
	Running   Status = "running"
	Waiting   Status = "waiting"
	Completed Status = "completed"
	Failed    Status = "failed"
	Cancelled Status = "cancelled"
	Skipped   Status = "skipped"
)

// StatusNames lists the statuses that a run can have.
func StatusNames() []string {
	return []string{string(Queued), string(Running), string(Waiting), string(Completed), string(Failed), string(Cancelled)}
}

// Ended reports whether the status is final.
func (s Status) Ended() bool { return s == Completed || s == Failed || s == Cancelled || s == Skipped }

// State is all that Advance needs to know of a run's past. It holds only what is in
// progress or still needed, so its size doesn't grow as the run goes on.
type State struct {
	Status Status `json:"status"`
	// Visits counts all the visits, and so numbers them.
	Visits int `json:"visits,omitempty"`
	// Executions counts the visits that were begun, which is what settings.maxSteps limits.
	// It leaves out the steps that were skipped for their needs or as an else.
	Executions int `json:"executions,omitempty"`
	// Open lists the visits that are in progress.
	Open []*Visit `json:"open,omitempty"`
	// Arrived lists the steps that have been routed to, but wait for the other paths that lead to them.
	Arrived []string `json:"arrived,omitempty"`
	// Laps counts the visits of each step that is on a cycle. Any other has at most one.
	Laps map[string]int `json:"laps,omitempty"`
	// Marks says how steps ended, for as long as a step that needs them is undecided.
	Marks map[string]Mark `json:"marks,omitempty"`
	// Ends lists the completed visits that no completed visit has followed. One of them gives the default result.
	Ends []End `json:"ends,omitempty"`
	// Deadline is when the run times out. It is zero if the run has no timeout.
	Deadline time.Time `json:"deadline,omitzero"`
	// Usage is what the run and its children have spent.
	Usage journal.Usage `json:"usage,omitzero"`
	// RecursiveCalls is kept by a root. It counts the calls that recursive steps below it have open.
	RecursiveCalls int `json:"recursiveCalls,omitempty"`
	// Resumed is set in a retry of an earlier run, where each visit first looks for work to keep.
	Resumed bool `json:"resumed,omitempty"`
	// Reply is set once a step has responded. Later ones don't change it.
	Reply Reply `json:"reply,omitzero"`
	// Stop is set from the moment the run is bound to fail or be cancelled.
	Stop *Stop `json:"stop,omitempty"`
}

// Find returns the task whose latest job is ref, and its visit, if the task is in one of the phases.
// Otherwise the visit is nil, and whatever refers to that job is stale.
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

// Reply says which visit's output answers the request that started a run, and how large that is.
type Reply struct {
	Visit int `json:"visit"`
	Bytes int `json:"bytes"`
}

// End is the latest completed visit on one path through the graph.
type End struct {
	// Index is the step's place in the declared order.
	Index int `json:"index"`
	Visit int `json:"visit"`
}

// Stop is why a run ends early.
type Stop struct {
	Status Status `json:"status"`
	// Step is the one that failed, if a step did.
	Step    string `json:"step,omitempty"`
	Message string `json:"message"`
	Cause   Cause  `json:"cause,omitempty"`
	// Final is set if not even the steps with runWhen: always may run.
	Final bool `json:"final,omitempty"`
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

// reason returns the words that say why the stop kept a step from running.
func (s *Stop) reason() string {
	if s.Status == Cancelled {
		return "the run was cancelled"
	}
	return "the run failed"
}
