package trigger

import (
	"cmp"
	"context"
	"mime"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// maxCallback leaves the body room inside a step's output.
const maxCallback = value.MaxBytes - 1<<10

// CallBack takes a request to a wait step's address. Its body is read only once the address is known to be one.
func (t *Triggers) CallBack(ctx context.Context, token string, r Request) error {
	wait, err := t.callbacks.Parse(token)
	if err != nil {
		return err
	}
	tooLarge := problem.New(problem.TooLarge, "The body is larger than the limit of %d MiB. Send a link to the data instead.", value.MaxBytes>>20)
	if r.Length > maxCallback {
		return tooLarge
	}
	data, err := readBody(r)
	if err != nil {
		return err
	}
	body, err := readAny(r.Header.Get("Content-Type"), data)
	if encoded := value.Encode(body); err == nil && len(encoded) <= maxCallback {
		return t.engine.AcceptCallback(ctx, wait, encoded)
	}
	return cmp.Or(err, error(tooLarge))
}

// readAny gives JSON or a form as its value, and anything else as text.
func readAny(contentType string, data []byte) (any, error) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	text := strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF"))
	isJSON := strings.HasSuffix(mediaType, "json")
	defer value.AcquireParseSlot(len(data))()
	v, err := value.Parse(data)
	switch {
	case text == "":
		return nil, nil
	case isJSON || err == nil && (text[0] == '{' || text[0] == '['):
	case mediaType == "multipart/form-data":
		v, err = readMultipart(data, parameters["boundary"])
	case mediaType == "application/x-www-form-urlencoded" && strings.Contains(text, "="):
		v, err = readForm(text)
	default:
		return string(data), nil
	}
	if err != nil {
		return nil, problem.New(problem.Invalid, "The body can't be read as %s: %v. The address is still open.", mediaType, err)
	}
	return v, nil
}
