package embedded

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// release stands in for a published one. Its programs hand over to those installed here.
func release(t *testing.T, asset string) []byte {
	t.Helper()
	as, _ := accountFor("")
	found := installed(t.Context(), nil, as)
	if len(found) == 0 {
		t.Fatal("PostgreSQL is not installed; make test installs it")
	}
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, name := range []string{"postgres", "initdb", "pg_ctl", "psql", "createdb"} {
		script := fmt.Sprintf("#!/bin/sh\nexec '%s/%s' \"$@\"\n", found[slices.Max(slices.Collect(maps.Keys(found)))], name)
		err := files.WriteHeader(&tar.Header{Name: strings.TrimSuffix(asset, ".tar.gz") + "/bin/" + name, Mode: 0o755, Size: int64(len(script))})
		if _, writeErr := files.Write([]byte(script)); errors.Join(err, writeErr) != nil {
			t.Fatal(err, writeErr)
		}
	}
	if err := errors.Join(files.Close(), zipped.Close()); err != nil {
		t.Fatal(err)
	}
	return archive.Bytes()
}

func TestFetching(t *testing.T) {
	if mirror := os.Getenv("TEST_MIRROR"); mirror != "" {
		fetchTwice(t, mirror)
		return
	}
	t.Parallel()
	var asset atomic.Value
	var downloads atomic.Int64
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asset.Store(path.Base(r.URL.Path))
		if !strings.HasPrefix(r.URL.Path, "/good/") {
			http.NotFound(w, r)
			return
		}
		downloads.Add(1)
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(release(t, path.Base(r.URL.Path))))
	}))
	defer mirror.Close()

	for route, want := range map[string]string{"/gone": "404", "/good": "SHA-256 mismatch"} {
		folder, _ := ClaimTemporary()
		_, err := folder.Start(t.Context(), Options{Search: []string{}, Cache: t.TempDir(), Mirror: mirror.URL + route})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "MILLRACE_DATABASE_URL") {
			t.Errorf("%s: %v", route, err)
		}
		folder.Release()
	}

	// The library pins the real release's digest, so the rest runs in a copy of this program that pins ours.
	name := asset.Load().(string)
	child := exec.CommandContext(t.Context(), repinned(t, name, release(t, name)), "-test.run=^TestFetching$")
	child.Env = append(os.Environ(), "TEST_MIRROR="+mirror.URL+"/good")
	downloads.Store(0)
	out, err := child.CombinedOutput()
	if err != nil || downloads.Load() != 1 || !strings.Contains(string(out), "Downloading version") || !strings.Contains(string(out), "100% of") {
		t.Errorf("%d downloads, %v:\n%s", downloads.Load(), err, out)
	}
}

func repinned(t *testing.T, asset string, archive []byte) string {
	t.Helper()
	self, _ := os.Executable()
	program, err := os.ReadFile(self)
	if err != nil {
		t.Fatal(err)
	}
	pin := regexp.MustCompile(`"` + regexp.QuoteMeta(asset) + `"[^}]*?"([0-9a-f]{64})"`).FindSubmatch(program)
	if pin == nil {
		t.Fatalf("no digest is pinned for %s", asset)
	}
	copied := filepath.Join(t.TempDir(), "repinned")
	// No process may be forked while the copy is open for writing, or it can't be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	if err := os.WriteFile(copied, bytes.ReplaceAll(program, pin[1], fmt.Appendf(nil, "%x", sha256.Sum256(archive))), 0o700); err != nil {
		t.Fatal(err)
	}
	return copied
}

func fetchTwice(t *testing.T, mirror string) {
	// Root runs the programs as another account, which has to reach the cache.
	cache := filepath.Join("/tmp", fmt.Sprint("millrace-cache-", os.Getpid()))
	defer os.RemoveAll(cache)
	for range 2 {
		server, stop := start(t, t.TempDir(), Options{Search: []string{}, Cache: cache, Mirror: mirror, Progress: os.Stdout})
		if !strings.HasPrefix(server.bin, cache) || query(t, server, "SELECT 'up'") != "up" {
			t.Errorf("running from %s", server.bin)
		}
		stop()
	}
}
