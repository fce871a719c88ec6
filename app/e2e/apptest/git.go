package apptest

import (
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

// GitToken is the password that a GitServer wants.
const GitToken = "git-token-4e1d07"

// GitServer serves one private repository, mill/wheel.git, through git http-backend.
type GitServer struct {
	URL string
	// LoseReply drops the answer to the next push, after the push has been carried out.
	LoseReply atomic.Bool

	t       *testing.T
	dir     string
	backend http.Handler
}

// NewGitServer runs a script in an empty repository, and then commits what the script left uncommitted to main.
// The server stops with the test.
func NewGitServer(t *testing.T, script string) *GitServer {
	t.Helper()
	root := t.TempDir()
	git, err := exec.LookPath("git")
	NoError(t, err)
	g := &GitServer{
		t:   t,
		dir: filepath.Join(root, "mill", "wheel.git"),
		backend: &cgi.Handler{
			Path:   git,
			Args:   []string{"http-backend"},
			Env:    []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"},
			Stderr: io.Discard,
		},
	}
	NoError(t, os.MkdirAll(g.dir, 0o755))
	g.Sh("git init -q -b main; git config http.receivePack true")
	g.Sh(script)
	g.Sh("git add -A; git commit -q --allow-empty -m Last; git config core.bare true")

	server := httptest.NewServer(http.HandlerFunc(g.serve))
	t.Cleanup(server.Close)
	g.URL = server.URL
	return g
}

func (g *GitServer) serve(w http.ResponseWriter, r *http.Request) {
	// CGI takes no body of unknown length.
	r.ContentLength = int64(len(peekBody(r)))
	r.TransferEncoding = nil

	_, password, _ := r.BasicAuth()
	switch {
	case password != GitToken:
		http.Error(w, "not with "+password, http.StatusUnauthorized)
	case strings.HasSuffix(r.URL.Path, "/git-receive-pack") && g.LoseReply.Swap(false):
		g.backend.ServeHTTP(httptest.NewRecorder(), r)
		DropConnection(w, r)
	default:
		g.backend.ServeHTTP(w, r)
	}
}

// Sh runs a script in the repository, and returns what it printed.
func (g *GitServer) Sh(script string) string {
	g.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = g.dir
	cmd.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"GIT_AUTHOR_NAME=Origin",
		"GIT_COMMITTER_NAME=Origin",
		"EMAIL=origin@example.com",
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		g.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}
