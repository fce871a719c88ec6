package draft

import (
	"maps"
	"slices"

	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// align gives each step, input and variable of a workflow the same name in all three documents, and different
// steps different ids. The rest of the merge can then match them by name.
func (m *merger) align(within []string) {
	m.alignSteps(within)
	for _, side := range sides {
		m.alignNames(within, side, "inputs")
		m.alignNames(within, side, "variables")
	}
	specs := m.specs(within)
	for _, step := range specs.mine.Objects("steps") {
		if inlineOf(step) != nil && inlineOf(findStep(specs.theirs, idOf(step))) != nil {
			m.align(append(slices.Clone(within), idOf(step)))
		}
	}
}

func (m *merger) specs(within []string) triple[*value.Object] {
	return mapTriple(m.documents, func(document *value.Object) *value.Object { return SpecAt(document, within) })
}

// editorOf returns an editor that changes a document in place, and has no state.
func editorOf(document *value.Object, within []string) *editor {
	return &editor{edit: Edit{Within: within}, document: document, spec: SpecAt(document, within)}
}

// stepIDs has the id of one step in each of the three documents. It is empty where the step is missing.
type stepIDs = triple[string]

func (m *merger) alignSteps(within []string) {
	outlines := mapTriple(m.specs(within), outlinesOf)
	steps := matchSteps(outlines, m.draft.OriginsIn(m.withinBeforeMerge(within)))
	inUse := map[string]bool{}
	for _, ids := range steps {
		for _, id := range ids.all() {
			inUse[id] = true
		}
	}
	assigned := map[string]bool{}
	newIDs := triple[map[string]string]{base: map[string]string{}, mine: map[string]string{}, theirs: map[string]string{}}
	for _, ids := range steps {
		id := m.preferredID(ids, within)
		if assigned[id] {
			id = uniqueName(stemOf(id), func(id string) bool { return inUse[id] })
		}
		assigned[id] = true
		inUse[id] = true
		addRename(newIDs.base, ids.base, id)
		addRename(newIDs.mine, ids.mine, id)
		addRename(newIDs.theirs, ids.theirs, id)
	}
	for _, from := range slices.Sorted(maps.Keys(newIDs.mine)) {
		if !assigned[from] {
			m.renamed = append(m.renamed, Rename{Within: joinWithin(within), From: from, To: newIDs.mine[from]})
		}
	}
	editorOf(m.documents.base, within).renameInDocument(newIDs.base)
	editorOf(m.documents.mine, within).renameInDocument(newIDs.mine)
	editorOf(m.documents.theirs, within).renameInDocument(newIDs.theirs)
}

// addRename records a step's new id, if the document has the step under another.
func addRename(newIDs map[string]string, from, to string) {
	if from != "" && from != to {
		newIDs[from] = to
	}
}

// preferredID returns the id that a step gets unless another has it. If both sides renamed it, the person chooses.
func (m *merger) preferredID(ids stepIDs, within []string) string {
	switch {
	case ids.mine == "" && ids.theirs == "":
		return ids.base
	case ids.mine == "" || ids.mine == ids.base && ids.theirs != "":
		return ids.theirs
	case ids.theirs == "" || ids.theirs == ids.base || ids.theirs == ids.mine:
		return ids.mine
	}
	at := m.stepsPath(within).Key(ids.mine, "id")
	chosen := m.resolve(Clash{Path: at, Subject: m.subject(at), Mine: ids.mine, Theirs: ids.theirs})
	return ids.of(chosen)
}

// stepsPath returns the path to the steps of the workflow that within leads to, or to a playbook's nodes.
func (m *merger) stepsPath(within []string) problem.Path {
	path := problem.Path{"spec"}
	for _, id := range within {
		path = path.Key("steps", id, workflow.Subworkflow.Name, "inline")
	}
	_, toSteps := stepsOf(SpecAt(m.documents.mine, within))
	return path.Key(toSteps...)
}

// withinBeforeMerge returns the way to an inline workflow with the ids that the draft had before the merge.
func (m *merger) withinBeforeMerge(within []string) []string {
	before := slices.Clone(within)
	for i, id := range within {
		for _, r := range m.renamed {
			if r.Within == joinWithin(within[:i]) && r.To == id {
				before[i] = r.From
			}
		}
	}
	return before
}

// matchSteps lists every step of the three documents once. Of two steps that want the same id, the earlier gets it:
// first come those that both sides kept, then their new ones, my new ones, and those that a side deleted.
func matchSteps(outlines triple[[]workflow.Outline], origins map[string]Origin) []stepIDs {
	myIDs, myNew := matchToBase(outlines.base, outlines.mine, origins)
	theirIDs, theirNew := matchToBase(outlines.base, outlines.theirs, nil)
	var kept, added, deleted []stepIDs
	for _, o := range outlines.base {
		ids := stepIDs{base: o.ID, mine: myIDs[o.ID], theirs: theirIDs[o.ID]}
		if ids.mine == "" || ids.theirs == "" {
			deleted = append(deleted, ids)
		} else {
			kept = append(kept, ids)
		}
	}
	addedByBoth := findAddedByBoth(myNew, theirNew, kept)
	for _, o := range theirNew {
		ids := stepIDs{theirs: o.ID}
		if addedByBoth[o.ID] {
			ids.mine = o.ID
		}
		added = append(added, ids)
	}
	for _, o := range myNew {
		if !addedByBoth[o.ID] {
			added = append(added, stepIDs{mine: o.ID})
		}
	}
	return slices.Concat(kept, added, deleted)
}

// matchToBase returns the id that each step of the base has on one side, and the steps that the side has added.
// It goes first by a step's origin, then by a guess at renames, and then by its id.
func matchToBase(base, side []workflow.Outline, origins map[string]Origin) (map[string]string, []workflow.Outline) {
	ids := map[string]string{}
	unclaimed := map[string]bool{}
	for _, o := range side {
		origin, hasOrigin := origins[o.ID]
		if origin.InBase != "" {
			ids[origin.InBase] = o.ID
		}
		unclaimed[o.ID] = !hasOrigin
	}
	claim := func(baseID, sideID string) {
		if ids[baseID] == "" && unclaimed[sideID] {
			ids[baseID] = sideID
			unclaimed[sideID] = false
		}
	}
	guessed := workflow.MatchRenamed(base, side)
	for _, o := range base {
		claim(o.ID, guessed[o.ID])
	}
	matched := map[string]bool{}
	for _, o := range base {
		claim(o.ID, o.ID)
		matched[ids[o.ID]] = true
	}
	return ids, filter(side, func(o workflow.Outline) bool { return !matched[o.ID] })
}

// findAddedByBoth finds the new steps that have the same id and content on both sides, and follow the same steps.
func findAddedByBoth(mine, theirs []workflow.Outline, kept []stepIDs) map[string]bool {
	theirID := map[string]string{workflow.StartID: workflow.StartID}
	for _, ids := range kept {
		theirID[ids.mine] = ids.theirs
	}
	theirSteps := map[string]workflow.Outline{}
	for _, o := range theirs {
		theirSteps[o.ID] = o
	}
	sameSource := func(a, b workflow.Link) bool { return theirID[a.From] == b.From && a.Exit == b.Exit }
	both := map[string]bool{}
	// A step may follow another new one, so the search is repeated until it finds no more.
	for foundMore := true; foundMore; {
		foundMore = false
		for _, o := range mine {
			other, ok := theirSteps[o.ID]
			if !ok || both[o.ID] || other.Type != o.Type || !value.Identical(other.Content, o.Content) {
				continue
			}
			if slices.EqualFunc(o.In, other.In, sameSource) {
				both[o.ID] = true
				theirID[o.ID] = o.ID
				foundMore = true
			}
		}
	}
	return both
}

// outlinesOf describes the steps of a workflow or the nodes of a playbook. Other kinds have none.
func outlinesOf(spec *value.Object) []workflow.Outline {
	if spec.Has("steps") {
		return compile(spec).Outlines()
	}
	p := resource.NewPlaybook(spec)
	links := treeLinks(p)
	var outlines []workflow.Outline
	for _, n := range p.Nodes {
		outlines = append(outlines, workflow.Outline{
			ID:      n.ID,
			Type:    n.Type,
			Content: n.Spec.Without("id", "type", "position"),
			In:      linksInto(links, n.ID),
			Out:     linksFrom(links, n.ID),
		})
	}
	return outlines
}

// alignNames repeats in the other two documents how one side has renamed "inputs" or "variables".
// A name counts as renamed if the side dropped it, and added exactly one with the same content.
func (m *merger) alignNames(within []string, side Side, member string) {
	named := mapTriple(m.specs(within), func(spec *value.Object) *value.Object { return contentsByName(spec, member) })
	own, other := named.of(side), named.of(side.other())
	added := own.Without(named.base.Keys()...)
	for from, content := range named.base.Without(own.Keys()...).All() {
		candidates := filter(added.Keys(), func(name string) bool { return value.Identical(added.Get(name), content) })
		if len(candidates) != 1 || !other.Has(from) || other.Has(candidates[0]) {
			continue
		}
		to := candidates[0]
		added.Delete(to)
		editorOf(m.documents.base, within).renameInputOrVariable(member, from, to)
		editorOf(m.documents.of(side.other()), within).renameInputOrVariable(member, from, to)
	}
}

// contentsByName returns a spec's variables, which are a map, or its inputs, which are a list, under their names.
func contentsByName(spec *value.Object, member string) *value.Object {
	named := spec.Object(member).Without()
	for _, input := range spec.Objects(member) {
		named.Set(input.Text("name"), input.Without("name"))
	}
	return named
}

func (e *editor) renameInputOrVariable(member, from, to string) {
	// A name that is not allowed is set all the same, and the draft's check then reports it.
	_ = e.followNames(func() error {
		renameKey(e.spec, member, from, to)
		for _, input := range e.spec.Objects(member) {
			if input != nil && input.Text("name") == from {
				input.Set("name", to)
			}
		}
		return nil
	})
}
