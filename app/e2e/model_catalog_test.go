package e2e

import (
	"strings"
	"testing"

	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestTheDefaultModelChangesOnlyOnPurpose(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	provider := NewPeer(t, ModelReply("ok"))
	editor := m.AddMember("editor@example.com", "editor")
	m.Applyf("{kind: ApiCredential, metadata: {name: key}, spec: {baseUrl: %q, auth: {type: none}}}", provider.URL)
	saveModel := func(c Client, name, fields string) {
		t.Helper()
		c.Applyf(`
kind: Model
metadata: {name: %[1]s}
spec: {provider: openai, model: id-%[1]s, apiCredential: key, %[2]s}`, name, fields)
	}
	expectAsked := func(workflow, modelID string) {
		t.Helper()
		m.RunToCompletion(workflow, `{}`)
		Contains(t, provider.Next().Text, `"model":"`+modelID+`"`)
	}
	namesNoModel := m.Apply(oneStepSpec("type: prompt, prompt: {prompt: hi}"))
	namesLarge := m.Apply(oneStepSpec("type: prompt, prompt: {prompt: hi, model: large}"))

	// While none is marked, the first Model stays the default.
	for _, name := range []string{"one", "two", "three", "two"} {
		saveModel(m.Client, name, "default: false")
		expectAsked(namesNoModel, "id-one")
	}
	_, fromFirstRow, _ := strings.Cut(editor.Session.Read("/models"), `id="row-one"`)
	Contains(t, fromFirstRow, ">Default<")

	saveModel(m.Client, "two", "default: true")
	saveModel(m.Client, "three", "default: true")
	expectAsked(namesNoModel, "id-three")

	// Under review, neither a deletion nor an unreviewed Model changes which is asked.
	requireReview(m.Client)
	editor.Refused(409, "DELETE", "/catalog/Model/three", "", "default model")
	m.Refused(409, "DELETE", "/catalog/Model/three", "", "default model")
	saveModel(editor.Client, "two", "default: true, arguments: {seed: 1}")
	saveModel(editor.Client, "two", "default: true")
	saveModel(editor.Client, "large", "default: true")
	expectAsked(namesNoModel, "id-three")
	expectAsked(namesLarge, "large")

	Contains(t, editor.Session.Read("/models/two/versions/4"), "the default model, in place of three")
	reviewVersion(m, "Model", "two", 4, true)
	editor.Delete("/catalog/Model/three")
	expectAsked(namesNoModel, "id-two")
}

func TestAModelStaysWhileAnEarlierVersionCanAskIt(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	usual := NewPeer(t, ModelReply("usual"))
	special := NewPeer(t, ModelReply("special"))
	m.Apply(ModelYAML("usual", "openai", usual.URL))
	m.Apply(ModelYAML("special", "openai", special.URL))
	m.Apply(WorkflowYAML("price", `
steps:
  - {id: a, type: approval, approval: {}, next: p}
  - {id: p, type: prompt, prompt: {prompt: hi, model: special}}`))

	id := m.StartRun("price", `{}`)
	SavePrice(m.Client, 2)
	m.Refused(409, "DELETE", "/catalog/Model/special", "", "version 1", "unfinished run")
	m.DecideNext(id, true)
	m.WaitForRun(id, run.Completed)
	Equal(t, usual.Count(), 0)
	Equal(t, special.Count(), 1)

	m.Put(priceDev, `{"version": 1}`)
	m.Refused(409, "DELETE", "/catalog/Model/special", "", "version 1", "environment")
	m.Delete(priceDev)
	m.Delete("/catalog/Model/special")
}
