package workflow

import "millrace/app/core/field"

// Delay waits on a durable timer.
var Delay = &StepType{
	Name:          "delay",
	Label:         "Delay",
	Icon:          "timer",
	About:         "Waits, from a moment to a year.",
	Fields:        delayFields,
	SummaryFields: []string{"seconds"},
	Queue:         QuickQueue,
	WaitsForTimer: true,
	output:        objectOutput(field.Field{Name: "seconds", Kind: field.Number}),
	waitField:     "seconds",
}

var delayFields = []field.Field{
	{
		Name:     "seconds",
		Kind:     field.Number,
		Required: true,
		Max:      secondsPerYear,
		Template: true,
		Help:     "Say how long to wait.",
	},
}
