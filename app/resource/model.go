package resource

import (
	"millrace/app/field"
	"millrace/app/problem"
	"millrace/app/value"
)

// Model is a model at a server that speaks OpenAI's Chat Completions.
type Model struct {
	Name, ID, Credential string
	Arguments            *value.Object
}

var modelFields = []field.Field{
	{Name: "provider", Kind: field.Choice, Options: []string{"openai"}, Required: true, Help: "Use openai for any server that speaks Chat Completions."},
	{Name: "model", Required: true, Form: field.Form{Label: "Model id"}, Help: "Give the model's id at that server."},
	{Name: "apiCredential", Required: true, Ref: KindCredential, Help: "Name the credential that holds the server's address and key."},
	{Name: "arguments", Kind: field.Map, Item: &field.Field{Kind: field.Any}, Help: "Members to add to each request, such as temperature."},
	{Name: "default", Kind: field.Bool, Default: false, Form: field.Form{Label: "Default model"}, Help: "Use this model where none is named."},
}

func checkModel(raw any, check field.Checker) *value.Object {
	spec := check.Object(modelFields, raw, nil)
	checkArguments(spec, "arguments", check)
	return spec
}

func checkArguments(spec *value.Object, name string, check field.Checker) {
	for _, key := range []string{"model", "messages", "stream"} {
		if spec.Object(name).Has(key) {
			check.Errorf(problem.Path{name, key}, "is set by Millrace; remove it")
		}
	}
}

// NewModel reads a stored spec.
func NewModel(s Stored) Model {
	return Model{Name: s.Name, ID: s.Spec.Text("model"), Credential: s.Spec.Text("apiCredential"), Arguments: s.Spec.Object("arguments")}
}
