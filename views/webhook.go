package views

import (
	"fmt"
	"strings"

	"millrace/app/value"
)

// Webhook is the Webhook tab.
type Webhook struct {
	Workflow
	Address string
	// Secret is set only in the answer to the request that made it.
	Secret string
}

// curl is a delivery that works as pasted into a shell.
func (h Webhook) curl() string {
	samples := map[string]any{"number": value.Int(1), "boolean": true, "object": value.NewObject(), "array": []any{}}
	body := value.NewObject()
	for _, in := range h.Definition.Inputs {
		switch sample, typed := samples[in.Type]; {
		case in.Default != nil:
			plant(body, in.From, in.Default)
		case typed:
			plant(body, in.From, sample)
		case len(in.Options) > 0:
			plant(body, in.From, in.Options[0])
		default:
			plant(body, in.From, "example")
		}
	}
	secret := `"$WEBHOOK_SECRET"`
	if h.Secret != "" {
		secret = h.Secret
	}
	return fmt.Sprintf(`body=%s
signature=$(printf %%s "$body" | openssl dgst -sha256 -hmac %s | sed 's/.* //')
curl %s -H "X-Hub-Signature-256: sha256=$signature" --data-binary "$body"`, shellWord(string(value.Encode(body))), secret, shellWord(h.Address))
}

// plant copies what is on the way, since a default belongs to the shared definition.
func plant(o *value.Object, path []string, v any) {
	if len(path) > 1 {
		inner := o.Object(path[0]).Without()
		plant(inner, path[1:], v)
		v = inner
	}
	o.Set(path[0], v)
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
