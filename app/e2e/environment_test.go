package e2e

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

const prodOfPrice = "/workflows/price/environments/prod"

func savePrice(c Client, result int) {
	c.T.Helper()
	c.Apply(named("price", fmt.Sprintf(constant, fmt.Sprint(result))))
}

// expectProd checks the result of a run, and the version that prod shows.
func expectProd(m *Server, result, version int) {
	m.T.Helper()
	prod := Must[api.List[api.Environment]](m.Client, "GET", "/workflows/price/environments", "").Items[2]
	Equal(m.T, fmt.Sprint(m.RunForResult("price", `{}`), " ", prod.Version), fmt.Sprint(result, " ", version))
}

func TestProdRunsItsVersionWithOrWithoutAGate(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	setGate := func() { Must[any](m.Client, "PUT", prodOfPrice+"/gate", `{"evaluation": "cheap"}`) }
	savePrice(m.Client, 1)
	savePrice(m.Client, 20)
	m.Apply(evaluation("cheap", "price", "cases: [{name: low, expect: result < 10}]"))
	expectProd(m, 20, 0)
	Must[any](m.Client, "PUT", prodOfPrice, `{"version": 1}`)
	savePrice(m.Client, 30)
	expectProd(m, 1, 1)
	setGate()
	expectProd(m, 1, 1)
	Must[any](m.Client, "DELETE", prodOfPrice+"/gate", "")
	expectProd(m, 1, 1)
	for range 2 {
		Must[any](m.Client, "DELETE", prodOfPrice, "")
		expectProd(m, 30, 0)
	}
	savePrice(m.Client, 40)
	expectProd(m, 40, 0)
	setGate()
	savePrice(m.Client, 50)
	expectProd(m, 40, 4)

	Must[any](m.Client, "PUT", "/workflows/price/environments/dev", `{"version": 5}`)
	Must[any](m.Client, "DELETE", "/workflows/price/environments/dev", "")
	m.Refused(409, "POST", "/workflows/price/runs?environment=dev", "", "no version")
	expectProd(m, 40, 4)
}

func TestAnEditorPromotesOnlyWhatAReviewHasAllowed(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor := invited(m, m.Client, "editor@example.com", "editor")
	savePrice(m.Client, 1)
	savePrice(m.Client, 2)
	Must[any](m.Client, "PUT", prodOfPrice, `{"version": 2}`)
	savePrice(m.Client, 3)
	Must[any](m.Client, "PUT", "/tenant", `{"requireReview": true}`)
	editor.Refused(409, "PUT", prodOfPrice, `{"version": 1}`, "needs a review")
	editor.Refused(409, "PUT", prodOfPrice, `{"version": 3}`, "needs a review")
	editor.Refused(409, "DELETE", prodOfPrice, "", "needs a review")
	for version, approved := range []bool{false, true} {
		savePrice(editor.Client, version+4)
		judge(m, "AgenticWorkflow", "price", version+4, approved)
	}
	expectProd(m, 2, 2)
	savePrice(editor.Client, 6)
	Must[any](editor.Client, "DELETE", prodOfPrice, "")
	expectProd(m, 5, 0)
	Contains(t, Must[api.Version](m.Client, "GET", "/workflows/price/versions/5", "").Diff, "-      value: 2", "+      value: 5")
	Must[any](m.Client, "PUT", prodOfPrice, `{"version": 1}`)
	expectProd(m, 1, 1)
}

func TestTheDefaultModelChangesOnlyOnPurpose(t *testing.T) {
	t.Parallel()
	m, server := Serve(t), NewPeer(t, ModelReply("ok"))
	editor := invited(m, m.Client, "editor@example.com", "editor")
	m.Applyf("{kind: ApiCredential, metadata: {name: key}, spec: {baseUrl: %q, auth: {type: none}}}", server.URL)
	save := func(c Client, name, rest string) {
		t.Helper()
		c.Applyf("{kind: Model, metadata: {name: %s}, spec: {provider: openai, model: id-%[1]s, apiCredential: key, %s}}", name, rest)
	}
	plain, byID := m.Apply("steps: [{id: p, type: prompt, prompt: {prompt: hi}}]"), m.Apply("steps: [{id: p, type: prompt, prompt: {prompt: hi, model: large}}]")
	asks := func(workflow, id string) {
		t.Helper()
		m.RunForResult(workflow, `{}`)
		Contains(t, server.Next().Text, `"model":"`+id+`"`)
	}
	for _, name := range []string{"one", "two", "three", "two"} {
		save(m.Client, name, "default: false")
		asks(plain, "id-one")
	}
	_, marked, _ := strings.Cut(editor.read("GET", "/models", nil), `id="row-one"`)
	Contains(t, marked, ">Default<")
	save(m.Client, "two", "default: true")
	save(m.Client, "three", "default: true")
	asks(plain, "id-three")

	Must[any](m.Client, "PUT", "/tenant", `{"requireReview": true}`)
	editor.Refused(409, "DELETE", "/catalog/Model/three", "", "default model")
	m.Refused(409, "DELETE", "/catalog/Model/three", "", "default model")
	save(editor.Client, "two", "default: true, arguments: {seed: 1}")
	save(editor.Client, "two", "default: true")
	save(editor.Client, "large", "default: true")
	asks(plain, "id-three")
	asks(byID, "large")
	Contains(t, editor.read("GET", "/models/two/versions/4", nil), "the default model, in place of three")
	judge(m, "Model", "two", 4, true)
	Must[any](editor.Client, "DELETE", "/catalog/Model/three", "")
	asks(plain, "id-two")
}

func TestAnEditorCannotGiveAnAliasThatOthersCall(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor := invited(m, m.Client, "editor@example.com", "editor")
	const file = "{kind: AgenticWorkflow, metadata: {name: wipe, alias: %q}, spec: {steps: [{id: v, type: delay, delay: {seconds: 0}}]}}"
	m.Applyf(file, "")
	m.Apply("steps: [{id: a, type: subworkflow, subworkflow: {workflow: helper}}]")
	Must[any](m.Client, "PUT", "/tenant", `{"requireReview": true}`)
	editor.Refused(409, "POST", "/apply", fmt.Sprintf(file, "helper"), "only an admin")
	editor.Refused(409, "POST", "/apply", fmt.Sprintf(file, "unused"), "only an admin")
}

func TestAnEditorMovesNoAliasUnderReview(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor := invited(m, m.Client, "editor@example.com", "editor")
	const file = "{kind: AgenticWorkflow, metadata: {name: %s, alias: %q}, spec: {steps: [{id: v, type: transform, transform: {value: %[1]s}}]}}"
	m.Applyf(file, "right", "pay-eu")
	m.Applyf(file, "wrong", "")
	Must[any](m.Client, "PUT", "/tenant", `{"requireReview": true}`)
	editor.Refused(409, "POST", "/apply", fmt.Sprintf(file, "right", "old"), "only an admin")
	editor.Applyf(file, "right", "pay-eu")
	editor.Applyf(file, "wrong", "pay-eu")
	Contains(t, fmt.Sprint(m.RunForResult("pay-eu", `{}`)), "right")

	editor.Applyf(file, "fresh", "pay-us")
	Contains(t, editor.read("GET", "/workflows/fresh/versions/1", nil), "the alias pay-us")
	editor.Refused(409, "POST", "/apply", fmt.Sprintf(file, "fresh", "pay-uk"), "only an admin")
	m.Applyf(file, "right", "old")
}

func TestAModelStaysWhileAnEarlierVersionCanAskIt(t *testing.T) {
	t.Parallel()
	m, usual, special := Serve(t), NewPeer(t, ModelReply("usual")), NewPeer(t, ModelReply("special"))
	m.Apply(ModelYAML("usual", "openai", usual.URL))
	m.Apply(ModelYAML("special", "openai", special.URL))
	m.Apply(named("price", "steps: [{id: a, type: approval, approval: {}, next: p}, {id: p, type: prompt, prompt: {prompt: hi, model: special}}]"))
	id := m.StartRun("price", `{}`)
	savePrice(m.Client, 2)
	m.Refused(409, "DELETE", "/catalog/Model/special", "", "version 1", "unfinished run")
	m.Decide(m.WaitForApprovals(id, 1)[0], true, "")
	m.WaitForRun(id, run.Completed)
	Equal(t, fmt.Sprint(usual.Count(), special.Count()), "0 1")

	Must[any](m.Client, "PUT", "/workflows/price/environments/dev", `{"version": 1}`)
	m.Refused(409, "DELETE", "/catalog/Model/special", "", "version 1", "environment")
	Must[any](m.Client, "DELETE", "/workflows/price/environments/dev", "")
	Must[any](m.Client, "DELETE", "/catalog/Model/special", "")
}

func TestASaveSaysThatProdHoldsAnotherVersion(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	apply := func(result string) []api.Problem {
		return Must[api.Applied](m.Client, "POST", "/apply", named("price", fmt.Sprintf(constant, result))).Warnings
	}
	savePrice(m.Client, 1)
	Equal(t, len(apply("2")), 0)
	Must[any](m.Client, "PUT", prodOfPrice, `{"version": 2}`)
	Equal(t, len(apply("2")), 0)
	Contains(t, apply("3")[0].Message, `version 3 of "price" won't run`, "prod holds version 2")
	rolledBack := Must[api.SavedWorkflow](m.Client, "POST", "/workflows/price/versions/1/rollback", "")
	Contains(t, rolledBack.Warnings[0].Message, `version 4 of "price" won't run`)
}
