package views

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/core/access"
	"millrace/app/core/problem"
)

// The addresses of the settings pages.
const (
	SettingsURL = "/settings"
	TokensURL   = SettingsURL + "/tokens"
	PeopleURL   = SettingsURL + "/people"
	SecretsURL  = SettingsURL + "/secrets"
	TenantURL   = SettingsURL + "/tenant"
	auditURL    = SettingsURL + "/audit"
)

// Settings holds what the settings pages share.
type Settings struct {
	Frame
	// Typed is the content of the form that met the Refusal. Both are nil if no form was refused.
	Typed   url.Values
	Refusal *problem.Error
}

func (s Settings) tabs(current string) []Link {
	links := []Link{{Label: "Account", URL: SettingsURL}, {Label: "API tokens", URL: TokensURL}}
	if s.Caller.Can(access.Administer) {
		links = append(links,
			Link{Label: "People", URL: PeopleURL},
			Link{Label: "Secrets", URL: SecretsURL},
			Link{Label: "Tenant", URL: TenantURL},
			Link{Label: "Audit log", URL: auditURL},
		)
	}
	for i := range links {
		links[i].Current = links[i].Label == current
	}
	return links
}

// requiredField returns a field with what was typed into it, and what is wrong with that.
func (s Settings) requiredField(name, label, inputType, help string) Field {
	return Field{
		Name:       name,
		Label:      label,
		Type:       inputType,
		Value:      s.Typed.Get(name),
		Help:       help,
		Error:      fieldError(s.Refusal, name),
		Required:   true,
		Attributes: templ.Attributes{"autocomplete": "off", "spellcheck": "false"},
	}
}

// selectField returns a select that starts at initial.
func (s Settings) selectField(name, label, initial string, options []Option) Field {
	f := s.requiredField(name, label, "select", "")
	f.Value = cmp.Or(f.Value, initial)
	f.Options = options
	return f
}

var roleHelp = map[access.Role]string{
	access.Viewer:   "Sees workflows and runs",
	access.Operator: "Starts, approves, cancels and pauses runs",
	access.Editor:   "Builds and changes workflows, and runs them",
	access.Admin:    "Does everything, and manages people and secrets",
}

// roleOptions lists the roles up to highest. withHelp adds to each label what the role may do.
func roleOptions(highest access.Role, withHelp bool) []Option {
	var options []Option
	for _, role := range access.Roles[:slices.Index(access.Roles, highest)+1] {
		label := capitalize(role)
		if withHelp {
			label += ": " + strings.ToLower(roleHelp[role])
		}
		options = append(options, Option{Value: string(role), Label: label})
	}
	return options
}
