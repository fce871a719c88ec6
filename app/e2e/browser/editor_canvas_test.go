package browser

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"millrace/app/api"
	"millrace/app/core/workflow"
	. "millrace/app/e2e/apptest"
)

const twoSteps = `steps:
- {id: fare, type: transform, transform: {value: 8202522731445525542}, next: total}
- {id: total, type: transform, transform: {value: "fare: {{ steps.fare.output }}"}}`

func editing(t *testing.T, format string, args ...any) (m *Server, b *Browser, workflow string) {
	m, b = signedIn(t)
	workflow = m.Applyf(format, args...)
	b.Go(m.URL + "/workflows/" + workflow + "/edit")
	return m, b, workflow
}

// middleOf is a point on an edge.
func middleOf(b *Browser, from, to string) (p Point) {
	b.At("#node-" + to + " a")
	_, _ = fmt.Sscan(b.Eval(fmt.Sprintf(`(g => { const p = new DOMPoint(g.dataset.x, g.dataset.y).matrixTransform(g.getScreenCTM()); return p.x + " " + p.y })
		(document.querySelector(".edge[data-from=%s][data-to=%s]"))`, from, to)), &p.X, &p.Y)
	return p
}

func edges(b *Browser, want string) {
	b.Wait(`[...document.querySelectorAll(".edge")].map(({dataset: d}) => d.from + ">" + d.to).sort().join(" ") === %q`, want)
}

func saved(b *Browser, words string) {
	b.Click("Save")
	b.See("main .notice", words)
}

func TestBrowserConnectsMovesUndoesAndRedoes(t *testing.T) {
	m, b, name := editing(t, twoSteps)
	const plain = "(start)>fare fare>total"
	from := b.At("#node-fare [data-exit=onError]")
	b.Drag(from, Point{X: from.X + 60, Y: from.Y + 170})
	b.Click("Delay")
	b.Fill("set-delay.seconds", "0")
	edges(b, "(start)>fare fare>delay fare>total")
	b.Drag(b.At("#node-delay [data-exit=next]"), b.At("#node-total a"))
	const joined = "(start)>fare delay>total fare>delay fare>total"
	edges(b, joined)

	place := `document.querySelector("#node-total").getAttribute("y")`
	before, at := b.Eval(place), b.At("#node-total a")
	b.Drag(at, Point{X: at.X, Y: at.Y - 150})
	b.Wait("%s < %s - 100", place, before)
	b.Do(chromedp.Reload())
	b.Wait("%s < %s - 100", place, before)

	b.Click("Undo")
	b.Wait("%s === %q", place, before)
	for range 3 {
		b.Keys("z", kb.ModifierCtrl)
	}
	edges(b, plain)
	b.Count("#tool-undo[aria-disabled=true]", 1)
	b.Keys("z", kb.ModifierCtrl, kb.ModifierShift)
	b.Click("Redo")
	b.Click("Redo")
	edges(b, joined)

	b.Hover(middleOf(b, "delay", "total"))
	b.Click("Remove this connection")
	edges(b, "(start)>fare fare>delay fare>total")
	b.Count("#tool-redo[aria-disabled=true]", 1)
	saved(b, "version 2")
	Contains(t, spec(m, name), `"onError":"delay"`, `"delay":{"seconds":0}`, `"position"`)
	Equal(t, m.RunForResult(name, `{}`), `"fare: 8202522731445525542"`)
}

func TestBrowserRenamesDuplicatesAndDeletes(t *testing.T) {
	m, b, name := editing(t, twoSteps)
	b.ClickOn("#node-fare a")
	b.Fill("rename-", "total")
	b.See("#step-identity", "Another step already has")
	b.Fill("set-name", "Fare")
	b.See("#node-fare", "Fare")
	b.See("#step-identity", "Another step already has")
	b.Fill("rename-", "total_fare")
	edges(b, "(start)>total_fare total_fare>total")
	b.Keys(kb.Escape + kb.Escape)
	b.Count("#panel", 0)

	first, last := b.At("#node-total_fare a"), b.At("#node-total a")
	b.Drag(Point{X: first.X, Y: first.Y - 120}, Point{X: last.X, Y: last.Y + 120}, kb.ModifierShift)
	b.Count("graph-node[data-selected]", 2)
	b.Keys("cv", kb.ModifierCtrl)
	edges(b, "(start)>total_fare total_fare>total total_fare_2>total_2")
	b.ClickOn("#node-total_2 a")
	b.Holds("set-transform.value", "fare: {{ steps.total_fare_2.output }}")
	b.ClickOn("#node-total_fare_2 a", kb.ModifierShift)
	b.Keys(kb.Delete)
	b.Count("graph-node", 3)
	saved(b, "version 2")
	Contains(t, spec(m, name), `"fare: {{ steps.total_fare.output }}"`)
	Equal(t, m.RunForResult(name, `{}`), `"fare: 8202522731445525542"`)
}

func TestBrowserEditsImportedFiles(t *testing.T) {
	m, b := signedIn(t)
	for _, file := range []struct{ name, text, workflow, format, edges, exported string }{
		{"rate.goagents.json", `{"name": "Rate", "steps": [
			{"id": "first", "type": "transform", "config": {"value": 12345678901234567890}},
			{"id": "big", "type": "condition", "depends_on": ["first"], "config": {"expression": "{{steps.first.output}} > 5"}},
			{"id": "side", "type": "transform", "branch_deps": [{"step_id": "big", "branch": "false"}], "config": {"value": "low"}},
			{"id": "last", "type": "transform", "branch_deps": [{"step_id": "big", "branch": "true"}], "config": {"value": "high"}}]}`,
			"rate", "goagents", "(start)>first big>last big>side first>big", `"depends_on": [`},
		{"greet.yaml", "tasks:\n  first: {uses: transform, value: 1}\n  big: {uses: transform, value: 2, if: 'true'}\n" +
			"  side: {else_of: big, uses: transform, value: 3}\n  last: {needs: [big], uses: transform, value: high}",
			"greet", "tasks", "(start)>first big>last big>side first>big", "else_of: big"},
	} {
		b.Go(m.URL + "/workflows")
		choose(t, b, file.name, file.text)
		b.Click("Import as new")
		b.Click("Edit")
		edges(b, file.edges)
		b.Wait(`[...document.querySelectorAll("graph-node")].map(n => n.getBoundingClientRect()).every((a, i, all) =>
			all.slice(0, i).every(b => a.left >= b.right || b.left >= a.right || a.top >= b.bottom || b.top >= a.bottom))`)
		for _, step := range []string{"first", "big", "side", "last"} {
			b.ClickOn("#node-" + step + " a")
			b.Holds("rename-", step)
		}
		b.Click("Settings")
		saved(b, "still version 1")

		b.Click("Edit")
		b.ClickOn("#node-last [data-exit=next]")
		b.Click("Transform")
		name(b, "Shout", "shout")
		b.Fill("set-transform.value", "{{ steps.last.output | upper }}")
		saved(b, "version 2")
		Equal(t, m.RunForResult(file.workflow, `{}`), `"HIGH"`)
		status, exported := m.Call("GET", "/workflows/"+file.workflow+"/export?format="+file.format, "")
		Equal(t, status, 200)
		Contains(t, exported, file.exported, "shout")
	}
}

func TestBrowserKeepsSourceAndCanvasInStep(t *testing.T) {
	m, b, name := editing(t, twoSteps)
	b.Click("Source")
	b.Wait(`document.querySelector("#rewrite-").value.includes("value: 8202522731445525542")`)
	b.ClickOn(".line-numbers + textarea")
	b.Keys(kb.End, kb.ModifierCtrl)
	b.Keys("    - id: [nap")
	b.See("#source-problems", "last text that could be drawn", "not valid YAML")
	b.Click("Save")
	b.See("#wizard-notices", "Nothing was saved")
	b.Do(chromedp.Reload())
	b.Wait(`document.querySelector("#rewrite-").value.endsWith("id: [nap")`)

	b.ClickOn(".line-numbers + textarea")
	b.Keys(kb.End, kb.ModifierCtrl)
	b.Keys(strings.Repeat(kb.Backspace, 4) + "nap\n      type: delay\n")
	b.Count("#node-nap[data-tone=bad]", 1)
	b.See("#source-problems", "Seconds is required")
	b.Keys("      delay: {seconds: 0}")
	b.Count("#node-nap[data-tone=bad]", 0)
	b.Drag(b.At("#node-nap [data-exit=next]"), b.At("#node-total a"))
	b.Wait(`/seconds: 0\s+next: total/.test(document.querySelector("#rewrite-").value)`)
	saved(b, "version 2")
	Contains(t, spec(m, name), `{"id":"nap","type":"delay","delay":{"seconds":0},"next":"total"}`)
}

func TestBrowserTestsAskBeforeTheySend(t *testing.T) {
	peer := NewPeer(t, Reply(200, `{"order": 77}`))
	m, b, name := editing(t, `inputs: [{name: who, required: true}]
steps:
- {id: find, type: http, http: {url: "%[1]s/find"}, next: pay}
- {id: pay, type: http, http: {method: POST, url: "%[1]s/pay", body: "{{ inputs.who }} {{ steps.find.output.body.order }}"}}`, peer.URL)
	b.Click("Test")
	b.Click("Test workflow")
	b.See(".test-form", "is required")
	b.Type("input.who", "north")
	b.Click("Test workflow")
	b.See("#drawer .approval", "about to send", "POST", "north 77")
	Equal(t, peer.Next().URL.Path, "/find")
	b.Count("#node-find[data-tone=completed], #node-pay[data-tone=waiting]", 2)
	b.Click("Don't send")
	b.See("#test-result", "it was not sent")

	b.ClickOn("#node-pay a")
	b.Fill("set-http.body", "order ")
	b.Click("Insert data into Body")
	b.See("#picker", "output.body.order", "77", "north")
	b.Click("output.body.order")
	b.See("#panel .preview", "order 77")
	b.Click("Test this step")
	b.See("#drawer .approval", "order 77")
	Equal(t, peer.Count(), 1)
	b.Click("Send it")
	b.See("#drawer", "Completed", "order: 77")
	Equal(t, peer.Next().Text, "order 77")
	Equal(t, peer.Count(), 2)
	Equal(t, Must[api.Resource](m.Client, "GET", "/workflows/"+name, "").Version, 1)
}

func TestBrowserEditsAnInlineWorkflowAndASwitch(t *testing.T) {
	m, b, name := editing(t, `steps:
- {id: pick, type: switch, switch: {value: gilt}, onCase: {gold: child}}
- {id: child, type: subworkflow, subworkflow: {workflow: elsewhere}}`)
	b.ClickOn("#node-pick a")
	b.Click("Add case")
	b.Fill("set-switch.cases.0", "gilt")
	b.Count(`.edge[data-exit="case:gilt"][data-to=child]`, 1)
	b.ClickOn("#node-child a")
	b.Click("Draw its steps here")
	b.Click("Open its 0 steps")
	b.Click("Choose a step")
	b.Click("Transform")
	b.Choose(`[id="retype-transform.value"]`, "Number")
	b.Fill("set-transform.value", "-1.50")
	saved(b, "version 2")
	Contains(t, m.RunForResult(name, `{}`), `"result":-1.50`)
}

// A type that is declared later must appear with no code of the canvas's own, so this walks the declarations.
func TestBrowserHasAFormForEveryFieldOfEveryType(t *testing.T) {
	_, b, _ := editing(t, "%s", ConstantSpec("1"))
	for _, stepType := range workflow.StepTypes {
		b.Click("Add step")
		b.ClickOn("#choice-" + stepType.Name)
		b.Holds("rename-", stepType.Name)
		for _, f := range stepType.Fields {
			if f.Declares != nil { // Its members come with the action.
				b.Choose(`[id="set-integration.provider"]`, "Slack")
				b.Count(`[id="set-integration.action"] option`, 2)
				b.Choose(`[id="set-integration.action"]`, "send-message")
				f.Name += ".channel"
			}
			b.Wait(`document.querySelector('#panel [data-address="%s.%s"], #panel [data-op="%[2]s"]')`, stepType.Name, f.Name)
		}
		for _, common := range []string{"if", "foreach", "loop", "timeoutSeconds", "retry", "continueOnError"} {
			b.Count("#set-"+common, 1)
		}
	}
}
