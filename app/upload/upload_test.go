package upload_test

import (
	"bytes"
	"io"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"millrace/app/core/format"
	"millrace/app/core/problem"
	"millrace/app/upload"
)

type part struct{ field, fileName, text string }

func multipartRequest(t *testing.T, parts []part) *http.Request {
	t.Helper()
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for _, p := range parts {
		w, err := form.CreateFormFile(p.field, p.fileName)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(w, p.text)
	}
	form.Close()
	r := httptest.NewRequest(http.MethodPost, "/", &body)
	r.Header.Set("Content-Type", form.FormDataContentType())
	return r
}

func TestEachPartIsAFile(t *testing.T) {
	files, err := upload.Files(multipartRequest(t, []part{
		{field: "anything", fileName: "flows/a.yaml", text: "a"},
		{field: "notChosen"},
		{field: "file", text: "b"},
	}))
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, file := range files {
		got = append(got, file.Name+"="+string(file.Data))
	}
	if want := []string{"flows/a.yaml=a", "=b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPlainBodyIsOneFile(t *testing.T) {
	files, err := upload.Files(httptest.NewRequest(http.MethodPost, "/", strings.NewReader("steps: []")))
	if err != nil || len(files) != 1 || string(files[0].Data) != "steps: []" {
		t.Errorf("got %v, %v", files, err)
	}
}

func TestRefusedUploads(t *testing.T) {
	tests := []struct {
		parts []part
		code  problem.Code
		want  string
	}{
		{parts: []part{{field: "file"}}, code: problem.Invalid, want: "No file was sent"},
		{parts: []part{{field: "name", text: "x"}}, code: problem.Invalid, want: `takes no field "name"`},
		{
			parts: []part{{field: "file", fileName: "big.yaml", text: strings.Repeat("x", format.MaxBytes+1)}},
			code:  problem.TooLarge,
			want:  "big.yaml",
		},
	}
	for _, test := range tests {
		_, err := upload.Files(multipartRequest(t, test.parts))
		if !problem.Is(err, test.code) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want status %d with %q", err, test.code, test.want)
		}
	}
}
