package run

import (
	"slices"

	"github.com/google/uuid"

	"millrace/app/core/resource"
)

// TestRun says what a test is of. The zero value tests a whole draft.
type TestRun struct {
	// Step, if set, is the only one that runs. The others end as they did in the run Sample.
	Step   string    `json:"step,omitempty"`
	Sample uuid.UUID `json:"sample,omitzero"`
	// SampleIDs maps a step's id to the one that it had in the sample, where the two differ.
	SampleIDs map[string]string `json:"sampleIds,omitempty"`
	// Playbook is the version of a playbook's draft, if that is what is tested.
	Playbook int64 `json:"playbook,omitempty"`
	// Case is set in an evaluation.
	Case *Case `json:"case,omitempty"`
}

// Case says which case of an evaluation a run is for.
type Case struct {
	// Result groups the runs of one pass through the evaluation.
	Result uuid.UUID `json:"result"`
	// Version is the evaluation's, and Index the case's place in it.
	Version int64 `json:"version"`
	Index   int   `json:"index"`
	// Path has the ids of the steps that lead down to a child run, and Repetitions which repetition of each did so.
	Path        []string              `json:"above,omitempty"`
	Repetitions []resource.Repetition `json:"turns,omitempty"`
}

// Below returns the case with one more step on its path.
func (c Case) Below(stepID string, repetition resource.Repetition) *Case {
	repetitions := make([]resource.Repetition, len(c.Path)+1) // A stored run may have a Path without them.
	copy(repetitions, c.Repetitions)
	repetitions[len(c.Path)] = repetition
	c.Repetitions = repetitions
	c.Path = append(slices.Clip(c.Path), stepID)
	return &c
}

// forChild returns nil for the child of a real run.
func (t *TestRun) forChild(parent State, start StartChild) *TestRun {
	if t == nil {
		return nil
	}
	if t.Case == nil {
		return &TestRun{}
	}
	var repetition resource.Repetition
	for _, visit := range parent.Open {
		for _, task := range visit.Tasks {
			if task.Child == start.Child.ID {
				repetition = resource.Repetition{Lap: visit.Lap, Item: task.Item, Round: task.Round}
			}
		}
	}
	return &TestRun{Case: t.Case.Below(start.Step, repetition)}
}

// The functions below are all the rules in which a test differs from a real run, outside the work of its jobs.

// MetaForTest returns the Meta with which a test is launched.
func MetaForTest(test TestRun) Meta { return Meta{Test: &test, SkipsStateSave: true} }

// Case returns nil for a run that is no part of an evaluation.
func (m Meta) Case() *Case {
	if m.Test == nil {
		return nil
	}
	return m.Test.Case
}

// ChildTrigger returns the trigger that the run's children are listed under.
func (m Meta) ChildTrigger() Trigger {
	if m.Test != nil {
		return TriggerTest
	}
	return TriggerSubworkflow
}

// TakesSlot reports whether concurrency limits apply. A test neither waits for real runs nor holds them up.
func (m Meta) TakesSlot() bool { return m.Test == nil }

// SkipsWaits reports whether delays and back-offs end at once, as they do in an evaluation.
func (m Meta) SkipsWaits() bool { return m.Case() != nil }

// MayMockModels reports whether the run may never ask the models that its steps name.
func (m Meta) MayMockModels() bool { return m.Case() != nil }

// MayKeepOutputs reports whether some of the run's outputs may come from another run, and so from another version.
func (m Meta) MayKeepOutputs() bool { return m.Earlier != nil || m.Test != nil }

// CountsInCharts reports whether the run's outcome is counted for its workflow.
func (m Meta) CountsInCharts() bool { return m.Inline == nil && m.Test == nil }

// StartsErrorWorkflow reports whether the run's failure starts its error workflow, if it has one.
// Nothing below an error workflow does, since a failing child could then start it again for ever.
func (m Meta) StartsErrorWorkflow() bool { return m.FailedRun == uuid.Nil && m.Test == nil }

// AudienceOf returns who may decide one of the run's approvals. A test's are left to its author. A step that
// names its approvers still asks those: where changes need review, a test would otherwise be a way past them.
func (m Meta) AudienceOf(terms Terms) Audience {
	audience := Audience{Approvers: terms.Approvers, Barred: terms.Barred}
	if m.Test != nil && terms.Approvers == nil && len(m.Starters) > 0 {
		audience.Author = m.Starters[0]
	}
	return audience
}
