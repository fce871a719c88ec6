package trigger

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"sync"

	"millrace/app/adapter/memory"
	"millrace/app/core/problem"
)

// maxSpooled bounds the disk that the bodies of unproven senders take together.
const maxSpooled = 2 << 30

var errCrowdedOut = problem.New(problem.Unavailable,
	"Too many large bodies are arriving at once, and this one had taken the longest. Send it again.")

// spool keeps large bodies on disk until their signatures have been checked, so that strangers take no memory.
// When it is full it drops the oldest body, so that those who stall can't keep others out.
type spool struct {
	dir   string
	limit int

	mu   sync.Mutex
	used int
	// arriving is in the order of arrival.
	arriving []*spooledBody
}

// readProven returns a request's body if it has the signature, which is nil if the sender is proven already.
// It takes memory only for a proven body.
func (s *spool) readProven(ctx context.Context, r Request, signed *signature) ([]byte, error) {
	switch {
	case r.Method == http.MethodGet && signed == nil:
		return nil, nil
	case r.Method == http.MethodGet:
		signed.Write([]byte(r.Query))
		return nil, signed.check("query")
	case signed == nil:
		r.Body = memory.NewReader(ctx, r.Body, MaxBody)
		return r.readBody()
	}
	body := io.TeeReader(io.LimitReader(r.Body, MaxBody+1), signed)
	start, err := io.ReadAll(io.LimitReader(body, memory.Small+1))
	if err != nil {
		return nil, errCutShort
	}
	if len(start) > memory.Small {
		return s.readLarge(ctx, io.MultiReader(bytes.NewReader(start), body), signed)
	}
	if err := signed.check("body"); err != nil {
		return nil, err
	}
	return start, nil
}

func (s *spool) readLarge(ctx context.Context, body io.Reader, signed *signature) ([]byte, error) {
	spooled, err := s.create()
	if err != nil {
		return nil, err
	}
	defer spooled.close()
	size, err := io.Copy(spooled, body)
	switch {
	case !spooled.finish():
		return nil, errCrowdedOut
	case spooled.failure != nil:
		return nil, fmt.Errorf("write a body to the disk: %w", spooled.failure)
	case err != nil:
		return nil, errCutShort
	case size > MaxBody:
		return nil, ErrTooLarge
	}
	if err := signed.check("body"); err != nil {
		return nil, err
	}
	if err := memory.TakeForText(ctx, int(size)); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if _, err := spooled.file.ReadAt(data, 0); err != nil {
		return nil, fmt.Errorf("read a body from the disk: %w", err)
	}
	return data, nil
}

// spooledBody is one body in a spool.
type spooledBody struct {
	spool *spool
	file  *os.File
	// size is guarded by the spool's lock.
	size int
	// failure is the disk's error, as opposed to the sender's.
	failure error
}

func (s *spool) create() (*spooledBody, error) {
	file, err := os.CreateTemp(s.dir, ".body-")
	if errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) {
		file, err = os.CreateTemp("", ".millrace-body-")
	}
	if err != nil {
		return nil, fmt.Errorf("create a file for a body: %w", err)
	}
	_ = os.Remove(file.Name()) // Then not even a crash leaves it behind. Where an open file can't go, close removes it.
	b := &spooledBody{spool: s, file: file}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.arriving = append(s.arriving, b)
	return b, nil
}

// Write implements io.Writer.
func (b *spooledBody) Write(p []byte) (int, error) {
	b.makeRoom(len(p))
	n, err := b.file.Write(p)
	b.failure = err
	return n, err
}

// makeRoom closes the files of the oldest bodies, which may include this one, until so many bytes more fit.
func (b *spooledBody) makeRoom(bytes int) {
	s := b.spool
	s.mu.Lock()
	defer s.mu.Unlock()
	if b.size < 0 {
		return
	}
	b.size += bytes
	s.used += bytes
	for s.used > s.limit {
		oldest := s.arriving[0]
		s.remove(oldest)
		oldest.close()
	}
}

// finish ends the body's arrival. It reports false if the body has been dropped.
func (b *spooledBody) finish() bool {
	b.spool.mu.Lock()
	defer b.spool.mu.Unlock()
	if b.size < 0 {
		return false
	}
	b.spool.remove(b)
	return true
}

// remove stops counting a body, and marks it by a negative size. The caller holds the lock.
func (s *spool) remove(b *spooledBody) {
	s.used -= b.size
	b.size = -1
	s.arriving = slices.DeleteFunc(s.arriving, func(other *spooledBody) bool { return other == b })
}

// close may be called twice. Nothing is lost if it fails.
func (b *spooledBody) close() {
	_ = b.file.Close()
	_ = os.Remove(b.file.Name())
}
