package main

import (
	"slices"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

// A fault returns once it is known to have happened.
type fault struct {
	name  string
	cause func(*chaos, *node)
}

var (
	kill            = fault{"kill -9", (*chaos).kill}
	loseCommitReply = fault{"lose the answers to commits", cutAt("C\x00\x00\x00\x0bCOMMIT\x00", 8)}

	faults = []fault{
		kill, kill, loseCommitReply,
		{"freeze past the lease", (*chaos).freeze},
		{"stop PostgreSQL", restartPostgres(syscall.SIGINT)},
		{"kill PostgreSQL", restartPostgres(syscall.SIGKILL)},
		{"cut just before commits", cutAt(`{"queue": "`, 8)},
		{"lose fetched jobs", cutAt(`"try": `, 4)},
	}
)

func (c *chaos) kill(n *node) {
	n.process.end(syscall.SIGKILL)
	n.process = n.shell.serve()
}

func (c *chaos) freeze(n *node) {
	conn := c.connect()
	beating := func(want int) func() bool {
		return func() bool { return Count(c.T, conn, "SELECT count(*) FROM servers") == want }
	}
	c.must(n.process.Process.Signal(syscall.SIGSTOP))
	Until(c.T, "the frozen server to be given up", beating(len(c.nodes)-1))
	c.must(n.process.Process.Signal(syscall.SIGCONT))
	Until(c.T, "it to come back", beating(len(c.nodes)))
}

// restartPostgres leaves the start to the supervisor in db/embedded.
func restartPostgres(signal syscall.Signal) func(*chaos, *node) {
	return func(c *chaos, _ *node) {
		old := postmaster(c.postgres.Path())
		c.must(syscall.Kill(old, signal))
		Until(c.T, "PostgreSQL to come back", func() bool {
			conn, err := pgconn.Connect(c.Context(), c.url)
			return err == nil && conn.Close(c.Context()) == nil && postmaster(c.postgres.Path()) != old
		})
	}
}

// cutAt cuts on every server's wire, since any of them may get the work.
func cutAt(marker string, cuts int) func(*chaos, *node) {
	return func(c *chaos, _ *node) {
		for _, n := range c.nodes {
			n.wire.cutAt(marker, cuts)
		}
		Until(c.T, "the cuts", func() bool {
			return slices.ContainsFunc(c.nodes[:], func(n node) bool { return n.wire.cutsLeft() < cuts-2 })
		})
		for _, n := range c.nodes {
			n.wire.cutAt(marker, 0)
		}
	}
}

// connect returns the test's connection, or a new one if a fault has ended that.
func (c *chaos) connect() *pgx.Conn {
	if c.conn == nil || c.conn.Ping(c.Context()) != nil {
		c.conn = dbtest.Connect(c.T, c.url)
	}
	return c.conn
}
