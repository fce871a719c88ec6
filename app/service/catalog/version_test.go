package catalog

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"millrace/app/core/resource"
	"millrace/db"
)

// fakeVersions answers GetVersion. Tenant 1 has a version for every id, and no other tenant has any.
type fakeVersions struct {
	db.DBTX
	specBytes int
	reads     atomic.Int64
	// onRead, if set, is called during each read.
	onRead func()
}

func (f *fakeVersions) QueryRow(ctx context.Context, _ string, args ...any) pgx.Row {
	return rowFunc(func(columns ...any) error {
		f.reads.Add(1)
		if f.onRead != nil {
			f.onRead()
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if tenantID := args[0].(int64); tenantID != 1 {
			return pgx.ErrNoRows
		}
		*columns[1].(*string) = "{" + strings.Repeat(" ", max(f.specBytes-2, 0)) + "}"
		*columns[2].(*string) = resource.KindSkill
		return nil
	})
}

type rowFunc func(columns ...any) error

func (f rowFunc) Scan(columns ...any) error { return f(columns...) }

func mustLoad(t *testing.T, cache versionCache, q *db.Queries, id int64) *Version {
	t.Helper()
	version, err := cache.load(t.Context(), q, 1, id)
	if err != nil {
		t.Fatal(err)
	}
	return version
}

func TestACachedVersionCostsNoQueryAndNoAllocation(t *testing.T) {
	cache := newVersionCache(1000)
	database := &fakeVersions{}
	q := db.New(database)
	mustLoad(t, cache, q, 7)

	ctx := t.Context()
	allocations := testing.AllocsPerRun(100, func() { _, _ = cache.load(ctx, q, 1, 7) })
	if reads := database.reads.Load(); reads != 1 || allocations > 0 {
		t.Errorf("got %d reads, and %v allocations for each hit", reads, allocations)
	}
}

func TestACachedVersionIsNotGivenToAnotherTenant(t *testing.T) {
	cache := newVersionCache(1000)
	q := db.New(&fakeVersions{})
	mustLoad(t, cache, q, 7)

	if version, err := cache.load(t.Context(), q, 2, 7); !db.IsNoRows(err) {
		t.Errorf("got %v, %v", version, err)
	}
}

func TestAStuckLoadNeitherBlocksNorFailsAnother(t *testing.T) {
	cache := newVersionCache(1000)
	stuckCtx, cancel := context.WithCancel(t.Context())
	defer cancel()
	reading := make(chan struct{})
	stuckDatabase := &fakeVersions{onRead: func() {
		close(reading)
		<-stuckCtx.Done()
	}}
	stuckErr := make(chan error)
	go func() {
		_, err := cache.load(stuckCtx, db.New(stuckDatabase), 1, 7)
		stuckErr <- err
	}()
	<-reading

	q := db.New(&fakeVersions{})
	loaded := mustLoad(t, cache, q, 7)

	cancel()
	if err := <-stuckErr; !errors.Is(err, context.Canceled) {
		t.Errorf("the stuck load returned %v", err)
	}
	if mustLoad(t, cache, q, 7) != loaded {
		t.Error("the failed load removed the version from the cache")
	}
}

func TestTheVersionCacheIsBoundedByTheSizeOfItsSpecs(t *testing.T) {
	cache := newVersionCache(1000)
	q := db.New(&fakeVersions{specBytes: 100})
	for id := range int64(50) {
		mustLoad(t, cache, q, id)
	}
	cache.cache.CleanUp()
	if count := cache.cache.EstimatedSize(); count < 1 || count > 10 {
		t.Errorf("1,000 bytes hold %d specs of 100 bytes", count)
	}
}

func TestAVersionLargerThanTheCacheIsStillCached(t *testing.T) {
	cache := newVersionCache(1000)
	q := db.New(&fakeVersions{specBytes: 5000})
	first := mustLoad(t, cache, q, 7)
	cache.cache.CleanUp()
	if mustLoad(t, cache, q, 7) != first {
		t.Error("the version was compiled again")
	}
}
