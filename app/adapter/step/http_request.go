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

func (x *execution) request(ctx context.Context, credential *resource.Credential) (*http.Request, error) {
	method, err := x.value("method")
	if err != nil {
		return nil, err
	}
	address, err := x.render("url", func(t *template.Tree) (any, error) { return t.Template().URL(x.scope) })
	if err != nil {
		return nil, err
	}
	target, err := outbound.Resolve(value.Text(address), credential)
	if err != nil {
		return nil, err
	}
	query, err := x.parameters("query")
	if err != nil {
		return nil, err
	}
	target.RawQuery = strings.Trim(target.RawQuery+"&"+query, "&")
	x.rendered.Set("url", target.String())
	header, err := x.header()
	if err != nil {
		return nil, err
	}
	body, err := x.body(header)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, value.Text(method), target.String(), strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	if request.Method != http.MethodGet {
		setDefault(header, "Idempotency-Key", x.Key)
	}
	request.Header, request.Host = header, cmp.Or(header.Get("Host"), request.Host)
	if credential != nil {
		err = outbound.Authorize(request, credential)
	}
	return request, err
}

func (x *execution) header() (http.Header, error) {
	if _, err := x.value("headers"); err != nil {
		return nil, err
	}
	header := http.Header{}
	for name, v := range x.rendered.Object("headers").All() {
		text := strings.TrimSpace(value.Text(v))
		if !httpguts.ValidHeaderFieldValue(text) {
			return nil, fmt.Errorf("http.headers.%s: a header must be one line of text, and this is %s", name, value.Describe(v))
		}
		if v != nil {
			header.Set(name, text)
		}
	}
	header.Del("Accept-Encoding") // The client unpacks only what it asked for itself.
	setDefault(header, "User-Agent", "Millrace")
	return header, nil
}

func setDefault(header http.Header, name, text string) {
	if header.Get(name) == "" {
		header.Set(name, text)
	}
}

func (x *execution) parameters(name string) (string, error) {
	if _, err := x.value(name); err != nil {
		return "", err
	}
	encoded, err := workflow.Parameters(x.rendered.Object(name))
	if err != nil {
		err = fmt.Errorf("http.%s: %w", name, err)
	}
	return encoded, err
}

func (x *execution) body(header http.Header) (string, error) {
	if x.Step.Block.Has("form") {
		setDefault(header, "Content-Type", formType)
		return x.parameters("form")
	}
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	body, err := x.render("body", func(t *template.Tree) (any, error) {
		text := t.Template()
		if text == nil {
			return t.Value(x.scope)
		}
		if text.IsWhole() {
			return text.Body(x.scope)
		}
		if tree, isJSON, err := text.JSON(x.scope); isJSON || err != nil {
			return tree, err
		}
		return text.Escaped(x.scope, escapingFor(mediaType))
	})
	switch body := body.(type) {
	case nil:
		return "", err
	case string:
		setDefault(header, "Content-Type", textType(body, x.Step.Templates["body"].Template()))
		return body, nil
	default:
		if mediaType == formType {
			return "", errors.New(`http.body: a list or an object is sent as JSON, but Content-Type says a form; use form in place of body`)
		}
		setDefault(header, "Content-Type", "application/json")
		return string(value.Encode(body)), nil
	}
}

const formType = "application/x-www-form-urlencoded"

// textType looks only at what the author wrote, so that data can't choose its own type.
func textType(body string, source *template.Template) string {
	if _, isJSON := parseBody("", []byte(body)); isJSON && source.IsLiteral() {
		return "application/json"
	}
	return "text/plain; charset=utf-8"
}

// escapingFor keeps a placeholder's value as data in a body that was written as text.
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
