package views

import (
	"cmp"
	"fmt"
	"strings"

	"millrace/app/catalog"
	"millrace/app/problem"
	"millrace/app/value"
	"millrace/app/workflow"
)

// Workflow is what the tabs of a workflow's page share.
type Workflow struct {
	Frame
	catalog.Workflow
}

func (w Workflow) tabs(current string) []Link {
	base := WorkflowURL(w.Name)
	links := []Link{{Label: "Overview", URL: base}, {Label: "Executions", URL: base + "/runs"}, {Label: "Webhook", URL: base + "/webhook"}}
	for i := range links {
		links[i].Current = links[i].Label == current
	}
	return links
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

// routes says in words where a step leads.
func routes(def *workflow.Definition, s *workflow.Step) []string {
	labels := map[workflow.Port]string{workflow.Next: "Then", workflow.IfTrue: "If true", workflow.IfFalse: "If false", workflow.OnError: "On error"}
	if s.Type == workflow.Approval {
		labels[workflow.IfTrue], labels[workflow.IfFalse] = "If approved", "If refused"
	}
	if s.Type.Branches {
		labels[workflow.Next] = labels[workflow.IfTrue]
	}
	var lines []string
	for _, port := range workflow.Ports {
		if to := s.Routes[port]; to != "" && (port != workflow.Next || s.Target(workflow.IfTrue) == to) {
			lines = append(lines, labels[port]+": "+def.Step(to).Name)
		}
	}
	if lines == nil {
		return []string{"The run ends"}
	}
	return lines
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
			body.Set(in.Name, in.Default)
		case typed:
			body.Set(in.Name, sample)
		case len(in.Options) > 0:
			body.Set(in.Name, in.Options[0])
		default:
			body.Set(in.Name, "example")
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

func shellWord(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// RunForm asks for a workflow's inputs.
type RunForm struct {
	Workflow
	// Key tells a second press of the button from a second run.
	Key     string
	Typed   map[string]string
	Refusal *problem.Error
}
