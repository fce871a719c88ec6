package views

import (
	"fmt"

	"github.com/a-h/templ"

	"millrace/app/core/problem"
	"millrace/app/service/account"
)

// Join is the page that an invitation's link leads to.
type Join struct {
	account.ReceivedInvitation
	Token string
	// SignedIn is set if the reader is signed in as the person who is invited.
	SignedIn bool
	HasSSO   bool
	Refusal  *problem.Error
}

// tenantName names what the reader may join. The tenant that every installation has is simply "Millrace".
func (j Join) tenantName() string {
	label := tenantLabel(j.Tenant)
	if label == "default" {
		return "Millrace"
	}
	return label
}

func emailField(email string, refusal *problem.Error) Field {
	return Field{
		Name:       "email",
		Label:      "E-mail address",
		Type:       "email",
		Value:      email,
		Error:      fieldError(refusal, "email"),
		Required:   true,
		Attributes: templ.Attributes{"autocomplete": "username", "autofocus": true},
	}
}

func newPasswordField(label string, refusal *problem.Error) Field {
	return Field{
		Name:       "password",
		Label:      label,
		Type:       "password",
		Help:       fmt.Sprintf("At least %d characters.", account.MinPassword),
		Error:      fieldError(refusal, "password"),
		Required:   true,
		Attributes: templ.Attributes{"autocomplete": "new-password", "minlength": account.MinPassword},
	}
}

func currentPasswordField(name, label string, refusal *problem.Error) Field {
	return Field{
		Name:       name,
		Label:      label,
		Type:       "password",
		Error:      fieldError(refusal, name),
		Required:   true,
		Attributes: templ.Attributes{"autocomplete": "current-password"},
	}
}
