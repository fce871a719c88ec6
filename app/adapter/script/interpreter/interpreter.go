// Package interpreter is the helper process that runs JavaScript. It is Millrace's own binary, started again, and
// takes over in init. It reads requests from its standard input and answers on its standard output, one at a time.
// Each request gets a new interpreter, so nothing passes from one to the next.
package interpreter

import (
	"encoding/gob"
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// Variable is the environment variable that makes a process a helper.
const Variable = "MILLRACE_INTERPRET"

const (
	// MaxMemoryBytes is how much memory a program gets.
	MaxMemoryBytes = 256 << 20
	// MaxLogBytes is how much of what a program logs is kept.
	MaxLogBytes = 64 << 10
)

// Request asks for a program to be run.
type Request struct {
	// Source is the body of an async function, and Names are its parameters. Each must be an identifier.
	Source string
	Names  []string
	// Values is the list of the function's arguments, as JSON. Correction is what js/run.js says.
	Values, Correction string
	// CheckOnly has the source compiled, and none of it run.
	CheckOnly bool
}

// Reply is a piece of the log or, if Last is set, how the program has ended.
type Reply struct {
	Log  string
	Last bool
	// Output is the returned value as JSON, unless there is a Failure.
	Output  []byte
	Failure string
	// Spent is set if the helper is not to be used again.
	Spent bool
}

func init() {
	if os.Getenv(Variable) == "" {
		return
	}
	// A service manager signals every process, and the server may still be finishing its steps.
	signal.Ignore(syscall.SIGTERM, syscall.SIGINT)
	// If the machine runs out of memory, Linux is to kill this process and not the server. Elsewhere the write fails.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)

	requests := make(chan Request)
	go receive(requests)
	go func() { // The goroutine of init is tied to one thread, which would slow every hand-over.
		fmt.Fprintln(os.Stderr, serve(requests))
		os.Exit(1)
	}()
	select {}
}

// receive ends the process when the server closes the pipe or dies, even in the middle of a program.
func receive(requests chan<- Request) {
	decoder := gob.NewDecoder(os.Stdin)
	for {
		var request Request
		if decoder.Decode(&request) != nil {
			os.Exit(0)
		}
		requests <- request
	}
}

// serve returns only with an error. It makes each interpreter ahead of its request, and frees it after the reply.
func serve(requests <-chan Request) error {
	encoder := gob.NewEncoder(os.Stdout)
	send := func(reply Reply) error { return encoder.Encode(reply) }
	for {
		s, err := newSession(send)
		if err != nil {
			return fmt.Errorf("start the interpreter: %w", err)
		}
		reply := s.answer(<-requests)
		reply.Last = true
		if err := send(reply); err != nil {
			return fmt.Errorf("send the reply: %w", err)
		}
		if err := s.close(); err != nil {
			return fmt.Errorf("free the interpreter: %w", err)
		}
	}
}
