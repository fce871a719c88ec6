package apptest

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"millrace/app/api"
)

// Token is the admin's token on every test server.
const Token = "admin-token-for-tests"

// Client calls a server's API, and fails its test when a call does.
type Client struct {
	T   *testing.T
	URL string
	// Token, if set, is sent in place of the admin's.
	Token string
}

// WithToken returns a client of the same server that sends another token.
func (c Client) WithToken(token string) Client {
	c.Token = token
	return c
}

// ForSubtest returns a client of the same server whose failures are the subtest's.
func (c Client) ForSubtest(t *testing.T) Client {
	c.T = t
	return c
}

// Send makes a request to any path of the server, with no token. The headers are alternating names and values.
func (c Client) Send(method, path, body string, headers ...string) (status int, text string) {
	c.T.Helper()
	request, err := http.NewRequestWithContext(c.T.Context(), method, c.URL+path, strings.NewReader(body))
	NoError(c.T, err)
	setHeaders(request.Header, headers)
	request.Close = true // The server may be killed between two calls.

	response, err := http.DefaultTransport.RoundTrip(request)
	NoError(c.T, err)
	return response.StatusCode, ReadBody(c.T, response)
}

// Call is Send for a path below the API's prefix, with the token.
func (c Client) Call(method, path, body string, headers ...string) (status int, text string) {
	c.T.Helper()
	headers = append(headers, "Authorization", "Bearer "+cmp.Or(c.Token, Token))
	return c.Send(method, api.Prefix+path, body, headers...)
}

// Must makes a call that has to succeed, and decodes its answer.
func Must[T any](c Client, method, path, body string, headers ...string) T {
	c.T.Helper()
	status, text := c.Call(method, path, body, headers...)
	if status >= http.StatusMultipleChoices {
		c.T.Fatalf("%s %s: %d %.1000s", method, path, status, text)
	}
	var answer T
	if text == "" {
		return answer
	}
	if err := json.Unmarshal([]byte(text), &answer); err != nil {
		c.T.Fatalf("%s %s: %v in %.1000s", method, path, err, text)
	}
	return answer
}

// Get reads a path of the API, and decodes the answer.
func Get[T any](c Client, path string) T {
	c.T.Helper()
	return Must[T](c, http.MethodGet, path, "")
}

// List returns the items on one page of a list.
func List[T any](c Client, path string) []T {
	c.T.Helper()
	return Get[api.List[T]](c, path).Items
}

// GetText reads a path of the API, and returns the answer as it came.
func (c Client) GetText(path string) string {
	c.T.Helper()
	status, text := c.Call(http.MethodGet, path, "")
	if status != http.StatusOK {
		c.T.Fatalf("GET %s: %d %.1000s", path, status, text)
	}
	return text
}

// Post makes a POST that has to succeed.
func (c Client) Post(path, body string) {
	c.T.Helper()
	Must[any](c, http.MethodPost, path, body)
}

// Put makes a PUT that has to succeed.
func (c Client) Put(path, body string) {
	c.T.Helper()
	Must[any](c, http.MethodPut, path, body)
}

// Delete makes a DELETE that has to succeed.
func (c Client) Delete(path string) {
	c.T.Helper()
	Must[any](c, http.MethodDelete, path, "")
}

// Refused makes a call that has to fail with the status, and with an answer that has each of the words.
func (c Client) Refused(want int, method, path, body string, words ...string) {
	c.T.Helper()
	status, text := c.Call(method, path, body)
	if status != want {
		c.T.Errorf("%s %s: %d, want %d: %.500s", method, path, status, want, text)
	}
	Contains(c.T, text, words...)
}

// Apply saves the resources in a file, and returns the name of the last. A bare spec gets a random name.
func (c Client) Apply(file string) string {
	c.T.Helper()
	name := "w-" + strings.ToLower(rand.Text()[:8])
	saved := Must[api.Applied](c, http.MethodPost, "/apply?name="+name, file).Items
	return saved[len(saved)-1].Name
}

// Applyf is Apply for a file that is given as a format.
func (c Client) Applyf(format string, args ...any) string {
	c.T.Helper()
	return c.Apply(fmt.Sprintf(format, args...))
}

// ApplyRefused applies a file that has to be refused as invalid, with an answer that has each of the words.
func (c Client) ApplyRefused(file string, words ...string) {
	c.T.Helper()
	c.Refused(http.StatusBadRequest, http.MethodPost, "/apply?name=invalid", file, words...)
}

// SetSecret creates or replaces a secret that templates can read.
func (c Client) SetSecret(name, value string) {
	c.T.Helper()
	c.Put("/secrets/"+name, toJSON(c.T, map[string]string{"value": value}))
}

// ReadBody reads the body of a response to its end, and closes it.
func ReadBody(t *testing.T, response *http.Response) string {
	t.Helper()
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	NoError(t, err)
	return string(body)
}

func setHeaders(header http.Header, namesAndValues []string) {
	for i := 0; i < len(namesAndValues); i += 2 {
		header.Set(namesAndValues[i], namesAndValues[i+1])
	}
}

func toJSON(t *testing.T, v any) string {
	t.Helper()
	data, err := json.Marshal(v)
	NoError(t, err)
	return string(data)
}
