package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/workflow"
	. "millrace/app/e2e/apptest"
)

func fencedFile(name, steps string) http.HandlerFunc {
	return ModelReply("Here it is:\n```yaml\nkind: AgenticWorkflow\nmetadata: {name: " + name + "}\nspec:\n  " + steps + "\n```\nGood luck.")
}

func TestAGeneratedWorkflowIsCorrectedAndOnlyProposed(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const generate, wish = "/workflows/-/draft/generate", `{"prompt": "Say hello"}`
	m.Refused(409, "POST", generate, wish, "Add one under Models")
	m.Refused(400, "POST", generate, `{"prompt": " "}`, "Say what")
	model := NewPeer(t, ModelReply("I would rather not."), fencedFile("hello", "steps: [{id: a, type: transform, transform: {valeu: hi}}]"),
		fencedFile("hello", "steps: [{id: a, type: transform, transform: {value: hi}}]"),
		fencedFile("other", "steps: [{id: a, type: transform, transform: {value: ho}}]"))
	m.Apply(ModelYAML("m", "anthropic", model.URL))
	Must[any](m.Client, "PUT", "/secrets/CRM_KEY", `{"value": "never-shown-4410"}`)

	d := Must[api.Draft](m.Client, "POST", generate, wish)
	Equal(t, len(d.Problems), 0)
	first := model.Next().Text
	Contains(t, first, "Say hello", "CRM_KEY", "create-pull-request", "maximumAttempts")
	for _, stepType := range workflow.StepTypes {
		Contains(t, first, "Step type "+stepType.Name)
	}
	Equal(t, strings.Contains(first, "never-shown") || strings.Contains(first, "model-key"), false)
	model.Next()
	Contains(t, model.Next().Text, `unknown field \"valeu\"`)
	m.Refused(404, "GET", "/workflows/hello", "")
	Must[any](m.Client, "POST", "/workflows/-/draft/save", "")

	m.Apply(named("hello", "steps: [{id: a, type: transform, transform: {value: hi}, position: {x: 480, y: 0}}]"))
	d = Must[api.Draft](m.Client, "POST", "/workflows/hello/draft/generate", `{"prompt": "Say ho"}`)
	Contains(t, model.Next().Text, "value: hi")
	Contains(t, d.Proposal.Diff+string(d.Document), "-      value: hi", "+      value: ho", `"name":"hello"`, `"x":480`)
	Equal(t, Must[api.Draft](m.Client, "POST", "/workflows/hello/draft/decline", "").Changed, false)
	Must[any](m.Client, "POST", "/workflows/hello/draft/generate", `{"prompt": "Say ho"}`)
	d = Must[api.Draft](m.Client, "POST", "/workflows/hello/draft/accept", "")
	Equal(t, fmt.Sprint(d.Changed, d.Proposal, m.RunForResult("hello", `{}`)), `true <nil>"hi"`)
}

func TestAModelThatIsNeverRightLeavesItsLastDraft(t *testing.T) {
	t.Parallel()
	m, model := Serve(t), NewPeer(t, ModelReply(""), ModelReply("{kind: ApiCredential}"), fencedFile("w", "steps: [{id: a, type: delay, next: b}]"), ModelReply("Sorry."))
	m.Apply(ModelYAML("m", "openai", model.URL))
	d := Must[api.Draft](m.Client, "POST", "/workflows/-/draft/generate", `{"prompt": "Wait"}`)
	Contains(t, fmt.Sprint(d.Problems), "how long to wait", `no step "b"`)
	Equal(t, model.Count(), 4)
}

func TestTheGeneratorsExampleIsValid(t *testing.T) {
	t.Parallel()
	guide, _ := os.ReadFile(RepoPath("app/service/generator/guide.md"))
	m, model := Serve(t), NewPeer(t, ModelReply(string(guide)))
	m.Apply(ModelYAML("m", "openai", model.URL))
	Must[any](m.Client, "POST", "/workflows/-/draft/generate", `{"prompt": "Repeat the example"}`)
	Equal(t, Must[api.Resource](m.Client, "POST", "/workflows/-/draft/save", "").Name, "answer-a-review")
}

func TestTheModelHearsOnlyOfTheFaultsOfItsOwnFile(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	model := NewPeer(t, fencedFile("w", "steps: [{id: a, type: nap}]"), fencedFile("w", "steps: [{id: a, type: delay, delay: {seconds: 1}}]"))
	m.Apply(ModelYAML("m", "openai", model.URL))
	Must[any](m.Client, "POST", "/workflows/-/draft/generate", `{"prompt": "Wait"}`)
	model.Next()
	_, faults, _ := strings.Cut(model.Next().Text, "That file has these problems")
	Contains(t, faults, "nap")
	Equal(t, strings.Count(faults, `\n- `), 1)
}
