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
	maxPageBytes = 5 << 20
)

// fetchFields accepts link_url as another name for url.
var fetchFields = []field.Field{{Name: "url"}, {Name: "link_url"}}

func (b *Toolbox) fetchTool() Tool {
	return Tool{
		ID:          workflow.WebFetch,
		Description: "Reads a web page, as Markdown.",
		Parameters:  Parameters(value.NewObject("url", Parameter("string", "The page's address.")), "url"),
		Check: func(arguments *value.Object) error {
			_, err := fetchAddress(arguments)
			return err
		},
		Call: b.fetch,
	}
}

func fetchAddress(arguments *value.Object) (string, error) {
	parsed, err := parseArguments(fetchFields, arguments)
	if err != nil {
		return "", err
	}
	if parsed.Len() == 0 {
		return "", outbound.Refusal("give the page's address as url")
	}
	return cmp.Or(parsed.Text("link_url"), parsed.Text("url")), nil
}

// fetch reads a page. Unlike an HTTP step it follows redirects, since it sends no credential
// and the client checks each new address.
func (b *Toolbox) fetch(ctx context.Context, arguments *value.Object) (any, error) {
	address, err := fetchAddress(arguments)
	if err != nil {
		return nil, err
	}
	for range 1 + maxRedirects {
		response, body, err := b.get(ctx, address, nil, "text/html, text/*;q=0.9, */*;q=0.5")
		if err == nil {
			return readPage(ctx, response, body)
		}
		address = redirectTarget(response)
		if address == "" {
			return nil, err
		}
	}
	return nil, outbound.Refusal(fmt.Sprintf("the page redirects more than %d times", maxRedirects))
}

// redirectTarget returns the address to which a response redirects, or "". The response may be nil.
func redirectTarget(response *http.Response) string {
	if response == nil || response.StatusCode/100 != 3 {
		return ""
	}
	location, err := response.Location()
	if err != nil {
		return ""
	}
	return location.String()
}

var textContentType = regexp.MustCompile(`^text/|json|xml|javascript|yaml`)

// readPage returns the tool's result for a page: its address, and its text in UTF-8, with HTML turned into Markdown.
func readPage(ctx context.Context, response *http.Response, body []byte) (any, error) {
	contentType := cmp.Or(response.Header.Get("Content-Type"), http.DetectContentType(body))
	if !textContentType.MatchString(strings.ToLower(contentType)) {
		return nil, outbound.Refusal(fmt.Sprintf("the address gives %s, which is not text", contentType))
	}
	if len(body) > maxPageBytes {
		return nil, outbound.Refusal(fmt.Sprintf("the page is larger than the limit of %d MiB", maxPageBytes>>20))
	}

	content, err := toUTF8(body, contentType)
	if err != nil {
		return nil, err
	}
	address := response.Request.URL.String()
	if strings.Contains(strings.ToLower(contentType), "html") {
		content, err = htmlToMarkdown(ctx, content, address)
		if err != nil {
			return nil, err
		}
	}
	return value.NewObject("content", strings.TrimPrefix(string(content), "\uFEFF"), "url", address), nil
}

func toUTF8(body []byte, contentType string) ([]byte, error) {
	encoding, _, certain := charset.DetermineEncoding(body, contentType)
	// A guess looks at the first kilobyte only, and takes plain ASCII there for Windows-1252.
	if !certain && utf8.Valid(body) {
		return body, nil
	}
	return encoding.NewDecoder().Bytes(body)
}

func htmlToMarkdown(ctx context.Context, html []byte, address string) ([]byte, error) {
	plugins := converter.WithPlugins(base.NewBasePlugin(), commonmark.NewCommonmarkPlugin(), table.NewTablePlugin())
	markdown := converter.NewConverter(plugins)
	return markdown.ConvertReader(bytes.NewReader(html), converter.WithDomain(address), converter.WithContext(ctx))
}

// get sends a GET request and reads the body. credential may be nil.
// Once a response has arrived, it is returned even beside an error.
func (b *Toolbox) get(
	ctx context.Context, address string, credential *resource.Credential, accept string,
) (*http.Response, []byte, error) {
	u, err := outbound.Resolve(address, credential)
	if err != nil {
		return nil, nil, err
	}
	header := http.Header{"Accept": {accept}, "User-Agent": {"Millrace"}}
	request := (&http.Request{Method: http.MethodGet, URL: u, Header: header}).WithContext(ctx)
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
	if err != nil {
		return response, nil, err
	}
	if response.StatusCode/100 != 2 {
		excerpt := value.Shorten(string(body), 500)
		return response, nil, &outbound.StatusError{From: u.Host + u.EscapedPath(), Response: response, Body: excerpt}
	}
	return response, body, nil
}
