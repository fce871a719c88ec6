package resource

import (
	"errors"

	"millrace/app/core/field"
	"millrace/app/core/journal"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// The protocols that models are asked in.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// ErrNoModels is the answer to a request for the default model, when the catalog has none at all.
var ErrNoModels = errors.New("the catalog has no Model")

// Model is a language model at some server.
type Model struct {
	Name, Provider, ID, Credential string
	Arguments                      *value.Object
	// Price is nil if it isn't known.
	Price *journal.Price
}

var modelFields = []field.Field{
	{Name: "provider", Kind: field.Choice, Options: []string{OpenAI, Anthropic}, Required: true,
		Form: field.Form{Words: map[string]string{OpenAI: "OpenAI, or a compatible server", Anthropic: "Anthropic"}},
		Help: "Say which protocol its server speaks: openai, as Ollama, llama.cpp, vLLM and most gateways do, or anthropic."},
	{Name: "model", Required: true, Form: field.Form{Label: "Model id"}, Help: "Give the model's id at that server."},
	{Name: "apiCredential", Required: true, Ref: KindCredential, Help: "Name the credential that holds the server's address and key."},
	{Name: "default", Kind: field.Bool, Default: false, Form: field.Form{Label: "Default model"}, Help: "Use this model where none is named. While no model says so, the first one is the default."},
	{Name: "price", Kind: field.Object, Form: field.Form{Label: "Count its cost", Toggle: true}, Help: "A budget in USD needs this.", Fields: []field.Field{
		{Name: "input", Kind: field.Number, Required: true, Max: 1e5, Form: field.Form{Label: "USD per million input tokens"}, Help: "Give the price of what is sent."},
		{Name: "output", Kind: field.Number, Required: true, Max: 1e5, Form: field.Form{Label: "USD per million output tokens"}, Help: "Give the price of what is answered."},
	}},
	{Name: "arguments", Kind: field.Map, Item: &field.Field{Kind: field.Any}, Help: "Members to add to each request, such as temperature."},
}

func checkModel(raw any, check field.Checker) *value.Object {
	spec := check.Object(modelFields, raw, nil)
	checkArguments(spec, "arguments", check)
	return spec
}

func checkArguments(spec *value.Object, name string, check field.Checker) {
	for _, key := range []string{"model", "messages", "system", "stream", "tools", "n"} {
		if spec.Object(name).Has(key) {
			check.Errorf(problem.Path{name, key}, "is set by Millrace; remove it")
		}
	}
	// Typed into a form, these would be texts, which providers refuse.
	for _, key := range []string{"temperature", "top_p", "top_k", "seed", "max_tokens", "max_completion_tokens", "frequency_penalty", "presence_penalty"} {
		if text, ok := spec.Object(name).Get(key).(string); ok {
			number, err := field.Field{Kind: field.Number}.Convert(text)
			if spec.Object(name).Set(key, number); err != nil || number == nil {
				check.Errorf(problem.Path{name, key}, "must be a number, such as 0.2")
			}
		}
	}
}

// NewModel reads a stored spec.
func NewModel(s Stored) Model {
	m := Model{Name: s.Name, Provider: s.Spec.Text("provider"), ID: s.Spec.Text("model"), Credential: s.Spec.Text("apiCredential"), Arguments: s.Spec.Object("arguments")}
	if price := s.Spec.Object("price"); price != nil {
		m.Price = &journal.Price{Input: price.Float("input"), Output: price.Float("output")}
	}
	return m
}
