package apptest

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"millrace/app/api"
)

// Email is the address that tests give the first admin, and Password is everybody's password.
const (
	Email    = "admin@example.com"
	Password = "a long password"
)

// Member is a person in a tenant. Their Client has a token named "script", and their Session is signed in.
type Member struct {
	Client
	Session Session
	Email   string
}

// Invite invites a person to the client's tenant, and returns the invitation's token.
func (c Client) Invite(email, role string) string {
	c.T.Helper()
	body := fmt.Sprintf(`{"email": %q, "role": %q}`, email, role)
	return LinkToken(Must[api.Invitation](c, http.MethodPost, "/invitations", body).Link)
}

// AddMember invites a person to the client's tenant, and has them accept.
func (c Client) AddMember(email, role string) Member {
	c.T.Helper()
	return c.join(c.Invite(email, role), email)
}

// AddRivalTenant creates the tenant rival/main in another organization, and returns its admin.
func (c Client) AddRivalTenant() Member {
	c.T.Helper()
	const email = "rival@example.com"
	body := fmt.Sprintf(`{"organization": "rival", "name": "main", "email": %q}`, email)
	tenant := Must[api.NewTenant](c, http.MethodPost, "/tenants", body)
	return c.join(LinkToken(tenant.Invitation), email)
}

func (c Client) join(invitation, email string) Member {
	c.T.Helper()
	session := c.NewSession()
	Equal(c.T, session.Post("/join", url.Values{"token": {invitation}, "password": {Password}}), "/")
	page := session.PostAndRead("/settings/tokens", url.Values{"name": {"script"}, "days": {"1"}})
	token := FindAPIToken(page)
	if token == "" {
		c.T.Fatalf("%s got no API token: %.1000s", email, page)
	}
	return Member{Client: c.WithToken(token), Session: session, Email: email}
}

// LinkToken returns the token in the link of an invitation or of the setup page.
func LinkToken(link string) string {
	_, token, _ := strings.Cut(link, "token=")
	return token
}

var apiToken = regexp.MustCompile(`mlr_\w+`)

// FindAPIToken returns the first API token that a page shows, or "".
func FindAPIToken(page string) string { return apiToken.FindString(page) }
