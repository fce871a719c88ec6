package views

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/service/account"
)

// The pages of the settings.
const (
	SettingsURL = "/settings"
	TokensURL   = SettingsURL + "/tokens"
	PeopleURL   = SettingsURL + "/people"
	SecretsURL  = SettingsURL + "/secrets"
	TenantURL   = SettingsURL + "/tenant"
	auditURL    = SettingsURL + "/audit"
)

// Settings is what those pages share. Typed is what a form held that was refused.
type Settings struct {
	Frame
	Typed   url.Values
	Refusal *problem.Error
}

func (s Settings) tabs(current string) []Link {
	links := []Link{{Label: "Account", URL: SettingsURL}, {Label: "API tokens", URL: TokensURL}}
	if s.Caller.Can(access.Administer) {
		links = append(links, Link{Label: "People", URL: PeopleURL}, Link{Label: "Secrets", URL: SecretsURL}, Link{Label: "Tenant", URL: TenantURL}, Link{Label: "Audit log", URL: auditURL})
	}
	for i := range links {
		links[i].Current = links[i].Label == current
	}
	return links
}

// input is a required field, with what was typed into it and what is wrong with that.
func (s Settings) input(name, label, inputType, help string) Field {
	return Field{
		Name: name, Label: label, Type: inputType, Help: help, Value: s.Typed.Get(name), Required: true, Error: errorAt(s.Refusal, name),
		Attributes: templ.Attributes{"autocomplete": "off", "spellcheck": "false"},
	}
}

func (s Settings) choice(name, label, preset string, options []Option) Field {
	f := s.input(name, label, "select", "")
	f.Options, f.Value = options, cmp.Or(f.Value, preset)
	return f
}

// generalRefusal is the notice for one that is about no field.
func generalRefusal(refusal *problem.Error) *Notice {
	if refusal == nil || len(refusal.Problems) > 0 {
		return nil
	}
	return Refusal(refusal)
}

var roleHelp = map[access.Role]string{
	access.Viewer: "Sees workflows and runs", access.Operator: "Starts, approves, cancels and pauses runs",
	access.Editor: "Builds and changes workflows, and runs them", access.Admin: "Does everything, and manages people and secrets",
}

// roleOptions lists the roles up to one.
func roleOptions(most access.Role, explained bool) (options []Option) {
	for _, role := range access.Roles[:slices.Index(access.Roles, most)+1] {
		options = append(options, Option{string(role), capital(role) + either(explained, ": "+strings.ToLower(roleHelp[role]), "")})
	}
	return options
}

// ReturnWarning is a sentence to add wherever a member is removed. It is empty unless their groups gave them the role.
func ReturnWarning(m account.Member) string {
	if !m.FromGroups {
		return ""
	}
	return " They came by single sign-on, and their group lets them back in at their next sign-in." +
		" To keep them out, remove them from that group at the provider too."
}

var tokenLives = []Option{{"7", "7 days"}, {"30", "30 days"}, {"90", "90 days"}, {"365", "A year"}}

func tenantLabel(t access.Tenant) string {
	if t.Organization == "default" {
		return t.Name
	}
	return t.Path()
}
