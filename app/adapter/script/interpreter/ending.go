package interpreter

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"modernc.org/quickjs"

	"millrace/app/core/value"
)

// outOfMemory is the interpreter's error at MaxMemoryBytes.
const outOfMemory = "InternalError: out of memory"

// programFrame matches a frame of the program in a stack trace. Those of the libraries name another file.
var programFrame = regexp.MustCompile(`\(<input>:(\d+)`)

func returned(output string) Reply {
	if len(output) > value.MaxBytes {
		const message = "what the code returned is larger than the limit of %d MiB; return less at a time"
		return Reply{Failure: fmt.Sprintf(message, value.MaxBytes>>20), Spent: true}
	}
	return Reply{Output: []byte(output)}
}

func memoryFailure() Reply {
	const message = "the code needs more than its %d MB of memory; handle less at a time"
	return Reply{Failure: fmt.Sprintf(message, MaxMemoryBytes>>20), Spent: true}
}

// outputFailure describes an error that was thrown while the returned value was written as JSON.
func outputFailure(thrown string) Reply {
	cause := strings.TrimPrefix(thrown, "TypeError: ")
	switch {
	case thrown == outOfMemory:
		return memoryFailure()
	case cause == "circular reference":
		cause = "it contains itself, which JSON can't hold; leave out the member that leads back"
	case strings.HasSuffix(cause, "stack overflow"):
		cause = value.ErrTooDeep.Error()
	}
	return Reply{Failure: "what the code returned can't be the output: " + cause}
}

func (s *session) syntaxFailure(err error) Reply {
	thrown, ok := errors.AsType[*quickjs.Error](err)
	if !ok || thrown.LineNumber == 0 {
		return s.thrownFailure(err.Error(), "")
	}
	line := thrown.LineNumber - 1
	if last := s.lastLine(); line > last { // The interpreter has met the brace that closes the function.
		const message = "line %d: SyntaxError: the code ends too early, or its brackets don't match"
		return Reply{Failure: fmt.Sprintf(message, last)}
	}
	return Reply{Failure: fmt.Sprintf("line %d: %s", max(line, 1), value.Shorten(thrown.Error(), 500))}
}

// thrownFailure names the innermost line of the program in the stack trace, if there is one.
func (s *session) thrownFailure(thrown, stack string) Reply {
	reply := Reply{Failure: thrown}
	if thrown == outOfMemory {
		reply = memoryFailure()
	}
	for _, frame := range programFrame.FindAllStringSubmatch(stack, -1) {
		if line, _ := strconv.Atoi(frame[1]); line > 1 {
			reply.Failure = fmt.Sprintf("line %d: %s", min(line-1, s.lastLine()), reply.Failure)
			break
		}
	}
	return reply
}

func (s *session) lastLine() int {
	return strings.Count(strings.TrimRight(s.source, " \t\r\n"), "\n") + 1
}
