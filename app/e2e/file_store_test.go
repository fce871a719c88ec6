package e2e

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"
	"time"

	"millrace/app"
	"millrace/app/api"
	"millrace/app/core/file"
	. "millrace/app/e2e/apptest"
)

func TestAFileComesBackUnchangedFromAnyServer(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	other := m.ServeAnother()
	for _, size := range []int{0, 5, 1 << 20, 17<<20 + 1} {
		content := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(content)

		f := m.Upload("../a b.bin", string(content))

		Equal(t, f.Name, "a b.bin")
		Equal(t, f.Size, int64(size))
		Equal(t, f.SHA256, fmt.Sprintf("%x", sha256.Sum256(content)))
		Equal(t, other.Download(f) == string(content), true)
	}
}

func TestAFileIsNeverAPageAndIsItsTenantsAlone(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	page := m.Upload("a.html", "<html><script>alert(1)</script>")
	Equal(t, page.Type, "text/html")
	Equal(t, m.Upload("scan", "%PDF-1.4\n").Type, "application/pdf")

	response := m.NewSession().Do(http.MethodGet, api.Prefix+"/files/"+page.ID, nil,
		"Authorization", "Bearer "+Token, "Range", "bytes=1-4")
	Equal(t, ReadBody(t, response), "html")
	Equal(t, response.Header.Get("Content-Type"), "application/octet-stream")
	Equal(t, response.Header.Get("Content-Disposition"), "attachment; filename=a.html")
	Contains(t, response.Header.Get("Content-Security-Policy"), "sandbox")

	m.AddRivalTenant().Refused(http.StatusNotFound, http.MethodGet, "/files/"+page.ID, "", "no such file")
}

func TestAFileGoesWithTheLastThingThatUsesIt(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	const inputs = "inputs: [{name: f, type: object}]\n"
	m.Apply(WorkflowYAML("reads", inputs+ConstantSpec("1")))
	m.Apply(WorkflowYAML("waits", inputs+ApprovalSpec("message: ok")))
	m.Apply(WorkflowYAML("saves", inputs+"saveState: {f: '{{ inputs.f }}'}\n"+ConstantSpec("1")))
	upload := func() file.File { return m.Upload("a.txt", "text") }
	fresh, unused, ofOldRun, ofOpenRun, ofState, ofCase := upload(), upload(), upload(), upload(), upload(), upload()
	m.RunToCompletion("reads", m.FileInput(ofOldRun))
	m.RunToCompletion("reads", m.FileInput(ofOpenRun))
	m.StartRun("waits", m.FileInput(ofOpenRun))
	m.RunToCompletion("saves", m.FileInput(ofState))
	m.Apply(EvaluationYAML("checks", "reads", "cases: [{name: one, result: 1, inputs: "+m.FileInput(ofCase)+"}]"))
	expectKept := func(files ...file.File) {
		t.Helper()
		Until(t, "the others to be deleted", func() bool {
			return m.Count("SELECT count(*) FROM files") == len(files) &&
				m.Count("SELECT count(*) FROM file_checks WHERE due_at <= now()") == 0
		})
		Equal(t, m.Count("SELECT count(*) FROM file_chunks"), len(files))
		for _, f := range files {
			Equal(t, m.Download(f), "text")
		}
	}

	m.Exec("UPDATE file_checks SET due_at = now() WHERE file_id <> $1", fresh.ID)
	expectKept(fresh, ofOldRun, ofOpenRun, ofState, ofCase)
	m.Refused(http.StatusNotFound, http.MethodGet, "/files/"+unused.ID, "")

	m.ServeAnother(func(s *app.Settings) { s.Retention = app.Retention(time.Second) })
	Until(t, "the old runs to be deleted", func() bool { return m.Count("SELECT count(*) FROM runs") == 1 })
	expectKept(fresh, ofOpenRun, ofState, ofCase)

	m.Delete("/workflows/saves/state")
	m.Delete("/catalog/Evaluation/checks")
	expectKept(fresh, ofOpenRun)
}

func TestAFileThatIsTooLargeIsRefusedBeforeItIsSent(t *testing.T) {
	t.Parallel()
	m := Serve(t)
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, m.URL+api.Prefix+"/files", strings.NewReader("x"))
	NoError(t, err)
	request.ContentLength = file.MaxBytes + 1
	request.Header.Set("Authorization", "Bearer "+Token)
	request.Header.Set("Expect", "100-continue")

	response, err := http.DefaultTransport.RoundTrip(request)
	NoError(t, err)
	Equal(t, response.StatusCode, http.StatusRequestEntityTooLarge)
	Contains(t, ReadBody(t, response), "limit of 1 GiB")
}
