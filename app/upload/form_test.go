package upload_test

import (
	"context"
	"crypto/rand"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"millrace/app/adapter/filestore"
	"millrace/app/core/file"
	"millrace/app/core/problem"
	"millrace/app/core/workflow"
	"millrace/app/upload"
)

// smallStore takes files of up to 10 bytes, and gives each its content as its hash.
type smallStore struct{}

func (smallStore) Save(_ context.Context, name, _ string, from io.Reader) (file.File, error) {
	content, err := io.ReadAll(io.LimitReader(from, 11))
	if err != nil {
		return file.File{}, err
	}
	if len(content) > 10 {
		return file.File{}, filestore.ErrTooLarge
	}
	return file.File{ID: file.IDPrefix + rand.Text(), Name: name, Size: int64(len(content)), SHA256: string(content)}, nil
}

func readForm(r *http.Request) (upload.Form, error) {
	reader := upload.FormReader{
		Store:        smallStore{},
		TakesFile:    func(field string) bool { return field == "scan" },
		MaxBytes:     20_000,
		MaxTextBytes: 1024,
		MaxFiles:     2,
	}
	return reader.Read(httptest.NewRecorder(), r)
}

func TestAFormThatIsSentTwiceDiffersOnlyInItsIDs(t *testing.T) {
	identity := func(content string) string {
		form, err := readForm(multipartRequest(t, []part{{"scan", "a.pdf", content}, {"note", "", "hi"}}))
		if err != nil {
			t.Fatal(err)
		}
		if f, _ := workflow.AsFile(form.Fields.Get("scan")); f.SHA256 != content || form.Fields.Get("note") != "hi" {
			t.Errorf("got %v", form.Fields)
		}
		return form.WithoutIDs(form.Fields.Encode())
	}
	first := identity("one")
	if identity("one") != first || identity("two") == first {
		t.Error("a repeat can't be told from another form")
	}
}

func TestAFilePastTheLimitIsRefusedByItsInputAndLosesNothingElse(t *testing.T) {
	form, err := readForm(multipartRequest(t, []part{{"scan", "a.pdf", strings.Repeat("x", 9000)}, {"note", "", "hi"}}))
	if err != nil || form.Fields.Get("note") != "hi" {
		t.Fatalf("got %v, %v", form, err)
	}
	_, err = workflow.Input{Type: workflow.FileInput}.Convert(form.Fields.Get("scan"))
	if err == nil || !strings.Contains(err.Error(), "larger than the limit") {
		t.Errorf("got %v", err)
	}
}

func TestRefusedForms(t *testing.T) {
	scan := part{"scan", "a.pdf", "content"}
	cutShort := func(length int64) *http.Request {
		r := multipartRequest(t, []part{scan})
		r.Body = io.NopCloser(io.LimitReader(r.Body, r.ContentLength-length))
		return r
	}
	unannounced := multipartRequest(t, []part{{"scan", "a.pdf", strings.Repeat("x", 30_000)}})
	unannounced.ContentLength = -1
	for r, want := range map[*http.Request]string{
		multipartRequest(t, []part{{"note", "a.pdf", "x"}}):                  `"note" takes no file`,
		multipartRequest(t, []part{scan, scan, scan}):                        "more files",
		multipartRequest(t, []part{{"note", "", strings.Repeat("x", 2000)}}): "text is larger",
		multipartRequest(t, make([]part, 20)):                                "text is larger",
		unannounced:                                                          "form is larger",
		cutShort(70):                                                         "did not arrive whole",
	} {
		_, err := readForm(r)
		if !problem.Is(err, problem.Invalid) && !problem.Is(err, problem.TooLarge) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
