package trigger

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/url"
	"strings"
	"unicode/utf8"

	"millrace/app/core/file"
	"millrace/app/core/text"
	"millrace/app/core/value"
)

// The media types of forms.
const (
	urlEncodedType = "application/x-www-form-urlencoded"
	multipartType  = "multipart/form-data"
)

const (
	maxFormFields = 10_000
	maxFormFiles  = 1000
)

// form gathers the fields of a form in their order. The values of a name that comes more than once make a list.
type form struct {
	fields *value.Object
	count  int
	// charset is the one that the form's Content-Type names, or "".
	charset string
}

// add adds a field from its bytes. ownCharset is the one that the field itself names, or "".
func (f *form) add(rawName string, data []byte, ownCharset string) error {
	content, err := fieldText(data, cmp.Or(ownCharset, f.charset))
	if err != nil {
		return err
	}
	return f.addValue(rawName, content)
}

// addPair adds a field from name=value, which is still escaped.
func (f *form) addPair(pair string) error {
	if pair == "" {
		return nil
	}
	name, content, _ := strings.Cut(pair, "=")
	name, nameErr := url.QueryUnescape(name)
	content, contentErr := url.QueryUnescape(content)
	if nameErr != nil || contentErr != nil {
		return errors.New("it has a % that starts no escape. Write that as %25")
	}
	return f.add(name, []byte(content), "")
}

// addPart adds a part of a multipart form. An upload goes into files, or counts as text if that is nil.
func (f *form) addPart(part *multipart.Part, files uploads) error {
	data, err := io.ReadAll(part)
	if err != nil {
		return err
	}
	contentType := part.Header.Get("Content-Type")
	mediaType, own, _ := mime.ParseMediaType(contentType)
	isBinary := text.IsBinaryFormat(nil, contentType) || mediaType == file.UnknownType && !utf8.Valid(data)
	isUpload := part.FileName() != "" || isBinary && len(data) > 0
	if files == nil || !isUpload {
		return f.add(part.FormName(), data, own["charset"])
	}
	if len(files) == maxFormFiles {
		return errors.New("it has more files than the limit of 1,000. Send fewer at a time")
	}
	return f.addValue(part.FormName(), files.add(part.FileName(), contentType, data))
}

func (f *form) addValue(rawName string, content any) error {
	f.count++
	if f.count > maxFormFields {
		return errors.New("it has more fields than the limit of 10,000. Send JSON instead")
	}
	name, err := fieldText([]byte(rawName), f.charset)
	if err != nil {
		return err
	}
	switch earlier := f.fields.Get(name).(type) {
	case nil:
		f.fields.Set(name, content)
	case []any:
		f.fields.Set(name, append(earlier, content))
	default:
		f.fields.Set(name, []any{earlier, content})
	}
	return nil
}

// fieldText always names a charset, since one that XML or HTML in a field may name is not the field's.
func fieldText(data []byte, charset string) (string, error) {
	charset = cmp.Or(charset, "UTF-8")
	decoded, err := text.DecodeAs(data, charset)
	if err != nil {
		return "", fmt.Errorf("it has a field that is not text in %s. Name its charset in the Content-Type",
			value.Shorten(charset, 40))
	}
	return decoded, nil
}

// readURLEncoded reads a form. It doesn't use url.ParseQuery, which loses the order and refuses a semicolon.
func readURLEncoded(body, charset string) (*value.Object, error) {
	f := form{fields: value.NewObject(), charset: charset}
	for pair := range strings.SplitSeq(body, "&") {
		if err := f.addPair(pair); err != nil {
			return nil, err
		}
	}
	return f.fields, nil
}

// readMultipart reads a form. Its uploads go into files, or count as text if that is nil.
func readMultipart(body []byte, parameters map[string]string, files uploads) (*value.Object, error) {
	f := form{fields: value.NewObject(), charset: parameters["charset"]}
	parts := multipart.NewReader(bytes.NewReader(body), parameters["boundary"])
	for {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped io.EOF means that the body broke off.
			return f.fields, nil
		}
		if err != nil {
			return nil, err
		}
		if err := f.addPart(part, files); err != nil {
			return nil, err
		}
	}
}
