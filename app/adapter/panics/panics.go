// Package panics turns a panic into an error. net/http and River do that for their own
// goroutines. In any other goroutine, one panic would end the whole server.
package panics

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"time"
)

// ErrPanicked is what Catch returns after a panic. It leaves the cause out, since that may quote a run's data.
var ErrPanicked = errors.New("this met a fault in Millrace; the server's log has the details")

// Catch returns the error of work or, if work panics, logs the panic and returns ErrPanicked.
// name tells the log what was being done.
func Catch(name string, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a panic was caught", "in", name, "cause", cause, "stack", string(debug.Stack()))
			err = ErrPanicked
		}
	}()
	return work()
}

// Go runs work in a goroutine of its own. A panic ends that goroutine alone.
func Go(name string, work func()) {
	go func() { _ = catchVoid(name, work) }() // Catch has logged the panic.
}

// Restart runs loop until it returns. After a panic it waits a second and runs it again, unless ctx has ended.
func Restart(ctx context.Context, name string, loop func()) {
	for catchVoid(name, loop) != nil {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
	}
}

// catchVoid is Catch for work that returns nothing.
func catchVoid(name string, work func()) error {
	return Catch(name, func() error {
		work()
		return nil
	})
}
