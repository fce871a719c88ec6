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

// Template shows one, and asks for what a clone needs.
type Template struct {
	Frame
	gallery.Template
	Wants   []gallery.Need
	Order   gallery.Order
	Refusal *problem.Error
	// KeptSecrets has, by credential, the encrypted secret that was typed before the refusal.
	KeptSecrets map[string]string
}

// needWords names a need, and says how to meet it.
func needWords(n gallery.Need) (label string, remedy Link) {
	switch {
	case n.Kind == gallery.Commands:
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

// Variables are asked for like inputs.
func (t Template) Variables() (all []workflow.Input) {
	for name, v := range t.Workflow.Variables.All() {
		all = append(all, workflow.InputLike(name, v))
	}
	return all
}

func (t Template) variableField(in workflow.Input) Field {
	text, typed := t.Order.Variables[in.Name]
	if !typed {
		text = InputText(in, nil)
	}
	return inputField(in, text, t.Refusal)
}

// AnswerName is the field for something that a credential asks.
func AnswerName(n gallery.Need, key string) string { return "credential." + n.Name + "." + key }

// KeptSecretName is the hidden field that carries a credential's typed secret past a refusal.
func KeptSecretName(n gallery.Need) string { return "kept." + n.Name }

func (t Template) answerField(n gallery.Need, key string) Field {
	f := Field{Name: AnswerName(n, key), Label: decl.Field{Name: key}.Title(), Type: "text", Value: cmp.Or(t.Order.Credentials[n.Name][key], n.Asks.Text(key))}
	if key != "secret" {
		return f
	}
	f.Type, f.Value, f.Help = "password", "", "Leave it empty to add this credential later."
	f.Attributes = templ.Attributes{"autocomplete": "new-password"}
	if t.KeptSecrets[n.Name] != "" {
		f.Help, f.Attributes["placeholder"] = "The secret that you typed is kept. Type here only to change it.", "••••••••"
	}
	return f
}

func (t Template) drawing() drawing {
	return draw(t.URL.Path, t.Workflow, "", func(string) string { return "" })
}

func (t Template) brings() string {
	var names []string
	for _, part := range t.Parts {
		if part.Kind == resource.KindEvaluation {
			names = append(names, "an evaluation of "+Count(len(part.Spec.List("cases")), "case"))
		} else if part.Kind != resource.KindCredential {
			names = append(names, "the "+KindOf(part.Kind).Singular+" "+part.Name+" (unless you have one by that name)")
		}
	}
	return strings.Join(names, " and ")
}
