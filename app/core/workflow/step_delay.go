package workflow

import "millrace/app/core/field"

// Delay waits on a durable timer.
var Delay = &StepType{
	Name: "delay", Label: "Delay", Icon: "timer", Queue: QuickQueue,
	About: "Waits, from a moment to a year.", Gist: []string{"seconds"},
	Fields: []field.Field{
		{Name: "seconds", Kind: field.Number, Required: true, Max: year, Template: true, Help: "Say how long to wait."},
	},
	output: gives(field.Field{Name: "seconds", Kind: field.Number}),
}
