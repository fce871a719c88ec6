package views

import (
	"cmp"
	"fmt"
	"strings"

	"millrace/app/catalog"
	"millrace/app/format"
	"millrace/app/problem"
	"millrace/app/value"
)

// Workflow is what the tabs of a workflow's page share.
type Workflow struct {
	Frame
	catalog.Workflow
}

func (w Workflow) tabURL(tab string) string {
	return WorkflowURL(w.Name) + map[string]string{"Executions": "/runs", "Webhook": "/webhook"}[tab]
}

func (w Workflow) tabs(current string) (links []Link) {
	for _, tab := range []string{"Overview", "Executions", "Webhook"} {
		links = append(links, Link{tab, w.tabURL(tab), tab == current})
	}
	return links
}

var formatHelp = map[format.Format]string{
	format.Native:   "JSON that can say any workflow",
	format.Goagents: "JSON, ordered by depends_on",
	format.Tasks:    "YAML, agent-workflow/v1",
}

// workflowCaption has the name as well, since two imports of one file share their title.
func workflowCaption(e catalog.Entry) string {
	if title(e) == e.Name {
		return e.Description
	}
	return joinSome(e.Name, e.Description)
}

func triggers(w catalog.Workflow) string {
	var on []string
	if w.Definition.Triggers.Manual {
		on = append(on, "manual")
	}
	if w.Definition.Triggers.Webhook {
		on = append(on, "webhook")
	}
	return capital(cmp.Or(strings.Join(on, ", "), "none"))
}

func (w Workflow) unrunnable() *Notice {
	if err := w.Runnable(); err != nil {
		return &Notice{Tone: Warning, Text: err.Error()}
	}
	return nil
}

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
			place(body, in.From, in.Default)
		case typed:
			place(body, in.From, sample)
		case len(in.Options) > 0:
			place(body, in.From, in.Options[0])
		default:
			place(body, in.From, "example")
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

// place copies what is on the way, since a default belongs to the shared definition.
func place(o *value.Object, path []string, v any) {
	if len(path) > 1 {
		inner := o.Object(path[0]).Without()
		place(inner, path[1:], v)
		v = inner
	}
	o.Set(path[0], v)
}

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// RunForm asks for a workflow's inputs.
type RunForm struct {
	Workflow
	// Key tells a second press of the button from a second run.
	Key     string
	Typed   map[string]string
	Refusal *problem.Error
}
