// Package dbtest gives each test a database of its own on one embedded PostgreSQL.
package dbtest

import (
	"context"
	"fmt"
	"log"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"millrace/app/service/queue"

	"github.com/jackc/pgx/v5"

	"millrace/db"
	"millrace/db/embedded"
)

var (
	server    *embedded.Server
	databases atomic.Int64
)

// Main runs a package's tests while PostgreSQL is up. Call it from TestMain.
func Main(m *testing.M) {
	folder, err := embedded.ClaimTemporary()
	if err != nil {
		log.Panic(err)
	}
	defer folder.Release()
	server, err = folder.Start(context.Background(), embedded.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer server.Stop()
	m.Run()
}

// URL creates an empty database and returns its address.
func URL(t testing.TB) string {
	t.Helper()
	return copyOf(t, "template1")
}

// MigratedURL is URL for a test that needn't see the tables being made.
func MigratedURL(t testing.TB) string {
	t.Helper()
	if err := migrated(); err != nil {
		t.Fatal(err)
	}
	return copyOf(t, "migrated")
}

var migrated = sync.OnceValue(func() error {
	url, err := create("migrated", "template1")
	if err != nil {
		return err
	}
	pool, err := db.Open(context.Background(), url, nil)
	if err != nil {
		return err
	}
	defer pool.Close()
	if err := db.Migrate(context.Background(), pool); err != nil {
		return err
	}
	return queue.Migrate(context.Background(), pool)
})

func copyOf(t testing.TB, template string) string {
	t.Helper()
	url, err := create(fmt.Sprintf("test_%d", databases.Add(1)), template)
	if err != nil {
		t.Fatal(err)
	}
	return url
}

func create(name, template string) (url string, err error) {
	conn, err := pgx.Connect(context.Background(), server.URL())
	if err != nil {
		return "", err
	}
	defer conn.Close(context.Background())
	_, err = conn.Exec(context.Background(), "CREATE DATABASE "+name+" TEMPLATE "+template)
	return strings.Replace(server.URL(), "/postgres?", "/"+name+"?", 1), err
}

// Connect returns a connection that closes with the test.
func Connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}
