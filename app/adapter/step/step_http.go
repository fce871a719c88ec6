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
	"millrace/app/core/run"
	"millrace/app/core/value"
)

func executeHTTP(ctx context.Context, x *execution) (run.Outcome, error) {
	credential, err := x.credential(ctx)
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	request, err := x.renderRequest(ctx, credential)
	if err != nil {
		return nil, err
	}
	// Messages leave the query out: it is long, and often holds a token.
	call := request.Method + " " + request.URL.Scheme + "://" + request.URL.Host + request.URL.EscapedPath()

	hideRequest := x.showSlowRequest()
	defer hideRequest()
	response, err := x.Client.Do(request)
	if err != nil {
		return x.callFailed(ctx, fmt.Errorf("%s: %w", call, err)), nil
	}
	body, err := outbound.ReadBody(response)
	if err != nil {
		return x.callFailed(ctx, fmt.Errorf("%s: %w", call, err)), nil
	}

	releaseSlot := value.AcquireParseSlot(len(body))
	defer releaseSlot()
	output := replyOutput(response, body)
	if isExpectedStatus(x.Step.Block.List("expectStatus"), response.StatusCode) {
		return x.done(output, "")
	}

	// The output is encoded first, so that its sensitive values are masked before the message quotes a part of them.
	encoded, err := x.encodeOutput(output)
	if err != nil {
		return nil, err
	}
	failure := x.failure(ctx, &outbound.StatusError{From: call, Response: response, Body: value.Text(output.Get("body"))})
	failure.Output = encoded
	return failure, nil
}

func dryRunHTTP(ctx context.Context, x *execution) error {
	credential, err := x.credential(ctx)
	if err != nil {
		return err
	}
	_, err = x.renderRequest(ctx, credential)
	return err
}

func isExpectedStatus(expected []any, status int) bool {
	if len(expected) == 0 {
		return status/100 == 2
	}
	return value.Contains(expected, value.Int(status))
}

// replyOutput returns a server's reply as a step's output has it.
func replyOutput(response *http.Response, body []byte) *value.Object {
	headers := value.NewObject()
	for _, name := range slices.Sorted(maps.Keys(response.Header)) {
		headers.Set(strings.ToLower(name), strings.Join(response.Header[name], ", "))
	}
	parsed, isJSON := parseBody(response.Header.Get("Content-Type"), body)
	return value.NewObject("status", value.Int(response.StatusCode), "headers", headers, "body", parsed, "json", isJSON)
}

// parseBody returns a body as a JSON value, or else as text. A list or an object is JSON whatever its content type
// says. A single value such as 42 is JSON only if the content type says so.
func parseBody(contentType string, body []byte) (parsed any, isJSON bool) {
	mediaType, parameters, _ := mime.ParseMediaType(contentType)
	if charset, err := htmlindex.Get(parameters["charset"]); err == nil {
		body, _ = charset.NewDecoder().Bytes(body) // A decoder replaces what it can't read.
	}
	start := bytes.TrimLeft(body, "\uFEFF \t\r\n")
	looksLikeJSON := bytes.HasPrefix(start, []byte("{")) || bytes.HasPrefix(start, []byte("["))
	if looksLikeJSON || strings.HasSuffix(mediaType, "json") {
		if v, err := value.Parse(body); err == nil {
			return v, true
		}
	}
	return string(body), false
}
