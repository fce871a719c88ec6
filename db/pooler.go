package db

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// This file holds what a pooler such as PgBouncer asks of us.

var errSharedSessions = errors.New("MILLRACE_DATABASE_URL leads to a pooler in transaction or statement mode, which passes " +
	"each of the database's sessions from client to client. Millrace needs sessions of its own, for LISTEN, advisory locks " +
	"and settings. Set pool_mode = session for this database in PgBouncer, or connect to PostgreSQL directly")

// applyTo gives a new session the settings. They can't be start-up parameters, because PgBouncer refuses those.
func (s Settings) applyTo(ctx context.Context, conn *pgconn.PgConn, timeout time.Duration) error {
	var sql strings.Builder
	for name, setting := range s {
		fmt.Fprintf(&sql, "SET %s = '%s';", name, setting)
	}
	sql.WriteString(preferLZ4)
	_, err := execFirst(ctx, conn, sql.String(), timeout)
	return err
}

// execFirst runs one of a connection's first statements. A pooler that is full accepts a connection, and holds these back.
func execFirst(ctx context.Context, conn *pgconn.PgConn, sql string, timeout time.Duration) ([]*pgconn.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	results, err := conn.Exec(ctx, sql).ReadAll()
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("a new connection got no answer; if it goes through PgBouncer, raise pool_size there: %w", err)
	}
	return results, err
}

// sharesSessions reports whether a pooler passes sessions between its clients. It prepares and sets nothing,
// since that would stay behind in other clients' sessions.
//
// Two connections take turns to ask for their session's process. Such a pooler either reuses the session that was
// freed last, so that both get the same answer, or goes round its sessions, so that one's answer changes.
func sharesSessions(ctx context.Context, config *pgconn.Config) (bool, error) {
	first, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer first.Close(ctx)
	firstPID, err := backendPID(ctx, first, config.ConnectTimeout)
	if err != nil {
		return false, err
	}
	if firstPID == strconv.FormatUint(uint64(first.PID()), 10) {
		return false, nil // A pooler would have made up the id that it announced.
	}

	second, err := pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer second.Close(ctx)
	pids := map[*pgconn.PgConn]string{first: firstPID}
	for _, conn := range []*pgconn.PgConn{second, second, first, second, first, first} {
		pid, err := backendPID(ctx, conn, config.ConnectTimeout)
		if err != nil {
			return false, err
		}
		earlier, asked := pids[conn]
		pids[conn] = pid
		if (asked && pid != earlier) || pids[first] == pids[second] {
			return true, nil
		}
	}
	return false, nil
}

func backendPID(ctx context.Context, conn *pgconn.PgConn, timeout time.Duration) (string, error) {
	results, err := execFirst(ctx, conn, "SELECT pg_backend_pid()", timeout)
	if err != nil {
		return "", err
	}
	return string(results[0].Rows[0][0]), nil
}

// preferLZ4 has large values compressed with LZ4 if PostgreSQL was built with it. Its own method takes five times as long.
const preferLZ4 = `SELECT set_config(name, 'lz4', false) FROM pg_catalog.pg_settings
WHERE name = 'default_toast_compression' AND 'lz4' = ANY(enumvals)`
