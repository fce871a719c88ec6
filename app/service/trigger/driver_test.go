package trigger

import (
	"slices"
	"testing"

	"millrace/app/core/workflow"
	"millrace/app/service/engine"
)

func TestEveryTriggerThatStartsByItselfHasOneDriver(t *testing.T) {
	for _, trigger := range workflow.TriggerTypes {
		count := 0
		for _, d := range drivers {
			if d.trigger == trigger {
				count++
			}
		}
		if trigger.StartsByItself && count != 1 {
			t.Errorf("%s StartsByItself, so it needs one entry in drivers, and has %d", trigger.Name, count)
		}
		if !trigger.StartsByItself && count != 0 {
			t.Errorf("%s has a driver, so its declaration must set StartsByItself", trigger.Name)
		}
	}
}

func TestEveryDriverIsComplete(t *testing.T) {
	alarms := map[engine.AlarmKind]bool{}
	for i, d := range drivers {
		if !slices.Contains(workflow.TriggerTypes, d.trigger) {
			t.Errorf("driver %d: its trigger must be one of workflow.TriggerTypes", i)
			continue
		}
		if d.follow == nil || d.handle == nil || d.workers < 1 {
			t.Errorf("%s: a driver needs follow, handle and workers", d.trigger.Name)
		}
		if d.alarm == "" || alarms[d.alarm] {
			t.Errorf("%s: a driver needs a kind of alarm of its own", d.trigger.Name)
		}
		alarms[d.alarm] = true
	}
}
