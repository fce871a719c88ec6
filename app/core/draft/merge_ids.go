package draft

import (
	"maps"
	"slices"
	"strings"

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
		if inlineOf(step) != nil && inlineOf(stepIn(specs.theirs, idOf(step))) != nil {
			m.align(append(slices.Clone(within), idOf(step)))
		}
	}
}

func (m *merger) specs(within []string) three[*value.Object] {
	return mapThree(m.documents, func(document *value.Object) *value.Object { return SpecAt(document, within) })
}

// lineage is the ids that one step has in the three documents; "" where it is missing.
type lineage = three[string]

func (m *merger) alignSteps(within []string) {
	outlines := mapThree(m.specs(within), outlinesOf)
	lineages := traceSteps(outlines, m.draft.OriginsIn(m.inDraft(within)))
	inUse := map[string]bool{}
	for _, l := range lineages {
		inUse[l.base], inUse[l.mine], inUse[l.theirs] = true, true, true
	}
	given := map[string]bool{}
	plans := three[map[string]string]{base: map[string]string{}, mine: map[string]string{}, theirs: map[string]string{}}
	for _, l := range lineages {
		id := m.wantedID(l, within)
		if given[id] {
			id = unused(stemOf(id), func(id string) bool { return inUse[id] })
		}
		given[id], inUse[id] = true, true
		for i, plan := range plans.all() {
			if old := l.all()[i]; old != "" && old != id {
				plan[old] = id
			}
		}
	}
	for _, from := range slices.Sorted(maps.Keys(plans.mine)) {
		if !given[from] {
			m.renamed = append(m.renamed, Rename{Within: strings.Join(within, "/"), From: from, To: plans.mine[from]})
		}
	}
	for i, document := range m.documents.all() {
		editorOf(document, within).renameAll(plans.all()[i])
	}
}

// wantedID is the id that a step gets unless another has it. If both sides renamed it, the person chooses.
func (m *merger) wantedID(l lineage, within []string) string {
	switch {
	case l.mine == "" && l.theirs == "":
		return l.base
	case l.mine == "" || l.mine == l.base && l.theirs != "":
		return l.theirs
	case l.theirs == "" || l.theirs == l.base || l.theirs == l.mine:
		return l.mine
	}
	at := m.stepsPath(within).Key(l.mine, "id")
	return l.of(m.ask(Clash{Path: at, Subject: m.subject(at), Mine: l.mine, Theirs: l.theirs}))
}

// traceSteps lists every step once, with those first that have the better claim to their id.
func traceSteps(outlines three[[]workflow.Outline], known map[string]Origin) []lineage {
	inMine, myNew := follow(outlines.base, outlines.mine, known)
	inTheirs, theirNew := follow(outlines.base, outlines.theirs, nil)
	var kept, added, deleted []lineage
	for _, o := range outlines.base {
		l := lineage{base: o.ID, mine: inMine[o.ID], theirs: inTheirs[o.ID]}
		if l.mine == "" || l.theirs == "" {
			deleted = append(deleted, l)
		} else {
			kept = append(kept, l)
		}
	}
	shared := sharedSteps(myNew, theirNew, kept)
	for _, o := range theirNew {
		l := lineage{theirs: o.ID}
		if shared[o.ID] {
			l.mine = o.ID
		}
		added = append(added, l)
	}
	for _, o := range myNew {
		if !shared[o.ID] {
			added = append(added, lineage{mine: o.ID})
		}
	}
	return slices.Concat(kept, added, deleted)
}

// inDraft is a way to an inline workflow with the ids that the draft had before the merge.
func (m *merger) inDraft(within []string) (ids []string) {
	for i, id := range within {
		for _, r := range m.renamed {
			if r.Within == strings.Join(within[:i], "/") && r.To == within[i] {
				id = r.From
			}
		}
		ids = append(ids, id)
	}
	return ids
}

// follow finds the id that each step of the base has on one side, and the steps that the side has added.
// What a draft knows of its steps counts before any likeness.
func follow(base, side []workflow.Outline, known map[string]Origin) (ids map[string]string, added []workflow.Outline) {
	ids = map[string]string{}
	free := map[string]bool{}
	for _, o := range side {
		origin, isKnown := known[o.ID]
		if isKnown && origin.InBase != "" {
			ids[origin.InBase] = o.ID
		}
		free[o.ID] = !isKnown
	}
	same := map[string]string{}
	for _, o := range base {
		same[o.ID] = o.ID
	}
	matched := map[string]bool{}
	for _, guess := range []map[string]string{workflow.MatchRenamed(base, side), same} {
		for _, o := range base {
			if id := guess[o.ID]; ids[o.ID] == "" && free[id] {
				ids[o.ID], free[id] = id, false
			}
			matched[ids[o.ID]] = true
		}
	}
	return ids, slices.DeleteFunc(slices.Clone(side), func(o workflow.Outline) bool { return matched[o.ID] })
}

// sharedSteps finds the steps that both sides added alike: with one id and content, and after the same steps.
func sharedSteps(mine, theirs []workflow.Outline, kept []lineage) map[string]bool {
	theirID, theirSteps := map[string]string{workflow.StartID: workflow.StartID}, map[string]workflow.Outline{}
	for _, l := range kept {
		theirID[l.mine] = l.theirs
	}
	for _, o := range theirs {
		theirSteps[o.ID] = o
	}
	sameSource := func(a, b workflow.Link) bool { return theirID[a.From] == b.From && a.Exit == b.Exit }
	shared := map[string]bool{}
	for found := true; found; {
		found = false
		for _, o := range mine {
			twin, exists := theirSteps[o.ID]
			alike := exists && twin.Type == o.Type && value.Identical(twin.Content, o.Content)
			if alike && !shared[o.ID] && slices.EqualFunc(o.In, twin.In, sameSource) {
				shared[o.ID], theirID[o.ID], found = true, o.ID, true
			}
		}
	}
	return shared
}

// outlinesOf describes the steps of a workflow or the nodes of a playbook. Other kinds have none.
func outlinesOf(spec *value.Object) []workflow.Outline {
	if spec.Has("steps") {
		return compileQuietly(spec).Outlines()
	}
	p := resource.NewPlaybook(spec)
	links := treeLinks(p)
	var outlines []workflow.Outline
	for _, n := range p.Nodes {
		outlines = append(outlines, workflow.Outline{
			ID: n.ID, Type: n.Type, Content: n.Spec.Without("id", "type", "position"),
			In:  only(links, func(l workflow.Link) bool { return l.To == n.ID }),
			Out: only(links, func(l workflow.Link) bool { return l.From == n.ID }),
		})
	}
	return outlines
}

// editorOf changes a document where it stands.
func editorOf(document *value.Object, within []string) *editor {
	return &editor{Edit: Edit{Within: within}, document: document, spec: SpecAt(document, within)}
}

// alignNames repeats in the other two documents how one side has renamed inputs or variables.
func (m *merger) alignNames(within []string, side Side, member string) {
	named := mapThree(m.specs(within), func(spec *value.Object) *value.Object { return byName(spec, member) })
	added := named.of(side).Without(named.base.Keys()...)
	for from, was := range named.base.Without(named.of(side).Keys()...).All() {
		alike := slices.DeleteFunc(added.Keys(), func(name string) bool { return !value.Identical(added.Get(name), was) })
		if len(alike) != 1 || !named.of(side.other()).Has(from) || named.of(side.other()).Has(alike[0]) {
			continue
		}
		added.Delete(alike[0])
		for _, document := range []*value.Object{m.documents.base, m.documents.of(side.other())} {
			editorOf(document, within).renameMember(member, from, alike[0])
		}
	}
}

// byName is a spec's variables, or its inputs without their names.
func byName(spec *value.Object, member string) *value.Object {
	named := spec.Object(member).Without()
	for _, in := range spec.Objects(member) {
		named.Set(in.Text("name"), in.Without("name"))
	}
	return named
}

func (e *editor) renameMember(member, from, to string) {
	// A name that is not allowed is refused after it was set. The draft's check then reports it.
	_ = e.followNames(func() error {
		renameKey(e.spec, member, from, to)
		for _, in := range e.spec.Objects(member) {
			if in != nil && in.Text("name") == from {
				in.Set("name", to)
			}
		}
		return nil
	})
}
