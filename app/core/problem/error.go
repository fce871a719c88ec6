// Package problem holds the errors that users see. Each says what happened,
// where, and what to do; any other error is Millrace's own and is only logged.
package problem

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Code says whose mistake an error is. Its value is the HTTP status that reports it.
type Code int

// The codes.
const (
	Invalid      Code = 400
	Unauthorized Code = 401
	Forbidden    Code = 403
	NotFound     Code = 404
	WrongMethod  Code = 405
	Conflict     Code = 409
	TooLarge     Code = 413
	TooMany      Code = 429
	Internal     Code = 500
	Unavailable  Code = 503
)

// Error is a refusal that is safe to show.
type Error struct {
	Code     Code
	Message  string
	Problems []Problem
}

// New returns a refusal with a formatted message.
func New(code Code, format string, args ...any) *Error {
	message := hintThenStop.ReplaceAllString(fmt.Sprintf(format, args...), "$1")
	return &Error{Code: code, Message: message}
}

// hintThenStop matches a full stop after a hint's question mark. A format puts one there if it ends with a cause.
var hintThenStop = regexp.MustCompile(`(did you mean (?:one of )?"[^?]*"\?)\.`)

func (e *Error) Error() string {
	lines := []string{e.Message}
	for _, p := range e.Problems {
		lines = append(lines, p.String())
	}
	return strings.Join(lines, "\n")
}

// Is reports whether err is a refusal with the given code.
func Is(err error, code Code) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Code == code
}
