package views

import (
	"fmt"

	"github.com/a-h/templ"

	"millrace/app/core/problem"
	"millrace/app/service/account"
)

// Join is where an invitation's link leads.
type Join struct {
	account.ReceivedInvitation
	Token string
	// SignedIn is set if the reader is signed in as the one who is invited.
	SignedIn, HasSSO bool
	Refusal          *problem.Error
}

func emailField(email string, refusal *problem.Error) Field {
	return Field{
		Name: "email", Label: "E-mail address", Type: "email", Value: email, Required: true, Error: errorAt(refusal, "email"),
		Attributes: templ.Attributes{"autocomplete": "username", "autofocus": true},
	}
}

func newPassword(label string, refusal *problem.Error) Field {
	return Field{
		Name: "password", Label: label, Type: "password", Required: true, Error: errorAt(refusal, "password"),
		Help:       fmt.Sprintf("At least %d characters.", account.MinPassword),
		Attributes: templ.Attributes{"autocomplete": "new-password", "minlength": account.MinPassword},
	}
}

func knownPassword(name, label string, refusal *problem.Error) Field {
	return Field{Name: name, Label: label, Type: "password", Required: true, Error: errorAt(refusal, name), Attributes: templ.Attributes{"autocomplete": "current-password"}}
}

// place is "" for the tenant that every install has, which nobody needs to hear of.
func (j Join) place() string {
	if label := tenantLabel(j.Tenant); label != "default" {
		return label
	}
	return ""
}
