package workflow

import (
	"millrace/app/field"
	"millrace/app/problem"
)

// Condition compares two values and branches on the answer.
var Condition = &StepType{
	Name: "condition", Label: "Condition", Icon: "split", Pace: Quick, Branches: true,
	Fields: []field.Field{
		{Name: "left", Kind: field.Any, Required: true, Template: true, Help: "Give the value to test."},
		{Name: "operator", Kind: field.Choice, Default: "eq", Help: "How to test it.",
			Options: []string{"eq", "ne", "gt", "gte", "lt", "lte", "contains", "exists", "truthy"}},
		{Name: "right", Kind: field.Any, Template: true, Help: "The value to compare it with."},
	},
	Output: []field.Field{{Name: "result", Kind: field.Bool}, {Name: "left", Kind: field.Any}, {Name: "right", Kind: field.Any}},
	check:  checkOperands,
}

func checkOperands(s *Step, at problem.Path, problems *problem.List) {
	operator := s.Block.Text("operator")
	if operator != "exists" && operator != "truthy" && s.Block.Has("left") && !s.Block.Has("right") {
		problems.Errorf(at.Key("right"), "is required by the operator %s; to test one value, use truthy or exists", operator)
	}
}
