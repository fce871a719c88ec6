package views

import (
	"net/url"
	"slices"
	"strings"

	"millrace/app/core/workflow"
)

// The editor's address says what it shows, with these parameters:
//
//	part    the part of the wizard
//	in      the subworkflow steps that lead to an inline workflow, with / between them
//	step    the step whose panel is open
//	source  the source panel is open
//	ask     the Describe panel is open
//	test    the test drawer is open
//	run     the run to take sample data from
//	merge   a merge was tried, so its clashes are shown
//	check   a save was tried, so the problems of empty fields are shown too

// The parts of the wizard, as the "part" parameter names them.
const (
	OverviewPart = "overview"
	WorkflowPart = "workflow"
	SettingsPart = "settings"
)

// HasParam reports whether a parameter of the address has a value.
func (e Editor) HasParam(name string) bool { return e.param(name) != "" }

// link returns the editor's address with some parameters changed. They are given as names and values in turn, and an
// empty value removes its parameter.
func (e Editor) link(changes ...string) string {
	query := e.URL.Query()
	query.Del("live")
	for pair := range slices.Chunk(changes, 2) {
		setOrDelete(query, pair[0], pair[1])
	}
	return e.urlWithQuery(query)
}

// SetParams changes the editor's own address. It takes the same arguments as link.
func (e *Editor) SetParams(changes ...string) {
	e.URL, _ = url.Parse(e.link(changes...)) // link returns a valid address.
}

// parts lists the parts of the wizard. It is nil for a kind that has a plain form.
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

// Part returns the part of the wizard that is shown. By default that is the overview for a new resource, and the canvas
// for a saved one.
func (e Editor) Part() string {
	part := e.param("part")
	switch {
	case slices.Contains(e.parts(), part):
		return part
	case e.isNew():
		return OverviewPart
	default:
		return WorkflowPart
	}
}

func (e Editor) previousPart() string { return e.partAtOffset(-1) }
func (e Editor) nextPart() string     { return e.partAtOffset(1) }

// partAtOffset returns the part that many places after the one that is shown, or "" if there is none.
func (e Editor) partAtOffset(offset int) string {
	parts := e.parts()
	i := slices.Index(parts, e.Part()) + offset
	if i < 0 || i >= len(parts) {
		return ""
	}
	return parts[i]
}

func (e Editor) partLabel(part string) string {
	if part == WorkflowPart && e.isPlaybook() {
		return "Flow"
	}
	return capitalize(part)
}

func (e Editor) partLink(part string) string { return e.link("part", part, "step", "", "in", "") }

// Within returns the ids of the subworkflow steps that lead to the inline workflow on the canvas. It is empty if the
// canvas shows the draft's own steps.
func (e Editor) Within() []string {
	def := e.Draft.Resource.Workflow
	if def == nil || e.Part() != WorkflowPart {
		return nil
	}
	within := strings.FieldsFunc(e.param("in"), func(r rune) bool { return r == '/' })
	if def.Inline(within) == nil {
		return nil
	}
	return within
}

// Definition returns the workflow on the canvas.
func (e Editor) Definition() *workflow.Definition {
	return e.Draft.Resource.Workflow.Inline(e.Within())
}

// Step returns the step whose panel is open, or nil.
func (e Editor) Step() *workflow.Step {
	def := e.Definition()
	id := e.param("step")
	if def == nil || e.Part() != WorkflowPart || id == workflow.ResultID {
		return nil
	}
	return def.Step(id)
}

// stepID returns the id of the step, playbook node or start whose panel is open, or "".
func (e Editor) stepID() string {
	if s := e.Step(); s != nil {
		return s.ID
	}
	if n := e.playbookNode(); n != nil {
		return n.ID
	}
	if e.param("step") == workflow.StartID && e.Part() == WorkflowPart {
		return workflow.StartID
	}
	return ""
}
