package step

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"mime"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
)

func executeHTTP(ctx context.Context, x *execution) (run.Outcome, error) {
	credential, err := x.credential(ctx)
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	request, err := x.request(ctx, credential)
	if err != nil {
		return nil, err
	}
	// The query is left out of messages: it is long, and often holds a token.
	call := request.Method + " " + request.URL.Scheme + "://" + request.URL.Host + request.URL.EscapedPath()
	defer x.showWhileSending()()
	response, err := x.Client.Do(request)
	var body []byte
	if err == nil {
		body, err = outbound.ReadBody(response)
	}
	if err != nil {
		return x.callFailed(ctx, fmt.Errorf("%s: %w", call, err)), nil
	}
	defer value.AcquireParseSlot(len(body))()
	output := replyOutput(response, body)
	if expected(x.Step.Block.List("expectStatus"), response.StatusCode) {
		return x.done(output, "")
	}
	encoded, err := x.encode(output) // This learns what is sensitive, before the message cuts it.
	failure := x.callFailed(ctx, &outbound.StatusError{From: call, Response: response, Body: value.Text(output.Get("body"))})
	failure.Output = encoded
	return failure, err
}

func (x *execution) credential(ctx context.Context) (*resource.Credential, error) {
	name := x.Step.Block.Text("apiCredential")
	if name == "" {
		return nil, nil
	}
	return x.lookup.Credential(ctx, name)
}

func expected(statuses []any, status int) bool {
	return len(statuses) == 0 && status/100 == 2 || value.Contains(statuses, value.Int(status))
}

func replyOutput(response *http.Response, body []byte) *value.Object {
	headers := value.NewObject()
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		headers.Set(strings.ToLower(name), strings.Join(response.Header[name], ", "))
	}
	parsed, isJSON := parseBody(response.Header.Get("Content-Type"), body)
	return value.NewObject("status", value.Int(response.StatusCode), "headers", headers, "body", parsed, "json", isJSON)
}

// parseBody takes a list or an object as JSON whatever it is labelled, and a bare 42 only if labelled so.
func parseBody(contentType string, body []byte) (parsed any, isJSON bool) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	if charset, err := htmlindex.Get(parameters["charset"]); err == nil {
		body, _ = charset.NewDecoder().Bytes(body) // A decoder replaces what it can't read.
	}
	start := bytes.TrimLeft(body, "\uFEFF \t\r\n")
	if strings.HasSuffix(mediaType, "json") || bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("[")) {
		if v, err := value.Parse(body); err == nil {
			return v, true
		}
	}
	return string(body), false
}
