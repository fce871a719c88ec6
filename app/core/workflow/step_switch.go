package workflow

import (
	"slices"

	"millrace/app/core/field"
	"millrace/app/core/value"
)

// Switch takes the branch of the first case that equals a value.
var Switch = &StepType{
	Name:          "switch",
	Label:         "Switch",
	Icon:          "git-fork",
	About:         "Goes the way of the case that matches a value.",
	Fields:        switchFields,
	SummaryFields: []string{"value"},
	Queue:         QuickQueue,
	Pure:          true,
	HasCases:      true,
	output:        objectOutput(field.Field{Name: "branch"}),
	branches:      func(s *Step) []string { return append(s.Cases(), DefaultCase) },
}

var switchFields = []field.Field{
	{
		Name:     "value",
		Kind:     field.Any,
		Required: true,
		Template: true,
		Help:     "Give the value to match.",
	},
	{
		Name: "cases",
		Kind: field.List,
		Item: &field.Field{},
		Help: "The labels to match it with. Each is a way out of the step.",
	},
}

// Cases lists a switch's labels, in the order in which they are tried. Without a cases field, they are the keys of onCase.
func (s *Step) Cases() []string {
	labels := s.Block.Texts("cases")
	if !s.Block.Has("cases") {
		labels = s.Spec.Object(string(OnCase)).Keys()
	}
	return slices.DeleteFunc(labels, func(label string) bool { return label == DefaultCase })
}

// blockWithCases returns a switch's block with its cases listed, so that it means the same without its routes.
func (s *Step) blockWithCases() *value.Object {
	return value.NewObject("value", s.Block.Get("value"), "cases", value.List(s.Cases()))
}
