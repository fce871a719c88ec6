package trigger

import (
	"bytes"
	"context"
	"mime"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// maxCallback is the size of the largest body of a callback. It leaves room for the rest of the step's output.
const maxCallback = value.MaxBytes - 1<<10

var errCallbackTooLarge = problem.New(problem.TooLarge,
	"The body is larger than the limit of %d MiB. Send a link to the data instead.", value.MaxBytes>>20)

// AcceptCallback takes a request to the address of a wait step. It reads the body only if the token is valid.
func (t *Triggers) AcceptCallback(ctx context.Context, token string, r Request) error {
	wait, err := t.callbacks.Parse(token)
	if err != nil {
		return err
	}
	if r.Length > maxCallback {
		return errCallbackTooLarge
	}
	data, err := r.readBody()
	if err != nil {
		return err
	}
	body, err := readCallbackBody(r.Header.Get("Content-Type"), data)
	if err != nil {
		return err
	}
	encoded := value.Encode(body)
	if len(encoded) > maxCallback {
		return errCallbackTooLarge
	}
	return t.engine.AcceptCallback(ctx, wait, encoded)
}

// readCallbackBody returns JSON or a form as its value, an empty body as nil, and anything else as text.
func readCallbackBody(contentType string, data []byte) (any, error) {
	trimmed := trimBody(data)
	if len(trimmed) == 0 {
		return nil, nil
	}
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	decoded, textErr := bodyText(data, contentType)
	body, err := parseJSON(decoded)
	switch {
	case err == nil && looksLikeJSON(trimBody(decoded)):
		return body, nil
	case mediaType == multipartType:
		body, err = readMultipart(data, parameters, nil)
	case mediaType == urlEncodedType && bytes.Contains(trimmed, []byte("=")):
		body, err = readURLEncoded(string(trimmed), parameters["charset"])
	case textErr != nil:
		return nil, textErr
	case !strings.HasSuffix(mediaType, "json"): // What is labelled as JSON is refused if it isn't.
		return string(decoded), nil
	}
	if err != nil {
		return nil, problem.New(problem.Invalid, "The body can't be read as %s: %v. The address is still open.", mediaType, err)
	}
	return body, nil
}
