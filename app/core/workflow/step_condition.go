package workflow

import (
	"millrace/app/core/field"
	"millrace/app/core/problem"
)

// Condition branches on an expression, or on a comparison of two values.
var Condition = &StepType{
	Name:          "condition",
	Label:         "Condition",
	Icon:          "split",
	About:         "Goes one of two ways.",
	Fields:        conditionFields,
	SummaryFields: []string{"expression", "left", "operator", "right"},
	Queue:         QuickQueue,
	Pure:          true,
	output: objectOutput(
		field.Field{Name: "result", Kind: field.Bool},
		field.Field{Name: "left", Kind: field.Any},
		field.Field{Name: "right", Kind: field.Any},
	),
	branches: trueOrFalse,
	check:    checkCondition,
}

var conditionFields = []field.Field{
	{
		Name:     "left",
		Kind:     field.Any,
		Template: true,
		Help:     "The value to test.",
		Form:     field.Form{Label: "Value", Applies: field.When("expression", "")},
	},
	{
		Name:    "operator",
		Kind:    field.Choice,
		Default: "eq",
		Options: []string{"eq", "ne", "gt", "gte", "lt", "lte", "contains", "exists", "truthy"},
		Form:    field.Form{Applies: field.When("expression", ""), OptionLabels: operatorLabels},
	},
	{
		Name:     "right",
		Kind:     field.Any,
		Template: true,
		Form:     field.Form{Label: "Compared with", Applies: field.When("expression", "")},
	},
	{
		Name:      "expression",
		Kind:      field.Any,
		Condition: true,
		Help:      "Or a whole condition, in place of the comparison.",
		Form:      field.Form{Example: "inputs.count > 5", Applies: field.When("left", "")},
	},
}

var operatorLabels = map[string]string{
	"eq":     "equals",
	"ne":     "doesn't equal",
	"gt":     "is greater than",
	"gte":    "is at least",
	"lt":     "is less than",
	"lte":    "is at most",
	"truthy": "is true or not empty",
}

func checkCondition(c *compiler, s *Step, at problem.Path) {
	if s.Block.Get("expression") == nil {
		s.Block = s.Block.Without("expression") // A null expression counts as none.
	}
	if !s.Block.Has("left") && !s.Block.Has("expression") {
		c.Errorf(at.Key("left"), "is required, unless there is an expression")
		return
	}
	c.checkExactlyOne(s, at, "expression", "left")
	if s.Block.Has("left") {
		checkComparison(c, s, at)
		return
	}
	if s.Spec.Object("condition").Len() > 1 {
		c.Errorf(at, "has an expression, so its operator and right would be ignored; remove them")
	}
}

func checkComparison(c *compiler, s *Step, at problem.Path) {
	for _, side := range []string{"left", "right"} {
		c.warnOfBarePaths(s.Block.Get(side), at.Key(side), "is compared as plain text")
	}
	operator := s.Block.Text("operator")
	if operator != "exists" && operator != "truthy" {
		if !s.Block.Has("right") {
			c.Errorf(at.Key("right"), "is required by the operator %s; to test one value, use truthy or exists", operator)
		}
		return
	}
	left := s.Templates["left"].Template()
	if left != nil && !left.IsWhole() && !left.IsLiteral() && left.Prefix() == "" {
		c.Warnf(at.Key("left"), "is text around a placeholder, so %s holds whatever the value is; "+
			"to compare, use expression", operator)
	}
}
