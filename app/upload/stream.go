package upload

import (
	"io"
	"net/http"
	"time"

	"millrace/app/core/problem"
)

// stallTimeout is how long the sender of a file may pause.
const stallTimeout = time.Minute

// MeteredBody is a request's body that takes memory for what is read, as if all of it were kept.
type MeteredBody struct {
	io.Reader
	// Raw is the same body, and takes none.
	Raw io.ReadCloser
}

// Close implements io.Closer.
func (b MeteredBody) Close() error { return b.Raw.Close() }

// Stream readies a request whose body will be stored as it arrives. Reading it then
// takes no memory, and may take as long as it needs while the bytes keep coming.
func Stream(w http.ResponseWriter, r *http.Request) {
	if metered, ok := r.Body.(MeteredBody); ok {
		r.Body = metered.Raw
	}
	r.Body = streamedBody{ReadCloser: r.Body, connection: http.NewResponseController(w)}
}

type streamedBody struct {
	io.ReadCloser
	connection *http.ResponseController
}

func (b streamedBody) Read(p []byte) (int, error) {
	_ = b.connection.SetReadDeadline(time.Now().Add(stallTimeout)) // Our connections all support it.
	n, err := b.ReadCloser.Read(p)
	if err == io.EOF { //nolint:errorlint // A reader returns it unwrapped.
		_ = b.connection.SetReadDeadline(time.Time{}) // A deadline that passed would end the request.
	} else if err != nil {
		return n, problem.New(problem.Invalid, "The upload broke off: %v. Send it again.", err)
	}
	return n, err
}
