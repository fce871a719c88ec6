package workflow

import (
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Wait waits for another system to call back.
var Wait = &StepType{
	Name: "wait", Label: "Callback", Icon: "webhook", Queue: QuickQueue,
	About: "Waits for a POST to an address of its own, which an earlier step sends out as run.callbacks.<id>.",
	Fields: []field.Field{
		{Name: "timeoutSeconds", Kind: field.Number, Default: value.Int(day), Min: 0.001, Max: year, Template: true, Form: field.Form{Label: "Wait at most (seconds)"}, Help: "After this, the step fails."},
	},
	output: gives(field.Field{Name: "body", Kind: field.Any}),
	check:  checkOwnTimeout,
}

func checkOwnTimeout(c *compiler, s *Step, at problem.Path) {
	if s.Spec.Has("timeoutSeconds") && !s.Spec.Object(s.Type.Name).Has("timeoutSeconds") {
		c.Warnf(at[:len(at)-1].Key("timeoutSeconds"), "doesn't limit the wait; the %s's own timeoutSeconds does", s.Type.Name)
	}
}

// Waits lists the ids of the steps that have a callback.
func (d *Definition) Waits() (ids []string) {
	for _, s := range d.Steps {
		if s.Type == Wait {
			ids = append(ids, s.ID)
		}
	}
	return ids
}

// checkWaits holds that a run comes to each at most once, since each has one address.
func (c *compiler) checkWaits() {
	for _, id := range c.def.Waits() {
		if s := c.def.Step(id); s != nil && (s.Repeats() || s.Downstream().Has(s)) {
			c.Errorf(c.paths[s], "has one address, so it can't repeat or be on a cycle; put it in a subworkflow, and repeat that")
		}
	}
}
