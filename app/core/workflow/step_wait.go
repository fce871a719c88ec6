package workflow

import (
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Wait waits for another system to call back.
var Wait = &StepType{
	Name:             "wait",
	Label:            "Callback",
	Icon:             "webhook",
	About:            "Waits for a POST to an address of its own, which an earlier step sends out as run.callbacks.<id>.",
	Fields:           []field.Field{waitTimeoutField("After this, the step fails.")},
	Queue:            QuickQueue,
	WaitsForCallback: true,
	AllowsSensitive:  true,
	output:           objectOutput(field.Field{Name: "body", Kind: field.Any}),
	waitField:        "timeoutSeconds",
	check:            checkWaitTimeout,
}

// waitTimeoutField declares how long a step waits for a callback or a decision.
func waitTimeoutField(help string) field.Field {
	return field.Field{
		Name:     "timeoutSeconds",
		Kind:     field.Number,
		Default:  value.Int(secondsPerDay),
		Min:      0.001,
		Max:      secondsPerYear,
		Template: true,
		Help:     help,
		Form:     field.Form{Label: "Wait at most (seconds)"},
	}
}

// checkWaitTimeout warns of a timeoutSeconds that stands on the step and not in its block, where it was probably meant.
func checkWaitTimeout(c *compiler, s *Step, at problem.Path) {
	if s.Spec.Has("timeoutSeconds") && !s.Spec.Object(s.Type.Name).Has("timeoutSeconds") {
		stepPath := at[:len(at)-1]
		c.Warnf(stepPath.Key("timeoutSeconds"), "doesn't limit the wait; the %s's own timeoutSeconds does", s.Type.Name)
	}
}

// CallbackSteps lists the ids of the steps that wait for a callback.
func (d *Definition) CallbackSteps() []string {
	var ids []string
	for _, s := range d.Steps {
		if s.Type.WaitsForCallback {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// checkCallbackSteps refuses a step that could wait for a callback twice in one run, since it has only one address.
func (c *compiler) checkCallbackSteps() {
	for _, id := range c.def.CallbackSteps() {
		s := c.def.Step(id)
		if s != nil && (s.Repeats() || s.IsOnCycle()) {
			c.Errorf(c.paths[s], "has one address, so it can't repeat or be on a cycle; put it in a subworkflow, and repeat that")
		}
	}
}
