package e2e

import (
	"bytes"
	"html"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"millrace/app/core/file"
	"millrace/app/core/value"
	. "millrace/app/e2e/apptest"
)

// submitWithFile sends a form as a browser without scripts does, with a file named scan.txt for the input f.
func submitWithFile(s Session, path, content string, fields url.Values, headers ...string) formAnswer {
	s.T.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	part, err := form.CreateFormFile("input.f", "scan.txt")
	NoError(s.T, err)
	_, err = io.WriteString(part, content)
	NoError(s.T, err)
	for name := range fields {
		NoError(s.T, form.WriteField(name, fields.Get(name)))
	}
	NoError(s.T, form.Close())

	request, err := http.NewRequestWithContext(s.T.Context(), http.MethodPost, s.URL+path, &body)
	NoError(s.T, err)
	request.Header.Set("Content-Type", form.FormDataContentType())
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.HTTP.Do(request)
	NoError(s.T, err)
	return formAnswer{status: response.StatusCode, location: response.Header.Get("Location"), body: ReadBody(s.T, response)}
}

var keepBox = regexp.MustCompile(`type="checkbox" value="([^"]*)"`)

// offeredFile returns what a page's box for the file that its form already has would send, or "" if it has none.
func offeredFile(page string) string {
	match := keepBox.FindStringSubmatch(page)
	if match == nil {
		return ""
	}
	return html.UnescapeString(match[1])
}

const scanSpec = `
inputs: [{name: f, type: file, required: true}, {name: count, type: number}]
steps: [{id: v, type: transform, transform: {value: {deep: [{scan: "{{ inputs.f }}"}]}}}]
result: "{{ inputs.f }}"`

func TestTheRunFormTakesAFileOnce(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	name := m.Apply(scanSpec)
	path := "/workflows/" + name + "/run"
	operator := m.AddMember("operator@example.com", "operator").Session
	Contains(t, operator.Read(path), `enctype="multipart/form-data"`)
	resultOf := func(answer formAnswer) file.File {
		result, _ := value.JSON(m.WaitForResult(strings.TrimPrefix(answer.location, "/runs/"))).Value()
		f, _ := file.From(result)
		return f
	}

	// It is larger than any other form may be. Each of the two keys is enough to make a second click a repeat.
	large := strings.Repeat("x", 17<<20)
	Equal(t, m.Download(resultOf(submitWithFile(operator, path, large, nil))) == large, true)
	for _, fields := range []url.Values{{"_once": {"k"}}, {"key": {"k"}}} {
		first := submitWithFile(operator, path, "one", fields)
		Equal(t, submitWithFile(operator, path, "one", fields).location, first.location)
		NotEqual(t, submitWithFile(operator, path, "two", fields).location, first.location)
	}
	Equal(t, len(m.Runs(name)), 5)

	refused := submitWithFile(operator, path, "kept", url.Values{"input.count": {"few"}})
	Contains(t, refused.body, "must be a number", `value="few"`)
	again := submit(operator, path, url.Values{"input.f": {"", offeredFile(refused.body)}})
	kept := resultOf(again)
	Equal(t, m.Download(kept), "kept")
	replaced := submitWithFile(operator, path, "another", url.Values{"input.f": {offeredFile(refused.body)}})
	Equal(t, m.Download(resultOf(replaced)), "another")

	newRun := path + "?like=" + strings.TrimPrefix(again.location, "/runs/")
	Contains(t, offeredFile(ReadBody(t, operator.Do(http.MethodGet, newRun, nil))), kept.ID)
	Contains(t, operator.Read(again.location+"/steps/1"), "/files/"+kept.ID, "scan.txt", "4 B")
	Equal(t, operator.Read("/files/"+kept.ID), "kept")

	m.Exec("DELETE FROM file_uses WHERE file_id = $1", kept.ID)
	m.Exec("DELETE FROM files WHERE id = $1", kept.ID)
	for _, page := range []string{operator.Read(again.location + "?tab=result"), operator.Read(newRun)} {
		Contains(t, page, "scan.txt", "deleted")
		NotContains(t, page, "/files/", "checkbox")
	}
}

func TestAFormsFileIsStoredOnlyForWhoMaySendIt(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	path := "/workflows/" + m.Apply(scanSpec) + "/run"
	operator := m.AddMember("operator@example.com", "operator").Session
	viewer := m.AddMember("viewer@example.com", "viewer").Session

	Contains(t, submitWithFile(m.NewSession(), path, "x", nil).location, "/sign-in")
	Equal(t, submitWithFile(viewer, path, "x", nil).status, http.StatusForbidden)
	Equal(t, submitWithFile(operator, path, "x", nil, "Sec-Fetch-Site", "cross-site").status, http.StatusForbidden)
	Equal(t, m.Count("SELECT count(*) FROM file_chunks"), 0)
}
