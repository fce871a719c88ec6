package workflow

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// Prompt asks a model, and gives the reply itself.
var Prompt = &StepType{
	Name: "prompt", Label: "Prompt", Icon: "message-square", Queue: TurnQueue, UsesModel: true,
	About: "Asks a model, and gives the reply itself.", Gist: []string{"prompt"},
	Fields: slices.Concat([]field.Field{{Name: "agent", Ref: "Agent", Help: "The Agent that answers."}}, modelFields),
	output: func(block *value.Object) field.Field {
		if !block.Has("outputSchema") {
			return field.Field{Kind: field.Text}
		}
		return field.FromSchema("", block.Object("outputSchema"))
	},
	check: checkOutputSchema,
}
