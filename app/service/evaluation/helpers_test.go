package evaluation

import (
	"slices"
	"testing"

	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

func parseObject(t *testing.T, json string) *value.Object {
	t.Helper()
	v, err := value.Parse([]byte(json))
	if err != nil {
		t.Fatalf("%v in %s", err, json)
	}
	return v.(*value.Object)
}

// loadWorkflow compiles a workflow of the given steps, which begins at start.
func loadWorkflow(t *testing.T, start, steps string) *workflow.Definition {
	t.Helper()
	def, err := workflow.Load(parseObject(t, `{"inputs": [{"name": "n"}], "start": "`+start+`", "steps": [`+steps+`]}`))
	if err != nil {
		t.Fatal(err)
	}
	return def
}

func evaluationOf(cases ...any) *resource.Evaluation {
	return resource.NewEvaluation(value.NewObject("cases", cases))
}

func parseCase(t *testing.T, json string) *resource.Case {
	t.Helper()
	return evaluationOf(parseObject(t, json)).Cases[0]
}

func wantTexts(t *testing.T, name string, got, want []string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s:\n got %q\nwant %q", name, got, want)
	}
}
