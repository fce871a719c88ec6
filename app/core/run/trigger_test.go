package run_test

import (
	"slices"
	"testing"

	"millrace/app/core/run"
)

func TestEachTriggerIsListedOnce(t *testing.T) {
	for i, trigger := range run.Triggers {
		if slices.Index(run.Triggers, trigger) != i {
			t.Errorf("%q is listed twice; a workflow.TriggerType can't take the name of an undeclared trigger", trigger)
		}
	}
}

func TestTheTriggersOfStoredRunsStayListedInOrder(t *testing.T) {
	stored := []run.Trigger{"manual", "webhook", "schedule", "poll", "chat", "mcp", "subworkflow", "error", "test"}
	listed := slices.DeleteFunc(slices.Clone(run.Triggers), func(trigger run.Trigger) bool {
		return !slices.Contains(stored, trigger)
	})
	if !slices.Equal(listed, stored) {
		t.Errorf("got %q, want %q", listed, stored)
	}
}
