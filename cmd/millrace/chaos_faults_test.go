package main

import (
	"slices"
	"sync"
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
	// insertedJobMarker is in the arguments of a job, as a transaction sends them just before it commits.
	insertedJobMarker = `{"run":"`
	// fetchedJobMarker is in the arguments of an attempt's job, as PostgreSQL returns them.
	fetchedJobMarker = `"try": `
)

var (
	kill            = fault{name: "kill -9", cause: (*chaos).kill}
	killAtCommit    = fault{name: "kill between a commit and its hand-off", cause: (*chaos).killAtCommit}
	loseCommitReply = fault{name: "lose the answers to commits", cause: cutAt(commitReplyMarker, 8)}

	faults = []fault{
		kill,
		kill,
		loseCommitReply,
		{name: "freeze past the lease", cause: (*chaos).freeze},
		{name: "stop PostgreSQL", cause: restartPostgres(syscall.SIGINT)},
		{name: "kill PostgreSQL", cause: restartPostgres(syscall.SIGKILL)},
		{name: "cut just before commits", cause: cutAt(insertedJobMarker, 8)},
		{name: "lose fetched jobs", cause: cutAt(fetchedJobMarker, 4)},
		killAtCommit,
		{name: "freeze between a commit and its hand-off", cause: (*chaos).freezeAtCommit},
	}
)

func (c *chaos) kill(n *node) {
	n.process.stop(syscall.SIGKILL)
	n.process = n.shell.serve()
}

func (c *chaos) freeze(n *node) {
	n.process.signal(syscall.SIGSTOP)
	c.thawOnceGivenUp(n)
}

func (c *chaos) thawOnceGivenUp(n *node) {
	conn := c.connect()
	serversAlive := func(want int) func() bool {
		return func() bool { return Count(c.T, conn, "SELECT count(*) FROM servers") == want }
	}
	Until(c.T, "the frozen server to be given up", serversAlive(len(c.nodes)-1))
	n.process.signal(syscall.SIGCONT)
	Until(c.T, "it to come back", serversAlive(len(c.nodes)))
}

// freezeBeforeCommitReply returns the first node whose commit PostgreSQL answers.
// That node is frozen before it hears the answer, so it has begun none of the jobs that it handed off.
func (c *chaos) freezeBeforeCommitReply() *node {
	frozen := make(chan *node, 1)
	var first sync.Once
	for i := range c.nodes {
		n := &c.nodes[i]
		n.proxy.beforeMessage(commitReplyMarker, func() {
			first.Do(func() {
				n.process.signal(syscall.SIGSTOP)
				frozen <- n
			})
		})
		defer n.proxy.beforeMessage("", nil)
	}
	Until(c.T, "a commit", func() bool { return len(frozen) > 0 })
	return <-frozen
}

func (c *chaos) killAtCommit(*node) { c.kill(c.freezeBeforeCommitReply()) }

func (c *chaos) freezeAtCommit(*node) { c.thawOnceGivenUp(c.freezeBeforeCommitReply()) }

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
