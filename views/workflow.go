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

func (w Workflow) unrunnable() *Notice {
	if err := w.Runnable(); err != nil {
		return &Notice{Tone: Warning, Text: err.Error()}
	}
	return nil
}

func stepCaption(s *workflow.Step) string {
	caption := s.Type.Label
	if s.Foreach != nil {
		caption += ", for each item"
	}
	if s.Loop != nil {
		caption += ", up to " + Count(s.Loop.MaxRounds, "round")
	}
	return caption
}

// routes says in words what a step waits for, and where it leads.
func routes(def *workflow.Definition, s *workflow.Step) (lines []string) {
	name := func(id string) string { return cmp.Or(def.Step(id), &workflow.Step{Name: id}).Name }
	var needs []string
	for _, need := range s.Needs {
		if needs = append(needs, name(need.Step)); need.Branch != "" {
			needs[len(needs)-1] += " (" + cmp.Or(def.Step(need.Step), s).Type.BranchLabel(need.Branch) + ")"
		}
	}
	if needs != nil {
		lines = append(lines, map[workflow.RunWhen]string{workflow.All: "After ", workflow.Any: "After ", workflow.Always: "Always after "}[s.RunWhen]+
			strings.Join(needs, map[bool]string{false: " and ", true: " or "}[s.RunWhen == workflow.Any]))
	}
	if s.ElseOf != "" {
		lines = append(lines, "Instead of "+name(s.ElseOf))
	}
	if s.If != nil {
		lines = append(lines, "Only if "+value.Shorten(value.Text(s.Spec.Get("if")), 120))
	}
	for _, r := range s.Routes {
		var to []string
		for _, id := range r.To {
			to = append(to, name(id))
		}
		lines = append(lines, portLabel(s, r)+": "+strings.Join(to, ", "))
	}
	if lines == nil && s.Dependents == nil {
		return []string{"Nothing follows"}
	}
	return lines
}

func portLabel(s *workflow.Step, r workflow.Route) string {
	switch {
	case r.Port == workflow.OnError:
		return "On error"
	case r.Port == workflow.OnCase:
		return "Case " + r.Case
	case r.Port == workflow.IfFalse:
		return "If " + s.Type.BranchLabel(workflow.False)
	case r.Port == workflow.IfTrue || s.Type != workflow.Switch && s.Branches() != nil:
		return "If " + s.Type.BranchLabel(workflow.True)
	default:
		return "Then"
	}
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
