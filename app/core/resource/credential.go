package resource

import (
	"encoding/base64"
	"net/url"
	"strings"
	"unicode"

	"millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Credential is an ApiCredential, with its secret in the clear.
type Credential struct {
	Name                                   string
	BaseURL                                *url.URL
	Type, Header, Prefix, Username, Secret string

	// For OAuth, Secret is the client's. Mask, if set, hears of each token that is sent.
	TokenURL, ClientID string
	Scopes             []string
	Mask               func(secret string)
}

// OAuth is the type of a credential that is traded for a token, by the client-credentials grant.
const OAuth = "oauth2"

var oneLine = field.NewPattern(`[^\x00-\x1f\x7f]*`, "a single line")

var authFields = []field.Field{
	{Name: "type", Kind: field.Choice, Required: true, Options: []string{"bearer", "header", "basic", OAuth, "none"}, Help: "Say how the secret is sent: bearer, header, basic, oauth2 or none."},
	{Name: "tokenUrl", Form: field.Form{Example: "https://auth.example.com/oauth/token", Applies: field.When("type", OAuth)}, Help: "Where the client's id and secret are traded for a token."},
	{Name: "clientId", Pattern: oneLine, Form: field.Form{Applies: field.When("type", OAuth)}},
	{Name: "secret", Kind: field.Any, Form: field.Form{Secret: true, Applies: field.When("type", "bearer", "header", "basic", OAuth)}, Help: "The token, key or password. It is never shown again."},
	{Name: "header", Pattern: workflow.HeaderName, Form: field.Form{Example: "X-Api-Key", Applies: field.When("type", "header")}, Help: "The header that carries the secret."},
	{Name: "prefix", Pattern: oneLine, Form: field.Form{Applies: field.When("type", "header")}, Help: "What comes before the secret in the header."},
	{Name: "username", Pattern: oneLine, Form: field.Form{Label: "User name", Applies: field.When("type", "basic")}, Help: "The user name for basic authentication."},
	{Name: "scopes", Kind: field.List, Item: &field.Field{Pattern: oneLine}, Single: true, Form: field.Form{Applies: field.When("type", OAuth)}},
}

var credentialFields = []field.Field{
	{Name: "baseUrl", Required: true, Form: field.Form{Example: "https://api.example.com/v1"}, Help: "Give the address that the credential is for."},
	{Name: "auth", Kind: field.Object, Fields: authFields, Required: true, Form: field.Form{Label: "Authentication"}, Help: "Say how requests are authenticated."},
	{Name: "settings", Kind: field.Map, Item: &field.Field{Kind: field.Any}, Form: field.Form{Group: "More options"}, Help: "Options for whatever uses the credential."},
}

// checkCredential takes the secret out of the spec. No message quotes it.
func checkCredential(raw any, check field.Checker) (spec *value.Object, secret string) {
	if given, ok := raw.(*value.Object); ok && given.Get("auth") != nil && given.Object("auth") == nil {
		check.Errorf(problem.Path{"auth"}, "must be an object with a type and a secret")
		return nil, ""
	}
	spec = check.Object(credentialFields, raw, nil)
	if base := spec.Text("baseUrl"); base != "" && !validBase(base) {
		check.Errorf(problem.Path{"baseUrl"}, "must be an http or https address with no user name, query or fragment, such as https://api.example.com/v1")
	}
	auth := spec.Object("auth")
	if auth == nil {
		return spec, ""
	}
	if auth.Text("type") == "header" && !auth.Has("header") {
		check.Errorf(problem.Path{"auth", "header"}, "is required. Name the header that carries the secret.")
	}
	if auth.Text("type") == OAuth {
		checkOAuth(auth, check)
	}
	spec.Set("auth", auth.Without("secret"))
	return spec, checkSecret(auth, check)
}

func checkOAuth(auth *value.Object, check field.Checker) {
	if address, _, _ := strings.Cut(auth.Text("tokenUrl"), "?"); !validBase(address) {
		check.Errorf(problem.Path{"auth", "tokenUrl"}, "must be an http or https address with no user name, such as https://auth.example.com/oauth/token")
	}
	if !auth.Has("clientId") {
		check.Errorf(problem.Path{"auth", "clientId"}, "is required. Give the id that the service has issued with the secret.")
	}
}

// Recipient says where a credential's secret goes, and where what it buys does.
func Recipient(spec *value.Object) string {
	if auth := spec.Object("auth"); auth.Text("type") == OAuth {
		return auth.Text("tokenUrl") + " for " + spec.Text("baseUrl")
	}
	return spec.Text("baseUrl")
}

func checkSecret(auth *value.Object, check field.Checker) string {
	at := problem.Path{"auth", "secret"}
	converted, err := field.Field{}.Convert(auth.Get("secret"))
	secret := strings.Trim(value.Text(converted), "\r\n")
	if auth.Text("type") != "basic" {
		secret = strings.TrimSpace(secret) // Pasted keys bring spaces along; only a password may really have them.
	}
	if err != nil && auth.Get("secret") != nil || strings.ContainsFunc(secret, unicode.IsControl) {
		check.Errorf(at, "must be a single line of text; put it in quotes")
	}
	if strings.HasPrefix(secret, "${") || strings.HasPrefix(secret, "{{") {
		check.Warnf(at, "is stored exactly as written; variables and placeholders are not filled in here")
	}
	return secret
}

func validBase(base string) bool {
	u, err := url.Parse(base)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Hostname() != "" && u.User == nil && !strings.ContainsAny(base, "?#")
}

// NewCredential reads a stored spec.
func NewCredential(s Stored) (*Credential, error) {
	base, err := url.Parse(s.Spec.Text("baseUrl"))
	auth := s.Spec.Object("auth")
	return &Credential{
		Name: s.Name, BaseURL: base, Type: auth.Text("type"), Header: auth.Text("header"),
		Prefix: auth.Text("prefix"), Username: auth.Text("username"), Secret: s.Secret,
		TokenURL: auth.Text("tokenUrl"), ClientID: auth.Text("clientId"), Scopes: field.Texts(auth.Get("scopes")), Mask: s.mask,
	}, err
}

// NeedsSecret reports whether a credential with this spec sends one.
func NeedsSecret(spec *value.Object) bool { return spec.Object("auth").Text("type") != "none" }

// Authorization is the header that the credential adds to a request; none has no name.
func (c *Credential) Authorization() (name, text string) {
	switch c.Type {
	case "bearer":
		return "Authorization", "Bearer " + c.Secret
	case "basic":
		return "Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte(c.Username+":"+c.Secret))
	case "header":
		return c.Header, c.Prefix + c.Secret
	default:
		return "", ""
	}
}
