package resource_test

import (
	"testing"

	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

func modelWith(members string) string {
	return `{"provider": "openai", "model": "small", "apiCredential": "c", ` + members + `}`
}

func TestModelProblems(t *testing.T) {
	testSpecs(t, resource.KindModel, []specTest{
		{modelWith(`"price": {"input": 1, "output": 2}`), ""},
		{modelWith(`"price": {"input": 1}`), "price.output: is required"},
		{modelWith(`"arguments": {"stream": false}`), "arguments.stream: is set by Millrace"},
		{modelWith(`"arguments": {"temperature": "warm"}`), "arguments.temperature: must be a number"},
	})
}

func TestModelsNumericArgumentsBecomeNumbers(t *testing.T) {
	spec := object(t, modelWith(`"arguments": {"temperature": "0.2", "user": "7"}`))
	r, _ := check(resource.KindModel, spec, field.Known{})
	got := value.Encode(resource.NewModel(resource.Stored{Spec: r.Spec}).Arguments)
	if got != `{"temperature":0.2,"user":"7"}` {
		t.Errorf("got %s", got)
	}
}
