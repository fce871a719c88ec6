package apptest

import (
	"html"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strconv"
	"strings"
	"testing"
)

// Session uses a server's pages as a browser without scripts would. It keeps cookies, and doesn't follow redirects.
//
// Send, Get, Post and SignIn return an outcome: where a redirect leads, such as "/runs", or else the status, such as "403".
type Session struct {
	T    *testing.T
	URL  string
	HTTP *http.Client
}

// NewSession returns a session at the client's server that is not signed in.
func (c Client) NewSession() Session {
	c.T.Helper()
	jar, err := cookiejar.New(nil)
	NoError(c.T, err)
	noRedirects := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return Session{T: c.T, URL: c.URL, HTTP: &http.Client{Jar: jar, CheckRedirect: noRedirects}}
}

// Do makes a request, with headers given as alternating names and values. The caller closes the response's body.
func (s Session) Do(method, path string, form url.Values, headers ...string) *http.Response {
	s.T.Helper()
	request, err := http.NewRequestWithContext(s.T.Context(), method, s.URL+path, strings.NewReader(form.Encode()))
	NoError(s.T, err)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	setHeaders(request.Header, headers)
	response, err := s.HTTP.Do(request)
	NoError(s.T, err)
	return response
}

// Send makes a request, and returns its outcome.
func (s Session) Send(method, path string, form url.Values, headers ...string) string {
	s.T.Helper()
	response := s.Do(method, path, form, headers...)
	response.Body.Close()
	if location := response.Header.Get("Location"); location != "" {
		return location
	}
	return strconv.Itoa(response.StatusCode)
}

// Get opens a page, and returns the outcome.
func (s Session) Get(path string) string {
	s.T.Helper()
	return s.Send(http.MethodGet, path, nil)
}

// Post submits a form, and returns the outcome.
func (s Session) Post(path string, form url.Values, headers ...string) string {
	s.T.Helper()
	return s.Send(http.MethodPost, path, form, headers...)
}

// SignIn submits the sign-in form, and returns the outcome.
func (s Session) SignIn(email, password string, headers ...string) string {
	s.T.Helper()
	return s.Post("/sign-in", url.Values{"email": {email}, "password": {password}}, headers...)
}

// Read opens a page, and returns its HTML with the entities decoded.
func (s Session) Read(path string) string {
	s.T.Helper()
	return html.UnescapeString(ReadBody(s.T, s.Do(http.MethodGet, path, nil)))
}

// PostAndRead submits a form, and returns the HTML of the answer with the entities decoded.
func (s Session) PostAndRead(path string, form url.Values) string {
	s.T.Helper()
	return html.UnescapeString(ReadBody(s.T, s.Do(http.MethodPost, path, form)))
}
