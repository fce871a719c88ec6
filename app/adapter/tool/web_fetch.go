package tool

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html/charset"

	"millrace/app/adapter/outbound"
	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

const (
	maxRedirects = 5
	maxPage      = 5 << 20
)

var fetchFields = []field.Field{{Name: "url"}, {Name: "link_url"}}

func (b *Box) fetchTool() Tool {
	return Tool{
		ID: workflow.WebFetch, Description: "Reads a web page, as Markdown.", Parameters: Parameters(value.NewObject("url", Parameter("string", "The page's address.")), "url"),
		Check: func(arguments *value.Object) error {
			_, err := fetchAddress(arguments)
			return err
		},
		Call: b.fetch,
	}
}

func fetchAddress(arguments *value.Object) (string, error) {
	given, err := declared(fetchFields, arguments)
	if err == nil && given.Len() == 0 {
		err = outbound.Refusal("give the page's address as url")
	}
	return cmp.Or(given.Text("link_url"), given.Text("url")), err
}

// fetch follows redirects, which no credential is at stake in. The client checks each address anew.
func (b *Box) fetch(ctx context.Context, arguments *value.Object) (any, error) {
	address, err := fetchAddress(arguments)
	for hops := 0; err == nil; hops++ {
		var response *http.Response
		var body []byte
		if response, body, err = b.get(ctx, address, nil, "text/html, text/*;q=0.9, */*;q=0.5"); err == nil {
			return page(ctx, response, body)
		}
		if response == nil || response.StatusCode/100 != 3 {
			break
		}
		if next, invalid := response.Location(); invalid == nil && hops < maxRedirects {
			address, err = next.String(), nil
		} else if invalid == nil {
			err = outbound.Refusal(fmt.Sprintf("the page redirects more than %d times", maxRedirects))
		}
	}
	return nil, err
}

var textual = regexp.MustCompile(`^text/|json|xml|javascript|yaml`)

func page(ctx context.Context, response *http.Response, body []byte) (any, error) {
	contentType, address := cmp.Or(response.Header.Get("Content-Type"), http.DetectContentType(body)), response.Request.URL.String()
	switch {
	case !textual.MatchString(strings.ToLower(contentType)):
		return nil, outbound.Refusal(fmt.Sprintf("the address gives %s, which is not text", contentType))
	case len(body) > maxPage:
		return nil, outbound.Refusal(fmt.Sprintf("the page is larger than the limit of %d MiB", maxPage>>20))
	}
	// The guess looks at the first kilobyte only, and takes plain ASCII there for Windows-1252.
	encoding, _, certain := charset.DetermineEncoding(body, contentType)
	content, err := body, error(nil)
	if certain || !utf8.Valid(body) {
		content, err = encoding.NewDecoder().Bytes(body)
	}
	if err == nil && strings.Contains(strings.ToLower(contentType), "html") {
		markdown := converter.NewConverter(converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin()))
		content, err = markdown.ConvertReader(bytes.NewReader(content), converter.WithDomain(address), converter.WithContext(ctx))
	}
	return value.NewObject("content", strings.TrimPrefix(string(content), "\uFEFF"), "url", address), err
}

// get returns the response with a failing status too.
func (b *Box) get(ctx context.Context, address string, credential *resource.Credential, accept string) (*http.Response, []byte, error) {
	u, err := outbound.Resolve(address, credential)
	if err != nil {
		return nil, nil, err
	}
	request := (&http.Request{Method: http.MethodGet, URL: u, Header: http.Header{"Accept": {accept}, "User-Agent": {"Millrace"}}}).WithContext(ctx)
	if credential != nil {
		if err := outbound.Authorize(request, credential); err != nil {
			return nil, nil, err
		}
	}
	response, err := b.Client.Do(request)
	if err != nil {
		return nil, nil, err
	}
	body, err := outbound.ReadBody(response)
	if err == nil && response.StatusCode/100 != 2 {
		err = &outbound.StatusError{From: u.Host + u.EscapedPath(), Response: response, Body: value.Shorten(string(body), 500)}
	}
	return response, body, err
}
