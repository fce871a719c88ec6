package views

import (
	"github.com/a-h/templ"

	"millrace/app/core/problem"
)

const secretsLead = "Keys that workflows send to other services. " +
	"They are stored encrypted, masked in runs, and never shown again."

func secretNameField(name string, refusal *problem.Error) Field {
	return Field{
		Name:       "name",
		Label:      "Name",
		Type:       "text",
		Value:      name,
		Help:       "Such as CRM_API_KEY. A name that is in use gets the new value.",
		Error:      fieldError(refusal, "name"),
		Required:   true,
		Attributes: templ.Attributes{"autocomplete": "off", "spellcheck": "false"},
	}
}

// secretValueField takes the focus if the name was filled in by a press on Replace.
func secretValueField(name, typed string, refusal *problem.Error) Field {
	return Field{
		Name:       "value",
		Label:      "Value",
		Type:       "code",
		Value:      typed,
		Error:      fieldError(refusal, "value"),
		Required:   true,
		Attributes: templ.Attributes{"autocomplete": "off", "spellcheck": "false", "autofocus": name != "" && refusal == nil},
	}
}
