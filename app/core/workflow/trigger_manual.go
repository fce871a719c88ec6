package workflow

import (
	"millrace/app/core/field"
)

// ManualTrigger lets people start a run by hand. It is the only trigger that is on by default.
var ManualTrigger = &TriggerType{
	Name:      "manual",
	Label:     "manual",
	FormLabel: "Run button in this website",
	Fields:    []field.Field{enabledField(true, "Whether people may start a run by hand.")},
	ByHand:    true,
}

// Manual reports whether people may start a run by hand.
func (t Triggers) Manual() bool { return t.Has(ManualTrigger) }
