package workflow

import (
	"regexp"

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

var barePath = regexp.MustCompile(`^(?:inputs|steps)(?:\.[\w-]+)+$`)

func checkOperands(s *Step, at problem.Path, problems *problem.List) {
	operator := s.Block.Text("operator")
	for _, side := range []string{"left", "right"} {
		if text := s.Block.Text(side); barePath.MatchString(text) {
			problems.Warnf(at.Key(side), "is compared as plain text; did you mean \"{{ %s }}\"?", text)
		}
	}
	if left := s.Templates["left"].Template(); left != nil && !left.IsWhole() && left.Prefix() == "" && !left.IsLiteral() && (operator == "truthy" || operator == "exists") {
		problems.Warnf(at.Key("left"), "is text around a placeholder, not a comparison, so %s holds whatever the value is", operator)
	}
	if operator != "exists" && operator != "truthy" && s.Block.Has("left") && !s.Block.Has("right") {
		problems.Errorf(at.Key("right"), "is required by the operator %s; to test one value, use truthy or exists", operator)
	}
}
