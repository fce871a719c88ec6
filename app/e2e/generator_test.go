package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/workflow"
	. "millrace/app/e2e/apptest"
)

// generateNew is where a model is asked for a new workflow.
const generateNew = "/workflows/-/draft/generate"

func TestAGeneratedWorkflowIsCorrectedAndOnlyProposed(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	m.Refused(409, "POST", generateNew, `{"prompt": "Say hello"}`, "Add one under Models")
	m.Refused(400, "POST", generateNew, `{"prompt": " "}`, "Say what")

	model := NewPeer(t,
		ModelReply("I would rather not."),
		WorkflowReply("hello", oneStepSpec("type: transform, transform: {valeu: hi}")),
		WorkflowReply("hello", oneStepSpec("type: transform, transform: {value: hi}")),
		WorkflowReply("other", oneStepSpec("type: transform, transform: {value: ho}")),
	)
	m.Apply(ModelYAML("m", "anthropic", model.URL))
	m.SetSecret("CRM_KEY", "never-shown-4410")

	// The model is told of its mistakes until the file is valid.
	generated := Must[api.Draft](m.Client, "POST", generateNew, `{"prompt": "Say hello"}`)
	Equal(t, len(generated.Problems), 0)
	instructions := model.Next().Text
	Contains(t, instructions, "Say hello", "CRM_KEY", "create-pull-request", "maximumAttempts")
	for _, stepType := range workflow.StepTypes {
		Contains(t, instructions, "Step type "+stepType.Name)
	}
	NotContains(t, instructions, "never-shown", "model-key")
	model.Skip(1)
	Contains(t, model.Next().Text, `unknown field \"valeu\"`)
	m.Refused(404, "GET", "/workflows/hello", "")
	m.Post("/workflows/-/draft/save", "")

	// A change to a workflow keeps its name and the positions of its steps.
	const draft, change = "/workflows/hello/draft", `{"prompt": "Say ho"}`
	m.Apply(WorkflowYAML("hello", oneStepSpec("type: transform, transform: {value: hi}, position: {x: 480, y: 0}")))
	proposed := Must[api.Draft](m.Client, "POST", draft+"/generate", change)
	Contains(t, model.Next().Text, "value: hi")
	Contains(t, proposed.Proposal.Diff, "-      value: hi", "+      value: ho")
	Contains(t, string(proposed.Document), `"name":"hello"`, `"x":480`)
	Equal(t, Must[api.Draft](m.Client, "POST", draft+"/decline", "").Changed, false)

	m.Post(draft+"/generate", change)
	accepted := Must[api.Draft](m.Client, "POST", draft+"/accept", "")
	Equal(t, accepted.Changed, true)
	Equal(t, accepted.Proposal, nil)
	Equal(t, m.RunForResult("hello", `{}`), `"hi"`)
}

func TestAModelThatIsNeverRightLeavesItsLastDraft(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	model := NewPeer(t,
		ModelReply(""),
		ModelReply("{kind: ApiCredential}"),
		WorkflowReply("w", oneStepSpec("type: delay, next: b")),
		ModelReply("Sorry."),
	)
	m.Apply(ModelYAML("m", "openai", model.URL))
	draft := Must[api.Draft](m.Client, "POST", generateNew, `{"prompt": "Wait"}`)
	Contains(t, fmt.Sprint(draft.Problems), "how long to wait", `no step "b"`)
	Equal(t, model.Count(), 4)
}

func TestTheGeneratorsExampleIsValid(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile(RepoPath("app/service/generator/guide.md"))
	NoError(t, err)
	m := Serve(t)
	model := NewPeer(t, ModelReply(string(guide)))
	m.Apply(ModelYAML("m", "openai", model.URL))
	m.Post(generateNew, `{"prompt": "Repeat the example"}`)
	Equal(t, Must[api.Resource](m.Client, "POST", "/workflows/-/draft/save", "").Name, "answer-a-review")
}

func TestTheModelIsToldOnlyTheProblemsOfItsOwnFile(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	model := NewPeer(t,
		WorkflowReply("w", oneStepSpec("type: nap")),
		WorkflowReply("w", oneStepSpec("type: delay, delay: {seconds: 1}")),
	)
	m.Apply(ModelYAML("m", "openai", model.URL))
	m.Post(generateNew, `{"prompt": "Wait"}`)

	model.Skip(1)
	_, problems, _ := strings.Cut(model.Next().Text, "That file has these problems")
	Contains(t, problems, "nap")
	Equal(t, strings.Count(problems, `\n- `), 1)
}
