package views

import (
	"cmp"
	"strings"

	"github.com/a-h/templ"

	decl "millrace/app/core/field"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/workflow"
	"millrace/app/service/gallery"
)

// GalleryTemplate is the page that shows a template, and asks for what a clone of it needs.
type GalleryTemplate struct {
	Frame
	gallery.Template
	// TenantNeeds are the template's needs, each with whether the reader's tenant meets it.
	TenantNeeds []gallery.Need
	// Order is the content of the form.
	Order   gallery.CloneOptions
	Refusal *problem.Error
	// KeptSecrets has the encrypted secrets that were typed before the refusal, by credential.
	KeptSecrets map[string]string
}

// describeNeed names a need, and says how to meet it. The remedy has no address if there is no page for that.
func describeNeed(n gallery.Need) (label string, remedy Link) {
	switch {
	case n.Kind == gallery.KindCommands:
		return "Commands", Link{Label: "The operator allows them with MILLRACE_ALLOW_COMMANDS."}
	case n.Kind == workflow.SecretKind:
		return "The secret " + n.Name, Link{Label: "An admin adds it under Settings."}
	case n.Name == "":
		return "A default model", Link{Label: "Add a model", URL: KindOf(n.Kind).NewURL()}
	case n.Kind == resource.KindCredential:
		return "The API credential " + n.Name, Link{Label: "An admin can add it now, or later."}
	default:
		return "The " + KindOf(n.Kind).Singular + " " + n.Name, Link{Label: "Add it", URL: KindOf(n.Kind).NewURL()}
	}
}

// Variables returns the template's variables as inputs, since the form asks for them in the same way.
func (t GalleryTemplate) Variables() []workflow.Input {
	var inputs []workflow.Input
	for name, v := range t.Workflow.Variables.All() {
		inputs = append(inputs, workflow.InputLike(name, v))
	}
	return inputs
}

func (t GalleryTemplate) nameField() Field {
	return Field{
		Name:     "name",
		Label:    "Name",
		Type:     "text",
		Value:    t.Order.Name,
		Help:     "Addresses and files use it. It can't be changed later.",
		Required: true,
	}
}

func (t GalleryTemplate) variableField(in workflow.Input) Field {
	return inputField(in, typedOr(t.Order.Variables, in, nil), t.Refusal)
}

// CredentialFieldName returns the name of the field for one setting of a missing credential.
func CredentialFieldName(n gallery.Need, key string) string {
	return "credential." + n.Name + "." + key
}

// KeptSecretFieldName returns the name of the hidden field that carries a credential's secret past a refusal.
func KeptSecretFieldName(n gallery.Need) string { return "kept." + n.Name }

func (t GalleryTemplate) credentialField(n gallery.Need, key string) Field {
	f := Field{Name: CredentialFieldName(n, key), Label: decl.Field{Name: key}.Title()}
	if key != "secret" {
		f.Type = "text"
		f.Value = cmp.Or(t.Order.Credentials[n.Name][key], n.Asks.Text(key))
		return f
	}
	f.Type = "password"
	f.Help = "Leave it empty to add this credential later."
	f.Attributes = templ.Attributes{"autocomplete": "new-password"}
	if t.KeptSecrets[n.Name] != "" {
		f.Help = "The secret that you typed is kept. Type here only to change it."
		f.Attributes["placeholder"] = "••••••••"
	}
	return f
}

func (t GalleryTemplate) drawing() drawing {
	return drawWorkflow(t.URL.Path, t.Workflow, "", func(string) string { return "" })
}

// bundledResources names the resources that a clone gets besides the workflow, or returns "" if there are none.
func (t GalleryTemplate) bundledResources() string {
	var names []string
	for _, part := range t.Parts {
		switch part.Kind {
		case resource.KindCredential: // It is listed among the needs.
		case resource.KindEvaluation:
			names = append(names, "an evaluation of "+Count(len(part.Spec.List("cases")), "case"))
		default:
			names = append(names, "the "+KindOf(part.Kind).Singular+" "+part.Name+" (unless you have one by that name)")
		}
	}
	return strings.Join(names, " and ")
}
