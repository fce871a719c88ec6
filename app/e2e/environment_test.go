package e2e

import (
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// These are paths of the workflow that SavePrice saves.
const (
	priceDev  = "/workflows/price/environments/dev"
	priceProd = "/workflows/price/environments/prod"
	priceGate = priceProd + "/gate"
)

func TestProdRunsItsVersionWithOrWithoutAGate(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	SavePrice(m.Client, 1)
	SavePrice(m.Client, 20)
	m.Apply(EvaluationYAML("cheap", "price", "cases: [{name: low, expect: result < 10}]"))
	ExpectProdPrice(m, 20, 0)

	// Once prod holds a version, neither a save nor a gate moves it.
	m.Put(priceProd, `{"version": 1}`)
	SavePrice(m.Client, 30)
	ExpectProdPrice(m, 1, 1)
	m.Put(priceGate, `{"evaluation": "cheap"}`)
	ExpectProdPrice(m, 1, 1)
	m.Delete(priceGate)
	ExpectProdPrice(m, 1, 1)

	// When it is cleared, it follows the latest version again. Clearing it twice does no harm.
	for range 2 {
		m.Delete(priceProd)
		ExpectProdPrice(m, 30, 0)
	}
	SavePrice(m.Client, 40)
	ExpectProdPrice(m, 40, 0)

	// A gate makes it hold the version that runs at that moment.
	m.Put(priceGate, `{"evaluation": "cheap"}`)
	SavePrice(m.Client, 50)
	ExpectProdPrice(m, 40, 4)

	m.Put(priceDev, `{"version": 5}`)
	m.Delete(priceDev)
	m.Refused(409, "POST", "/workflows/price/runs?environment=dev", "", "no version")
	ExpectProdPrice(m, 40, 4)
}

func TestAnEditorPromotesOnlyWhatAReviewHasAllowed(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	editor := m.AddMember("editor@example.com", "editor")
	SavePrice(m.Client, 1)
	SavePrice(m.Client, 2)
	m.Put(priceProd, `{"version": 2}`)
	SavePrice(m.Client, 3)
	requireReview(m.Client)
	editor.Refused(409, "PUT", priceProd, `{"version": 1}`, "needs a review")
	editor.Refused(409, "PUT", priceProd, `{"version": 3}`, "needs a review")
	editor.Refused(409, "DELETE", priceProd, "", "needs a review")

	SavePrice(editor.Client, 4)
	reviewVersion(m, "AgenticWorkflow", "price", 4, false)
	SavePrice(editor.Client, 5)
	reviewVersion(m, "AgenticWorkflow", "price", 5, true)
	ExpectProdPrice(m, 2, 2)

	SavePrice(editor.Client, 6)
	editor.Delete(priceProd)
	ExpectProdPrice(m, 5, 0)
	Contains(t, Get[api.Version](m.Client, "/workflows/price/versions/5").Diff, "-      value: 2", "+      value: 5")

	// An admin needs no review.
	m.Put(priceProd, `{"version": 1}`)
	ExpectProdPrice(m, 1, 1)
}

func TestASaveSaysThatProdHoldsAnotherVersion(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	warningsOfSaving := func(result string) []api.Problem {
		return Must[api.Applied](m.Client, "POST", "/apply", WorkflowYAML("price", ConstantSpec(result))).Warnings
	}
	SavePrice(m.Client, 1)
	Equal(t, len(warningsOfSaving("2")), 0)
	m.Put(priceProd, `{"version": 2}`)
	Equal(t, len(warningsOfSaving("2")), 0)
	Contains(t, warningsOfSaving("3")[0].Message, `version 3 of "price" won't run`, "prod holds version 2")

	rolledBack := Must[api.SavedWorkflow](m.Client, "POST", "/workflows/price/versions/1/rollback", "")
	Contains(t, rolledBack.Warnings[0].Message, `version 4 of "price" won't run`)
}
