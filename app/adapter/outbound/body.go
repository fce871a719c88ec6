package outbound

import (
	"fmt"
	"io"
	"net/http"

	"millrace/app/core/value"
)

// ErrTooLarge is returned for a response that is larger than a step's output may be.
var ErrTooLarge = Refusal(fmt.Sprintf(
	"the reply is larger than the limit of %d MiB; ask for less at a time", value.MaxBytes>>20))

// ReadBody reads a response's body and closes it. It returns ErrTooLarge for one over value.MaxBytes.
func ReadBody(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, value.MaxBytes+1))
	if len(body) > value.MaxBytes {
		return nil, ErrTooLarge
	}
	return body, err
}
