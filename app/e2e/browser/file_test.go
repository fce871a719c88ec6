package browser

import (
	"bytes"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"

	. "millrace/app/e2e/apptest"
)

const photoSpec = `
inputs:
  - {name: message, type: text}
  - {name: photo, label: Photo, type: file, required: true}
  - {name: count, type: number}
triggers: {chat: {enabled: true}}
steps:
  - id: ask
    type: approval
    approval:
      message: "Is {{ inputs.photo }} sharp?"
      fields: [{name: photo, label: Better photo, type: file, default: "{{ inputs.photo }}"}]
result: {text: Filed., photos: ["{{ steps.ask.output.values.photo }}"]}`

func TestBrowserAFileGoesThroughEveryForm(t *testing.T) {
	m, b := signedIn(t)
	workflow := m.URL + "/workflows/" + m.Apply(photoSpec)
	var picture bytes.Buffer
	NoError(t, png.Encode(&picture, image.NewGray(image.Rect(0, 0, 300, 200))))
	choose := func(form, name string) {
		path := filepath.Join(t.TempDir(), name)
		NoError(t, os.WriteFile(path, picture.Bytes(), 0o600))
		b.Do(chromedp.SetUploadFiles(chromedp.CSS(form+" [type=file]"), []string{path}))
	}

	// A refused form keeps its file.
	b.Open(workflow + "/run")
	choose("form.card", "first.png")
	b.Type("input.count", "few")
	b.Click("Start run")
	b.ExpectText("form.card", "must be a number", "first.png")
	b.CheckAccessibility("a form with a file")
	b.Fill("field-input.count", "2")
	b.Click("Start run")

	// The approver sees it, and gives another.
	b.ExpectText(".approval", "Is first.png sharp?")
	choose(".approval", "second.png")
	b.Click("Approve")
	b.ExpectText("#run-status", "Completed")
	b.Click("Result")
	b.ExpectText("#run-result", "second.png")
	b.Expect(`document.querySelector("#run-result img").naturalWidth === 300`)
	Contains(t, fetchLink(b, "#run-result a"), "attachment; filename=second.png")

	b.Open(workflow + "/chat")
	choose("aside", "third.png")
	b.Type("input.message", "File this")
	b.Click("Send")
	b.ExpectText(".said + .file-list", "third.png")
	b.Click("Approve")
	b.ExpectText(".answer > .file-list", "third.png")

	// The editor's test starts with the last run's file. One that is chosen is uploaded once.
	b.Open(workflow + "/edit?test=1")
	b.ExpectText(".test-form", "third.png")
	choose(".test-form", "fourth.png")
	b.Click("Test workflow")
	b.ExpectText("#test-result", "Is fourth.png sharp?")
	b.ExpectText(".test-form .file-kept:has(:checked)", "fourth.png")
	b.Expect(`document.querySelector(".test-form [type=file]").files.length === 0`)
}
