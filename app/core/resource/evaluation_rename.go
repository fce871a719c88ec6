package resource

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"millrace/app/core/field"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// FollowRenames rewrites an evaluation's spec, which names the steps of one version of its
// workflow, so that it names the same steps in another version. The spec that it is given stays as it is.
func FollowRenames(spec *value.Object, before, after *workflow.Definition) *value.Object {
	return findRenames(before, after).renameInSpec(spec)
}

// FollowChildRenames is FollowRenames for two versions of a saved workflow that the tested one calls. names has all that it is called by.
func FollowChildRenames(spec *value.Object, tested *workflow.Definition, names []string, before, after *workflow.Definition) *value.Object {
	return atCallers(tested, names, findRenames(before, after)).renameInSpec(spec)
}

// RenamesSteps reports whether a step has another id in after than in before.
func RenamesSteps(before, after *workflow.Definition) bool {
	return !findRenames(before, after).isEmpty()
}

// atCallers puts a child's renames below each step that calls it.
func atCallers(def *workflow.Definition, names []string, child *renames) *renames {
	if def == nil {
		return nil
	}
	r := &renames{children: map[string]*renames{}}
	for _, s := range def.Steps {
		below := atCallers(s.Inline, names, child)
		if slices.Contains(names, cmp.Or(s.Block.Text("workflow"), s.CalledAsTool())) {
			below = child
		}
		if !below.isEmpty() {
			r.children[s.ID] = below
		}
	}
	return r
}

func (r *renames) renameInSpec(spec *value.Object) *value.Object {
	if r.isEmpty() {
		return spec
	}
	followed := spec.Without()
	renameTexts(followed, "live", r.path)
	var cases []any
	for _, c := range spec.Objects("cases") {
		cases = append(cases, r.renameInCase(c))
	}
	followed.Set("cases", cases)
	return followed
}

// renames has the renamed steps of a workflow. The nil value has none.
type renames struct {
	// ids leads from old ids to new ones.
	ids map[string]string
	// children has, by the old id of the step that starts it, the renames inside a child run.
	children map[string]*renames
}

func findRenames(before, after *workflow.Definition) *renames {
	if before == nil || after == nil {
		return nil
	}
	r := &renames{ids: workflow.Renames(before, after), children: map[string]*renames{}}
	for _, s := range before.Steps {
		now := after.Step(r.id(s.ID))
		if now == nil {
			continue
		}
		if inner := findRenames(s.Inline, now.Inline); !inner.isEmpty() {
			r.children[s.ID] = inner
		}
	}
	return r
}

func (r *renames) isEmpty() bool { return r == nil || len(r.ids)+len(r.children) == 0 }

func (r *renames) id(old string) string {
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

func (r *renames) path(old string) string {
	id, rest, isNested := strings.Cut(old, "/")
	if !isNested {
		return r.id(id)
	}
	return r.id(id) + "/" + r.below(id).path(rest)
}

func (r *renames) renameInCase(c *value.Object) *value.Object {
	renamed := c.Without()
	if c.Has("mocks") {
		renamed.Set("mocks", r.renameMocks(c.Object("mocks")))
	}
	if c.Has("sent") {
		sent := value.NewObject()
		for path, calls := range c.Object("sent").All() {
			sent.Set(r.path(path), calls)
		}
		renamed.Set("sent", sent)
	}
	r.renameInOrder(renamed)
	renameTexts(renamed, "live", r.path)
	renameTexts(renamed, "expect", func(condition string) string { return r.renameReads(condition, []string{"steps"}) })
	return renamed
}

// renameTexts changes a member that is a text or a list of texts, and keeps that form.
func renameTexts(o *value.Object, name string, rename func(string) string) {
	if field.Texts(o.Get(name)) != nil {
		o.Set(name, value.MapText(o.Get(name), rename))
	}
}

func (r *renames) renameMocks(mocks *value.Object) *value.Object {
	renamed := value.NewObject()
	for _, path := range mocks.Keys() {
		renamed.Set(r.path(path), r.below(path).renameInOutcome(mocks.Object(path)))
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
	for _, name := range repetitions {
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
