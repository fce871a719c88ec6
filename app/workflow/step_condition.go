package workflow

import (
	"regexp"

	"millrace/app/field"
	"millrace/app/problem"
)

// Condition branches on an expression, or on a comparison of two values.
var Condition = &StepType{
	Name: "condition", Label: "Condition", Icon: "split", Pace: Quick, Pure: true,
	Fields: []field.Field{
		{Name: "expression", Kind: field.Any, Condition: true, Help: "A condition, such as inputs.count > 5."},
		{Name: "left", Kind: field.Any, Template: true, Help: "Or a value to test."},
		{Name: "operator", Kind: field.Choice, Default: "eq", Help: "How to test it.",
			Options: []string{"eq", "ne", "gt", "gte", "lt", "lte", "contains", "exists", "truthy"}},
		{Name: "right", Kind: field.Any, Template: true, Help: "The value to compare it with."},
	},
	output:   gives(field.Field{Name: "result", Kind: field.Bool}, field.Field{Name: "left", Kind: field.Any}, field.Field{Name: "right", Kind: field.Any}),
	branches: trueOrFalse,
	check:    checkOperands,
}

var barePath = regexp.MustCompile(`^(?:inputs|steps)(?:\.[\w-]+)+$`)

func checkOperands(c *compiler, s *Step, at problem.Path) {
	if s.Block.Get("expression") == nil {
		s.Block = s.Block.Without("expression")
	}
	if c.exactlyOne(s, at, "expression", "left"); !s.Block.Has("left") {
		if s.Block.Has("expression") && s.Spec.Object("condition").Len() > 1 {
			c.Errorf(at, "has an expression, so its operator and right would be ignored; remove them")
		}
		return
	}
	for _, side := range []string{"left", "right"} {
		if text := s.Block.Text(side); barePath.MatchString(text) {
			c.Warnf(at.Key(side), `is compared as plain text; did you mean "{{ %s }}"?`, text)
		}
	}
	operator, left := s.Block.Text("operator"), s.Templates["left"].Template()
	switch {
	case operator != "exists" && operator != "truthy":
		if !s.Block.Has("right") {
			c.Errorf(at.Key("right"), "is required by the operator %s; to test one value, use truthy or exists", operator)
		}
	case left != nil && !left.IsWhole() && !left.IsLiteral() && left.Prefix() == "":
		c.Warnf(at.Key("left"), "is text around a placeholder, so %s holds whatever the value is; to compare, use expression", operator)
	}
}
