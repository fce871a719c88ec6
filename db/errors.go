package db

import (
	"errors"
	"io"
	"net"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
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
	if _, ok := errors.AsType[*pgconn.ConnectError](err); ok {
		return true
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch refusal.Code[:2] {
		case "08", "25", "40", "53", "55", "57", "58": // connection, read-only or timed out, deadlock, resources, lock, shutdown, I/O
			return true
		}
		return false
	}
	_, network := errors.AsType[net.Error](err)
	return network || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, pgconn.ErrConnClosed) || pgconn.SafeToRetry(err)
}
