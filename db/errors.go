package db

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/url"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

// IsNoRows reports whether a query for one row found none.
func IsNoRows(err error) bool { return errors.Is(err, pgx.ErrNoRows) }

// IsDiskFull reports whether PostgreSQL had no room for a write.
func IsDiskFull(err error) bool { return hasCode(err, "53100") }

// IsOrphan reports whether a row referred to one that is gone.
func IsOrphan(err error) bool { return hasCode(err, "23503") }

func hasCode(err error, code string) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && refusal.Code == code
}

// IsTransient reports whether err is about the database's condition, not about
// what was sent to it, so that sending the same again later may work.
func IsTransient(err error) bool {
	if isUnreachable(err) {
		return true
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		return false
	}
	switch refusal.Code[:2] {
	case "08", "25", "40", "53", "55", "57", "58": // connection, read-only or timed out, deadlock, resources, lock, shutdown, I/O
		return true
	}
	return false
}

// isUnreachable reports whether the database gave no answer. A failure of any other connection is not that.
func isUnreachable(err error) bool {
	_, unconnected := errors.AsType[*pgconn.ConnectError](err)
	_, broken := errors.AsType[connectionError](err)
	if unconnected || broken || errors.Is(err, pgconn.ErrConnClosed) || pgconn.Timeout(err) || pgconn.SafeToRetry(err) {
		return true
	}
	// A pool that has no connection to give in time returns its context's own error.
	_, request := errors.AsType[*url.Error](err)
	_, socket := errors.AsType[*net.OpError](err)
	return errors.Is(err, context.DeadlineExceeded) && !request && !socket
}

// LogFailure is for the error of work that nobody waits for, and that is tried again later.
// It keeps quiet about an outage, which the heartbeat reports once, and about work that was called off.
func LogFailure(action string, err error) {
	switch {
	case err == nil:
	case isUnreachable(err) || errors.Is(err, context.Canceled):
		slog.Debug(action, "error", err)
	default:
		slog.Error(action, "error", err)
	}
}

// connectionError marks an error as one of a connection to the database.
type connectionError struct{ error }

func (e connectionError) Unwrap() error { return e.error }

// markedConnection puts that mark on the errors of a connection. It stands above TLS, so it sees an orderly close too.
type markedConnection struct {
	io.Reader
	io.Writer
}

func newFrontend(r io.Reader, w io.Writer) *pgproto3.Frontend {
	conn := markedConnection{Reader: r, Writer: w}
	return pgproto3.NewFrontend(conn, conn)
}

func (c markedConnection) Read(p []byte) (int, error) { return marked(c.Reader.Read(p)) }

func (c markedConnection) Write(p []byte) (int, error) { return marked(c.Writer.Write(p)) }

func marked(n int, err error) (int, error) {
	if err != nil {
		return n, connectionError{err}
	}
	return n, nil
}
