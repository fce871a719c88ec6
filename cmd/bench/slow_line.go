package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"io"
	"net"
	"path/filepath"
	"strings"
	"time"
)

// lineDelay is what a slowLine adds to a trip. It is all added on the way there, since timers are not reliable below it.
const lineDelay = time.Millisecond

// slowLine leads to a server's embedded PostgreSQL, as if that stood in another building.
type slowLine struct {
	owner    *server
	listener net.Listener
	socket   string
}

func newSlowLine(owner *server) (*slowLine, error) {
	folder, err := owner.socketFolder()
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, fmt.Errorf("listen: %w", err)
	}
	line := &slowLine{owner: owner, listener: listener, socket: filepath.Join(folder, ".s.PGSQL.5432")}
	go line.serve()
	return line, nil
}

func (l *slowLine) close() { l.listener.Close() }

func (l *slowLine) databaseURL(name string) (string, error) {
	return fmt.Sprintf("postgres://millrace@%s/%s?sslmode=disable", l.listener.Addr(), name), nil
}

// newServer starts a server on a new database at the far end.
func (l *slowLine) newServer() (*server, error) {
	name := "distant_" + strings.ToLower(rand.Text())
	if err := l.owner.exec("CREATE DATABASE " + name); err != nil {
		return nil, fmt.Errorf("create a database: %w", err)
	}
	databaseURL, err := l.databaseURL(name)
	if err != nil {
		return nil, err
	}
	return newServer(l.owner.binary, "--database-url", databaseURL)
}

func (l *slowLine) serve() {
	for {
		client, err := l.listener.Accept()
		if err != nil {
			return
		}
		go l.relay(client)
	}
}

// relay closes both connections if either fails, which the client then reports.
func (l *slowLine) relay(client net.Conn) {
	defer client.Close()
	database, err := net.Dial("unix", l.socket)
	if err != nil {
		return
	}
	go func() {
		defer database.Close()
		copyLate(database, client)
	}()
	_, _ = io.Copy(client, database)
}

// copyLate writes each piece lineDelay after it was read. It reads on meanwhile, so the delays don't add up.
func copyLate(to io.Writer, from io.Reader) {
	type piece struct {
		data []byte
		due  time.Time
	}
	pieces := make(chan piece, 1024)
	go func() {
		defer close(pieces)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			pieces <- piece{data: bytes.Clone(buffer[:n]), due: time.Now().Add(lineDelay)}
		}
	}()
	for p := range pieces {
		time.Sleep(time.Until(p.due))
		_, _ = to.Write(p.data)
	}
}
