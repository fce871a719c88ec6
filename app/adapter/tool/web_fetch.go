package tool

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"

	"millrace/app/adapter/outbound"
	"millrace/app/core/field"
	"millrace/app/core/resource"
	"millrace/app/core/text"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

const maxPageBytes = 5 << 20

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

// fetch reads a page.
func (b *Toolbox) fetch(ctx context.Context, arguments *value.Object) (any, error) {
	address, err := fetchAddress(arguments)
	if err != nil {
		return nil, err
	}
	response, body, err := b.get(ctx, address, nil, "text/html, text/*;q=0.9, */*;q=0.5")
	if err != nil {
		return nil, err
	}
	return readPage(ctx, response, body)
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

	content, err := replyText(response, body)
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
	return value.NewObject("content", string(content), "url", address), nil
}

// replyText returns a reply's body in UTF-8.
func replyText(response *http.Response, body []byte) ([]byte, error) {
	contentType := response.Header.Get("Content-Type")
	if text.IsBinaryFormat(body, contentType) {
		return nil, outbound.Refusal("the address gives a document, which is not text; fetch it with an http step")
	}
	decoded, err := text.ToUTF8(body, contentType)
	if err != nil {
		return nil, outbound.Refusal(fmt.Sprintf("the reply is %v; fetch it with an http step, which keeps it as a file", err))
	}
	return decoded, nil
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
	header := http.Header{"Accept": {accept}, "User-Agent": {outbound.UserAgent}}
	request := (&http.Request{Method: http.MethodGet, URL: u, Header: header}).WithContext(ctx)
	if credential != nil {
		if err := outbound.Authorize(request, credential); err != nil {
			return nil, nil, err
		}
	}

	response, err := b.Client.Follow(request)
	if err != nil {
		return nil, nil, err
	}
	body, err := outbound.ReadBody(response)
	if err != nil {
		return response, nil, err
	}
	if response.StatusCode/100 != 2 {
		excerpt := value.Shorten(text.Quotable(body, response.Header.Get("Content-Type")), 500)
		from := response.Request.URL
		return response, nil, &outbound.StatusError{From: from.Host + from.EscapedPath(), Response: response, Body: excerpt}
	}
	return response, body, nil
}
