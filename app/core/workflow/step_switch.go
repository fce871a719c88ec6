package workflow

import (
	"slices"

	"millrace/app/core/field"
)

// Switch goes the way of the first case that equals a value.
var Switch = &StepType{
	Name: "switch", Label: "Switch", Icon: "git-fork", Queue: QuickQueue, Pure: true,
	About: "Goes the way of the case that matches a value.", Gist: []string{"value"},
	Fields: []field.Field{
		{Name: "value", Kind: field.Any, Required: true, Template: true, Help: "Give the value to match."},
		{Name: "cases", Kind: field.List, Item: &field.Field{}, Help: "The labels to match it with. Each is a way out of the step."},
	},
	output:   gives(field.Field{Name: "branch"}),
	branches: func(s *Step) []string { return append(s.Cases(), DefaultCase) },
}

// Cases lists a switch's labels, in the order in which they are tried.
func (s *Step) Cases() []string {
	labels := s.Block.Texts("cases")
	if !s.Block.Has("cases") {
		labels = s.Spec.Object(string(OnCase)).Keys()
	}
	return slices.DeleteFunc(labels, func(label string) bool { return label == DefaultCase })
}
