package resource

import (
	"millrace/app/core/field"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// KindWorkflow is the name of the kind whose spec package workflow declares.
const KindWorkflow = "AgenticWorkflow"

var workflowKind = &Kind{
	Name:              KindWorkflow,
	Noun:              "workflow",
	Fields:            workflow.Fields,
	Parse:             parseWorkflow,
	EmptySpec:         func() *value.Object { return value.NewObject("steps", []any{}) },
	AlwaysCurrent:     true,
	Archivable:        true,
	DescribedToModels: true,
	Pages: Pages{
		Path:      "/workflows",
		MenuOrder: 1,
		Singular:  "workflow",
		Plural:    "Agentic Workflows",
		Icon:      "workflow",
		About:     "Graphs of steps that survive restarts and can wait for days.",
		EmptyHint: "Draw one, take one from the gallery, or begin with the example: " +
			"an expense claim that waits for your approval.",
		SummaryHeading: "Triggers",
		HasOwnPage:     true,
		HasCanvas:      true,
	},
}

func parseWorkflow(r *Resource, spec any, check field.Checker) {
	r.Workflow = workflow.Compile(spec, check)
	r.Spec = r.Workflow.Spec
	if r.Description == "" {
		r.Description = value.Printable(r.Workflow.Description)
	}
}
