package account

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"

	"millrace/app/core/access"
	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// CallbackPath is where the provider sends people back to.
const CallbackPath = "/sso/callback"

// SSO is an OpenID Connect provider.
type SSO struct {
	Issuer, ClientID, ClientSecret string
	Scopes                         []string
	// GroupsClaim is a path, with dots, into what the provider says of a person.
	GroupsClaim string
	Grants      []Grant

	// provider is looked up at first use, so that Millrace starts while it is down.
	provider atomic.Pointer[oidc.Provider]
}

// Grant gives a group a role in a tenant. The group * is everybody.
type Grant struct {
	Group, Organization, Tenant string
	Role                        access.Role
}

// ParseGrant reads "group=role" or "group=organization/tenant:role".
func ParseGrant(text string) (Grant, error) {
	cut := strings.LastIndex(text, "=")
	g := Grant{strings.TrimSpace(text[:max(cut, 0)]), "default", "default", access.Role(strings.TrimSpace(text[cut+1:]))}
	if path, role, found := strings.Cut(string(g.Role), ":"); found {
		g.Organization, g.Tenant, _ = strings.Cut(path, "/")
		g.Role = access.Role(role)
	}
	if g.Group == "" || g.Tenant == "" || !g.Role.Covers(access.Viewer) {
		return g, fmt.Errorf("MILLRACE_OIDC_ROLES has %q. Write group=role or group=organization/tenant:role, where the role is viewer, operator, editor or admin", text)
	}
	return g, nil
}

// Challenge ties the provider's answer to the browser that asked.
type Challenge struct{ State, Nonce, Verifier string }

// The provider is the operator's own choice, so the rules for runs' requests don't apply.
var providerClient = &http.Client{Timeout: 15 * time.Second}

// providerTransport notes whether the latest request went unanswered, or was answered with an error of the server's own.
type providerTransport struct{ down atomic.Bool }

func (t *providerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(r)
	t.down.Store(err != nil || response.StatusCode >= http.StatusInternalServerError || response.StatusCode == http.StatusTooManyRequests)
	return response, err
}

func (a *Accounts) oauth(ctx context.Context) (*oidc.Provider, *oauth2.Config, error) {
	if a.SSO == nil {
		return nil, nil, problem.New(problem.NotFound, "Single sign-on is not set up here. Sign in with a password.")
	}
	provider := a.SSO.provider.Load()
	if provider == nil {
		var err error
		if provider, err = oidc.NewProvider(oidc.ClientContext(ctx, providerClient), a.SSO.Issuer); err != nil {
			return nil, nil, providerFailed("it can't be reached, or is not at MILLRACE_OIDC_ISSUER", err)
		}
		a.SSO.provider.Store(provider)
	}
	return provider, &oauth2.Config{
		ClientID: a.SSO.ClientID, ClientSecret: a.SSO.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: a.URL + CallbackPath, Scopes: a.SSO.Scopes,
	}, nil
}

// providerFailed keeps the cause from a visitor who is not signed in.
func providerFailed(what string, cause error) error {
	slog.Error("single sign-on: "+what, "error", cause)
	return problem.New(problem.Unauthorized, "Signing in with the provider failed: %s. Try again; the server's log has the details.", what)
}

// BeginSSO returns where to send a browser, and what its session must keep meanwhile.
func (a *Accounts) BeginSSO(ctx context.Context) (url string, _ Challenge, _ error) {
	c := Challenge{rand.Text(), rand.Text(), oauth2.GenerateVerifier()}
	_, config, err := a.oauth(ctx)
	if err != nil {
		return "", c, err
	}
	return config.AuthCodeURL(c.State, oidc.Nonce(c.Nonce), oauth2.S256ChallengeOption(c.Verifier)), c, nil
}

// identity is what the provider says of a person.
type identity struct {
	id, email string
	verified  bool
	groups    []string
}

func (a *Accounts) identify(ctx context.Context, c Challenge, code string) (identity, error) {
	provider, config, err := a.oauth(ctx)
	if err != nil {
		return identity{}, err
	}
	// The libraries keep some causes only as text, so the transport notes whether the provider was down.
	transport := &providerTransport{}
	ctx = oidc.ClientContext(ctx, &http.Client{Timeout: providerClient.Timeout, Transport: transport})
	failed := func(what string, cause error) (identity, error) {
		if transport.down.Load() {
			what = "it is down or out of reach"
		}
		return identity{}, providerFailed(what, cause)
	}
	tokens, err := config.Exchange(ctx, code, oauth2.VerifierOption(c.Verifier))
	if err != nil {
		return failed("it refused the code", err)
	}
	raw, _ := tokens.Extra("id_token").(string)
	token, err := provider.VerifierContext(ctx, &oidc.Config{ClientID: a.SSO.ClientID}).Verify(ctx, raw)
	if err != nil || token.Nonce != c.Nonce || token.Subject == "" {
		return failed("its ID token is not valid", cmp.Or(err, errors.New("the nonce or the subject is wrong")))
	}
	var claims value.JSON
	_ = token.Claims(&claims) // They have been parsed once.
	who := a.SSO.read(claims)
	// By the standard, a provider may keep the claims of scopes out of the ID token.
	if (who.email == "" || !who.verified || who.groups == nil) && provider.UserInfoEndpoint() != "" {
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err != nil || info.Subject != token.Subject {
			return failed("it didn't say who you are", cmp.Or(err, errors.New("userinfo is about another subject")))
		}
		_ = info.Claims(&claims)
		more := a.SSO.read(claims)
		if who.groups = append(who.groups, more.groups...); !who.verified && more.email != "" {
			who.email, who.verified = more.email, more.verified
		}
	}
	who.id = token.Issuer + " " + value.Printable(token.Subject)
	return who, nil
}

func (s *SSO) read(claims value.JSON) identity {
	o, _ := claims.Object()
	groups, whole := o.Lookup(s.GroupsClaim) // Some providers name a claim with a URL, dots and all.
	if !whole {
		groups = o
		for key := range strings.SplitSeq(s.GroupsClaim, ".") {
			groups, _ = value.Child(groups, key)
		}
	}
	return identity{email: normalize(o.Text("email")), verified: value.Text(o.Get("email_verified")) == "true", groups: field.Texts(groups)}
}
