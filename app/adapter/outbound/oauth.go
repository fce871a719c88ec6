package outbound

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"sync"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"millrace/app/adapter/panics"
	"millrace/app/adapter/secret"
	"millrace/app/core/resource"
)

const (
	tokenTimeout = 30 * time.Second
	// A token is renewed when a tenth of its life is left, or this much if that is less.
	renewalMargin = time.Minute
	// unstatedLife is that of a token which doesn't say. A 401 renews it sooner.
	unstatedLife = time.Hour
)

type oauthKey struct{}

// grants holds each credential's latest token, by all that it was asked for with.
type grants struct {
	mu     sync.Mutex
	latest map[[sha256.Size]byte]*grant
}

// grant is one fetch of a token, which all who need one meanwhile wait for. Its other fields are set once done is closed.
type grant struct {
	done    chan struct{}
	token   string
	renewAt time.Time
	err     error
	// config remembers whether the server wants the secret in a header or in the form.
	config *clientcredentials.Config
}

func (g *grant) isSpent(refused *grant) bool {
	select {
	case <-g.done:
		return g == refused || time.Now().After(g.renewAt)
	default:
		return false
	}
}

func (c *Client) sendWithToken(r *http.Request, credential *resource.Credential) (*http.Response, error) {
	var refused *grant
	for {
		g, err := c.grant(r.Context(), credential, refused)
		if err != nil {
			return nil, err
		}
		if credential.Mask != nil {
			credential.Mask(g.token)
		}
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+g.token)
		response, err := c.send(r)
		if err != nil || response.StatusCode != http.StatusUnauthorized || refused != nil || r.Body != nil && r.GetBody == nil {
			return response, err
		}
		response.Body.Close()
		if refused = g; r.Body != nil {
			r.Body, _ = r.GetBody() // Our bodies are in memory.
		}
	}
}

func (c *Client) grant(ctx context.Context, credential *resource.Credential, refused *grant) (*grant, error) {
	key := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q", credential.TokenURL, credential.ClientID, credential.Secret, credential.Scopes))
	c.grants.mu.Lock()
	g := c.grants.latest[key]
	if g == nil || g.isSpent(refused) {
		config := &clientcredentials.Config{TokenURL: credential.TokenURL, ClientID: credential.ClientID, ClientSecret: credential.Secret, Scopes: credential.Scopes}
		g = &grant{done: make(chan struct{}), config: cmp.Or(g, &grant{config: config}).config}
		maps.DeleteFunc(c.grants.latest, func(_ [sha256.Size]byte, old *grant) bool { return old.isSpent(nil) })
		c.grants.latest[key] = g
		go c.fetch(g) // It outlives the step that began it, since others may be waiting.
	}
	c.grants.mu.Unlock()
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case <-g.done:
		if g.err != nil {
			return nil, fmt.Errorf("the credential %q got no token: %w", credential.Name, g.err)
		}
		return g, nil
	}
}

func (c *Client) fetch(g *grant) {
	defer close(g.done)
	g.err = panics.Catch("fetching an OAuth token", func() error { return c.requestToken(g) })
}

func (c *Client) requestToken(g *grant) error {
	client := &http.Client{Transport: c, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	ctx, cancel := context.WithTimeout(context.WithValue(context.Background(), oauth2.HTTPClient, client), tokenTimeout)
	defer cancel()
	token, err := g.config.Token(ctx)
	if err != nil {
		return tokenError(err, g.config.ClientSecret)
	}
	life := unstatedLife
	if !token.Expiry.IsZero() {
		life = time.Until(token.Expiry)
	}
	g.token, g.renewAt = token.AccessToken, time.Now().Add(life-min(life/10, renewalMargin))
	return nil
}

// tokenError is never a StatusError, which would pass for the answer to the step's own request.
func tokenError(err error, clientSecret string) error {
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		err = &StatusError{From: "its tokenUrl", Response: answer.Response, Body: string(answer.Body)}
	}
	var masker secret.Masker
	masker.Add(clientSecret)
	masker.Add(url.QueryEscape(clientSecret)) // It is escaped before it goes into a header's base64.
	message := masker.Text(err.Error())
	if transient, after := Transient(err, time.Now()); transient {
		return Busy{errors.New(message), after}
	}
	return Refusal(message)
}
