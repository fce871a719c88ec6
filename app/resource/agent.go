package resource

import (
	"cmp"

	"millrace/app/field"
	"millrace/app/value"
)

// Agent is a model with instructions.
type Agent struct {
	// Name is what the agent is called in a step's output.
	Name, Instruction, Model string
	Arguments                *value.Object
}

var agentFields = []field.Field{
	{Name: "runtime_name", Form: field.Form{Group: "More options"}, Help: "What the agent is called in a run; by default its name."},
	{Name: "instruction", Form: field.Form{Long: true}, Help: "What the agent is told before each request."},
	{Name: "model", Ref: KindModel, Help: "The Model that answers; by default the one marked default."},
	{Name: "model_arguments", Kind: field.Map, Item: &field.Field{Kind: field.Any}, Form: field.Form{Group: "More options"}, Help: "Arguments to lay over the model's own."},
}

func checkAgent(raw any, check field.Checker) *value.Object {
	spec := check.Object(agentFields, raw, nil)
	checkArguments(spec, "model_arguments", check)
	return spec
}

// NewAgent reads a stored spec.
func NewAgent(s Stored) Agent {
	return Agent{
		Name: cmp.Or(s.Spec.Text("runtime_name"), s.Name), Instruction: s.Spec.Text("instruction"),
		Model: s.Spec.Text("model"), Arguments: s.Spec.Object("model_arguments"),
	}
}
