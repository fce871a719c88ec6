package integration

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"millrace/app/adapter/outbound"
	"millrace/app/core/value"
)

const maxPages = 1000

// path keeps the slashes of a file's or a branch's name, and nothing else that an address would read.
func path(name string) string {
	parts := strings.Split(strings.TrimPrefix(name, "/"), "/")
	for i, part := range parts {
		parts[i] = url.PathEscape(part)
	}
	return strings.Join(parts, "/")
}

func query(pairs ...any) string {
	values := url.Values{}
	for key, v := range given(pairs...).All() {
		values.Set(key, value.Text(v))
	}
	if len(values) == 0 {
		return ""
	}
	return "?" + values.Encode()
}

func (c *Call) get(below string) (*value.Object, error) { return c.send(http.MethodGet, below, nil) }

// find is get, with nil for what isn't there.
func (c *Call) find(below string) (*value.Object, error) {
	found, err := c.get(below)
	if answered(err, http.StatusNotFound) {
		return nil, nil
	}
	return found, err
}

func (c *Call) post(below string, body *value.Object) (*value.Object, error) {
	return c.send(http.MethodPost, below, body)
}

func (c *Call) send(method, below string, body *value.Object) (*value.Object, error) {
	reply, err := c.exchange(method, c.root(c)+below, body)
	o, ok := reply.(*value.Object)
	if err == nil && !ok {
		err = outbound.Refusal("the answer is a list, as for a folder, where one thing was asked for; check the action's inputs")
	}
	return o, err
}

func (c *Call) exchange(method, address string, body *value.Object) (any, error) {
	request, err := c.request(method, address, body)
	if err != nil {
		return nil, err
	}
	from := method + " " + request.URL.Host + request.URL.EscapedPath()
	response, err := c.Client.Do(request)
	var data []byte
	if c.Response = nil; err == nil {
		data, err = outbound.ReadBody(response)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", from, err)
	}
	c.Response, c.Body = response, value.JSON(data)
	defer value.AcquireParseSlot(len(data))()
	reply, err := value.Parse(data)
	if response.StatusCode/100 != 2 {
		return nil, c.refusal(&outbound.StatusError{From: from, Response: response, Body: cmp.Or(complaint(reply), string(data))})
	} else if err != nil {
		return nil, outbound.Refusal(fmt.Sprintf("%s did not answer in JSON; check that the baseUrl of the credential %q is the root of the API", from, c.Credential.Name))
	}
	return reply, nil
}

func (c *Call) request(method, address string, body *value.Object) (*http.Request, error) {
	u, err := outbound.Resolve(address, c.Credential)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(strings.Split(strings.TrimPrefix(u.Path, "/"), "/"), func(part string) bool { return part == "" || part == "." || part == ".." }) {
		return nil, outbound.Refusal("a name or a path among the inputs has a part that is empty, . or ..; give it in full, from the top of the repository")
	}
	content := ""
	if body != nil {
		content = string(value.Encode(body))
	}
	request, err := http.NewRequestWithContext(c.ctx, method, u.String(), strings.NewReader(content))
	if err != nil {
		return nil, err
	}
	if request.Header.Set("User-Agent", "Millrace"); body != nil {
		request.Header.Set("Content-Type", "application/json; charset=utf-8")
	}
	if method != http.MethodGet { // An action may make several requests, and each needs a key of its own.
		request.Header.Set("Idempotency-Key", fmt.Sprintf("%s-%.4x", c.Key, sha256.Sum256([]byte(method+address+content))))
	}
	for name, text := range c.headers {
		request.Header.Set(name, text)
	}
	return request, outbound.Authorize(request, c.Credential)
}

// complaint is what a provider says is wrong. GitHub's message may be only "Validation Failed", with the causes beside it.
func complaint(reply any) string {
	o, _ := reply.(*value.Object)
	words := []string{value.Text(cmp.Or(o.Get("message"), o.Get("error_description"), o.Get("error")))}
	for _, cause := range o.List("errors") {
		detail, _ := cause.(*value.Object)
		words = append(words, cmp.Or(detail.Text("message"), strings.TrimSpace(detail.Text("field")+" "+detail.Text("code")), value.Text(cause)))
	}
	return strings.Join(words, ": ")
}

// refusal adds the remedy, and knows GitHub's rate limits, which may come as 403.
func (c *Call) refusal(status *outbound.StatusError) error {
	code, header := status.Response.StatusCode, status.Response.Header
	wait, _ := strconv.Atoi(header.Get("Retry-After"))
	reset, _ := strconv.ParseInt(header.Get("X-Ratelimit-Reset"), 10, 64)
	switch limited := code == http.StatusForbidden || code == http.StatusTooManyRequests; {
	case limited && header.Get("Retry-After") != "":
		return outbound.Busy{Cause: status, For: time.Duration(wait) * time.Second}
	case limited && header.Get("X-Ratelimit-Remaining") == "0":
		return outbound.Busy{Cause: status, For: time.Until(time.Unix(reset+1, 0))}
	case code == http.StatusForbidden && strings.Contains(status.Body, "rate limit"):
		return outbound.Busy{Cause: status, For: time.Minute}
	case code == http.StatusUnauthorized || code == http.StatusForbidden:
		return fmt.Errorf("%w. Check the secret of the credential %q, and what it is allowed to do", status, c.Credential.Name)
	case code/100 == 3:
		return outbound.Refusal(fmt.Sprintf("%s has moved to %s. Give the repository's present name, or correct the baseUrl of the credential %q", status.From, header.Get("Location"), c.Credential.Name))
	case code == http.StatusNotFound:
		return fmt.Errorf("%w. Check the inputs, and that the credential %q may see the repository", status, c.Credential.Name)
	default:
		return status
	}
}

var nextLink = regexp.MustCompile(`<([^>]+)>;\s*rel="?next\b`)

// list reads every page. Its query must not be empty.
func (c *Call) list(below string) ([]*value.Object, error) {
	items := []any{}
	first := c.root(c) + below + "&per_page=100"
	for address, pages, size := first, 0, 0; address != ""; pages++ {
		if pages == maxPages || size > value.MaxBytes {
			return nil, outbound.Refusal(fmt.Sprintf("the list is longer than the limit of %d MiB or %d pages; ask for less", value.MaxBytes>>20, maxPages))
		}
		reply, err := c.exchange(http.MethodGet, address, nil)
		page, isList := reply.([]any)
		if !isList {
			return nil, cmp.Or(err, error(outbound.Refusal("the answer is no list; check the credential's baseUrl")))
		}
		items, size = append(items, page...), size+len(c.Body)
		// Behind a proxy, GitLab's links may name a host that only it knows.
		if address = append(nextLink.FindStringSubmatch(c.Response.Header.Get("Link")), "", "")[1]; c.Response.Header.Get("X-Next-Page") != "" {
			address = first + "&page=" + url.QueryEscape(c.Response.Header.Get("X-Next-Page"))
		}
	}
	c.Body = value.Encode(items)
	return value.NewObject("all", items).Objects("all"), nil
}

// search is nil if nothing in a list is wanted.
func (c *Call) search(below string, wanted func(*value.Object) bool) (*value.Object, error) {
	all, err := c.list(below)
	if i := slices.IndexFunc(all, wanted); i >= 0 {
		c.Body = value.Encode(all[i])
		return all[i], nil
	}
	return nil, err
}
