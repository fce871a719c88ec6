package embedded

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// fakeRelease returns an archive like a published one, whose programs run those that are installed here.
func fakeRelease(t *testing.T, asset string) []byte {
	t.Helper()
	runAs, err := accountFor("")
	must(t, err)
	installed := findInstalled(t.Context(), nil, runAs)
	if len(installed) == 0 {
		t.Fatal("PostgreSQL is not installed; make test installs it")
	}
	binDir := installed[newestVersion(installed)]

	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipped)
	for _, name := range []string{"postgres", "initdb", "pg_ctl", "psql", "createdb"} {
		script := fmt.Sprintf("#!/bin/sh\nexec '%s/%s' \"$@\"\n", binDir, name)
		header := &tar.Header{Name: strings.TrimSuffix(asset, ".tar.gz") + "/bin/" + name, Mode: 0o755, Size: int64(len(script))}
		must(t, files.WriteHeader(header))
		_, err := files.Write([]byte(script))
		must(t, err)
	}
	must(t, files.Close())
	must(t, zipped.Close())
	return archive.Bytes()
}

func TestDownload(t *testing.T) {
	if mirror := os.Getenv("TEST_MIRROR"); mirror != "" {
		startTwice(t, mirror)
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
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(fakeRelease(t, path.Base(r.URL.Path))))
	}))
	defer mirror.Close()

	for route, want := range map[string]string{"/gone": "404", "/good": "SHA-256 mismatch"} {
		folder, err := ClaimTemporary()
		must(t, err)
		_, err = folder.Start(t.Context(), Options{Search: []string{}, Cache: t.TempDir(), Mirror: mirror.URL + route})
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "MILLRACE_DATABASE_URL") {
			t.Errorf("%s: %v", route, err)
		}
		folder.Release()
	}

	// The library pins the real release's digest, so the rest runs in a copy of this program that pins ours.
	name := asset.Load().(string)
	program := copyWithPinnedDigest(t, name, fakeRelease(t, name))
	child := exec.CommandContext(t.Context(), program, "-test.run=^TestDownload$")
	child.Env = append(os.Environ(), "TEST_MIRROR="+mirror.URL+"/good")
	downloads.Store(0)
	out, err := child.CombinedOutput()
	showsProgress := strings.Contains(string(out), "Downloading version") && strings.Contains(string(out), "100% of")
	if err != nil || downloads.Load() != 1 || !showsProgress {
		t.Errorf("%d downloads, %v:\n%s", downloads.Load(), err, out)
	}
}

// copyWithPinnedDigest returns a copy of this program in which the digest pinned for an asset is that of archive.
func copyWithPinnedDigest(t *testing.T, asset string, archive []byte) string {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	program, err := os.ReadFile(self)
	must(t, err)
	pin := regexp.MustCompile(`"` + regexp.QuoteMeta(asset) + `"[^}]*?"([0-9a-f]{64})"`).FindSubmatch(program)
	if pin == nil {
		t.Fatalf("no digest is pinned for %s", asset)
	}
	digest := fmt.Appendf(nil, "%x", sha256.Sum256(archive))
	copied := filepath.Join(t.TempDir(), "copy")
	// No process may be forked while the copy is open for writing, or it can't be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	must(t, os.WriteFile(copied, bytes.ReplaceAll(program, pin[1], digest), 0o700))
	return copied
}

// startTwice starts two servers from one cache, of which only the first should download.
func startTwice(t *testing.T, mirror string) {
	// Root runs the programs as another account, which has to reach the cache.
	cache := filepath.Join("/tmp", fmt.Sprint("millrace-cache-", os.Getpid()))
	defer os.RemoveAll(cache)
	for range 2 {
		server, stop := startServer(t, t.TempDir(), Options{Search: []string{}, Cache: cache, Mirror: mirror, Progress: os.Stdout})
		if !strings.HasPrefix(server.binDir, cache) || query(t, server, "SELECT 'up'") != "up" {
			t.Errorf("running from %s", server.binDir)
		}
		stop()
	}
}
