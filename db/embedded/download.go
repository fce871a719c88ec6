package embedded

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"

	postgres "github.com/fergusstrange/embedded-postgres/v2"
)

const downloadedVersion = 18

var releases = map[int]postgres.PostgresVersion{15: postgres.V15, 16: postgres.V16, 17: postgres.V17, 18: postgres.V18}

// download fetches a release once, checks it against the digest that the library pins, and returns its folder.
func download(ctx context.Context, options Options, major int, cachedOnly bool) (string, error) {
	cache, err := cacheFolder(options.Cache)
	var got *postgres.Installation
	if err == nil {
		provider := postgres.DownloadProvider{
			CacheDir: cache, BaseURL: options.Mirror, Offline: cachedOnly,
			Client: &http.Client{Transport: reporter{options.Progress, major}},
		}
		got, err = provider.Acquire(ctx, postgres.BinaryRequest{Version: releases[major], GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	}
	if err != nil {
		return "", fmt.Errorf("PostgreSQL %d is not installed, and downloading it failed: %w\n"+
			"Install it with your package manager (apt-get install postgresql, brew install postgresql@%[1]d), or set MILLRACE_DATABASE_URL", major, err)
	}
	// The library unpacks for its owner alone, but root runs the programs as another account.
	return filepath.Join(got.Dir, "bin"), errors.Join(openToAll(filepath.Dir(got.Dir)), got.Release())
}

func cacheFolder(folder string) (string, error) {
	switch {
	case folder != "":
	case os.Geteuid() == 0:
		folder = "/var/cache/millrace"
	default:
		base, err := os.UserCacheDir()
		if err != nil {
			return "", err
		}
		folder = filepath.Join(base, "millrace")
	}
	return folder, os.MkdirAll(folder, 0o755)
}

func openToAll(folder string) error {
	return filepath.Walk(folder, func(path string, info os.FileInfo, err error) error {
		if err != nil || info.Mode()&os.ModeSymlink != 0 {
			return err
		}
		owner := info.Mode().Perm() & 0o500
		return os.Chmod(path, info.Mode().Perm()|owner>>3|owner>>6)
	})
}

// reporter is a transport that tells how far a download has got.
type reporter struct {
	to    io.Writer
	major int
}

func (r reporter) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && response.StatusCode == http.StatusOK && r.to != nil {
		fmt.Fprintf(r.to, "PostgreSQL is not installed. Downloading version %d, once.\n", r.major)
		response.Body = &progress{ReadCloser: response.Body, to: r.to, size: response.ContentLength}
	}
	return response, err
}

type progress struct {
	io.ReadCloser
	to                 io.Writer
	size, read, tenths int64
}

func (p *progress) Read(buffer []byte) (int, error) {
	n, err := p.ReadCloser.Read(buffer)
	if p.read += int64(n); p.size > 0 && p.read*10/p.size > p.tenths {
		p.tenths = p.read * 10 / p.size
		fmt.Fprintf(p.to, "  %3d%% of %.1f MB\n", p.tenths*10, float64(p.size)/1e6)
	}
	return n, err
}
