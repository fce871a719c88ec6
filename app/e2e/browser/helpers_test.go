package browser

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	. "millrace/app/e2e/apptest"
)

// markup is text that would add elements to a page that failed to escape it.
const markup = `<img src=x onerror=alert(1)><b>`

// slowLatency is long enough for a person to act again before an answer has come.
const slowLatency = 300 * time.Millisecond

// failingValue is a template, quoted for YAML, that fails when its step runs.
const failingValue = `"{{ 'a' > 1 }}"`

// signedIn starts a server, and a browser in which its admin is on the home page.
func signedIn(t *testing.T) (*Server, *Browser) {
	t.Helper()
	m := Serve(t)
	b := NewBrowser(t)
	b.SetUpAdmin(m.App.SetupURL)
	return m, b
}

// startAndOpenRun saves a workflow, starts it without inputs, and opens the run's page. It returns the run's id.
func startAndOpenRun(m *Server, b *Browser, spec string) string {
	m.T.Helper()
	id := m.StartRun(m.Apply(spec), `{}`)
	b.Open(m.URL + "/runs/" + id)
	return id
}

// chooseFile opens the import dialog of the list of workflows, and chooses a file with that name and content.
func chooseFile(t *testing.T, b *Browser, name, content string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	NoError(t, os.WriteFile(path, []byte(content), 0o600))
	b.Click("Import")
	b.Do(chromedp.SetUploadFiles(chromedp.CSS("#files"), []string{path}))
}

// uploadFile chooses a file, and presses Upload.
func uploadFile(t *testing.T, b *Browser, name, content string) {
	t.Helper()
	chooseFile(t, b, name, content)
	b.Click("Upload")
}

// expectHeadingWithoutBadge waits until a resource's page has its title, with no badge such as Disabled beside it.
func expectHeadingWithoutBadge(b *Browser, title string) {
	b.t.Helper()
	b.Expect(`document.querySelector("h1").parentNode.innerText === %q`, title)
}

// rowPositions says how far down the page each approval's card and each row of a table is.
func rowPositions(b *Browser) string {
	return b.Eval(`[...document.querySelectorAll(".approval, tbody > tr")]
		.map((row) => row.id + "@" + Math.round(row.getBoundingClientRect().y + scrollY))`)
}

// fetchLink returns the Content-Disposition of what a link leads to, followed by its content.
func fetchLink(b *Browser, selector string) string {
	return b.Eval(fmt.Sprintf(`(() => {
		const request = new XMLHttpRequest();
		request.open("GET", document.querySelector(%q).href, false);
		request.send();
		return request.getResponseHeader("Content-Disposition") + request.responseText;
	})()`, selector))
}
