package draft

import (
	"maps"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// RenameStep gives a step the id in Text, wherever it is named.
const RenameStep Op = "rename"

// rememberedRenames covers all the edits that a page can have in flight.
const rememberedRenames = 50

// Rename leads from an id that no step has any more to the one that its step has now.
type Rename struct{ Within, From, To string }

// CurrentID is what the step that had an id is called now.
func (s State) CurrentID(within []string, id string) string {
	for _, r := range s.Renamed {
		if r.From == id && r.Within == strings.Join(within, "/") {
			return r.To
		}
	}
	return id
}

// CurrentWithin is CurrentID for each step on the way to an inline workflow.
func (s State) CurrentWithin(within []string) (current []string) {
	for _, id := range within {
		current = append(current, s.CurrentID(current, id))
	}
	return current
}

// renamedWithin changes a way to an inline workflow, written with slashes, if it leads through a renamed step.
func renamedWithin(path string, within []string, from, to string) string {
	ids := strings.Split(path, "/")
	if len(ids) > len(within) && slices.Equal(ids[:len(within)], within) && ids[len(within)] == from {
		ids[len(within)] = to
	}
	return strings.Join(ids, "/")
}

func (e *editor) rememberRename(from, to string) {
	within := strings.Join(e.Within, "/")
	for i, r := range e.Renamed {
		if r.Within == within && r.To == from {
			e.Renamed[i].To = to
		}
		e.Renamed[i].Within = renamedWithin(r.Within, e.Within, from, to)
	}
	for i := range e.Refused {
		e.Refused[i].followRename(e.Within, from, to)
	}
	e.noteOrigin(from, from)
	for i := range e.Origins {
		e.Origins[i].followRename(e.Within, from, to)
	}
	for i := range e.Rows {
		e.Rows[i].followRename(e.Within, from, to)
	}
	e.Steps = []string{to}
	e.Renamed = append(e.Renamed[max(len(e.Renamed)-rememberedRenames, 0):], Rename{within, from, to})
}

// forgetRenames lets an id that is in use again mean its new step, even after that is renamed or deleted.
func (e *editor) forgetRenames() {
	within := strings.Join(e.Within, "/")
	e.Renamed = slices.DeleteFunc(e.Renamed, func(r Rename) bool { return r.Within == within && (e.isTaken(r.From) || !e.isTaken(r.To)) })
}

var stepRoots = []string{"steps", "tasks"}

func (e *editor) renameStep() error {
	step, err := e.step()
	switch id := strings.TrimSpace(e.Text); {
	case err != nil:
		return err
	case !workflow.IDPattern.MatchString(id):
		return refuse("%q is not allowed as an id; use %s.", value.Shorten(id, 80), workflow.IDPattern.Rule)
	case id != idOf(step) && e.isTaken(id):
		return refuse("Another step already has the id %q. Choose another.", id)
	default:
		e.Unnamed = slices.DeleteFunc(e.Unnamed, func(other string) bool { return other == idOf(step) })
		e.rename(step, id)
		return nil
	}
}

func (e *editor) rename(step *value.Object, to string) {
	from := idOf(step)
	if from != to {
		e.renameAll(map[string]string{from: to})
		e.rememberRename(from, to)
	}
}

// renameAll gives steps, or a playbook's nodes, new ids wherever they are named. They may trade ids.
func (e *editor) renameAll(newIDs map[string]string) {
	if len(newIDs) == 0 {
		return
	}
	steps, _ := stepsOf(e.spec)
	for _, step := range steps {
		renameIn(step, newIDs, "id", "elseOf", "needs")
		for _, port := range ports {
			renameIn(step, newIDs, string(port))
		}
		cases := step.Object(string(workflow.OnCase))
		renameIn(cases, newIDs, cases.Keys()...)
	}
	for _, edge := range e.spec.Object("flow").Objects("edges") {
		renameIn(edge, newIDs, "source", "target")
	}
	renameIn(e.spec, newIDs, "start")
	renameStepReads(e.spec, stepRoots, nil, newIDs)
	renameStepReads(e.spec, []string{"run"}, []string{"callbacks"}, newIDs)
	if depth := len(e.Within); depth > 0 {
		outer := SpecAt(e.document, e.Within[:depth-1])
		renameStepReads(outer, stepRoots, []string{e.Within[depth-1], "output", "outputs"}, newIDs)
	}
}

// renameIn changes members that each hold an id or a list of them. A need that names a branch has its id as "step".
func renameIn(o *value.Object, newIDs map[string]string, members ...string) {
	renamedID := func(v any) any {
		if need := asObject(v); need != nil {
			renameIn(need, newIDs, "step")
		} else if to, renamed := newIDs[value.Text(v)]; renamed {
			return to
		}
		return v
	}
	for _, member := range members {
		list := o.List(member)
		for i, item := range list {
			list[i] = renamedID(item)
		}
		if v := o.Get(member); TypeOf(v) == Text || TypeOf(v) == Number {
			o.Set(member, renamedID(v))
		}
	}
}

// renameStepReads is renameReads for several steps at once, whose ids follow a prefix.
func renameStepReads(spec *value.Object, roots, prefix []string, newIDs map[string]string) {
	oldIDs := slices.Sorted(maps.Keys(newIDs))
	rewriteAllTemplates(spec, func(text string, condition bool) string {
		named := slices.DeleteFunc(slices.Clone(oldIDs), func(id string) bool { return !strings.Contains(text, id) })
		// Each goes by way of a key that no step can have, so that none is renamed twice.
		for _, id := range named {
			text = renameRead(text, condition, roots, append(slices.Clip(prefix), id), " "+id)
		}
		for _, id := range named {
			text = renameRead(text, condition, roots, append(slices.Clip(prefix), " "+id), newIDs[id])
		}
		return text
	})
}

// followNames makes an update, and carries a new name of an input or a variable over to what reads it.
func (e *editor) followNames(update func() error) error {
	inputs := func() (names []string) {
		for _, in := range e.spec.Objects("inputs") {
			names = append(names, in.Text("name"))
		}
		return names
	}
	oldInputs, oldVariables := inputs(), e.spec.Object("variables").Keys()
	if err := update(); err != nil {
		return err
	}
	if from, to, ok := renamed(oldVariables, e.spec.Object("variables").Keys()); ok {
		renameVariable(e.spec, from, to)
	}
	switch from, to, ok := renamed(oldInputs, inputs()); {
	case !ok:
	case !workflow.InputName.MatchString(to) || slices.Contains(oldInputs, to):
		return refuse("Use a name that no other input has, of %s.", workflow.InputName.Rule)
	default:
		renameReads(e.spec, []string{"inputs", "input"}, []string{from}, to)
		renameKey(e.spec.Object("triggers").Object("schedule"), "inputs", from, to)
		if depth := len(e.Within); depth > 0 {
			renameKey(stepIn(SpecAt(e.document, e.Within[:depth-1]), e.Within[depth-1]).Object(workflow.Subworkflow.Name), "inputs", from, to)
		}
	}
	return nil
}

func renamed(before, now []string) (from, to string, ok bool) {
	for i := 0; i < len(before) && len(before) == len(now); i++ {
		if before[i] != now[i] && before[i] != "" {
			return before[i], now[i], true
		}
	}
	return "", "", false
}

func renameKey(o *value.Object, member, from, to string) {
	if o.Object(member).Has(from) {
		o.Set(member, o.Object(member).Renamed(from, to))
	}
}

// renameVariable also goes into inline workflows, which see their parent's unless they have their own.
func renameVariable(spec *value.Object, from, to string) {
	renameReads(spec, []string{"vars"}, []string{from}, to)
	for _, step := range spec.Objects("steps") {
		if inner := inlineOf(step); inner != nil && !inner.Object("variables").Has(from) {
			renameVariable(inner, from, to)
		}
	}
}

// renameReads changes the last key of a path in every template of a spec.
func renameReads(spec *value.Object, roots, path []string, to string) {
	rewriteAllTemplates(spec, func(text string, condition bool) string { return renameRead(text, condition, roots, path, to) })
}

func renameRead(text string, condition bool, roots, path []string, to string) string {
	for _, root := range roots {
		text = template.Rename(text, condition, slices.Concat([]string{root}, path), to)
	}
	return text
}

// rewriteAllTemplates goes through the templates of a spec, as its declarations find them.
func rewriteAllTemplates(spec *value.Object, rewrite func(text string, condition bool) string) {
	rewriteTemplates(workflow.Fields, spec, rewrite)
	for _, step := range spec.Objects("steps") {
		if stepType := typeOf(step); stepType != nil {
			rewriteTemplates(stepType.StepFields(), step, rewrite)
		}
	}
}

func rewriteTemplates(fields []field.Field, o *value.Object, rewrite func(text string, condition bool) string) {
	for _, f := range fields {
		switch v := o.Get(f.Name); {
		case v == nil:
		case f.Template || f.Condition:
			o.Set(f.Name, value.MapText(v, func(text string) string { return rewrite(text, f.Condition) }))
		case f.Kind == field.Object:
			rewriteTemplates(f.Fields, o.Object(f.Name), rewrite)
		}
	}
}
