package main

import (
	"context"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"
)

// databaseURL reaches the server's embedded PostgreSQL, whose pid file names its socket.
func (s *server) databaseURL(name string) string {
	files, _ := filepath.Glob(filepath.Join(s.folder, "*", "cluster", "postmaster.pid")) // A failure shows on connecting.
	text, _ := os.ReadFile(append(files, "")[0])
	lines := append(strings.Split(string(text), "\n"), make([]string, 5)...)
	return "postgres://millrace@/" + name + "?sslmode=disable&host=" + url.QueryEscape(lines[4])
}

func (s *server) connected(use func(context.Context, *pgx.Conn) error) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, s.databaseURL("postgres"))
	if err != nil {
		return err
	}
	return errors.Join(use(ctx, conn), conn.Close(ctx))
}

func (s *server) exec(sql string) error {
	return s.connected(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql)
		return err
	})
}

func (s *server) query(sql string, into ...any) error {
	return s.connected(func(ctx context.Context, conn *pgx.Conn) error { return conn.QueryRow(ctx, sql).Scan(into...) })
}

// countStatements restarts the server with PostgreSQL's counting on.
func (s *server) countStatements() error {
	err := errors.Join(s.exec("CREATE EXTENSION pg_stat_statements"), s.exec("ALTER SYSTEM SET shared_preload_libraries = 'pg_stat_statements'"))
	s.signal(syscall.SIGTERM)
	return errors.Join(err, s.start())
}

// work is what PostgreSQL has done so far, in all of its databases. Only commits that wrote something count.
type work struct{ statements, commits, walBytes float64 }

func (s *server) work() (w work, err error) {
	err = s.query(`SELECT (SELECT sum(calls) FROM pg_stat_statements)::float8, pg_snapshot_xmax(pg_current_snapshot())::text::float8,
		(pg_current_wal_insert_lsn() - '0/0')::float8`, &w.statements, &w.commits, &w.walBytes)
	return w, err
}
