package views

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/a-h/templ"

	"millrace/app/core/paging"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/trigger"
)

// Webhook is the Webhook tab of a workflow's page.
type Webhook struct {
	Workflow
	// Address is where deliveries are sent.
	Address string
	// Secret is set only in the answer to the request that created it.
	Secret     string
	Deliveries paging.Page[trigger.Delivery]
	// Draft is set if the tab is about the webhook of the reader's draft, and not the live version's.
	Draft *workflow.Definition
	// SecretError says why the secret that was entered was refused.
	SecretError string
}

func (h Webhook) definition() *workflow.Definition { return cmp.Or(h.Draft, h.Definition) }

// hook returns the settings that the tab describes, or nil if there is no webhook.
func (h Webhook) hook() *workflow.Webhook { return h.definition().Triggers.Webhook() }

func (h Webhook) formURL() string {
	return WorkflowURL(h.Name) + "/webhook" + ifElse(h.Draft != nil, "?draft=1", "")
}

// senderAddress returns the address to give the sender. That has the secret in it if auth is url.
func (h Webhook) senderAddress() string {
	if h.hook().Auth != workflow.AuthURL {
		return h.Address
	}
	return h.Address + "?token=" + cmp.Or(h.Secret, "SECRET")
}

// formAttributes has a form ask before it replaces a secret that senders may be using.
func (h Webhook) formAttributes(verb string) templ.Attributes {
	if !h.HasSecret() {
		return nil
	}
	return templ.Attributes{"data-confirm": "The current secret stops working at once. " + verb + " it?"}
}

func (h Webhook) issuedSecretField() Field {
	return Field{
		Name:       "secret",
		Label:      "The sender's secret",
		Type:       "password",
		Help:       ifElse(h.HasSecret(), "A secret is stored, and this replaces it.", "It is stored encrypted, and never shown."),
		Error:      h.SecretError,
		Required:   true,
		Attributes: templ.Attributes{"autocomplete": "new-password"},
	}
}

func (h Webhook) curlHelp() string {
	var help []string
	if h.Secret == "" {
		help = append(help, "Set WEBHOOK_SECRET to the secret first.")
	}
	if h.hook().Key != nil {
		help = append(help, "Sent twice, it gets the same run, since its key is the same.")
	}
	return strings.Join(help, " ")
}

// equalityFilter matches the commonest kind of webhook filter, such as trigger.action == 'opened'. Its groups are the
// path, and then the value as a text in single quotes, a text in double quotes, or a boolean or a number.
var equalityFilter = regexp.MustCompile(
	`trigger\.([\w.-]+)[\s}'"]*(?:===?|\sin\s*\[)\s*(?:'([^']*)'|"([^"]*)"|(true|false|\d+))`)

// sampleDelivery returns a body that has everything that the workflow's keys and inputs read, and that passes a simple
// filter.
func sampleDelivery(def *workflow.Definition) any {
	var body any = value.NewObject()
	for _, key := range []*template.Tree{def.Triggers.Webhook().Key, def.Concurrency.Key} {
		if key == nil {
			continue
		}
		for _, ref := range key.Refs {
			if ref.Path[0] == "trigger" && len(ref.Path) > 1 {
				body = withValueAt(body, ref.Path[1:], "example")
			}
		}
	}
	for _, in := range def.Inputs {
		body = withValueAt(body, in.From, sampleInput(in))
	}
	condition := def.Spec.Object("triggers").Object("webhook").Text("if")
	for _, match := range equalityFilter.FindAllStringSubmatch(condition, -1) {
		wanted, err := value.Parse([]byte(match[4]))
		if err != nil { // The value is a text, so only one of these two groups has matched.
			wanted = match[2] + match[3]
		}
		body = withValueAt(body, strings.Split(match[1], "."), wanted)
	}
	return body
}

// sampleInput returns a value that an input accepts.
func sampleInput(in workflow.Input) any {
	switch {
	case in.Default != nil:
		return in.Default
	case in.IsFile(): // No made-up value would be accepted.
		return nil
	case in.Type == "number":
		return value.Int(1)
	case in.Type == "boolean":
		return true
	case in.Type == "object":
		return value.NewObject()
	case in.Type == "array":
		return []any{}
	case len(in.Options) > 0:
		return in.Options[0]
	default:
		return "example"
	}
}

// withValueAt returns root with v put at a path. It copies the objects on the way, because root may hold an input's
// default, which belongs to the shared definition.
func withValueAt(root any, path []string, v any) any {
	if len(path) == 0 {
		return v
	}
	child, _ := value.Child(root, path[0])
	child = withValueAt(child, path[1:], v)

	_, isList := root.([]any)
	if path[0] == "0" && (root == nil || isList) {
		return []any{child}
	}
	original, _ := root.(*value.Object)
	copied := original.Without()
	copied.Set(path[0], child)
	return copied
}

const noWebhookHint = "To start it from another system, turn on REST webhook in its settings."
