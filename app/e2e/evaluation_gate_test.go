package e2e

import (
	"testing"

	"millrace/app/api"
	"millrace/app/core/run"
	. "millrace/app/e2e/apptest"
)

func TestNoWayOfSavingGoesRoundAGate(t *testing.T) {
	t.Parallel()
	const cases = "cases:\n- {name: low, expect: result < 10}"
	m := Serve(t)
	editor := m.AddMember("editor@example.com", "editor")
	operator := m.AddMember("operator@example.com", "operator")
	price := func(result string) string { return WorkflowYAML("price", webhookTrigger+ConstantSpec(result)) }
	m.Apply(price("1") + EvaluationYAML("cheap", "price", cases))
	caller := m.Apply(oneStepSpec("type: tool, tool: {tool: workflow/price}"))
	secret := m.NewWebhookSecret("price")
	expectEveryStartGives := func(want string) {
		t.Helper()
		_, delivered := m.Deliver("price", secret, "{}")
		Equal(t, m.WaitForResult(delivered), want)
		Equal(t, m.RunForResult("price", `{}`), want)
		Equal(t, m.RunForResult(caller, `{}`), want)
	}

	// Without a gate, an editor promotes any version.
	editor.Apply(price("50"))
	editor.Put(priceProd, `{"version": 2}`)
	editor.Apply(price("1"))
	expectEveryStartGives("50")
	editor.Delete(priceProd)
	m.Put(priceGate, `{"evaluation": "cheap"}`)
	expectEveryStartGives("1")

	// With one, no way of making a new version changes what runs.
	editor.Apply(price("60"))
	editor.Post("/workflows/price/versions/2/rollback", "")
	editor.Post("/workflows/price/draft", price("70"))
	editor.Post("/workflows/price/draft/save", "")
	Equal(t, Must[api.Resource](editor.Client, "POST", "/workflows/import", price("80")).Name, "price-2")
	editor.Put("/workflows/price/disable", "")
	editor.Put("/workflows/price/enable", "")
	expectEveryStartGives("1")

	// A version has to pass the evaluation, which can be neither weakened nor removed.
	editor.Refused(409, "PUT", priceProd, `{"version": 6}`, "has not been run")
	expectVerdicts(t, editor.Evaluate("cheap", 0), "result is 70")
	editor.Refused(409, "PUT", priceProd, `{"version": 6}`, "failed on it")
	for _, weaker := range []string{
		"cases:\n- {name: low, expect: result < 100}",
		cases + "\n- {name: any, expect: result}\npassRate: 0.5",
		cases + "\nlive: v",
	} {
		editor.Refused(409, "POST", "/apply", EvaluationYAML("cheap", "price", weaker), "only an admin")
	}
	m.Refused(409, "DELETE", "/catalog/Evaluation/cheap", "", "gate of")
	m.Refused(409, "DELETE", priceProd, "", "remove the gate first")

	// dev has no gate, and is for editors.
	editor.Put(priceDev, `{"version": 6}`)
	operator.Refused(403, "POST", "/workflows/price/runs?environment=dev", "")
	editor.Refused(409, "POST", "/workflows/price/runs?environment=staging", "", "no version")
	started := Must[api.Run](editor.Client, "POST", "/workflows/price/runs?environment=dev", "")
	inDev := m.WaitForRun(started.ID, run.Completed)
	Equal(t, inDev.Environment, "dev")
	Equal(t, string(inDev.Result), "70")

	// A pass counts only for the evaluation as it was then.
	editor.Apply(price("2"))
	expectVerdicts(t, editor.Evaluate("cheap", 7), "passed")
	editor.Apply(EvaluationYAML("cheap", "price", cases+"\n- {name: positive, expect: result > 0}"))
	editor.Refused(409, "PUT", priceProd, `{"version": 7}`, "as it is now")
	editor.Evaluate("cheap", 7)
	expectEveryStartGives("1")
	editor.Put(priceProd, `{"version": 7}`)
	expectEveryStartGives("2")

	// Neither an evaluation nor the removal of the gate makes an unreviewed version run.
	requireReview(m.Client)
	editor.Apply(price("3"))
	editor.Refused(409, "POST", "/evaluations/cheap/results", "", "approved it")
	editor.Refused(409, "PUT", priceDev, `{"version": 8}`, "approved it")
	reviewVersion(m, "AgenticWorkflow", "price", 8, true)
	editor.Apply(price("4"))
	expectEveryStartGives("2")
	m.Delete(priceGate)
	expectEveryStartGives("2")
	editor.Delete(priceProd)
	expectEveryStartGives("3")
	m.Put(priceGate, `{"evaluation": "cheap"}`)
	expectEveryStartGives("3")
}
