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
	name := m.Applyf(constant, "saved")
	draft := "/workflows/" + name + "/draft"
	Equal(t, Must[api.Draft](m.Client, "GET", draft, "").Changed, false)
	broken := Must[api.Draft](m.Client, "POST", draft, fmt.Sprintf(constant, `"{{ steps.gone.output }}"`))
	Contains(t, fmt.Sprint(broken.Problems), `no step "gone"`)
	m.Refused(400, "POST", draft+"/save", "", "spec.steps.0.transform.value")
	m.Refused(400, "POST", draft+"/runs", "", "The test did not start")

	Must[api.Draft](m.Client, "POST", draft, fmt.Sprintf(constant, "drafted"))
	Equal(t, m.RunForResult(name, `{}`), `"saved"`)
	test := m.WaitForRun(Must[api.Run](m.Client, "POST", draft+"/runs", "").ID, run.Completed)
	Equal(t, fmt.Sprintf("%s %s %d", test.Result, test.Trigger, test.Version), `"drafted" test 0`)
	Equal(t, Must[api.SavedWorkflow](m.Client, "POST", draft+"/save", "").Version, 2)
	Equal(t, m.RunForResult(name, `{}`), `"drafted"`)
	Equal(t, len(Must[api.List[api.Revision]](m.Client, "GET", "/workflows/"+name+"/versions", "").Items), 2)
}

func TestANewDraftNeverTakesAnothersName(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const file = "kind: AgenticWorkflow\nmetadata: {name: %s}\nspec: {steps: [{id: v, type: transform, transform: {value: new}}]}"
	taken := m.Applyf(constant, "old")
	Must[api.Draft](m.Client, "POST", "/workflows/-/draft", fmt.Sprintf(file, taken))
	m.Refused(400, "POST", "/workflows/-/draft/save", "", "is taken")
	Must[api.Draft](m.Client, "POST", "/workflows/"+taken+"/draft", fmt.Sprintf(file, "other"))
	m.Refused(400, "POST", "/workflows/"+taken+"/draft/save", "", "can't be changed")

	Must[api.Draft](m.Client, "POST", "/workflows/-/draft", fmt.Sprintf(file, "fresh"))
	test := Must[api.Run](m.Client, "POST", "/workflows/-/draft/runs", "")
	Must[api.SavedWorkflow](m.Client, "POST", "/workflows/-/draft/save", "")
	Equal(t, Must[api.List[api.RunSummary]](m.Client, "GET", "/runs?workflow=fresh", "").Items[0].ID, test.ID)
	Equal(t, m.RunForResult(taken, `{}`), `"old"`)
}

func TestASaveOverAnApplyIsRefusedUntilMerged(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const file = "kind: AgenticWorkflow\nmetadata: {name: w, title: %s}\nspec: {steps: [{id: v, type: transform, transform: {value: %s}}]}"
	m.Applyf(file, "One", "old")
	Must[api.Draft](m.Client, "POST", "/workflows/w/draft", fmt.Sprintf(file, "One", "mine"))
	m.Applyf(file, "Two", "old") // A new title makes no version, and must not be lost either.
	m.Refused(409, "POST", "/workflows/w/draft/save", "", "there is a newer version")
	Equal(t, len(Must[api.Draft](m.Client, "POST", "/workflows/w/draft/merge", "").Clashes), 0)
	Equal(t, Must[api.SavedWorkflow](m.Client, "POST", "/workflows/w/draft/save", "").Title, "Two")
	Equal(t, m.RunForResult("w", `{}`), `"mine"`)
}

func TestATestSendsOnlyWhatItShowed(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Reply(503, ""), OK)
	Must[any](m.Client, "PUT", "/secrets/KEY", `{"value": "a-key-of-some-length"}`)
	child := m.Applyf(httpStep, `method: PUT, url: "`+peer.URL+`", body: "{{ now }} {{ secret.KEY }}"`)
	alarm := m.Applyf(constant, "1")
	name := m.Applyf("settings: {errorWorkflow: %s}\nsteps: [{id: c, type: subworkflow, subworkflow: {workflow: %s}}]", alarm, child)

	refused := Must[api.Run](m.Client, "POST", "/workflows/"+name+"/draft/runs", "").ID
	m.Decide(m.WaitForApprovals(refused, 1)[0], false, "")
	Contains(t, *m.WaitForRun(refused, run.Failed).Error, "it was not sent")
	m.Refused(409, "POST", "/runs/"+refused+"/retry", "", "This is a test")

	sent := Must[api.Run](m.Client, "POST", "/workflows/"+name+"/draft/runs", "").ID
	asked := m.WaitForApprovals(sent, 1)[0]
	Equal(t, peer.Count(), 0)
	shownAt := time.Now().Unix()
	Until(t, "the next second", func() bool { return time.Now().Unix() > shownAt })
	m.Decide(asked, true, "")
	m.WaitForRun(sent, run.Completed)
	for range 2 { // The second attempt doesn't ask again.
		Contains(t, asked.Message, strings.Replace(peer.Next().Text, "a-key-of-some-length", "[secret]", 1))
	}
	Equal(t, len(Must[api.List[api.RunSummary]](m.Client, "GET", "/runs?workflow="+alarm, "").Items), 0)
	Equal(t, Must[api.List[api.Tally]](m.Client, "GET", "/outcomes?periods=1&hours=2", "").Items[0].Failed, 0)
}

func TestAStepIsTestedAloneOnTheLastRunsData(t *testing.T) {
	t.Parallel()
	m, peer := Serve(t), NewPeer(t, Reply(200, `[1, 2]`))
	const file = `inputs: [{name: by, type: number}]
steps:
- {id: read, type: http, http: {url: "%s"}, next: scale}
- {id: scale, type: transform, foreach: "{{ steps.read.output.body }}", transform: {value: "{{ item %s inputs.by }}"}, next: after}
- {id: after, type: %s}`
	name := m.Applyf(file, peer.URL, "+", "delay, delay: {seconds: 0}")
	test := "/workflows/" + name + "/draft/runs?step="
	m.Refused(409, "POST", test+"scale", "", "last run has no data")
	m.RunForResult(name, `{"by": 10}`)
	Must[api.Draft](m.Client, "POST", "/workflows/"+name+"/draft", fmt.Sprintf(file, peer.URL, "*", "http"))
	m.Refused(400, "POST", test+"after", "", "url")
	m.Refused(400, "POST", test+"scael", "", "scale")
	Equal(t, string(m.WaitForRun(Must[api.Run](m.Client, "POST", test+"scale", "").ID, run.Completed).Result), "[10,20]")
	Equal(t, peer.Count(), 1)
}

func TestRollbackArchiveAndDelete(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const file = "kind: AgenticWorkflow\nmetadata: {name: inner}\nspec: {steps: [{id: v, type: agent, agent: {name: critic, prompt: %s}}]}"
	m.Applyf(AssistantYAML("http://127.0.0.1:1")+file, "one")
	m.Applyf(file, "two")
	Contains(t, Must[api.Version](m.Client, "GET", "/workflows/inner/versions/2", "").Diff, "-      prompt: one", "+      prompt: two")
	m.Refused(404, "GET", "/workflows/inner/versions/99999999999", "", "Its latest is 2")
	Equal(t, Must[api.SavedWorkflow](m.Client, "POST", "/workflows/inner/versions/1/rollback", "").Version, 3)

	outer := m.Apply("steps: [{id: c, type: subworkflow, subworkflow: {inline: {steps: [{id: d, type: subworkflow, subworkflow: {workflow: inner}}]}}}]")
	m.Refused(409, "PUT", "/workflows/inner/archive", "", outer)
	Must[any](m.Client, "DELETE", "/catalog/Playbook/assistant", "")
	m.Refused(409, "DELETE", "/catalog/Agent/critic", "", "inner")
	m.Refused(409, "DELETE", "/catalog/AgenticWorkflow/inner", "", "Archive it")
	Must[api.Resource](m.Client, "PUT", "/workflows/"+outer+"/archive", "")
	Equal(t, Must[api.Resource](m.Client, "PUT", "/workflows/inner/archive", "").Status, "archived")
	m.Refused(409, "POST", "/workflows/inner/runs", "{}", "is archived")
	m.Refused(409, "PUT", "/workflows/inner/enable", "", "is archived")
	Equal(t, len(Must[api.List[api.Resource]](m.Client, "GET", "/workflows?archived=true&q=INN", "").Items), 1)
	Must[any](m.Client, "DELETE", "/catalog/Agent/critic", "")
	restored := Must[api.Resource](m.Client, "PUT", "/workflows/inner/restore", "")
	Equal(t, fmt.Sprint(restored.Status, restored.Enabled), "activefalse")
}

func TestRunsAreFilteredByTimeAndTrigger(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Applyf(constant, "1")
	first, second := m.WaitForRun(m.StartRun(name, `{}`), run.Completed), m.WaitForRun(m.StartRun(name, `{}`), run.Completed)
	between := second.StartedAt.In(time.FixedZone("", 3600)).Format(time.RFC3339Nano)
	for query, want := range map[string]string{
		"since=" + between: second.ID, "until=" + between: first.ID, "since=1h&trigger=manual": second.ID + first.ID, "until=1h": "", "trigger=webhook": "",
	} {
		got := ""
		for _, r := range Must[api.List[api.RunSummary]](m.Client, "GET", "/runs?"+query, "").Items {
			got += r.ID
		}
		Equal(t, query+" "+got, query+" "+want)
	}
	m.Refused(400, "GET", "/runs?since=yesterday", "", "such as 24h")
	m.Refused(400, "GET", "/runs?trigger=manaul", "", "manual")
	Equal(t, Must[api.List[api.Tally]](m.Client, "GET", "/outcomes?periods=1&hours=2&workflow="+name, "").Items[0].Completed, 2)
}
