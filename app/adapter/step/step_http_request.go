package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"golang.org/x/net/http/httpguts"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

const formType = "application/x-www-form-urlencoded"

// renderRequest builds an HTTP step's request. The credential may be nil.
func (x *execution) renderRequest(ctx context.Context, credential *resource.Credential) (*http.Request, error) {
	method, err := x.value("method")
	if err != nil {
		return nil, err
	}
	target, err := x.renderTarget(credential)
	if err != nil {
		return nil, err
	}
	header, err := x.renderHeader()
	if err != nil {
		return nil, err
	}
	body, err := x.renderBody(header)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, value.Text(method), target, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if request.Method != http.MethodGet {
		setDefault(header, "Idempotency-Key", x.Key)
	}
	request.Header = header
	request.Host = cmp.Or(header.Get("Host"), request.Host)
	if credential != nil {
		if err := outbound.Authorize(request, credential); err != nil {
			return nil, err
		}
	}
	return request, nil
}

// renderTarget returns the request's whole address, with its query. That is also what the trace shows as url.
func (x *execution) renderTarget(credential *resource.Credential) (string, error) {
	address, err := x.address("url")
	if err != nil {
		return "", err
	}
	target, err := outbound.Resolve(address, credential)
	if err != nil {
		return "", err
	}
	query, err := x.renderParameters("query")
	if err != nil {
		return "", err
	}
	target.RawQuery = strings.Trim(target.RawQuery+"&"+query, "&")
	whole := target.String()
	x.rendered.Set("url", whole)
	return whole, nil
}

func (x *execution) renderHeader() (http.Header, error) {
	headers, err := x.object("headers")
	if err != nil {
		return nil, err
	}
	header := http.Header{}
	for name, v := range headers.All() {
		text := strings.TrimSpace(value.Text(v))
		if !httpguts.ValidHeaderFieldValue(text) {
			return nil, fmt.Errorf("http.headers.%s: a header must be one line of text, and this is %s", name, value.Describe(v))
		}
		if v != nil {
			header.Set(name, text)
		}
	}
	header.Del("Accept-Encoding") // The client decompresses only what it has asked for itself.
	setDefault(header, "User-Agent", "Millrace")
	return header, nil
}

func setDefault(header http.Header, name, text string) {
	if header.Get(name) == "" {
		header.Set(name, text)
	}
}

// renderParameters renders the field query or form, URL-encoded.
func (x *execution) renderParameters(name string) (string, error) {
	parameters, err := x.object(name)
	if err != nil {
		return "", err
	}
	encoded, err := workflow.EncodeParameters(parameters)
	if err != nil {
		return "", fmt.Errorf("http.%s: %w", name, err)
	}
	return encoded, nil
}

// renderBody renders the field form or body. It sets the header's Content-Type, unless the step has its own.
func (x *execution) renderBody(header http.Header) (string, error) {
	if x.Step.Block.Has("form") {
		setDefault(header, "Content-Type", formType)
		return x.renderParameters("form")
	}
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	body, err := x.render("body", func(tree *template.Tree) (any, error) { return bodyValue(tree, x.scope, mediaType) })
	if err != nil {
		return "", err
	}
	if body == nil {
		return "", nil
	}
	if text, isText := body.(string); isText {
		setDefault(header, "Content-Type", textContentType(text, x.Step.Templates["body"].Template()))
		return text, nil
	}
	if mediaType == formType {
		return "", errors.New("http.body: a list or an object is sent as JSON, but Content-Type says a form; " +
			"use form in place of body")
	}
	setDefault(header, "Content-Type", "application/json")
	return string(value.Encode(body)), nil
}

// bodyValue renders a body to a value, which is sent as JSON, or to a text, which is sent as it is.
func bodyValue(tree *template.Tree, scope *template.Scope, mediaType string) (any, error) {
	text := tree.Template()
	if text == nil { // The body was written as an object or a list.
		return tree.Value(scope)
	}
	if text.IsWhole() {
		return text.Body(scope)
	}
	v, isJSON, err := text.JSON(scope)
	if err != nil {
		return nil, err
	}
	if isJSON {
		return v, nil
	}
	return text.Escaped(scope, escapingFor(mediaType))
}

// textContentType takes a text as JSON only if the author wrote all of it, so that data can't choose its own type.
func textContentType(body string, source *template.Template) string {
	if _, isJSON := parseBody("", []byte(body)); isJSON && source.IsLiteral() {
		return "application/json"
	}
	return "text/plain; charset=utf-8"
}

// escapingFor returns the escaping that keeps a placeholder's value as data, in a body that was written as text.
func escapingFor(mediaType string) template.Escaping {
	switch {
	case mediaType == formType:
		return template.Form
	case strings.HasSuffix(mediaType, "xml") || mediaType == "text/html":
		return template.XML
	case strings.HasSuffix(mediaType, "json"):
		return template.JSONText
	default:
		return template.Unescaped
	}
}
