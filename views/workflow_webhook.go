package views

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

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
}

// curlCommand returns shell commands that send a delivery, and work as they are pasted.
func (h Webhook) curlCommand() string {
	key := cmp.Or(h.Secret, "$WEBHOOK_SECRET")
	body := shellQuote(string(value.Encode(sampleDelivery(h.Definition))))
	address := shellQuote(h.Address)
	if h.Definition.Triggers.Webhook().ByToken {
		return fmt.Sprintf(`curl %s -H "Authorization: Bearer %s" --data-binary %s`, address, key, body)
	}
	return fmt.Sprintf(`body=%s
signature=$(printf %%s "$body" | openssl dgst -sha256 -hmac "%s" | sed 's/.* //')
curl %s -H "X-Hub-Signature-256: sha256=$signature" --data-binary "$body"`, body, key, address)
}

func (h Webhook) curlHelp() string {
	var help []string
	if h.Secret == "" {
		help = append(help, "Set WEBHOOK_SECRET to the secret first.")
	}
	if h.Definition.Triggers.Webhook().Key != nil {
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

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

const noWebhookHint = "To start it from another system, turn on REST webhook in its settings."
