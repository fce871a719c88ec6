package resource

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// FollowRenames rewrites an evaluation's spec, which names the steps of one version of its
// workflow, so that it names the same steps in another version. The spec that it is given stays as it is.
func FollowRenames(spec *value.Object, before, after *workflow.Definition) *value.Object {
	return findRenames(before, after).renameInSpec(spec)
}

// FollowChildRenames is FollowRenames for two versions of a saved workflow that the tested one calls.
// childNames lists the name, the id and the alias that it may be called by.
func FollowChildRenames(
	spec *value.Object, tested *workflow.Definition, childNames []string, before, after *workflow.Definition,
) *value.Object {
	return renamesBelowCallers(tested, childNames, findRenames(before, after)).renameInSpec(spec)
}

// RenamesSteps reports whether a step has another id in after than in before.
func RenamesSteps(before, after *workflow.Definition) bool {
	return !findRenames(before, after).isEmpty()
}

// renamesBelowCallers returns a child workflow's renames as def sees them: below each step that calls the child.
func renamesBelowCallers(def *workflow.Definition, childNames []string, child *renames) *renames {
	if def == nil {
		return nil
	}
	r := &renames{children: map[string]*renames{}}
	for _, s := range def.Steps {
		below := renamesBelowCallers(s.Inline, childNames, child)
		if slices.Contains(childNames, s.CalledWorkflow()) {
			below = child
		}
		if !below.isEmpty() {
			r.children[s.ID] = below
		}
	}
	return r
}

// renames holds the renamed steps of a workflow. A nil pointer stands for none.
type renames struct {
	// ids maps old ids to new ones.
	ids map[string]string
	// children maps the old id of a step to the renames inside its child run.
	children map[string]*renames
}

func findRenames(before, after *workflow.Definition) *renames {
	if before == nil || after == nil {
		return nil
	}
	r := &renames{ids: workflow.Renames(before, after), children: map[string]*renames{}}
	for _, s := range before.Steps {
		current := after.Step(r.newID(s.ID))
		if current == nil {
			continue
		}
		if inner := findRenames(s.Inline, current.Inline); !inner.isEmpty() {
			r.children[s.ID] = inner
		}
	}
	return r
}

func (r *renames) isEmpty() bool { return r == nil || len(r.ids)+len(r.children) == 0 }

func (r *renames) newID(old string) string {
	if r == nil {
		return old
	}
	return cmp.Or(r.ids[old], old)
}

// below returns the renames inside the child run that a path leads to.
func (r *renames) below(path string) *renames {
	for id := range strings.SplitSeq(path, "/") {
		if r == nil {
			return nil
		}
		r = r.children[id]
	}
	return r
}

func (r *renames) newPath(old string) string {
	id, rest, isNested := strings.Cut(old, "/")
	if !isNested {
		return r.newID(id)
	}
	return r.newID(id) + "/" + r.below(id).newPath(rest)
}

func (r *renames) renameInSpec(spec *value.Object) *value.Object {
	if r.isEmpty() {
		return spec
	}
	renamed := spec.Without()
	renameTexts(renamed, "live", r.newPath)
	var cases []any
	for _, c := range spec.Objects("cases") {
		cases = append(cases, r.renameInCase(c))
	}
	renamed.Set("cases", cases)
	return renamed
}

func (r *renames) renameInCase(c *value.Object) *value.Object {
	renamed := c.Without()
	if c.Has("mocks") {
		renamed.Set("mocks", r.renameMocks(c.Object("mocks")))
	}
	if c.Has("sent") {
		sent := value.NewObject()
		for path, calls := range c.Object("sent").All() {
			sent.Set(r.newPath(path), calls)
		}
		renamed.Set("sent", sent)
	}
	r.renameInOrder(renamed)
	renameTexts(renamed, "live", r.newPath)
	renameTexts(renamed, "expect", func(condition string) string {
		return r.renameReads(condition, []string{"steps"})
	})
	return renamed
}

// renameTexts changes a member that is a text or a list of texts, and keeps that form.
func renameTexts(o *value.Object, name string, rename func(string) string) {
	if o.Get(name) != nil {
		o.Set(name, value.MapText(o.Get(name), rename))
	}
}

func (r *renames) renameMocks(mocks *value.Object) *value.Object {
	renamed := value.NewObject()
	for _, path := range mocks.Keys() {
		renamed.Set(r.newPath(path), r.below(path).renameInOutcome(mocks.Object(path)))
	}
	return renamed
}

// renameInOutcome renames the steps of a child run in the mock of the step that starts it.
func (r *renames) renameInOutcome(outcome *value.Object) *value.Object {
	if r.isEmpty() {
		return outcome
	}
	renamed := outcome.Without()
	if outcome.Has("mocks") {
		renamed.Set("mocks", r.renameMocks(outcome.Object("mocks")))
	}
	for _, name := range outcomeLists {
		var list []any
		for _, inner := range outcome.Objects(name) {
			list = append(list, r.renameInOutcome(inner))
		}
		if list != nil {
			renamed.Set(name, list)
		}
	}
	return renamed
}

// renameReads renames the steps that a condition reads below root.
func (r *renames) renameReads(condition string, root []string) string {
	for id, inner := range r.children {
		condition = inner.renameReads(condition, slices.Concat(root, []string{id, "output", "outputs"}))
	}
	// Two steps may have swapped their ids, so each first gets a name that no step can have.
	interim := func(i int) string { return fmt.Sprint("renamed/", i) }
	oldIDs := slices.Sorted(maps.Keys(r.ids))
	for i, id := range oldIDs {
		condition = template.Rename(condition, true, slices.Concat(root, []string{id}), interim(i))
	}
	for i, id := range oldIDs {
		condition = template.Rename(condition, true, slices.Concat(root, []string{interim(i)}), r.ids[id])
	}
	return condition
}
