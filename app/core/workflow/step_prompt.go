package workflow

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// Prompt asks a model, and gives the reply itself as its output.
var Prompt = &StepType{
	Name:               "prompt",
	Label:              "Prompt",
	Icon:               "message-square",
	About:              "Asks a model, and gives the reply itself.",
	Fields:             slices.Concat(promptFields, modelFields),
	SummaryFields:      []string{"prompt"},
	ArgumentFields:     []string{"agent", "prompt", "attachments", "system", "outputSchema"},
	Queue:              TurnQueue,
	Outward:            true,
	Retryable:          true,
	UsesModel:          true,
	UsesUnnamedSecrets: true,
	output:             promptOutput,
	check:              checkModelFields,
}

var promptFields = []field.Field{
	{
		Name: "agent",
		Ref:  "Agent",
		Help: "The Agent that answers.",
	},
}

func promptOutput(block *value.Object) field.Field {
	if !block.Has("outputSchema") {
		return field.Field{Kind: field.Text}
	}
	return field.FromSchema("", block.Object("outputSchema"))
}
