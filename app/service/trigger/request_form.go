package trigger

import (
	"bytes"
	"errors"
	"io"
	"mime/multipart"
	"net/url"
	"strings"
	"unicode/utf8"

	"millrace/app/core/value"
)

// The media types of forms.
const (
	urlEncodedType = "application/x-www-form-urlencoded"
	multipartType  = "multipart/form-data"
)

const maxFormFields = 10_000

// form gathers the fields of a form in their order. The values of a name that comes more than once make a list.
type form struct {
	fields *value.Object
	count  int
}

func (f *form) add(name, text string) error {
	f.count++
	if f.count > maxFormFields {
		return errors.New("it has more fields than the limit of 10,000. Send JSON instead")
	}
	if !utf8.ValidString(name) || !utf8.ValidString(text) {
		return errors.New("it has a field that is not text in UTF-8. " +
			"Send text in that encoding, and a link in place of a file")
	}
	switch earlier := f.fields.Get(name).(type) {
	case nil:
		f.fields.Set(name, text)
	case []any:
		f.fields.Set(name, append(earlier, text))
	default:
		f.fields.Set(name, []any{earlier, text})
	}
	return nil
}

// readURLEncoded reads a form. It doesn't use url.ParseQuery, which loses the order and refuses a semicolon.
func readURLEncoded(body string) (*value.Object, error) {
	if !strings.Contains(body, "=") {
		return nil, errors.New("it is neither a JSON object nor name=value pairs. Send one of those")
	}
	f := form{fields: value.NewObject()}
	for pair := range strings.SplitSeq(body, "&") {
		if pair == "" {
			continue
		}
		name, text, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(name)
		text, textErr := url.QueryUnescape(text)
		if nameErr != nil || textErr != nil {
			return nil, errors.New("it has a % that starts no escape. Write that as %25")
		}
		if err := f.add(name, text); err != nil {
			return nil, err
		}
	}
	return f.fields, nil
}

func readMultipart(body []byte, boundary string) (*value.Object, error) {
	f := form{fields: value.NewObject()}
	parts := multipart.NewReader(bytes.NewReader(body), boundary)
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped io.EOF means that the body broke off.
			return f.fields, nil
		}
		if err != nil {
			return nil, err
		}
		text, err := io.ReadAll(part)
		if err != nil {
			return nil, err
		}
		if err := f.add(part.FormName(), string(text)); err != nil {
			return nil, err
		}
	}
}
