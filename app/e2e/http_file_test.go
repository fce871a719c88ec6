package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"millrace/app/core/file"
	. "millrace/app/e2e/apptest"
)

// fetchedFile runs a workflow whose step a makes a request, and returns the file that is its body.
func fetchedFile(m *Server, spec string) file.File {
	m.T.Helper()
	var f file.File
	result := m.RunForResult(m.Apply(spec+"\nresult: '{{ steps.a.output.body }}'"), `{}`)
	if err := json.Unmarshal([]byte(result), &f); err != nil {
		m.T.Fatalf("the body is %.80s: %v", result, err)
	}
	return f
}

func TestAReplyThatIsNotTextIsAFile(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	for _, test := range []struct{ fields, contentType, disposition, body, wantName, wantType string }{
		{"", "application/pdf", "", "only ASCII", "last part", "application/pdf"},
		{"", "application/octet-stream", "attachment; filename=a b.pdf", "%PDF-1.4", "a b.pdf", "application/pdf"},
		{"", "text/csv", "attachment; filename*=UTF-8''..%2FM%C3%BC.csv", "caf\xe9", "Mü.csv", "text/csv"},
		{"response: file", "application/json", "inline; filename=\"\xe9.json\"", `{"a": 1}`, "é.json", "application/json"},
		{"response: file", "text/plain", "", strings.Repeat("x", 16<<20+1), "last part", "text/plain"},
	} {
		peer := NewPeer(t, Reply(200, test.body, "Content-Type", test.contentType, "Content-Disposition", test.disposition))
		f := fetchedFile(m, HTTPSpec(fmt.Sprintf("url: '%s/a/last%%20part?q=1', %s", peer.URL, test.fields)))
		Equal(t, f.Name, test.wantName)
		Equal(t, f.Type, test.wantType)
		Equal(t, m.Download(f) == test.body, true)
	}

	asFile := func(reply http.HandlerFunc) string {
		return m.Apply(HTTPSpec("response: file, url: " + NewPeer(t, reply).URL))
	}
	m.RunToFailure(asFile(Reply(404, `{"why": "gone"}`)), `{}`, "gone")
	m.RunToFailure(asFile(Reply(200, "cut", "Content-Length", "9")), `{}`, "EOF")
	m.RunToFailure(asFile(Reply(200, "", "Content-Length", "2000000000")), `{}`, "limit of 1 GiB")
}

func TestASecretInAReplyIsNotStoredInAFile(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const key = "key-5f2c91d7"
	m.SetSecret("KEY", key)
	echoing := func(contentType string) string {
		peer := NewPeer(t, Reply(200, "it is "+key, "Content-Type", contentType, "Content-Disposition", "inline; filename="+key))
		return HTTPSpec("response: file, headers: {X-Key: '{{ secret.KEY }}'}, url: " + peer.URL)
	}
	f := fetchedFile(m, echoing("text/plain"))
	Equal(t, m.Download(f), "it is [secret]")
	Equal(t, f.Name, "[secret]")
	m.RunToFailure(m.Apply(echoing("application/pdf")), `{}`, "holds a secret")

	url := NewPeer(t, Reply(200, "token=\xff")).URL
	sensitive := m.Apply(oneStepSpec("type: http, sensitive: [body.token], http: {url: " + url + "}"))
	m.RunToFailure(sensitive, `{}`, "can't be kept sensitive")
	m.ApplyRefused(oneStepSpec("type: http, sensitive: [body], http: {response: file, url: "+url+"}"), "not stored encrypted")
}

func TestAFileIsSentAsItsBytes(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	content := "%PDF-\xff" + strings.Repeat("\x00a", 600_000)
	f := m.Upload("Mühle.pdf", content)
	inputs := strings.Replace(m.FileInput(f), `"f"`, `"x"`, 1)

	// Each request is refused once, so each body is also sent again with a new token.
	issuer := NewPeer(t, accessTokenReply("token-11aa", 3600))
	send := func(fields string) Request {
		peer := NewPeer(t, Reply(401, ""), OK)
		spec := HTTPSpec("method: POST, apiCredential: crm, url: /, " + fields)
		m.RunToCompletion(m.Apply(oauthCredentialYAML(peer.URL, issuer.URL, "client-secret")+spec), inputs)
		first := peer.Next()
		second := peer.Next()
		Equal(t, first.Text == second.Text, true)
		Equal(t, second.ContentLength, int64(len(second.Text)))
		return second
	}

	whole := send(`body: "{{ inputs.x }}"`)
	Equal(t, whole.Text == content, true)
	Equal(t, whole.Header.Get("Content-Type"), "application/pdf")
	Contains(t, send(`body: {scan: "{{ inputs.x }}"}`).Text, `{"scan":{"file":"`+f.ID)

	form := send(`multipart: {"a\"\nb": 1, none: null, meta: {n: 1}, scan: ["{{ inputs.x }}", "{{ inputs.x }}"]}`)
	form.Body = io.NopCloser(strings.NewReader(form.Text))
	parts, err := form.MultipartReader()
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
		data, _ := io.ReadAll(part)
		text := strings.Replace(string(data), content, "CONTENT", 1)
		got = append(got, strings.Join([]string{part.FormName(), part.FileName(), part.Header.Get("Content-Type"), text}, "|"))
	}
	const scan = " scan|Mühle.pdf|application/pdf|CONTENT"
	Equal(t, strings.Join(got, " "), `a%22%0Ab|||1 meta||application/json|{"n":1}`+scan+scan)

	peer := NewPeer(t)
	forged := strings.Replace(inputs, f.SHA256, strings.Repeat("0", 64), 1)
	m.RunToFailure(m.Apply(HTTPSpec(`method: PUT, body: "{{ inputs.x }}", url: `+peer.URL)), forged, "sha256")
	m.RunToFailure(m.Apply(HTTPSpec(`method: PUT, form: {a: "{{ inputs.x }}"}, url: `+peer.URL)), inputs, "multipart")
	Equal(t, peer.Count(), 0)
}

func TestAPollSaysWhenItsReplyIsNotText(t *testing.T) {
	t.Parallel()
	f := newFeed(Serve(t), Reply(200, "[{\"id\": \"\xe9\"}]"))
	Contains(t, *f.saveWorkflow("/", "").Error, "the reply is a file", "charset")
}
