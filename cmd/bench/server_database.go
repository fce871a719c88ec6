package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A databaseLink returns the address of a database.
type databaseLink func(name string) (string, error)

// databaseURL is the direct link to the server's embedded PostgreSQL.
func (s *server) databaseURL(name string) (string, error) {
	folder, err := s.socketFolder()
	if err != nil {
		return "", err
	}
	return "postgres://millrace@/" + name + "?sslmode=disable&host=" + url.QueryEscape(folder), nil
}

func (s *server) socketFolder() (string, error) {
	const socketLine = 4 // This line of a pid file names the folder of the socket.
	pidFiles, err := filepath.Glob(filepath.Join(s.dataDir, "*", "cluster", "postmaster.pid"))
	if err != nil {
		return "", fmt.Errorf("look for PostgreSQL's pid file: %w", err)
	}
	if len(pidFiles) == 0 {
		return "", errors.New("PostgreSQL has no pid file")
	}
	text, err := os.ReadFile(pidFiles[0])
	if err != nil {
		return "", err
	}
	lines := strings.Split(string(text), "\n")
	if len(lines) <= socketLine {
		return "", fmt.Errorf("%s names no socket", pidFiles[0])
	}
	return lines[socketLine], nil
}

func (s *server) connect(ctx context.Context) (*pgx.Conn, error) {
	address, err := s.databaseURL("postgres")
	if err != nil {
		return nil, err
	}
	return pgx.Connect(ctx, address)
}

// exec runs statements in the server's database, on a connection of their own.
func (s *server) exec(sql string) error {
	ctx := context.Background()
	conn, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, sql)
	return err
}

// queryRow scans the first row of a query in the server's database.
func (s *server) queryRow(sql string, into ...any) error {
	ctx := context.Background()
	conn, err := s.connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	return conn.QueryRow(ctx, sql).Scan(into...)
}

// vacuumAndCheckpoint does at once the upkeep that PostgreSQL would have spread over the weeks
// in which a real server gathers so much data.
func (s *server) vacuumAndCheckpoint() error {
	if err := s.exec("VACUUM ANALYZE"); err != nil {
		return fmt.Errorf("vacuum: %w", err)
	}
	if err := s.exec("CHECKPOINT"); err != nil {
		return fmt.Errorf("checkpoint: %w", err)
	}
	return nil
}

// enableStatementCounts restarts the server with pg_stat_statements loaded, which databaseWork needs.
func (s *server) enableStatementCounts() error {
	if err := s.exec("CREATE EXTENSION pg_stat_statements"); err != nil {
		return fmt.Errorf("create pg_stat_statements: %w", err)
	}
	if err := s.exec("ALTER SYSTEM SET shared_preload_libraries = 'pg_stat_statements'"); err != nil {
		return fmt.Errorf("preload pg_stat_statements: %w", err)
	}
	return s.restart()
}

// databaseWork counts what PostgreSQL has done, in all of its databases.
type databaseWork struct {
	statements float64
	// commits leaves out the transactions that wrote nothing.
	commits  float64
	walBytes float64
}

func (s *server) databaseWork() (databaseWork, error) {
	const sql = `SELECT
		(SELECT sum(calls) FROM pg_stat_statements)::float8,
		pg_snapshot_xmax(pg_current_snapshot())::text::float8,
		(pg_current_wal_insert_lsn() - '0/0')::float8`
	var work databaseWork
	if err := s.queryRow(sql, &work.statements, &work.commits, &work.walBytes); err != nil {
		return databaseWork{}, fmt.Errorf("read PostgreSQL's counters: %w", err)
	}
	return work, nil
}
