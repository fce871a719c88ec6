package e2e

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"testing"

	"millrace/app/adapter/document/documenttest"
	"millrace/app/api"
	"millrace/app/core/file"
	"millrace/app/core/value"
	. "millrace/app/e2e/apptest"
)

const (
	attachedJPEG = "\xff\xd8\xff\xe0 a photo"
	attachedPDF  = "%PDF-1.4\n\xe2\xe3 a scan"
	// attachesT is a workflow that sends the files in its input t, and the one in an input that is never given.
	attachesT = `inputs: [{name: t, type: any}, {name: absent, type: any}]
steps: [{id: a, type: prompt, ` + NoRetry + `,
  prompt: {prompt: Read., attachments: ["{{ inputs.t }}", "{{ inputs.absent }}"]}}]`
)

func inBase64(content string) string { return base64.StdEncoding.EncodeToString([]byte(content)) }

func TestAttachmentsAreSentInEachProvidersForm(t *testing.T) {
	t.Parallel()
	forms := map[string][]string{
		"openai": {
			`{"type":"image_url","image_url":{"url":"data:image/jpeg;base64,` + inBase64(attachedJPEG),
			`{"type":"file","file":{"filename":"scan.pdf","file_data":"data:application/pdf;base64,` + inBase64(attachedPDF),
		},
		"anthropic": {
			`{"type":"image","source":{"type":"base64","media_type":"image/jpeg","data":"` + inBase64(attachedJPEG),
			`{"type":"document","source":{"type":"base64","media_type":"application/pdf","data":"` + inBase64(attachedPDF),
		},
	}
	m := Serve(t)
	photo := m.Upload("photo.png", attachedJPEG)
	photo.Type = "image/png" // A browser goes by the name.
	files := []any{photo.Value(), []any{m.Upload("scan.pdf", attachedPDF).Value(), m.Upload("a.csv", "rye,12").Value()}}

	for _, provider := range Protocols {
		model := NewPeer(t, ModelReply("Seen."))
		name := m.Apply(ModelYAML("m", provider, model.URL) + attachesT)
		r := m.RunToCompletion(name, valueInputT(files))
		sent := model.Next().Text
		Contains(t, sent, forms[provider]...)
		Contains(t, sent, "photo.png", "a.csv", "rye,12", `{"type":"text","text":"Read."}]`)

		path := "/runs/" + r.ID + "/steps/1/transcript"
		entries := Get[api.Transcript](m.Client, path).Items
		Equal(t, entries[len(entries)-1].Attachments[0], photo)
		NotContains(t, m.GetText(path), inBase64(attachedPDF), "rye,12")

		m.RunToCompletion(name, `{}`)
		Contains(t, model.Next().Text, `"content":"Read."`)
	}
}

func TestAnAttachmentThatCannotBeSentIsRefusedBeforeTheCall(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	model := NewPeer(t, ModelReply("Seen."))
	name := m.Apply(ModelYAML("m", "anthropic", model.URL) + attachesT)
	refused := func(f file.File, words string) { m.RunToFailure(name, valueInputT(f.Value()), f.Name, words) }

	large := m.Upload("large.jpg", attachedJPEG+strings.Repeat("x", 7_500_000))
	refused(large, "7.6 MB, and the model \"m\" takes images of up to 7.5 MB")
	refused(m.Upload("a.tiff", "II*\x00\x08\x00\x00\x00"), "PNG, JPEG, GIF and WebP")
	page := m.Upload("a.pdf", "<html>Sign in</html>")
	page.Type = "application/pdf"
	refused(page, "is no PDF")
	page.ID = file.IDPrefix + strings.Repeat("A", 26)
	refused(page, "not stored here")

	thick := m.Upload("thick.pdf", attachedPDF+strings.Repeat("x", 6_000_000))
	m.RunToFailure(name, valueInputT(slices.Repeat([]any{thick.Value()}, 4)), "24.1 MB", "takes 24 MB")
	m.RunToFailure(name, inputT("scan.pdf"), "prompt.attachments: must be a file or a list of files")
	m.ApplyRefused(strings.Replace(attachesT, "{{ inputs.t }}", "https://example.com/a.png", 1), "one placeholder")
	Equal(t, model.Count(), 0)
}

func TestAServerThatTakesNoPDFGetsItsText(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	model := NewPeer(t, Reply(http.StatusBadRequest, `{"error": {"message": "unsupported content[].type"}}`), ModelReply("Seen."))
	name := m.Apply(ModelYAML("m", "openai", model.URL) + attachesT)
	m.RunToCompletion(name, valueInputT(m.Upload("scan.pdf", documenttest.PDF("Twelve sacks of rye")).Value()))
	model.Skip(1)
	sent := model.Next().Text
	Contains(t, sent, "Twelve sacks of rye")
	NotContains(t, sent, "file_data")
}

func TestAttachmentsLastThroughAHandOffARetryAndAChat(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	model := NewPeer(t,
		ModelReply("", "transfer_to_The_Critic", "{}"),
		Reply(http.StatusBadRequest, "not today"),
		ModelReply("A photo."),
	)
	name := m.Apply(AssistantYAML(model.URL) + `
triggers: {chat: {enabled: true}}
inputs: [{name: message}, {name: t, type: any}]
steps:
  - id: a
    type: agent
    agent: {playbook: assistant, prompt: "{{ inputs.message }}", attachments: "{{ inputs.t }}", shareSession: true}`)
	say := func(attached []any, after ...any) string {
		message := value.NewObject(append(after, "inputs", value.NewObject("message", "Look.", "t", attached))...)
		return Must[api.Run](m.Client, http.MethodPost, "/workflows/"+name+"/chat", string(value.Encode(message))).ID
	}
	photosSent := func() int { return strings.Count(model.Next().Text, inBase64(attachedJPEG)) }

	photo := m.Upload("photo.jpg", attachedJPEG).Value()
	first := m.Retry(m.WaitForFailure(say([]any{photo})).ID)
	m.WaitForResult(first)
	second := say([]any{}, "after", first)
	m.WaitForResult(second)
	for range 4 { // The writer, the critic, the critic in the retry, and the next message.
		Equal(t, photosSent(), 1)
	}

	// An earlier attachment gives way to new ones, and the model is told.
	m.WaitForResult(say(slices.Repeat([]any{photo}, 100), "after", second))
	sent := model.Next().Text
	Equal(t, strings.Count(sent, inBase64(attachedJPEG)), 100)
	Contains(t, sent, "no longer available")
}
