package outbound

import (
	"fmt"
	"io"
	"net/http"

	"millrace/app/adapter/memory"
	"millrace/app/core/value"
)

// ErrTooLarge is returned for a response that is larger than a step's output may be.
var ErrTooLarge = Refusal(fmt.Sprintf(
	"the reply is larger than the limit of %d MiB; ask for less at a time", value.MaxBytes>>20))

// ReadBody reads a response's body and closes it. It returns ErrTooLarge for one over value.MaxBytes.
func ReadBody(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	if response.Body != http.NoBody && response.ContentLength > value.MaxBytes {
		return nil, ErrTooLarge
	}
	if err := TakeMemory(response); err != nil {
		return nil, err
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, value.MaxBytes+1))
	if len(body) > value.MaxBytes {
		return nil, ErrTooLarge
	}
	return body, err
}

// TakeMemory has the work that sent a request take memory for the response's body, which may mean a wait.
// If the length is unknown, the memory is taken as the body is read.
func TakeMemory(response *http.Response) error {
	body := response.Body
	if body == http.NoBody { // The answer to a HEAD has a length, but no body.
		return nil
	}
	ctx := response.Request.Context()
	if response.ContentLength >= 0 {
		return memory.TakeForText(ctx, int(min(response.ContentLength, value.MaxBytes)))
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{Reader: memory.NewReader(ctx, body, value.MaxBytes), Closer: body}
	return nil
}
