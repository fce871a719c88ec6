package run

import "errors"

// Cause is a code for why a visit or a run ended as it did. Code tests a Cause; messages are only for people.
// The values are stored, so they never change.
type Cause string

// The causes. Most visits and runs end without one.
const (
	// CauseFalseIf is for a step that its own if has skipped.
	CauseFalseIf Cause = "if"
	// CauseKept is for a visit whose outcome a retry has taken from an earlier run.
	CauseKept Cause = "kept"
	// CauseMocked is for a visit whose outcome an evaluation has given.
	CauseMocked Cause = "mocked"
	// CauseUntried is for a failure that kept work from being tried. continueOnError doesn't forgive it.
	CauseUntried Cause = "untried"
	// CauseTooDeep is for a child run that would be nested past the limit. No run above it tries again.
	CauseTooDeep Cause = "tooDeep"
)

// Forgivable reports whether continueOnError may let a failure with this cause pass.
func (c Cause) Forgivable() bool { return c != CauseUntried && c != CauseTooDeep }

type causedError struct {
	error
	cause Cause
}

func (e causedError) Unwrap() error { return e.error }

// WithCause marks an error with the cause that its step's failure will have.
func WithCause(cause Cause, err error) error { return causedError{error: err, cause: cause} }

// CauseOf returns the cause that an error was marked with, or none.
func CauseOf(err error) Cause {
	caused, _ := errors.AsType[causedError](err)
	return caused.cause
}
