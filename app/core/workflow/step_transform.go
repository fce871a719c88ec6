package workflow

import "millrace/app/core/field"

// Transform builds a value from the run's data.
var Transform = &StepType{
	Name: "transform", Label: "Transform", Icon: "braces", Queue: QuickQueue, Pure: true,
	About: "Builds a value from the data so far.", Gist: []string{"value"},
	Fields: []field.Field{
		{Name: "value", Kind: field.Any, Required: true, Template: true, Form: field.Form{Long: true}, Help: "Give the value that the step produces."},
	},
}
