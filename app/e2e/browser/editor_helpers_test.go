package browser

import (
	"fmt"
	"testing"

	"millrace/app/api"
	. "millrace/app/e2e/apptest"
)

// In the editor, a field's id is its edit and its address. So "set-http.url" sets a step's URL, "set-name" its name,
// and "rename-" changes its id. A step's node is "#node-ID".

// twoStepsSpec has a number too large for a float, which must come through the editor unchanged.
const twoStepsSpec = `
steps:
  - {id: fare, type: transform, transform: {value: 8202522731445525542}, next: total}
  - {id: total, type: transform, transform: {value: "fare: {{ steps.fare.output }}"}}`

const (
	// payEditorPath opens the step "pay" of PaymentYAML. The rows of its body are 0: to, 1: amount and 2: currency.
	payEditorPath = "/workflows/pay/edit?step=pay"
	// unusedURL is for a step that never runs.
	unusedURL = "http://127.0.0.1:1"
)

// openEditor saves a workflow on a new server, and opens it in the admin's editor.
func openEditor(t *testing.T, spec string) (m *Server, b *Browser, workflow string) {
	t.Helper()
	m, b = signedIn(t)
	workflow = m.Apply(spec)
	b.Open(m.URL + "/workflows/" + workflow + "/edit")
	return m, b, workflow
}

// openPayEditor saves PaymentYAML on a new server, and opens payEditorPath.
func openPayEditor(t *testing.T) (*Server, *Browser) {
	t.Helper()
	m, b := signedIn(t)
	m.Apply(PaymentYAML("pay", unusedURL, 5))
	b.Open(m.URL + payEditorPath)
	return m, b
}

// openInNewBrowser signs in with another browser, and opens the editor at path.
func openInNewBrowser(m *Server, email, path string) *Browser {
	m.T.Helper()
	b := NewBrowser(m.T)
	b.Open(m.URL + path)
	b.SignIn(email)
	b.ExpectCount("#editor", 1)
	return b
}

// openAsSecondPerson adds a person with the role editor, and opens the editor at path in their browser.
func openAsSecondPerson(m *Server, path string) *Browser {
	m.T.Helper()
	const email = "second@example.com"
	m.Exec(`
		WITH second AS (
			INSERT INTO users (id, email, password_hash, vouched)
			SELECT gen_random_uuid(), $1, password_hash, vouched FROM users RETURNING id)
		INSERT INTO memberships SELECT id, 1, 1, 'editor', false FROM second`, email)
	return openInNewBrowser(m, email, path)
}

// nameNewStep types the name of a step that was just added, and waits for the id that follows from it.
func nameNewStep(b *Browser, name, wantID string) {
	b.t.Helper()
	b.ExpectFocus("#set-name")
	b.Press(name)
	b.ExpectValue("rename-", wantID)
}

// edgeCenter returns a point on the edge between two steps.
func edgeCenter(b *Browser, from, to string) Point {
	b.t.Helper()
	b.ExpectReachable("#node-" + to + " a")
	position := b.Eval(fmt.Sprintf(`(() => {
		const edge = document.querySelector(".edge[data-from=%s][data-to=%s]");
		const {x, y} = new DOMPoint(edge.dataset.x, edge.dataset.y).matrixTransform(edge.getScreenCTM());
		return x + " " + y;
	})()`, from, to))
	var p Point
	if _, err := fmt.Sscan(position, &p.X, &p.Y); err != nil {
		b.t.Fatalf("there is no edge from %s to %s: %v", from, to, err)
	}
	return p
}

// expectEdges waits until the canvas has exactly the edges in want, which is sorted and written as "a>b b>c".
func expectEdges(b *Browser, want string) {
	b.t.Helper()
	b.Expect(`[...document.querySelectorAll(".edge")]
		.map(({dataset}) => dataset.from + ">" + dataset.to).sort().join(" ") === %q`, want)
}

// saveDraft presses Save, and waits for a notice with the words.
func saveDraft(b *Browser, wantNotice string) {
	b.t.Helper()
	b.Click("Save")
	b.ExpectText("main .notice", wantNotice)
}

// savedSpec returns the spec of a workflow's latest version, as JSON.
func savedSpec(m *Server, workflow string) string {
	m.T.Helper()
	return string(Get[api.Resource](m.Client, "/workflows/"+workflow).Spec)
}
