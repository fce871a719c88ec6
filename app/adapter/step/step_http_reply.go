package step

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"millrace/app/adapter/filestore"
	"millrace/app/adapter/memory"
	"millrace/app/adapter/outbound"
	"millrace/app/adapter/secret"
	"millrace/app/core/file"
	"millrace/app/core/text"
	"millrace/app/core/value"
)

const (
	errSecretInFile = outbound.Refusal("the reply was not stored, because it holds a secret that this run has used, " +
		"and a mask would damage the file. Keep the secret out of it; if the value is no secret, move it to variables")
	errSensitiveFile = outbound.Refusal("the reply was not stored, because it is not text, and a file can't be kept sensitive. " +
		"Remove body from sensitive")
)

// replyText returns a reply's body in UTF-8, unless it is a file.
func replyText(response *http.Response, body []byte) (decoded []byte, isText bool) {
	contentType := response.Header.Get("Content-Type")
	if len(body) > 0 && text.IsBinaryFormat(body, contentType) {
		return nil, false
	}
	decoded, err := text.ToUTF8(body, contentType)
	return decoded, err == nil
}

// replyOutput returns a server's reply as a step's output has it. The body is in UTF-8.
func replyOutput(response *http.Response, body []byte) *value.Object {
	headers := value.NewObject()
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		headers.Set(strings.ToLower(name), headerText(strings.Join(response.Header[name], ", ")))
	}
	parsed, isJSON := parseBody(response.Header.Get("Content-Type"), body)
	return value.NewObject("status", value.Int(response.StatusCode), "headers", headers, "body", parsed, "json", isJSON)
}

// headerText reads a header that is not UTF-8 as Latin-1, which HTTP used to prescribe.
func headerText(header string) string {
	if utf8.ValidString(header) {
		return header
	}
	characters := make([]rune, len(header))
	for i := range len(header) {
		characters[i] = rune(header[i])
	}
	return string(characters)
}

// parseBody returns a body in UTF-8 as a JSON value, or else as text. A list or an object is JSON whatever its content
// type says. A single value such as 42 is JSON only if the content type says so.
func parseBody(contentType string, body []byte) (parsed any, isJSON bool) {
	mediaType, _, _ := mime.ParseMediaType(contentType)
	start := bytes.TrimLeft(body, "\uFEFF \t\r\n")
	looksLikeJSON := bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("["))
	if looksLikeJSON || strings.HasSuffix(mediaType, "json") {
		if v, err := value.Parse(body); err == nil {
			return v, true
		}
	}
	return string(body), false
}

// withCookies adds a reply's cookies to its output. It doesn't use net/http's parser, which drops a cookie that
// browsers accept, such as one with JSON in it.
func withCookies(output *value.Object, response *http.Response) *value.Object {
	cookies := value.NewObject()
	for _, header := range outbound.SetCookies(response) {
		pair, _, _ := strings.Cut(headerText(header), ";")
		name, content, isPair := strings.Cut(pair, "=")
		content = strings.TrimSpace(content)
		if len(content) > 1 && content[0] == '"' && content[len(content)-1] == '"' {
			content = content[1 : len(content)-1]
		}
		if isPair {
			cookies.Set(strings.TrimSpace(name), content)
		}
	}
	output.Set("cookies", cookies)
	return output
}

// saveReply stores a reply's body as a file, and makes that the output's body. If it fails, the body is null.
func (x *execution) saveReply(ctx context.Context, response *http.Response, body io.Reader, output *value.Object) error {
	output.Set("body", nil)
	if x.Step.HasSensitiveIn("body") {
		return errSensitiveFile
	}
	if response.ContentLength > file.MaxBytes && response.Body != http.NoBody {
		return filestore.ErrTooLarge
	}
	if err := takeMemoryForStream(ctx, response.ContentLength); err != nil {
		return err
	}
	if err := x.learnRunSecrets(); err != nil {
		return err
	}
	replaceAll(output, x.Step.Sensitive, func(v any) any {
		x.learnSensitive(v, 1)
		return v
	})

	contentType := response.Header.Get("Content-Type")
	safe, err := x.withoutSecrets(body, contentType)
	if err != nil {
		return err
	}
	saved, err := x.Files.Save(ctx, x.masker.Text(replyName(response)), x.masker.Text(contentType), safe)
	if errors.Is(err, secret.ErrInBytes) {
		return errSecretInFile
	}
	if err != nil {
		return err
	}
	output.Set("body", saved.Value())
	return nil
}

// takeMemoryForStream takes memory for the part of a file that is held at a time. The length is -1 if it is unknown.
func takeMemoryForStream(ctx context.Context, length int64) error {
	const heldBytes = 1 << 20
	if length < 0 {
		length = heldBytes
	}
	return memory.TakeForText(ctx, int(min(length, heldBytes)))
}

// withoutSecrets masks the secrets in a file of text. Any other file keeps its bytes, and fails if it holds one.
func (x *execution) withoutSecrets(body io.Reader, contentType string) (io.Reader, error) {
	buffered := bufio.NewReader(body)
	start, err := buffered.Peek(buffered.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	isControl := func(b byte) bool { return b < '\a' }
	if text.IsBinaryFormat(start, contentType) || slices.ContainsFunc(start, isControl) {
		return x.masker.Guard(buffered), nil
	}
	return x.masker.Reader(buffered), nil
}

// looseFileName matches a name that a server has not quoted although it must, such as one with spaces.
var looseFileName = regexp.MustCompile(`(?i)\bfilename\s*=\s*"?([^";]+)`)

// replyName returns the name that a reply gives its file, or else the end of the address that it came from.
func replyName(response *http.Response) string {
	disposition := headerText(response.Header.Get("Content-Disposition"))
	if _, parameters, _ := mime.ParseMediaType(disposition); parameters["filename"] != "" {
		return parameters["filename"]
	}
	if match := looseFileName.FindStringSubmatch(disposition); match != nil {
		return match[1]
	}
	return path.Base(response.Request.URL.Path)
}
