package outbound

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// Refusal is an error that no retry can fix, such as a request that the rules forbid.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// StatusError is a response whose status means failure.
type StatusError struct {
	// From says who answered.
	From     string
	Response *http.Response
	Body     string
}

func (e *StatusError) Error() string {
	code := e.Response.StatusCode
	message := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", e.From, code, http.StatusText(code)))
	if to := e.Response.Header.Get("Location"); to != "" && code/100 == 3 {
		return message + ", pointing to " + to + ". Redirects are not followed for this request; call that address instead"
	}
	if body := strings.TrimSpace(e.Body); body != "" {
		message += ": " + body
	}
	return message
}

// Busy marks an error as temporary, whatever its status says.
type Busy struct {
	Cause error
	// For is how long the server has asked us to wait, or 0.
	For time.Duration
}

func (b Busy) Error() string { return b.Cause.Error() }
func (b Busy) Unwrap() error { return b.Cause }

// Transient reports whether another try of a failed request could succeed, and
// how long the server asked us to wait before it.
func Transient(err error, now time.Time) (transient bool, retryAfter time.Duration) {
	if busy, ok := errors.AsType[Busy](err); ok {
		return true, busy.For
	}
	if status, ok := errors.AsType[*StatusError](err); ok {
		code := status.Response.StatusCode
		transient = code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500
		return transient, parseRetryAfter(status.Response.Header.Get("Retry-After"), now)
	}
	_, refused := errors.AsType[Refusal](err)
	return !refused, 0
}

// parseRetryAfter reads a number of seconds or a date. For anything else it returns 0.
func parseRetryAfter(header string, now time.Time) time.Duration {
	const maxSeconds = 1e9 // Much more would overflow a Duration.
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, maxSeconds) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(date.Sub(now), 0)
	}
	return 0
}
