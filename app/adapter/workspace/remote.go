package workspace

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"regexp"
	"strings"
	"sync"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// remote stands in for a repository's server, on a loopback port. Git talks to it, and it adds the credential
// and sends each request on under the outbound rules. So Git never has the credential, nor a way to any other address.
type remote struct {
	credential *resource.Credential
	client     *outbound.Client
	repo, pass string

	mu      sync.Mutex
	address *url.URL
	trouble error
}

var (
	repoPath = regexp.MustCompile(`^(?:[\w.~+ -]*[\w~+-]/)*[\w.~+ -]*[\w~+-]$`)
	apiRoot  = regexp.MustCompile(`^(.*)/api/v\d+/?$`)
)

// ForGit is a credential for the Git server that goes with an API, where a token is the password of basic authentication.
func ForGit(api *resource.Credential) *resource.Credential {
	c, user := *api, "oauth2"
	c.BaseURL = &url.URL{Scheme: api.BaseURL.Scheme, Host: api.BaseURL.Host, Path: append(apiRoot.FindStringSubmatch(api.BaseURL.Path), "", "")[1]}
	if c.BaseURL.Host == "api.github.com" {
		c.BaseURL.Host = "github.com"
	}
	if c.BaseURL.Host == "github.com" || strings.Contains(api.BaseURL.Path, "/api/v3") {
		user = "x-access-token"
	}
	if c.Type == "bearer" || c.Type == "header" {
		c.Type, c.Username = "basic", user
	}
	return &c
}

func repoAddress(credential *resource.Credential, repo string) (*url.URL, error) {
	if repo = strings.Trim(repo, "/"); !repoPath.MatchString(repo) {
		return nil, outbound.Refusal(fmt.Sprintf("repo is %q. It must be a path on the credential's host, such as team/app.git", value.Shorten(repo, 200)))
	}
	return credential.BaseURL.JoinPath(repo), nil
}

// connect gives a repository its origin, for as long as work takes.
func (w *Workspace) connect(ctx context.Context, r *repository, credential *resource.Credential, work func() error) (err error) {
	origin := &remote{credential: credential, client: w.host.Client, repo: r.Repo, pass: rand.Text()}
	if origin.address, err = repoAddress(credential, r.Repo); err != nil {
		return err
	}
	listener, err := (&net.ListenConfig{}).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer serve(ctx, listener, origin.ServeHTTP)()
	r.settings = []string{"remote.origin.url", "http://" + listener.Addr().String(), "http.extraHeader", "X-Pass: " + origin.pass, "http.followRedirects", "false"}
	if err = work(); err == nil {
		return nil
	}
	origin.mu.Lock()
	defer origin.mu.Unlock()
	return cmp.Or(origin.trouble, err)
}

func (o *remote) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	known := r.URL.Path == "/info/refs" || r.URL.Path == "/git-upload-pack" || r.URL.Path == "/git-receive-pack"
	if !known || subtle.ConstantTimeCompare([]byte(r.Header.Get("X-Pass")), []byte(o.pass)) != 1 {
		http.NotFound(w, r)
		return
	}
	r.Header.Del("X-Pass")
	_ = http.NewResponseController(w).EnableFullDuplex() // A server may begin to answer before it has read all.
	(&httputil.ReverseProxy{Rewrite: keepQuery, Transport: o, FlushInterval: -1, ErrorLog: silent, ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
		o.mu.Lock()
		defer o.mu.Unlock()
		o.trouble = cmp.Or(o.trouble, err)
		w.WriteHeader(http.StatusBadGateway)
	}}).ServeHTTP(w, r)
}

// RoundTrip follows one redirect of the first request, within the host. That is how a server adds .git, or tells of a new name.
func (o *remote) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := o.send(r)
	if err != nil || response.StatusCode/100 == 2 {
		return response, err
	}
	body, _ := outbound.ReadBody(response) // The status is what matters.
	if to, err := response.Location(); err == nil && r.Method == http.MethodGet && strings.HasSuffix(to.Path, "/info/refs") {
		o.mu.Lock()
		o.address = &url.URL{Scheme: to.Scheme, Host: to.Host, Path: strings.TrimSuffix(to.Path, "/info/refs")}
		o.mu.Unlock()
		if response, err = o.send(r); err != nil || response.StatusCode/100 == 2 {
			return response, err
		}
		body, _ = outbound.ReadBody(response)
	}
	status := &outbound.StatusError{From: o.credential.BaseURL.Host, Response: response, Body: value.Shorten(string(body), 300)}
	switch response.StatusCode {
	case http.StatusUnauthorized, http.StatusForbidden:
		return nil, fmt.Errorf("the credential %q was refused for %s; check its secret, and that it may read the repository or, to push, write to it: %w", o.credential.Name, o.repo, status)
	case http.StatusNotFound:
		return nil, fmt.Errorf("there is no repository %s that the credential %q may see; check repo, and the credential's baseUrl: %w", o.repo, o.credential.Name, status)
	default:
		return nil, status
	}
}

func (o *remote) send(in *http.Request) (*http.Response, error) {
	r := in.Clone(in.Context())
	o.mu.Lock()
	r.URL, r.Host = o.address.JoinPath(in.URL.Path), ""
	o.mu.Unlock()
	r.URL.Path, r.URL.RawPath, r.URL.RawQuery = "/"+strings.TrimPrefix(r.URL.Path, "/"), "", in.URL.RawQuery
	if err := outbound.Authorize(r, o.credential); err != nil {
		return nil, err
	}
	return o.client.Do(r)
}
