package main

import (
	"slices"
	"syscall"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	. "millrace/app/e2e/apptest"
	"millrace/db/dbtest"
)

// fault is something that goes wrong during a round.
type fault struct {
	name string
	// cause returns once the fault is known to have happened. Some faults strike all nodes, not only the given one.
	cause func(*chaos, *node)
}

// These bytes identify messages between a server and PostgreSQL.
const (
	// commitReplyMarker is PostgreSQL's answer to a COMMIT.
	commitReplyMarker = "C\x00\x00\x00\x0bCOMMIT\x00"
	// wakeUpMarker is in the notification that a transaction sends to River just before it commits.
	wakeUpMarker = `{"queue": "`
	// fetchedJobMarker is in the arguments of an attempt's job, as PostgreSQL returns them.
	fetchedJobMarker = `"try": `
)

var (
	kill            = fault{name: "kill -9", cause: (*chaos).kill}
	loseCommitReply = fault{name: "lose the answers to commits", cause: cutAt(commitReplyMarker, 8)}

	faults = []fault{
		kill,
		kill,
		loseCommitReply,
		{name: "freeze past the lease", cause: (*chaos).freeze},
		{name: "stop PostgreSQL", cause: restartPostgres(syscall.SIGINT)},
		{name: "kill PostgreSQL", cause: restartPostgres(syscall.SIGKILL)},
		{name: "cut just before commits", cause: cutAt(wakeUpMarker, 8)},
		{name: "lose fetched jobs", cause: cutAt(fetchedJobMarker, 4)},
	}
)

func (c *chaos) kill(n *node) {
	n.process.stop(syscall.SIGKILL)
	n.process = n.shell.serve()
}

func (c *chaos) freeze(n *node) {
	conn := c.connect()
	serversAlive := func(want int) func() bool {
		return func() bool { return Count(c.T, conn, "SELECT count(*) FROM servers") == want }
	}
	n.process.signal(syscall.SIGSTOP)
	Until(c.T, "the frozen server to be given up", serversAlive(len(c.nodes)-1))
	n.process.signal(syscall.SIGCONT)
	Until(c.T, "it to come back", serversAlive(len(c.nodes)))
}

// restartPostgres ends PostgreSQL with a signal, and waits for the supervisor in db/embedded to start it again.
func restartPostgres(signal syscall.Signal) func(*chaos, *node) {
	return func(c *chaos, _ *node) {
		old := postgresPID(c.postgres.Path())
		NoError(c.T, syscall.Kill(old, signal))
		Until(c.T, "PostgreSQL to come back", func() bool {
			conn, err := pgconn.Connect(c.Context(), c.databaseURL)
			if err != nil {
				return false
			}
			conn.Close(c.Context())
			return postgresPID(c.postgres.Path()) != old
		})
	}
}

// cutAt cuts connections at messages that have a marker. It does so for every server, since any of them may get
// the work, and stops when one of them has had three cuts.
func cutAt(marker string, cuts int) func(*chaos, *node) {
	return func(c *chaos, _ *node) {
		for _, n := range c.nodes {
			n.proxy.cutAt(marker, cuts)
		}
		Until(c.T, "the cuts", func() bool {
			return slices.ContainsFunc(c.nodes[:], func(n node) bool { return n.proxy.cutsLeft() < cuts-2 })
		})
		for _, n := range c.nodes {
			n.proxy.cutAt(marker, 0)
		}
	}
}

// connect returns the test's connection, or a new one if a fault has ended that.
func (c *chaos) connect() *pgx.Conn {
	if c.conn == nil || c.conn.Ping(c.Context()) != nil {
		c.conn = dbtest.Connect(c.T, c.databaseURL)
	}
	return c.conn
}
