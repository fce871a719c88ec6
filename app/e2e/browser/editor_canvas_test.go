package browser

import (
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	. "millrace/app/e2e/apptest"
)

func TestBrowserConnectsMovesUndoesAndRedoes(t *testing.T) {
	m, b, name := openEditor(t, twoStepsSpec)

	// Drag from a port to the empty canvas to add a step, and from that step to another to connect them.
	from := b.CenterOf("#node-fare [data-exit=onError]")
	b.Drag(from, Point{X: from.X + 60, Y: from.Y + 170})
	b.Click("Delay")
	b.Fill("set-delay.seconds", "0")
	expectEdges(b, "(start)>fare fare>delay fare>total")
	b.Drag(b.CenterOf("#node-delay [data-exit=next]"), b.CenterOf("#node-total a"))
	const withDelayJoined = "(start)>fare delay>total fare>delay fare>total"
	expectEdges(b, withDelayJoined)

	// A move outlasts a reload.
	const totalY = `document.querySelector("#node-total").getAttribute("y")`
	before := b.Eval(totalY)
	at := b.CenterOf("#node-total a")
	b.Drag(at, Point{X: at.X, Y: at.Y - 150})
	b.Expect("%s < %s - 100", totalY, before)
	b.Reload()
	b.Expect("%s < %s - 100", totalY, before)

	// Undo everything, and redo all but the move.
	b.Click("Undo")
	b.Expect("%s === %q", totalY, before)
	for range 3 {
		b.Press("z", kb.ModifierCtrl)
	}
	expectEdges(b, "(start)>fare fare>total")
	b.ExpectCount("#tool-undo[aria-disabled=true]", 1)
	b.Press("z", kb.ModifierCtrl, kb.ModifierShift)
	b.Click("Redo")
	b.Click("Redo")
	expectEdges(b, withDelayJoined)

	// A new edit leaves nothing to redo.
	b.Hover(edgeCenter(b, "delay", "total"))
	b.Click("Remove this connection")
	expectEdges(b, "(start)>fare fare>delay fare>total")
	b.ExpectCount("#tool-redo[aria-disabled=true]", 1)
	saveDraft(b, "version 2")
	Contains(t, savedSpec(m, name), `"onError":"delay"`, `"delay":{"seconds":0}`, `"position"`)
	Equal(t, m.RunForResult(name, `{}`), `"fare: 8202522731445525542"`)
}

func TestBrowserRenamesDuplicatesAndDeletes(t *testing.T) {
	m, b, name := openEditor(t, twoStepsSpec)

	// An id that is taken is refused. A free one is used in the links and templates too.
	b.ClickOn("#node-fare a")
	b.Fill("rename-", "total")
	b.ExpectText("#step-identity", "Another step already has")
	b.Fill("set-name", "Fare")
	b.ExpectText("#node-fare", "Fare")
	b.ExpectText("#step-identity", "Another step already has")
	b.Fill("rename-", "total_fare")
	expectEdges(b, "(start)>total_fare total_fare>total")
	b.Press(kb.Escape + kb.Escape)
	b.ExpectCount("#panel", 0)

	// Select both steps with a rectangle, and copy them. The copies refer to each other.
	first := b.CenterOf("#node-total_fare a")
	last := b.CenterOf("#node-total a")
	b.Drag(Point{X: first.X, Y: first.Y - 120}, Point{X: last.X, Y: last.Y + 120}, kb.ModifierShift)
	b.ExpectCount("graph-node[data-selected]", 2)
	b.Press("cv", kb.ModifierCtrl)
	expectEdges(b, "(start)>total_fare total_fare>total total_fare_2>total_2")
	b.ClickOn("#node-total_2 a")
	b.ExpectValue("set-transform.value", "fare: {{ steps.total_fare_2.output }}")

	// Delete the copies.
	b.ClickOn("#node-total_fare_2 a", kb.ModifierShift)
	b.Press(kb.Delete)
	b.ExpectCount("graph-node", 3)
	saveDraft(b, "version 2")
	Contains(t, savedSpec(m, name), `"fare: {{ steps.total_fare.output }}"`)
	Equal(t, m.RunForResult(name, `{}`), `"fare: 8202522731445525542"`)
}

// goagentsFile and tasksFile describe the same graph.
const (
	goagentsFile = `{"name": "Rate", "steps": [
  {"id": "first", "type": "transform", "config": {"value": 12345678901234567890}},
  {"id": "big", "type": "condition", "depends_on": ["first"],
   "config": {"expression": "{{steps.first.output}} > 5"}},
  {"id": "side", "type": "transform", "branch_deps": [{"step_id": "big", "branch": "false"}],
   "config": {"value": "low"}},
  {"id": "last", "type": "transform", "branch_deps": [{"step_id": "big", "branch": "true"}],
   "config": {"value": "high"}}
]}`
	tasksFile = `tasks:
  first: {uses: transform, value: 1}
  big: {uses: transform, value: 2, if: 'true'}
  side: {else_of: big, uses: transform, value: 3}
  last: {needs: [big], uses: transform, value: high}`
)

const noNodesOverlap = `(() => {
	const boxes = [...document.querySelectorAll("graph-node")].map((node) => node.getBoundingClientRect());
	const areApart = (a, b) => a.left >= b.right || b.left >= a.right || a.top >= b.bottom || b.top >= a.bottom;
	return boxes.every((box, i) => boxes.slice(0, i).every((earlier) => areApart(box, earlier)));
})()`

func TestBrowserEditsImportedFiles(t *testing.T) {
	m, b := signedIn(t)
	files := []struct{ name, text, workflow, format, wantInExport string }{
		{name: "rate.goagents.json", text: goagentsFile, workflow: "rate", format: "goagents", wantInExport: `"depends_on": [`},
		{name: "greet.yaml", text: tasksFile, workflow: "greet", format: "tasks", wantInExport: "else_of: big"},
	}
	for _, file := range files {
		b.Open(m.URL + "/workflows")
		chooseFile(t, b, file.name, file.text)
		b.Click("Import as new")
		b.Click("Edit")
		expectEdges(b, "(start)>first big>last big>side first>big")
		b.Expect(noNodesOverlap)

		// Looking at each step changes nothing.
		for _, step := range []string{"first", "big", "side", "last"} {
			b.ClickOn("#node-" + step + " a")
			b.ExpectValue("rename-", step)
		}
		b.Click("Settings")
		saveDraft(b, "still version 1")

		// With a step added, it can still be exported in its format.
		b.Click("Edit")
		b.ClickOn("#node-last [data-exit=next]")
		b.Click("Transform")
		nameNewStep(b, "Shout", "shout")
		b.Fill("set-transform.value", "{{ steps.last.output | upper }}")
		saveDraft(b, "version 2")
		Equal(t, m.RunForResult(file.workflow, `{}`), `"HIGH"`)
		exported := m.GetText("/workflows/" + file.workflow + "/export?format=" + file.format)
		Contains(t, exported, file.wantInExport, "shout")
	}
}

func TestBrowserKeepsSourceAndCanvasInStep(t *testing.T) {
	m, b, name := openEditor(t, twoStepsSpec)
	const source = `document.querySelector("#rewrite-").value`
	b.Click("Source")
	b.Expect(`%s.includes("value: 8202522731445525542")`, source)

	// Text that is not valid YAML can't be saved, but outlasts a reload.
	b.ClickOn(".line-numbers + textarea")
	b.Press(kb.End, kb.ModifierCtrl)
	b.Press("    - id: [nap")
	b.ExpectText("#source-problems", "last text that could be drawn", "not valid YAML")
	b.Click("Save")
	b.ExpectText("#wizard-notices", "Nothing was saved")
	b.Reload()
	b.Expect(`%s.endsWith("id: [nap")`, source)

	// Once it is valid, the canvas follows it.
	b.ClickOn(".line-numbers + textarea")
	b.Press(kb.End, kb.ModifierCtrl)
	b.Press(strings.Repeat(kb.Backspace, 4) + "nap\n      type: delay\n")
	b.ExpectCount("#node-nap[data-tone=bad]", 1)
	b.ExpectText("#source-problems", "Seconds is required")
	b.Press("      delay: {seconds: 0}")
	b.ExpectCount("#node-nap[data-tone=bad]", 0)

	// A change on the canvas shows in the text.
	b.Drag(b.CenterOf("#node-nap [data-exit=next]"), b.CenterOf("#node-total a"))
	b.Expect(`/seconds: 0\s+next: total/.test(%s)`, source)
	saveDraft(b, "version 2")
	Contains(t, savedSpec(m, name), `{"id":"nap","type":"delay","delay":{"seconds":0},"next":"total"}`)
}
