package views

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/paging"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/service/trigger"
)

// Webhook is the Webhook tab.
type Webhook struct {
	Workflow
	Address string
	// Secret is set only in the answer to the request that made it.
	Secret     string
	Deliveries paging.Page[trigger.Delivery]
}

// curl is a delivery that works as pasted into a shell.
func (h Webhook) curl() string {
	secret, body, address := "$WEBHOOK_SECRET", shellWord(string(value.Encode(h.sample()))), shellWord(h.Address)
	if h.Secret != "" {
		secret = h.Secret
	}
	if h.Definition.Triggers.Webhook.ByToken {
		return fmt.Sprintf(`curl %s -H "Authorization: Bearer %s" --data-binary %s`, address, secret, body)
	}
	return fmt.Sprintf(`body=%s
signature=$(printf %%s "$body" | openssl dgst -sha256 -hmac "%s" | sed 's/.* //')
curl %s -H "X-Hub-Signature-256: sha256=$signature" --data-binary "$body"`, body, secret, address)
}

func (h Webhook) curlHelp() string {
	var help []string
	if h.Secret == "" {
		help = append(help, "Set WEBHOOK_SECRET to the secret first.")
	}
	if h.Definition.Triggers.Webhook.Key != nil {
		help = append(help, "Sent twice, it gets the same run, since its key is the same.")
	}
	return strings.Join(help, " ")
}

// equality finds the commonest kind of filter, such as trigger.action == 'opened'.
var equality = regexp.MustCompile(`trigger\.([\w.-]+)[\s}'"]*(?:===?|\sin\s*\[)\s*(?:'([^']*)'|"([^"]*)"|(true|false|\d+))`)

// sample is a body that has all that the inputs and the keys read, and that passes a plain filter.
func (h Webhook) sample() any {
	samples := map[string]any{"number": value.Int(1), "boolean": true, "object": value.NewObject(), "array": []any{}}
	body := any(value.NewObject())
	for _, key := range []*template.Tree{h.Definition.Triggers.Webhook.Key, h.Definition.Concurrency.Key} {
		for _, ref := range cmp.Or(key, &template.Tree{}).Refs {
			if ref.Path[0] == "trigger" && len(ref.Path) > 1 {
				body = planted(body, ref.Path[1:], "example")
			}
		}
	}
	for _, in := range h.Definition.Inputs {
		options := append(value.List(in.Options), "example")
		candidates := []any{in.Default, samples[in.Type], options[0]}
		body = planted(body, in.From, candidates[slices.IndexFunc(candidates, func(v any) bool { return v != nil })])
	}
	for _, match := range equality.FindAllStringSubmatch(h.Definition.Spec.Object("triggers").Object("webhook").Text("if"), -1) {
		v, err := value.Parse([]byte(match[4]))
		if err != nil {
			v = match[2] + match[3]
		}
		body = planted(body, strings.Split(match[1], "."), v)
	}
	return body
}

// planted copies what is on the way, since a default belongs to the shared definition.
func planted(into any, path []string, v any) any {
	if len(path) == 0 {
		return v
	}
	inner, _ := value.Child(into, path[0])
	if into == nil && path[0] == "0" || isList(into) && path[0] == "0" {
		return []any{planted(inner, path[1:], v)}
	}
	o, _ := into.(*value.Object)
	o = o.Without()
	o.Set(path[0], planted(inner, path[1:], v))
	return o
}

func isList(v any) bool {
	_, ok := v.([]any)
	return ok
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
