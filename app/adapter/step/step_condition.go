package step

import (
	"context"

	"millrace/app/core/run"
	"millrace/app/core/value"
)

func executeCondition(_ context.Context, x *execution) (run.Outcome, error) {
	if expression := x.Step.Templates["expression"]; expression != nil {
		x.rendered.Set("expression", x.Step.Block.Get("expression"))
		result, err := expression.Template().Holds(x.scope)
		if err != nil {
			return nil, err
		}
		return x.done(value.NewObject("result", result, "left", nil, "right", nil), run.Branch(result))
	}

	operator := x.Step.Block.Text("operator")
	if operator == "exists" {
		// The step asks whether a path is there, so a missing one is no mistake to point out.
		x.scope.MayLack = func([]string) bool { return true }
	}
	left, err := x.value("left")
	if err != nil {
		return nil, err
	}
	x.rendered.Set("operator", operator)
	right, err := x.value("right")
	if err != nil {
		return nil, err
	}
	result, err := compare(left, operator, right)
	if err != nil {
		return nil, err
	}
	return x.done(value.NewObject("result", result, "left", left, "right", right), run.Branch(result))
}

func compare(left any, operator string, right any) (bool, error) {
	switch operator {
	case "eq":
		return value.Equal(left, right), nil
	case "ne":
		return !value.Equal(left, right), nil
	case "contains":
		return value.Contains(left, right), nil
	case "exists":
		return left != nil, nil
	case "truthy":
		return value.Truthy(left), nil
	}
	order, err := value.Compare(left, right)
	if err != nil {
		return false, err
	}
	switch operator {
	case "gt":
		return order > 0, nil
	case "gte":
		return order >= 0, nil
	case "lt":
		return order < 0, nil
	default: // lte
		return order <= 0, nil
	}
}
