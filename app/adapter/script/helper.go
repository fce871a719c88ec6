package script

import (
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"log/slog"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"millrace/app/adapter/binary"
	"millrace/app/adapter/script/interpreter"
	"millrace/app/core/value"
)

// maxReplyBytes bounds what is read for one request, whatever a faulty helper sends.
const maxReplyBytes = 2 * value.MaxBytes

// helper is the server's end of a helper process.
type helper struct {
	cmd      *exec.Cmd
	stdin    io.Closer
	requests *gob.Encoder
	replies  *gob.Decoder
	// allowance is what replies reads from.
	allowance *io.LimitedReader
	// exited is closed once the process has ended, and its pipes are closed.
	exited chan struct{}
	// idleTimer ends the helper while it is in the pool's idle list.
	idleTimer *time.Timer
}

func startHelper() (*helper, error) {
	cmd := exec.Command(binary.Path)
	cmd.Args = []string{"millrace-code"}
	// It gets nothing of the server's environment. Dates read the same on every server.
	cmd.Env = []string{interpreter.Variable + "=1", "TZ=UTC", "GOMAXPROCS=2"}
	cmd.Dir = "/"
	// In a session of its own, it gets none of the signals that a terminal sends to Millrace.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	allowance := &io.LimitedReader{R: stdout}
	h := &helper{
		cmd:       cmd,
		stdin:     stdin,
		requests:  gob.NewEncoder(stdin),
		replies:   gob.NewDecoder(allowance),
		allowance: allowance,
		exited:    make(chan struct{}),
	}
	go func() {
		_ = cmd.Wait() // Whoever cares how it ended reads ProcessState.
		close(h.exited)
	}()
	return h, nil
}

// call returns the last reply to a request, with the whole log. If ctx ends first, it kills the helper.
func (h *helper) call(ctx context.Context, request interpreter.Request) (interpreter.Reply, error) {
	spare := context.AfterFunc(ctx, h.stop)
	reply, err := h.exchange(request)
	if !spare() {
		return interpreter.Reply{Log: reply.Log}, context.Cause(ctx)
	}
	if err != nil {
		h.stop()
		slog.Warn("a JavaScript helper failed", "error", err, "state", h.cmd.ProcessState)
		return reply, fmt.Errorf("the process that ran the code ended unexpectedly (%s)", h.cmd.ProcessState)
	}
	// An encoder and a decoder keep their largest buffer, on both sides.
	const large = 1 << 20
	reply.Spent = reply.Spent || len(request.Values)+len(reply.Output) > large
	return reply, nil
}

func (h *helper) exchange(request interpreter.Request) (interpreter.Reply, error) {
	h.allowance.N = maxReplyBytes
	if err := h.requests.Encode(request); err != nil {
		return interpreter.Reply{}, err
	}
	var log strings.Builder
	for {
		var reply interpreter.Reply
		err := h.replies.Decode(&reply)
		log.WriteString(reply.Log)
		if err != nil || reply.Last {
			reply.Log = log.String()
			return reply, err
		}
	}
}

// stop kills the process, and waits until it is gone.
func (h *helper) stop() {
	_ = h.cmd.Process.Kill() // It fails only if the process has ended already.
	<-h.exited
}

func (h *helper) hasExited() bool {
	select {
	case <-h.exited:
		return true
	default:
		return false
	}
}
