package draft

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// RenameStep gives a step the id in Text, wherever it is named.
const RenameStep Op = "rename"

// maxRenames is how many earlier renames a draft keeps, which is enough for all the edits that a page has in flight.
const maxRenames = 50

// Rename maps an id that no step has any more to the one that its step has now. It is stored under its fields' names.
type Rename struct{ Within, From, To string }

// CurrentID returns the present id of the step that had the given one.
func (s State) CurrentID(within []string, id string) string {
	for _, r := range s.Renamed {
		if r.From == id && r.Within == joinWithin(within) {
			return r.To
		}
	}
	return id
}

// CurrentWithin is CurrentID for each step on the way to an inline workflow.
func (s State) CurrentWithin(within []string) []string {
	var current []string
	for _, id := range within {
		current = append(current, s.CurrentID(current, id))
	}
	return current
}

func (e *editor) renameStep() error {
	step, err := e.onlyStep()
	if err != nil {
		return err
	}
	from, to := idOf(step), strings.TrimSpace(e.edit.Text)
	if !workflow.IDPattern.MatchString(to) {
		return invalidf("%q is not allowed as an id; use %s.", value.Shorten(to, 80), workflow.IDPattern.Rule)
	}
	if to != from && e.hasStep(to) {
		return invalidf("Another step already has the id %q. Choose another.", to)
	}
	e.state.AutoIDs = slices.DeleteFunc(e.state.AutoIDs, func(id string) bool { return id == from })
	e.rename(from, to)
	return nil
}

// updateAutoID makes a step's id from its name, unless someone has chosen the id.
func (e *editor) updateAutoID(step *value.Object) {
	from := idOf(step)
	i := slices.Index(e.state.AutoIDs, from)
	if i < 0 {
		return
	}
	stem := cmp.Or(idFromName(step.Text("name")), stepTypeOf(step).Name)
	to := uniqueName(stem, func(id string) bool { return id != from && e.hasStep(id) })
	e.state.AutoIDs[i] = to
	e.rename(from, to)
}

var notInAutoIDs = regexp.MustCompile(`[^a-z0-9]+`)

func idFromName(name string) string {
	const maxLength = 40
	id := notInAutoIDs.ReplaceAllString(resource.PlainLetters(name), "_")
	return strings.Trim(id[:min(len(id), maxLength)], "_")
}

// rename changes a step's id in both the document and the state.
func (e *editor) rename(from, to string) {
	if from == to {
		return
	}
	e.renameInDocument(map[string]string{from: to})
	e.recordRename(from, to)
}

// recordRename updates all that the state and the edit hold under a step's old id, and remembers the rename.
func (e *editor) recordRename(from, to string) {
	s, within := &e.state, e.edit.Within
	for i, r := range s.Renamed {
		if r.Within == joinWithin(within) && r.To == from {
			s.Renamed[i].To = to
		}
		s.Renamed[i].Within = renameInWithin(r.Within, within, from, to)
	}
	for i := range s.Refused {
		s.Refused[i].followRename(within, from, to)
	}
	e.recordOrigin(from, from)
	for i := range s.Origins {
		s.Origins[i].followRename(within, from, to)
	}
	for i := range s.Rows {
		s.Rows[i].followRename(within, from, to)
	}
	e.edit.Steps = []string{to}
	s.Renamed = append(lastN(s.Renamed, maxRenames), Rename{Within: joinWithin(within), From: from, To: to})
}

// renameInWithin updates a result of joinWithin, if it leads through the renamed step of the workflow at within.
func renameInWithin(joined string, within []string, from, to string) string {
	ids := strings.Split(joined, "/")
	depth := len(within)
	if len(ids) > depth && slices.Equal(ids[:depth], within) && ids[depth] == from {
		ids[depth] = to
	}
	return joinWithin(ids)
}

// pruneRenames drops a rename once its step is gone, or a new step has the old id. That id then means the new step,
// even after this one is renamed or deleted.
func (e *editor) pruneRenames() {
	within := joinWithin(e.edit.Within)
	e.state.Renamed = slices.DeleteFunc(e.state.Renamed, func(r Rename) bool {
		return r.Within == within && (e.hasStep(r.From) || !e.hasStep(r.To))
	})
}

// renameInDocument gives steps, or a playbook's nodes, new ids wherever they are named. They may trade ids.
func (e *editor) renameInDocument(newIDs map[string]string) {
	if len(newIDs) == 0 {
		return
	}
	steps, _ := stepsOf(e.spec)
	for _, step := range steps {
		renameIDs(step, newIDs, "id", "elseOf", "needs")
		for _, port := range routePorts {
			renameIDs(step, newIDs, string(port))
		}
		cases := step.Object(string(workflow.OnCase))
		renameIDs(cases, newIDs, cases.Keys()...)
	}
	for _, edge := range e.spec.Object("flow").Objects("edges") {
		renameIDs(edge, newIDs, "source", "target")
	}
	renameIDs(e.spec, newIDs, "start")
	renameStepReads(e.spec, stepRoots, nil, newIDs)
	renameStepReads(e.spec, []string{"run"}, []string{"callbacks"}, newIDs)
	if parent, stepID := e.parent(); parent != nil {
		renameStepReads(parent, stepRoots, []string{stepID, "output", "outputs"}, newIDs)
	}
}

// renameIDs changes the members of an object that each hold an id or a list of ids.
func renameIDs(o *value.Object, newIDs map[string]string, keys ...string) {
	for _, key := range keys {
		switch member := o.Get(key).(type) {
		case []any:
			for i, item := range member {
				member[i] = renameID(item, newIDs)
			}
		case string, value.Number:
			o.Set(key, renameID(member, newIDs))
		}
	}
}

// renameID returns an id as it is after a rename. It changes a need that names a branch in place.
func renameID(v any, newIDs map[string]string) any {
	if need := asObject(v); need != nil {
		renameIDs(need, newIDs, "step")
		return need
	}
	if to, ok := newIDs[value.Text(v)]; ok {
		return to
	}
	return v
}
