package api

import (
	"bytes"
	"fmt"
	"net"
	"net/http"
	"time"
)

// detachedResponse answers on a connection that has been taken from the HTTP server, and then closes it.
// The server keeps two goroutines and three buffers for a request in progress, which is five times the memory.
type detachedResponse struct {
	conn   net.Conn
	header http.Header
	// err is that of the first write that failed.
	err error
}

// detach fails for a connection that other requests share, as with HTTP/2. The request's body must have been read.
func detach(w http.ResponseWriter) (*detachedResponse, error) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return nil, err
	}
	return &detachedResponse{conn: conn, header: w.Header().Clone()}, nil
}

// Header implements http.ResponseWriter.
func (d *detachedResponse) Header() http.Header { return d.header }

// WriteHeader implements http.ResponseWriter. It must be called before Write.
func (d *detachedResponse) WriteHeader(status int) {
	d.header.Set("Connection", "close")
	d.header.Set("Date", time.Now().UTC().Format(http.TimeFormat))
	var head bytes.Buffer
	fmt.Fprintf(&head, "HTTP/1.1 %d %s\r\n", status, http.StatusText(status))
	_ = d.header.Write(&head) // A buffer never fails.
	head.WriteString("\r\n")
	_, _ = d.Write(head.Bytes()) // The next write returns the error.
	if status == http.StatusNoContent || status == http.StatusNotModified {
		d.err = http.ErrBodyNotAllowed
	}
}

// Write implements http.ResponseWriter.
func (d *detachedResponse) Write(p []byte) (n int, err error) {
	if d.err != nil {
		return 0, d.err
	}
	_ = d.conn.SetWriteDeadline(time.Now().Add(writeTimeout)) // It fails only if the write will.
	n, d.err = d.conn.Write(p)
	return n, d.err
}
