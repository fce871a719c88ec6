package e2e

import (
	"fmt"
	"os"
	"testing"

	"millrace/app"
	. "millrace/app/e2e/apptest"
)

func TestTemplatesReadVariablesTheEnvironmentAndTheTime(t *testing.T) {
	t.Parallel()
	m := Serve(t, func(s *app.Settings) { s.TemplateEnv = []string{"PATH", "NEVER_SET"} })
	name := m.Apply(`
variables: {sizes: [1, 2]}
steps:
  - id: v
    type: transform
    transform:
      value:
        - "{{ vars.sizes }}"
        - "{{ env.PATH.length }}"
        - "{{ env.NEVER_SET }}"
        - "{{ trigger }}"
        - "{{ now | date('YYYY') | int > 2000 }}"`)
	Equal(t, m.RunForResult(name, `{}`), fmt.Sprintf(`[[1,2],%d,null,{},true]`, len(os.Getenv("PATH"))))
	m.ApplyRefused(ConstantSpec(`"{{ env.HOME }}"`), "MILLRACE_TEMPLATE_ENV")
}

func TestAMissingValueFailsOnlyAStepThatSendsOrComparesIt(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	source := NewPeer(t, Reply(200, `{"amount": "1,200"}`))
	sink := NewPeer(t)
	afterGet := func(step string) string {
		return m.Applyf(`
start: get
steps:
  - {id: get, type: http, http: {url: "%s"}, next: use, onError: rescue}
  - {id: rescue, type: transform, transform: {value: 1}, next: use}
  - {id: use, %s}`, source.URL, step)
	}
	sending := func(body string) string {
		return afterGet(fmt.Sprintf("type: http, http: {method: POST, url: %q, body: %s}", sink.URL, body))
	}
	comparing := func(left, operatorAndRight string) string {
		return afterGet(fmt.Sprintf("type: condition, condition: {left: %q, %s}", left, operatorAndRight))
	}

	misspelt := sending(`["{{ steps.get.output.body.amout }}"]`)
	m.RunToFailure(misspelt, `{}`, "steps.get.output.body.amout", "has the keys amount", "default")
	m.RunToFailure(comparing("{{ steps.get.output.body.amount }}", "operator: gt, right: 1000"), `{}`, "1,200", "1000")
	m.RunToFailure(comparing("{{ steps.get.output.body.gone }}", "operator: lt, right: 5"), `{}`, "an empty value")
	Equal(t, sink.Count(), 0)

	// A value may be absent if it has a default, if its step didn't run, or if it is the error of a step that passed.
	m.RunToCompletion(sending(`[
      "{{ steps.get.output.body.amout | default(0) }}",
      "{{ steps.rescue.output.a.b }}",
      "{{ steps.get.error }}",
      "{{ steps.get.output.error }}"]`), `{}`)
	Equal(t, sink.Next().Text, `[0,null,null,null]`)

	// A transform only notes it.
	r := m.RunToCompletion(afterGet(`type: transform, transform: {value: "<{{ steps.get.output.body.amout }}>"}`), `{}`)
	Contains(t, m.GetText("/runs/"+r.ID+"/steps/2"), `"output":"<>"`, "amout doesn't exist")
}

func TestAMissingPathIsNamedThroughAConversion(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply("inputs: [{name: o, type: object}]\n" + ConstantSpec(`"{{ inputs.o.y | int + 1 }}"`))
	m.RunToFailure(name, `{"o": {"width": 1}}`, "inputs.o", "width")
}
