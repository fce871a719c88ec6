package views

import (
	"net/url"
	"slices"
	"strings"

	"millrace/app/core/workflow"
)

// The parts of the wizard, as its address names them.
const (
	OverviewPart = "overview"
	WorkflowPart = "workflow"
	SettingsPart = "settings"
)

// Has reports whether the address has a parameter.
func (e Editor) Has(name string) bool { return e.URL.Query().Get(name) != "" }

// Part is the wizard's part. A new workflow begins with its name, and a saved one with its canvas.
func (e Editor) Part() string {
	switch part := e.URL.Query().Get("part"); {
	case slices.Contains(e.parts(), part):
		return part
	case e.isNew():
		return OverviewPart
	default:
		return WorkflowPart
	}
}

// Within leads to the inline workflow that is on the canvas. It is empty for the draft's own steps.
func (e Editor) Within() []string {
	within := strings.FieldsFunc(e.URL.Query().Get("in"), func(r rune) bool { return r == '/' })
	if def := e.Draft.Resource.Workflow; def == nil || e.Part() != WorkflowPart || def.Inline(within) == nil {
		return nil
	}
	return within
}

// Definition is that of the workflow on the canvas.
func (e Editor) Definition() *workflow.Definition {
	return e.Draft.Resource.Workflow.Inline(e.Within())
}

// Step is the one whose panel is open, or nil.
func (e Editor) Step() *workflow.Step {
	if id := e.URL.Query().Get("step"); e.Definition() != nil && e.Part() == WorkflowPart && id != workflow.ResultID {
		return e.Definition().Step(id)
	}
	return nil
}

func (e Editor) stepID() string {
	if s := e.Step(); s != nil {
		return s.ID
	}
	if n := e.node(); n != nil {
		return n.ID
	}
	if e.URL.Query().Get("step") == workflow.StartID && e.Part() == WorkflowPart {
		return workflow.StartID
	}
	return ""
}

// link is the editor's address with some parameters changed, given as names and values in turn.
func (e Editor) link(changes ...string) string {
	query := e.URL.Query()
	for pair := range slices.Chunk(append(changes, "live", ""), 2) {
		if query.Set(pair[0], pair[1]); pair[1] == "" {
			query.Del(pair[0])
		}
	}
	return (&url.URL{Path: e.URL.Path, RawQuery: query.Encode()}).String()
}

// Set changes the address itself, as link would.
func (e *Editor) Set(changes ...string) {
	e.URL, _ = url.Parse(e.link(changes...)) // It was written by String.
}

func (e Editor) partLink(part string) string { return e.link("part", part, "step", "", "in", "") }

// parts is empty for a kind that has a plain form.
func (e Editor) parts() []string {
	switch {
	case e.kind() == workflowKind:
		return []string{OverviewPart, WorkflowPart, SettingsPart}
	case e.kind().HasCanvas:
		return []string{OverviewPart, WorkflowPart}
	default:
		return nil
	}
}

func (e Editor) partLabel(part string) string {
	if part == WorkflowPart && e.isPlaybook() {
		return "Flow"
	}
	return capital(part)
}

// neighbour is the part so many before or after this one; "" if there is none.
func (e Editor) neighbour(by int) string {
	if i := slices.Index(e.parts(), e.Part()) + by; i >= 0 && i < len(e.parts()) {
		return e.parts()[i]
	}
	return ""
}
