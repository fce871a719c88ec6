package workflow

import "millrace/app/core/field"

// Transform builds a value from the run's data.
var Transform = &StepType{
	Name:            "transform",
	Label:           "Transform",
	Icon:            "braces",
	About:           "Builds a value from the data so far.",
	Fields:          transformFields,
	SummaryFields:   []string{"value"},
	Queue:           QuickQueue,
	Pure:            true,
	AllowsSensitive: true,
}

var transformFields = []field.Field{
	{
		Name:     "value",
		Kind:     field.Any,
		Required: true,
		Template: true,
		Help:     "Give the value that the step produces.",
		Form:     field.Form{Multiline: true},
	},
}
