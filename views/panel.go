package views

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"millrace/app/core/draft"
	decl "millrace/app/core/field"
	"millrace/app/core/graph"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/testrun"
)

func (e Editor) drawing() drawing {
	def, stem := e.Definition(), e.link("step", "", "source", "", "part", WorkflowPart)
	d := draw(e.URL.Path+"/"+strings.Join(e.Within(), "/"), def, e.stepID(), func(id string) string { return stem + "&step=" + id })
	d.editable = true
	at, byStep := specPlace(e.withinPath()).path, map[string][]problem.Problem{}
	for _, p := range e.problems() {
		if s := stepAt(def, p.Path[min(len(at), len(p.Path)):]); s != nil && p.Path.HasPrefix(at...) {
			byStep[s.ID] = append(byStep[s.ID], p)
		} else if p.Path.HasPrefix(at.Key("inputs")...) || p.Path.HasPrefix(at.Key("start")...) {
			byStep[workflow.StartID] = append(byStep[workflow.StartID], p)
		}
	}
	d.markProblems(e.problemLine, func(id string) []problem.Problem { return byStep[id] })
	if e.Test.Run != nil && len(e.Within()) == 0 {
		d.markRunBy(e.Test.Run.Run, false, testrun.SampleOf(e.Test.Run.Run, e.Draft).IDOf)
	} else if e.Has("run") && e.Sample.Run != nil && len(e.Within()) == 0 {
		d.markRunBy(e.Sample.Run, false, e.Sample.IDOf)
	}
	return d
}

// levels leads from the draft's own steps down to the inline workflow on the canvas.
func (e Editor) levels() (links []Link) {
	def, within := e.Draft.Resource.Workflow, e.Within()
	label := e.title()
	for i, id := range within {
		links = append(links, Link{Label: label, URL: e.link("in", strings.Join(within[:i], "/"), "step", id)})
		label, def = def.Step(id).Name, def.Step(id).Inline
	}
	return append(links, Link{Label: label, Current: true})
}

// stepPanel is the form of one step.
type stepPanel struct {
	*workflow.Step
	identity, block, common control
	// others are the problems that no field shows.
	others []problem.Problem
	flow   flow
}

func newStepPanel(f *form, def *workflow.Definition, s *workflow.Step, raw *value.Object, at problem.Path) stepPanel {
	root, name := place{path: at}, decl.Field{Name: "name", Form: decl.Form{Example: s.Type.Label}}
	p := stepPanel{Step: s, identity: f.section([]decl.Field{name}, raw, root), flow: newFlow(def, s.ID)}
	id := control{op: draft.RenameStep, label: "Id", text: s.ID, disabled: f.readOnly}
	f.keepRefused(&id)
	p.identity.children = append(p.identity.children, id)
	p.block = f.section(s.Type.Fields, raw.Object(s.Type.Name), root.down(s.Type.Name, s.Type.Name))
	p.common = f.section(slices.DeleteFunc(s.Type.StepFields(), func(f decl.Field) bool { return f.Name == s.Type.Name }), raw, root)
	p.others = f.take(at, true)
	return p
}

func (e Editor) stepPanel() stepPanel {
	f, s := e.form(), e.Step()
	f.quiet, f.step = false, s.ID
	at := specPlace(e.withinPath()).path.Key("steps", strconv.Itoa(s.Index))
	return newStepPanel(f, e.Definition(), s, e.spec().Objects("steps")[s.Index], at)
}

func (e Editor) startPanel() control {
	if len(e.Within()) > 0 {
		return e.specForm("inputs", "result")
	}
	return e.specForm("inputs")
}

// flow is a node's connections, for those who would rather not drag.
type flow struct {
	from string
	// join is "" where nothing leads to the step.
	join    string
	exits   []flowExit
	needs   []flowLink
	targets []Option
}

type flowExit struct {
	graph.Port
	links []flowLink
}

type flowLink struct {
	workflow.Link
	label string
}

func newFlow(def *workflow.Definition, id string) flow {
	name := func(id string) string { return cmp.Or(def.Step(id), &workflow.Step{Name: id}).Name }
	f := flow{from: id, targets: []Option{{"", "Connect to…"}}}
	for _, s := range def.Steps {
		f.targets = append(f.targets, Option{s.ID, s.Name})
	}
	for _, port := range graph.Of(def).Node(id).Ports {
		f.exits = append(f.exits, flowExit{Port: port})
	}
	for _, l := range def.Links() {
		if i := slices.IndexFunc(f.exits, func(e flowExit) bool { return e.Exit == l.Exit }); l.From == id && i >= 0 {
			f.exits[i].links = append(f.exits[i].links, flowLink{l, name(l.To)})
		}
		if l.To != id {
			continue
		}
		if f.join = draft.Routed; l.Kind != workflow.ByRoute {
			f.join = string(def.Step(id).RunWhen)
		}
		if l.From != workflow.StartID && def.Step(l.From) == nil { // It has no edge by which to remove it.
			f.needs = append(f.needs, flowLink{l, l.From})
		}
	}
	return f
}

var joins = []Option{
	{draft.Routed, "When a route reaches it"},
	{string(workflow.All), "When all that it needs have completed"},
	{string(workflow.Any), "When any that it needs has completed"},
	{string(workflow.Always), "Always, after all that it needs"},
}

func joinLabel(join string) string {
	return joins[max(slices.IndexFunc(joins, func(o Option) bool { return o.Value == join }), 0)].Label
}

// testFormID changes with the declarations of the inputs. Until then, what was typed stays.
func (e Editor) testFormID() string {
	return fmt.Sprintf("test-form-%x", crc32.ChecksumIEEE([]byte(value.Encode(e.Draft.Resource.Workflow.Spec.Get("inputs")))))
}

func (e Editor) testInputs() (fields []Field) {
	for _, in := range e.Draft.Resource.Workflow.Inputs {
		text, typed := e.Test.Typed[in.Name]
		if !typed {
			text = InputText(in, e.Sample.Inputs.Get(in.Name))
		}
		fields = append(fields, inputField(in, text, e.Test.Refusal))
	}
	return fields
}

// testProblems leaves out those of the inputs, which their fields show.
func (e Editor) testProblems() (all []located) {
	for _, p := range e.Test.Refusal.Problems {
		if !p.Path.HasPrefix("inputs") {
			all = append(all, e.locate(p))
		}
	}
	return all
}

func lineNumbers(text string) string {
	var numbers strings.Builder
	for i := range strings.Count(text, "\n") + 1 {
		numbers.WriteString(strconv.Itoa(i+1) + "\n")
	}
	return numbers.String()
}

var shortcuts = [][2]string{
	{"A", "Add a step after the selected one"},
	{"Arrows", "Go from step to step"},
	{"Enter", "Open the step's form"},
	{"Escape", "Back to the canvas, then close the form"},
	{"Shift + arrows", "Move the selection"},
	{"Space, Shift + click or drag", "Select several"},
	{"Ctrl + A", "Select all"},
	{"Ctrl + D, or Ctrl + C then V", "Duplicate"},
	{"Delete", "Delete"},
	{"Ctrl + Z, Ctrl + Shift + Z", "Undo, redo"},
	{"+, -, F", "Zoom in, zoom out, fit"},
	{"L", "Lay out automatically"},
	{"Ctrl + Space", "Insert data into a field"},
	{"Ctrl + Enter", "Open the test"},
	{"Ctrl + S", "Save"},
}

// paletteEntry is something that can be added to a canvas.
type paletteEntry struct {
	name, label, icon, about string
}

func stepPalette() (entries []paletteEntry) {
	for _, t := range workflow.StepTypes {
		entries = append(entries, paletteEntry{t.Name, t.Label, t.Icon, t.About})
	}
	return entries
}
