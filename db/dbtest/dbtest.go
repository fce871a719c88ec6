// Package dbtest gives each test an empty database on one embedded PostgreSQL.
package dbtest

import (
	"context"
	"fmt"
	"log"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"millrace/db/embedded"
)

var (
	server    *embedded.Server
	databases atomic.Int64
)

// Main runs a package's tests while PostgreSQL is up. Call it from TestMain.
func Main(m *testing.M) {
	folder, err := embedded.ClaimTemporary()
	if err == nil {
		defer folder.Release()
		server, err = folder.Start(context.Background(), embedded.Options{})
	}
	if err != nil {
		log.Panic(err)
	}
	defer server.Stop()
	m.Run()
}

// URL creates a database and returns its address.
func URL(t testing.TB) string {
	t.Helper()
	name := fmt.Sprintf("test_%d", databases.Add(1))
	conn, err := pgx.Connect(t.Context(), server.URL())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	if _, err := conn.Exec(t.Context(), "CREATE DATABASE "+name); err != nil {
		t.Fatal(err)
	}
	return strings.Replace(server.URL(), "/postgres?", "/"+name+"?", 1)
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
