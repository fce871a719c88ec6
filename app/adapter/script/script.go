// Package script runs JavaScript in helper processes, so that a fault in the interpreter can't reach the server.
// The helpers belong to the process, as its cores do. They start on demand, and end when they are idle.
package script

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/maypok86/otter/v2"

	"millrace/app/adapter/memory"
	"millrace/app/adapter/script/interpreter"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

const (
	// maxInputBytes bounds all of a program's variables together.
	maxInputBytes = 4 * value.MaxBytes
	idleTime      = 30 * time.Second
	checkTimeout  = 10 * time.Second
)

var (
	runners = newPool(min(max(runtime.GOMAXPROCS(0), 4), 16), idleTime)
	// Checks have a helper of their own, so that a save never waits for a run.
	checkers = newPool(1, idleTime)
	// verdicts holds the syntax error of each recent source, or "", since the editor checks every step at each edit.
	verdicts = otter.Must(&otter.Options[[sha256.Size]byte, string]{MaximumSize: 4096})
)

// ownerKey is the context key of the owner's name.
type ownerKey struct{}

// WithOwner returns a context whose programs share one turn, when they wait for a helper, with all others of that owner.
func WithOwner(ctx context.Context, owner string) context.Context {
	return context.WithValue(ctx, ownerKey{}, owner)
}

// Failure is a mistake in a program or in its variables, as opposed to a fault of the helper.
type Failure string

func (f Failure) Error() string { return string(f) }

// Run runs source as the body of an async function, until ctx ends. It returns the log even beside an error.
func Run(ctx context.Context, source string, variables *value.Object) (output any, log string, err error) {
	request, err := newRequest(ctx, source, variables)
	if err != nil {
		return nil, "", err
	}
	owner, _ := ctx.Value(ownerKey{}).(string)
	reply, err := runners.call(ctx, owner, request)
	log = value.Printable(reply.Log)
	if err != nil {
		return nil, log, err
	}
	if reply.Failure != "" {
		return nil, log, Failure(reply.Failure)
	}
	if err := memory.TakeForText(ctx, len(reply.Output)); err != nil {
		return nil, log, err
	}
	output, err = value.Parse(reply.Output)
	if err != nil {
		return nil, log, Failure("what the code returned can't be the output: " + err.Error())
	}
	return output, log, nil
}

func newRequest(ctx context.Context, source string, variables *value.Object) (interpreter.Request, error) {
	request := interpreter.Request{Source: source, Names: variables.Keys()}
	values := []any{}
	total := 0
	for name, v := range variables.All() {
		if err := workflow.CheckCodeVariable(name); err != nil {
			return request, Failure(fmt.Sprintf("with.%s: %v", name, err))
		}
		size, err := value.Measure(v)
		if err != nil {
			return request, Failure(fmt.Sprintf("with.%s: %v", name, err))
		}
		total += size
		if size > value.MaxBytes || total > maxInputBytes {
			const message = "with.%s: a variable may hold %d MiB, and all together %d MiB; handle less at a time"
			return request, Failure(fmt.Sprintf(message, name, value.MaxBytes>>20, maxInputBytes>>20))
		}
		values = append(values, v)
	}
	if err := memory.TakeForText(ctx, total); err != nil {
		return request, err
	}
	correction, err := correctionOf(values)
	if err != nil {
		return request, err
	}
	request.Values = string(value.Encode(values))
	request.Correction = value.Text(correction)
	return request, nil
}

// Check returns the syntax error of a source that has the named variables, and runs none of it.
func Check(source string, names []string) error {
	key := sha256.Sum256([]byte(strings.Join(names, ",") + "\n" + source))
	verdict, known := verdicts.GetIfPresent(key)
	if !known {
		ctx, cancel := context.WithTimeout(context.Background(), checkTimeout)
		defer cancel()
		reply, err := checkers.call(ctx, "", interpreter.Request{Source: source, Names: names, CheckOnly: true})
		if err != nil {
			return fmt.Errorf("could not be checked: %w", err)
		}
		verdict = reply.Failure
		verdicts.Set(key, verdict)
	}
	if verdict != "" {
		return errors.New(verdict)
	}
	return nil
}
