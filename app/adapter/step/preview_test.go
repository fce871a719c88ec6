package step_test

import (
	"reflect"
	"testing"

	"millrace/app/adapter/secret"
	"millrace/app/adapter/step"
	"millrace/app/core/field"
	"millrace/app/core/value"
)

func TestPreview(t *testing.T) {
	data := step.Data{Inputs: object(t, inputs), Secrets: value.NewObject("KEY", "hunter22")}
	for text, want := range map[string]*step.Preview{
		"plain text":           nil,
		"{{ unclosed":          nil,
		"{{ inputs.n + 1 }}":   {Value: value.Int(6)},
		"key {{ secret.KEY }}": {Value: "key " + secret.Mask},
		"{{ inputs.other }}":   {Missing: "a run to take values from"},
		"{{ steps.b.output }}": {Missing: `a run in which "b" has run`},
		"{{ item }}":           {Missing: "a list with an item in it"},
	} {
		if got := data.Preview(field.Field{}, text); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}
