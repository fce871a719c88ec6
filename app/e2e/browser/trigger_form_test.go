package browser

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	. "millrace/app/e2e/apptest"
)

const claimSpec = `
triggers: {form: {enabled: true, access: public}}
inputs:
  - {name: name, label: Your name, required: true}
  - {name: amount, label: Amount in euros, type: number, required: true}
  - {name: kind, label: Kind of expense, type: dropdown, options: [Travel, Meals], default: Travel}
  - {name: receipt, label: Receipt, type: file, required: true, description: A photo or a PDF}
  - {name: note, label: Anything else, type: text}
steps:
  - id: thank
    type: respond
    respond: {body: "# Thanks, {{ inputs.name }}\n\nWe have **{{ inputs.receipt.name }}**, for {{ inputs.amount }} euros."}
result: "{{ inputs.receipt.size }}"`

func TestBrowserAStrangerFillsInAPublicFormWithAFile(t *testing.T) {
	m := Serve(t)
	b := NewBrowser(t)
	name := m.Apply(claimSpec)
	receipt := filepath.Join(t.TempDir(), "taxi.txt")
	NoError(t, os.WriteFile(receipt, []byte("To the station"), 0o600))

	b.UsePhoneViewport()
	b.Open(m.URL + "/forms/default/default/" + name)
	b.CheckAccessibility("a public form")
	b.Type("input.name", "Ada")
	b.Type("input.amount", "twelve")
	b.Do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{receipt}))
	b.Click("Send")

	b.ExpectText("form", "must be a number", "taxi.txt")
	b.ExpectValue("field-input.name", "Ada")
	b.ExpectFocus("[aria-invalid=true]")
	b.SetColorScheme("dark")
	b.CheckAccessibility("a public form with a mistake")
	b.Fill("field-input.amount", "12")
	b.Click("Send")

	b.ExpectText(".markdown", "Thanks, Ada", "We have taxi.txt, for 12 euros.")
	b.CheckAccessibility("the answer to a public form")
	b.Reload()
	b.ExpectText(".markdown strong", "taxi.txt")
	runs := m.Runs(name)
	Equal(t, len(runs), 1)
	Equal(t, m.WaitForResult(runs[0].ID), "14")
}
