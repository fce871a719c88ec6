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

// defaultVersion is the major version that is downloaded for a new database.
const defaultVersion = 18

var releases = map[int]postgres.PostgresVersion{15: postgres.V15, 16: postgres.V16, 17: postgres.V17, 18: postgres.V18}

// download returns the folder of a release's programs. It fetches the release unless the cache has it,
// and checks it against the digest that the library pins. With cachedOnly, it fetches nothing.
func download(ctx context.Context, options Options, major int, cachedOnly bool) (string, error) {
	cache, err := cacheFolder(options.Cache)
	if err != nil {
		return "", downloadError(major, err)
	}
	if err := os.MkdirAll(cache, 0o755); err != nil {
		return "", downloadError(major, err)
	}
	provider := postgres.DownloadProvider{
		CacheDir: cache,
		BaseURL:  options.Mirror,
		Offline:  cachedOnly,
		Client:   &http.Client{Transport: progressTransport{out: options.Progress, major: major}},
	}
	request := postgres.BinaryRequest{Version: releases[major], GOOS: runtime.GOOS, GOARCH: runtime.GOARCH}
	installation, err := provider.Acquire(ctx, request)
	if err != nil {
		return "", downloadError(major, err)
	}

	// The library unpacks the files for their owner alone, but root runs the programs as another account.
	if err := makeWorldReadable(filepath.Dir(installation.Dir)); err != nil {
		return "", errors.Join(err, installation.Release())
	}
	if err := installation.Release(); err != nil {
		return "", err
	}
	return filepath.Join(installation.Dir, "bin"), nil
}

func downloadError(major int, cause error) error {
	return fmt.Errorf("PostgreSQL %d is not installed, and downloading it failed: %w\n"+
		"Install it with your package manager (apt-get install postgresql, brew install postgresql@%[1]d), "+
		"or set MILLRACE_DATABASE_URL", major, cause)
}

// cacheFolder returns the configured folder for downloads or, if that is empty, the default.
func cacheFolder(configured string) (string, error) {
	if configured != "" {
		return configured, nil
	}
	if os.Geteuid() == 0 {
		return "/var/cache/millrace", nil
	}
	base, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	return filepath.Join(base, "millrace"), nil
}

// makeWorldReadable lets everyone read and execute whatever the owner may, in a folder and below it.
func makeWorldReadable(folder string) error {
	return filepath.Walk(folder, func(path string, info os.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.Mode()&os.ModeSymlink != 0 {
			return nil
		}
		mode := info.Mode().Perm()
		ownerBits := mode & 0o500
		return os.Chmod(path, mode|ownerBits>>3|ownerBits>>6)
	})
}

// progressTransport is an http.RoundTripper that prints the progress of a download, unless out is nil.
type progressTransport struct {
	out   io.Writer
	major int
}

func (t progressTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusOK && t.out != nil {
		fmt.Fprintf(t.out, "PostgreSQL is not installed. Downloading version %d, once.\n", t.major)
		response.Body = &progressReader{ReadCloser: response.Body, out: t.out, totalBytes: response.ContentLength}
	}
	return response, nil
}

// progressReader prints a line for each tenth of a body that has been read, if the body's size is known.
type progressReader struct {
	io.ReadCloser
	out           io.Writer
	totalBytes    int64
	readBytes     int64
	printedTenths int64
}

func (p *progressReader) Read(buffer []byte) (int, error) {
	n, err := p.ReadCloser.Read(buffer)
	p.readBytes += int64(n)
	if p.totalBytes <= 0 {
		return n, err
	}
	if tenths := p.readBytes * 10 / p.totalBytes; tenths > p.printedTenths {
		p.printedTenths = tenths
		fmt.Fprintf(p.out, "  %3d%% of %.1f MB\n", tenths*10, float64(p.totalBytes)/1e6)
	}
	return n, err
}
