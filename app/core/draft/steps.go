package draft

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/graph"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// The edits of steps.
const (
	// AddStep adds one of the type in Text: in the middle of Link, at its start, or by itself.
	AddStep        Op = "add"
	DeleteSteps    Op = "delete"
	DuplicateSteps Op = "duplicate"
	// Inline gives a subworkflow step steps of its own or, if Text is "false", takes them away.
	Inline Op = "inline"
)

func (e *editor) isTaken(id string) bool { return stepIn(e.spec, id) != nil }

// insert puts steps after the one with an id, or else last.
func (e *editor) insert(after string, added ...any) error {
	steps := e.spec.List("steps")
	if len(steps)+len(added) > workflow.MaxDeclaredSteps {
		return refuse("A workflow may have %d steps. Move some into a subworkflow.", workflow.MaxDeclaredSteps)
	}
	at := slices.Index(steps, any(stepIn(e.spec, after))) + 1
	if at == 0 && after != workflow.StartID {
		at = len(steps)
	}
	e.spec.Set("steps", slices.Insert(steps, at, added...))
	return nil
}

func (e *editor) addStep() error {
	stepType, w, link := workflow.FindStepType(e.Text), e.wiring(), e.Link
	if len(e.spec.List("steps")) == 0 {
		link = workflow.Link{From: workflow.StartID, Exit: workflow.Success}
	}
	if stepType == nil || e.spec.Get("steps") == nil || link.From != "" && !w.offers(link) {
		return errGone
	}
	id := unused(stepType.Name, e.isTaken)
	step := value.NewObject("id", id, "type", stepType.Name, stepType.Name, value.NewObject())
	e.makeRoom(graph.Of(w.def), link, step)
	if err := e.insert(e.declaredAfter(link), step); err != nil {
		return err
	}
	if root := e.document.Object("spec"); stepType.Workspace && root.Get("workspace") == nil {
		root.Set("workspace", value.NewObject())
	}
	e.Select, e.Unnamed, w.def = []string{id}, append(e.Unnamed, id), e.compiled()
	switch link.Kind = w.preferred(); {
	case link.To != "":
		return w.write(w.splice(link, w.def.Step(id)))
	case link.From != "":
		link.To = id
		return w.write(w.add(link))
	default:
		return w.write(nil)
	}
}

// declaredAfter keeps a file in reading order. A step that ends a path goes last, where a run's result is looked for.
func (e *editor) declaredAfter(link workflow.Link) string {
	if link.To == "" {
		return ""
	}
	return link.From
}

func (w *wiring) splice(link workflow.Link, middle *workflow.Step) error {
	first, err := w.take(link)
	if err == nil && first.Kind == workflow.ByNeed && first.Exit.Branch() != "" && w.def.Step(first.To).RunWhen != workflow.All {
		w.links = append(w.links, first) // The step could start without the new one, so it must stay behind the branch itself.
	}
	second := workflow.Link{From: middle.ID, Exit: middle.Exits()[0], To: first.To, Kind: first.Kind}
	if first.To = middle.ID; first.Kind == workflow.ByElse {
		second.Kind = workflow.ByNeed
	}
	w.links = append(w.links, first, second)
	return err
}

func (e *editor) deleteSteps() error {
	w := e.wiring()
	for _, id := range e.Steps {
		into := w.into(id)
		out := only(w.links, func(l workflow.Link) bool { return l.From == id })
		w.links = only(w.links, func(l workflow.Link) bool { return l.From != id && l.To != id })
		// The gap closes where one link led in. What a gate guarded stays cut off.
		for _, next := range out {
			if len(into) == 1 && next.Exit == workflow.Success && !w.def.Step(id).IsGate() && into[0].From != next.To && into[0].From != id {
				into[0].To = next.To
				_ = w.add(into[0]) // If the two can't be joined, they are left apart.
			}
		}
		e.spec.Set("steps", slices.DeleteFunc(e.spec.List("steps"), func(step any) bool { return step == any(stepIn(e.spec, id)) }))
	}
	e.Unnamed = slices.DeleteFunc(e.Unnamed, func(id string) bool { return slices.Contains(e.Steps, id) })
	return w.write(nil)
}

var numbered = regexp.MustCompile(`_\d+$`)

func stemOf(id string) string {
	return cmp.Or(numbered.ReplaceAllString(id[:min(len(id), 58)], ""), "step")
}

// duplicateSteps copies the links among the steps too, and the copies read each other's outputs.
func (e *editor) duplicateSteps() error {
	w, copies, ids := e.wiring(), value.NewObject("steps", []any{}), map[string]string{}
	for _, id := range e.Steps {
		step, _ := value.Encode(stepIn(e.spec, id)).Object() // It was written by Encode.
		ids[id] = unused(stemOf(id), func(id string) bool { return e.isTaken(id) || slices.Contains(e.Select, id) })
		spellOutCases(step)
		writeRoutes(step, nil)
		if step.Set("id", ids[id]); step.Text("name") != "" {
			step.Set("name", step.Text("name")+" (copy)")
		}
		*step = *step.Without("needs", "elseOf", "position")
		copies.Set("steps", append(copies.List("steps"), step))
		e.Select = append(e.Select, ids[id])
	}
	renameStepReads(copies, stepRoots, nil, ids)
	for _, l := range w.before {
		if ids[l.From] != "" && ids[l.To] != "" {
			w.links = append(w.links, workflow.Link{From: ids[l.From], Exit: l.Exit, To: ids[l.To], Kind: l.Kind})
		}
	}
	e.placeCopies(graph.Of(w.def), copies.Objects("steps"))
	e.Unnamed = append(e.Unnamed, e.Select...)
	err := w.write(e.insert("", copies.List("steps")...))
	for _, step := range copies.Objects("steps") {
		if !step.Has("needs") {
			step.Delete("runWhen")
		}
	}
	return err
}

func (e *editor) inline() error {
	step, err := e.step()
	if err != nil || typeOf(step) != workflow.Subworkflow {
		return errGone
	}
	block := step.Object(workflow.Subworkflow.Name).Without("workflow", "inline")
	if step.Set(workflow.Subworkflow.Name, block); e.Text != "false" {
		block.Set("inline", value.NewObject("steps", []any{}))
	}
	return nil
}

// updateStep also lets the step's id follow its name, and a switch's links its cases.
func (e *editor) updateStep(keys []string, how change) error {
	step, err := e.step()
	if err != nil {
		return err
	}
	if e.isPlaybook() {
		return e.updateIn(resource.NodeFields, step, keys, how)
	}
	fields := typeOf(step).StepFields()
	if typeOf(step) == workflow.Switch && keys[0] == workflow.Switch.Name {
		return e.followCases(step, func() error { return e.updateIn(fields, step, keys, how) })
	}
	if err := e.updateIn(fields, step, keys, how); err != nil || keys[0] != "name" || !slices.Contains(e.Unnamed, idOf(step)) {
		return err
	}
	id := unused(cmp.Or(idFrom(step.Text("name")), typeOf(step).Name), func(id string) bool { return id != idOf(step) && e.isTaken(id) })
	e.Unnamed[slices.Index(e.Unnamed, idOf(step))] = id
	e.rename(step, id)
	return nil
}

var notInIDs = regexp.MustCompile(`[^a-z0-9]+`)

func idFrom(name string) string {
	id := notInIDs.ReplaceAllString(resource.PlainLetters(name), "_")
	return strings.Trim(id[:min(len(id), 40)], "_")
}

func (e *editor) followCases(step *value.Object, update func() error) error {
	spellOutCases(step)
	cases := func() []string { return step.Object(workflow.Switch.Name).Texts("cases") }
	w, before := e.wiring(), cases()
	if err := update(); err != nil {
		return err
	}
	now := cases()
	if e.Op == Append && len(now) > len(before) {
		step.Object(workflow.Switch.Name).List("cases")[len(before)] = unused("case", func(label string) bool { return slices.Contains(now, label) })
	}
	for i, label := range before {
		leaves := func(l workflow.Link) bool { return l.From == idOf(step) && l.Exit == workflow.CaseExit(label) }
		switch {
		case slices.Contains(now, label):
		case len(now) != len(before):
			w.links = slices.DeleteFunc(w.links, leaves)
			writeRoutes(step, bySayer(w.links).routes[idOf(step)]) // Or the last case would come back from its route.
		case now[i] == "" || now[i] == workflow.DefaultCase || slices.Contains(before, now[i]):
			return refuse("Give the case a label that no other has.")
		default:
			for j := range w.links {
				if leaves(w.links[j]) {
					w.links[j].Exit = workflow.CaseExit(now[i])
				}
			}
		}
	}
	return w.write(nil)
}
