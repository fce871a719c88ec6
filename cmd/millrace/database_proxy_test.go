package main

import (
	"bytes"
	"fmt"
	"net"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	. "millrace/app/e2e/apptest"
)

// databaseProxy stands between a server and PostgreSQL, and can hold up or cut their connections.
type databaseProxy struct {
	url string
	// paused is locked for writing while nothing may pass.
	paused sync.RWMutex

	mu     sync.Mutex
	marker []byte
	cuts   int

	// hook is called before each message that contains hookMarker is passed on.
	hook       func()
	hookMarker []byte
}

// newDatabaseProxy starts a proxy for the database at databaseURL, and stops it with the test.
func newDatabaseProxy(t *testing.T, databaseURL string) *databaseProxy {
	t.Helper()
	config, err := pgconn.ParseConfig(databaseURL)
	NoError(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	p := &databaseProxy{
		url: fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", config.User, listener.Addr(), config.Database),
	}
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	go p.serve(listener, network, address)
	return p
}

func (p *databaseProxy) serve(listener net.Listener, network, address string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		database, err := net.Dial(network, address)
		if err != nil {
			client.Close()
			continue
		}
		go p.forward(client, database)
		go p.forward(database, client)
	}
}

func (p *databaseProxy) forward(from, to net.Conn) {
	defer from.Close()
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if err != nil {
			return
		}
		p.waitWhilePaused()
		p.callHook(buffer[:n])
		if p.takeCut(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// pause holds up all data until resume is called. The connections stay open.
func (p *databaseProxy) pause() { p.paused.Lock() }

func (p *databaseProxy) resume() { p.paused.Unlock() }

func (p *databaseProxy) waitWhilePaused() {
	p.paused.RLock()
	defer p.paused.RUnlock()
}

// cutAt drops the next count messages that contain a marker, and closes their connections.
func (p *databaseProxy) cutAt(marker string, count int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.marker = []byte(marker)
	p.cuts = count
}

// takeCut reports whether a message is to be dropped, and if so counts it.
func (p *databaseProxy) takeCut(message []byte) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.cuts == 0 || !bytes.Contains(message, p.marker) {
		return false
	}
	p.cuts--
	return true
}

func (p *databaseProxy) cutsLeft() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.cuts
}

// beforeMessage has hook called before each message with a marker is passed on. A nil hook ends that.
func (p *databaseProxy) beforeMessage(marker string, hook func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.hookMarker = []byte(marker)
	p.hook = hook
}

func (p *databaseProxy) callHook(message []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.hook != nil && bytes.Contains(message, p.hookMarker) {
		p.hook()
	}
}
