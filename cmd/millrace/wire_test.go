package main

import (
	"bytes"
	"fmt"
	"net"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
)

// databaseWire stands between a server and PostgreSQL.
type databaseWire struct {
	url string
	// Nothing passes while silence is locked.
	silence sync.RWMutex

	mu     sync.Mutex
	marker []byte
	cuts   int
}

func newDatabaseWire(t *testing.T, to string) *databaseWire {
	config, _ := pgconn.ParseConfig(to)
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	w := &databaseWire{url: fmt.Sprintf("postgres://%s@%s/%s?sslmode=disable", config.User, listener.Addr(), config.Database)}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if server, err := net.Dial(network, address); err != nil {
				client.Close()
			} else {
				go w.pass(client, server)
				go w.pass(server, client)
			}
		}
	}()
	return w
}

func (w *databaseWire) pass(from, to net.Conn) {
	defer from.Close()
	defer to.Close()
	for buffer := make([]byte, 64<<10); ; {
		n, err := from.Read(buffer)
		if err != nil || w.stops(buffer[:n]) {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

func (w *databaseWire) stops(data []byte) bool {
	w.silence.RLock()
	defer w.silence.RUnlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	stop := w.cuts > 0 && bytes.Contains(data, w.marker)
	if stop {
		w.cuts--
	}
	return stop
}

// cutAt has so many of the next messages that hold a marker lost, with their connections.
func (w *databaseWire) cutAt(marker string, cuts int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.marker, w.cuts = []byte(marker), cuts
}

func (w *databaseWire) cutsLeft() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.cuts
}
