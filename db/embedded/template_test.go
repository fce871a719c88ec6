package embedded

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// templateUser starts throwaway databases from one cache, and counts how often one had to be prepared.
type templateUser struct {
	cache    string
	prepared atomic.Int64
}

func (u *templateUser) start(t *testing.T, id string) *Server {
	t.Helper()
	prepare := func(ctx context.Context, url string) error {
		u.prepared.Add(1)
		conn, err := pgx.Connect(ctx, url)
		if err != nil {
			return err
		}
		defer conn.Close(ctx)
		_, err = conn.Exec(ctx, "CREATE TABLE made AS SELECT '"+id+"' AS v")
		return err
	}
	folder, err := ClaimTemporary()
	must(t, err)
	t.Cleanup(folder.Release)
	server, err := folder.Start(t.Context(), Options{Cache: u.cache, Template: &Template{ID: id, Prepare: prepare}})
	must(t, err)
	t.Cleanup(server.Stop)
	return server
}

// expect starts a database, checks that it is as prepared, and then changes it.
func (u *templateUser) expect(t *testing.T, id string, wantPrepared int64) {
	t.Helper()
	if got := query(t, u.start(t, id), "DELETE FROM made RETURNING v"); got != id {
		t.Errorf("the database holds %q, want %q", got, id)
	}
	if got := u.prepared.Swap(0); got != wantPrepared {
		t.Errorf("%s was prepared %d times, want %d", id, got, wantPrepared)
	}
}

func TestATemplateIsPreparedOnceForEachID(t *testing.T) {
	t.Parallel()
	u := &templateUser{cache: t.TempDir()}
	var together sync.WaitGroup
	for i := range 2 {
		together.Go(func() { t.Run(strconv.Itoa(i), func(t *testing.T) { query(t, u.start(t, "old"), "DELETE FROM made") }) })
	}
	together.Wait()
	u.prepared.Store(0)
	u.expect(t, "old", 0)
	u.expect(t, "new", 1)
	u.expect(t, "old", 0)
}

func TestADamagedTemplateIsReplaced(t *testing.T) {
	t.Parallel()
	u := &templateUser{cache: t.TempDir()}
	u.expect(t, "a-row-to-find", 1)
	files, err := filepath.Glob(filepath.Join(u.cache, "*"))
	must(t, err)
	whole, err := os.ReadFile(files[0])
	must(t, err)

	// PostgreSQL itself might well start with the first.
	for _, damaged := range [][]byte{bytes.ReplaceAll(whole, []byte("row-to"), []byte("cow-to")), whole[:len(whole)/2]} {
		must(t, os.WriteFile(files[0], damaged, 0o600))
		u.expect(t, "a-row-to-find", 1)
	}
	u.expect(t, "a-row-to-find", 0)
}

func TestADatabaseStartsWithoutAUsableCache(t *testing.T) {
	t.Parallel()
	u := &templateUser{cache: filepath.Join(os.DevNull, "cache")}
	if got := query(t, u.start(t, "any"), "SELECT 'up'"); got != "up" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyTheNewestTemplatesAreKept(t *testing.T) {
	t.Parallel()
	cache := t.TempDir()
	names := []string{"download", "template-f", "template-e.new", "template-d", "template-c", "template-b", "template-a"}
	for i, name := range names {
		must(t, os.WriteFile(filepath.Join(cache, name), nil, 0o600))
		must(t, os.Chtimes(filepath.Join(cache, name), time.Time{}, time.Unix(int64(i+1), 0)))
	}
	removeOldTemplates(cache)
	left, err := fs.Glob(os.DirFS(cache), "*")
	must(t, err)
	if got := strings.Join(left, " "); got != "download template-a template-b template-c template-d" {
		t.Errorf("left: %s", got)
	}
}
