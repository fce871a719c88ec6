package outbound

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"millrace/app/core/value"
)

// ErrTooLarge refuses a reply past the limit of a step's output.
var ErrTooLarge = Refusal(fmt.Sprintf("the reply is larger than the limit of %d MiB; ask for less at a time", value.MaxBytes>>20))

// ReadBody reads and closes a reply's body, within the limit.
func ReadBody(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, value.MaxBytes+1))
	if len(body) > value.MaxBytes {
		return nil, ErrTooLarge
	}
	return body, err
}

// StatusError is a reply whose status means failure.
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
		return message + ", pointing to " + to + ". Redirects are not followed; call that address instead"
	}
	if body := strings.TrimSpace(e.Body); body != "" {
		message += ": " + body
	}
	return message
}

// Busy is a refusal that will pass, whatever its status says.
type Busy struct {
	Cause error
	For   time.Duration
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
		return code == http.StatusRequestTimeout || code == http.StatusTooManyRequests || code >= 500,
			parseRetryAfter(status.Response.Header.Get("Retry-After"), now)
	}
	_, refused := errors.AsType[Refusal](err)

	return !refused, 0
}

func parseRetryAfter(header string, now time.Time) time.Duration {
	if seconds, err := strconv.ParseFloat(header, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e9) * float64(time.Second))
	}
	if date, err := http.ParseTime(header); err == nil {
		return max(date.Sub(now), 0)
	}
	return 0
}
