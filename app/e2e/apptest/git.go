package apptest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// GitToken is the password that an Origin wants.
const GitToken = "git-token-4e1d07"

// Origin is a private repository, mill/wheel.git, served by git http-backend.
type Origin struct {
	t        *testing.T
	URL, dir string
	// LoseReply drops the answer to the next push, after it has been taken.
	LoseReply atomic.Bool
}

// NewOrigin runs a script in an empty repository, which may commit to it, and then commits what is left on main.
func NewOrigin(t *testing.T, script string) *Origin {
	root := t.TempDir()
	o := &Origin{t: t, dir: filepath.Join(root, "mill", "wheel.git")}
	if err := os.MkdirAll(o.dir, 0o755); err != nil {
		t.Fatal(err)
	}
	o.Sh("git init -q -b main; git config http.receivePack true; " + script + "; git add -A; git commit -q --allow-empty -m Last; git config core.bare true")
	git, _ := exec.LookPath("git") // It has just run.
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}, Stderr: io.Discard}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // CGI takes no body of unknown length.
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(strings.NewReader(string(body))), int64(len(body)), nil
		switch _, password, _ := r.BasicAuth(); {
		case password != GitToken:
			http.Error(w, "not with "+password, http.StatusUnauthorized)
		case strings.HasSuffix(r.URL.Path, "/git-receive-pack") && o.LoseReply.Swap(false):
			backend.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	o.URL = server.URL
	return o
}

// Sh runs a script in the repository, and returns what it printed.
func (o *Origin) Sh(script string) string {
	o.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir, cmd.Env = o.dir, []string{"PATH=" + os.Getenv("PATH"), "GIT_AUTHOR_NAME=Origin", "GIT_COMMITTER_NAME=Origin", "EMAIL=origin@example.com"}
	out, err := cmd.CombinedOutput()
	if err != nil {
		o.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// Credential is the YAML for one with a bearer secret, followed by a document marker.
func Credential(name, url, secret string) string {
	return fmt.Sprintf("kind: ApiCredential\nmetadata: {name: %s}\nspec: {baseUrl: %q, auth: {type: bearer, secret: %s}}\n---\n", name, url, secret)
}

// Processes counts those on this machine whose command line has a word.
func Processes(word string) (count int) {
	lines, _ := filepath.Glob("/proc/[0-9]*/cmdline") // The pattern is well formed.
	for _, name := range lines {
		if line, _ := os.ReadFile(name); strings.Contains(string(line), word) {
			count++
		}
	}
	return count
}
