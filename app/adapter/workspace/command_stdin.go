package workspace

import (
	"errors"
	"io"
)

// feed writes a command's input to it in the background. If the input can't be read, it stops the command and leaves
// the pipe open, so that a part is never taken for the whole. Call readErr after wait, which closes the pipe.
func (p *supervisorProcess) feed(input io.Reader) (readErr func() error) {
	if input == nil {
		return func() error { return nil }
	}
	result := make(chan error, 1)
	go func() {
		source := &errorRecorder{Reader: input}
		_, _ = io.Copy(p.stdin, source) // Writing fails if the command ends without reading it all, which it may.
		if source.err != nil {
			p.stop()
		} else {
			p.stdin.Close()
		}
		result <- source.err
	}()
	return func() error { return <-result }
}

// errorRecorder keeps a reader's error, which io.Copy doesn't tell from the writer's.
type errorRecorder struct {
	io.Reader
	err error
}

func (r *errorRecorder) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	if !errors.Is(err, io.EOF) {
		r.err = err
	}
	return n, err
}
