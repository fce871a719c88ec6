package db_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"millrace/db"
	"millrace/db/dbtest"
)

func TestOnlyTheDatabasesOwnConnectionCountsAsAnOutage(t *testing.T) {
	t.Parallel()
	other := httptest.NewServer(http.NotFoundHandler())
	other.Close()
	_, refused := http.Get(other.URL)
	past, cancel := context.WithDeadline(t.Context(), time.Unix(0, 0))
	defer cancel()
	request, _ := http.NewRequestWithContext(past, http.MethodGet, other.URL, nil)
	_, late := http.DefaultClient.Do(request)
	for _, err := range []error{refused, late, io.EOF, fmt.Errorf("read an upload: %w", io.ErrUnexpectedEOF)} {
		if err == nil || db.IsTransient(err) {
			t.Errorf("%v is taken for an outage", err)
		}
	}

	pool, err := db.Open(t.Context(), dbtest.URL(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	_, busy := pool.Acquire(past)
	conn, err := pool.Acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Release()
	conn.Conn().PgConn().Conn().Close()
	_, cut := conn.Exec(t.Context(), "SELECT 1")
	_, ended := pool.Exec(t.Context(), "SELECT pg_terminate_backend(pg_backend_pid())")
	for _, err := range []error{busy, cut, ended} {
		if !db.IsTransient(err) {
			t.Errorf("%v is not taken for an outage", err)
		}
	}
}
