package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestADraftRunsNowhereUntilItIsSaved(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(ConstantSpec("saved"))
	draft := "/workflows/" + name + "/draft"
	Equal(t, Get[api.Draft](m.Client, draft).Changed, false)

	broken := Must[api.Draft](m.Client, "POST", draft, ConstantSpec(`"{{ steps.gone.output }}"`))
	Contains(t, fmt.Sprint(broken.Problems), `no step "gone"`)
	m.Refused(400, "POST", draft+"/save", "", "spec.steps.0.transform.value")
	m.Refused(400, "POST", draft+"/runs", "", "The test did not start")

	m.Post(draft, ConstantSpec("drafted"))
	Equal(t, m.RunForResult(name, `{}`), `"saved"`)
	test := m.WaitForRun(m.StartTestRun(name), run.Completed)
	Equal(t, string(test.Result), `"drafted"`)
	Equal(t, test.Trigger, "test")
	Equal(t, test.Version, 0)

	Equal(t, Must[api.SavedWorkflow](m.Client, "POST", draft+"/save", "").Version, 2)
	Equal(t, m.RunForResult(name, `{}`), `"drafted"`)
	Equal(t, len(List[api.Revision](m.Client, "/workflows/"+name+"/versions")), 2)
}

func TestANewDraftNeverTakesAnothersName(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	taken := m.Apply(ConstantSpec("old"))
	m.Post("/workflows/-/draft", WorkflowYAML(taken, ConstantSpec("new")))
	m.Refused(400, "POST", "/workflows/-/draft/save", "", "is taken")
	m.Post("/workflows/"+taken+"/draft", WorkflowYAML("other", ConstantSpec("new")))
	m.Refused(400, "POST", "/workflows/"+taken+"/draft/save", "", "can't be changed")

	// The tests of a new draft become runs of the workflow that it is saved as.
	m.Post("/workflows/-/draft", WorkflowYAML("fresh", ConstantSpec("new")))
	test := m.StartTestRun("-")
	m.Post("/workflows/-/draft/save", "")
	Equal(t, m.Runs("fresh")[0].ID, test)
	Equal(t, m.RunForResult(taken, `{}`), `"old"`)
}

func TestATestRunSendsOnlyWhatItShowed(t *testing.T) {
	t.Parallel()
	const key = "a-key-of-some-length"
	m := Serve(t)
	peer := NewPeer(t, Reply(503, ""), OK)
	m.SetSecret("KEY", key)
	child := m.Apply(HTTPSpec(`method: PUT, url: "` + peer.URL + `", body: "{{ now }} {{ secret.KEY }}"`))
	errorWorkflow := m.Apply(ConstantSpec("1"))
	name := m.Apply("settings: {errorWorkflow: " + errorWorkflow + "}\n" + oneStepSpec(childStep(child)))

	refused := m.StartTestRun(name)
	m.DecideNext(refused, false)
	m.WaitForFailure(refused, "it was not sent")
	m.Refused(409, "POST", "/runs/"+refused+"/retry", "", "This is a test")

	// The body holds the time, so it would differ if it were rendered again after the approval.
	sent := m.StartTestRun(name)
	approval := m.WaitForApproval(sent)
	Equal(t, peer.Count(), 0)
	shownAt := time.Now().Unix()
	Until(t, "the next second", func() bool { return time.Now().Unix() > shownAt })
	m.Decide(approval, true, "")
	m.WaitForRun(sent, run.Completed)
	for range 2 { // The second attempt doesn't ask again.
		Contains(t, approval.Message, strings.Replace(peer.Next().Text, key, "[secret]", 1))
	}

	// The failed test has started no error workflow, and is not counted.
	Equal(t, len(m.Runs(errorWorkflow)), 0)
	Equal(t, List[api.Tally](m.Client, "/outcomes?periods=1&hours=2")[0].Failed, 0)
}

func TestAStepIsTestedAloneOnTheLastRunsData(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	peer := NewPeer(t, Reply(200, `[1, 2]`))
	const spec = `
inputs: [{name: by, type: number}]
steps:
  - {id: read, type: http, http: {url: "%s"}, next: scale}
  - id: scale
    type: transform
    foreach: "{{ steps.read.output.body }}"
    transform: {value: "{{ %s }}"}
    next: after
  - {id: after, %s}`
	name := m.Applyf(spec, peer.URL, "item + inputs.by", "type: delay, delay: {seconds: 0}")
	testStep := "/workflows/" + name + "/draft/runs?step="
	m.Refused(409, "POST", testStep+"scale", "", "last run has no data")
	m.RunToCompletion(name, `{"by": 10}`)

	// The draft changes the second step, and breaks the third.
	m.Post("/workflows/"+name+"/draft", fmt.Sprintf(spec, peer.URL, "item * inputs.by", "type: http"))
	m.Refused(400, "POST", testStep+"after", "", "url")
	m.Refused(400, "POST", testStep+"scael", "", "scale")
	test := Must[api.Run](m.Client, "POST", testStep+"scale", "")
	Equal(t, m.WaitForResult(test.ID), "[10,20]")
	Equal(t, peer.Count(), 1)
}
