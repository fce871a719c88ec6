package upload

import (
	"io"
	"net/http"
)

// Unmetered returns a request's body such that reading it takes no memory. The caller takes that for what it keeps.
func Unmetered(r *http.Request) io.Reader {
	if metered, ok := r.Body.(MeteredBody); ok {
		return metered.Raw
	}
	return r.Body
}
