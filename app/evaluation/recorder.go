package evaluation

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"millrace/app/access"
	"millrace/app/engine"
	"millrace/app/paging"
	"millrace/app/run"
	"millrace/app/secret"
	"millrace/app/template"
	"millrace/app/value"
	"millrace/app/workflow"
)

// recorder writes down what a run got from outside, and what it sent there.
type recorder struct {
	engine      *engine.Engine
	tenant      access.Tenant
	mocks, sent *value.Object
	// children lists the runs of inline workflows, which will have other ids.
	children []string
	// cookies are kept out of a case, since its file goes into repositories.
	cookies secret.Masker
}

// record goes through a run whose steps' paths start with above.
func (rec *recorder) record(ctx context.Context, r *engine.Run, above string) error {
	for _, v := range r.Visits {
		s := r.Definition.Step(v.Step)
		switch {
		case !meetsOutside(s):
		case v.Status == run.Completed || v.Status == run.Failed:
			if err := rec.visit(ctx, r, s, v, above); err != nil {
				return err
			}
		case strings.HasPrefix(v.Reason, run.FalseIf) && s.Downstream().Has(s): // It counts as a visit, so the later ones' mocks must move up.
			rec.add(above+s.ID, filler(s))
		}
	}
	for _, s := range r.Definition.Steps {
		beside := !isSettled(r, s) && !r.Definition.Step(r.Stop.Step).Downstream().Has(s)
		if beside && meetsOutside(s) && !rec.mocks.Has(above+s.ID) { // It may get further this time.
			rec.add(above+s.ID, filler(s))
		}
	}
	return nil
}

func filler(s *workflow.Step) *value.Object {
	if s.Type == workflow.Approval {
		return value.NewObject("approved", false)
	}
	return value.NewObject("output", nil)
}

func (rec *recorder) add(path string, mock *value.Object) {
	if first := rec.mocks.Object(path); first == nil {
		rec.mocks.Set(path, mock)
	} else {
		first.Set("later", append(first.List("later"), mock))
	}
}

func (rec *recorder) visit(ctx context.Context, r *engine.Run, s *workflow.Step, v engine.Visit, above string) error {
	work, err := rec.engine.Work(ctx, rec.tenant, engine.Place{Run: r.ID, Visit: v.Number}, paging.Request{Limit: 1})
	if err != nil {
		return err
	}
	last, mock := append(work.Attempts.Items, engine.Attempt{})[0], value.NewObject()
	// An inline workflow is part of the version that is tested.
	if s.Inline != nil && last.Child != uuid.Nil && !s.Downstream().Has(s) {
		child, err := rec.engine.Run(ctx, rec.tenant, last.Child, engine.Detail{})
		if rec.children = append(rec.children, last.Child.String()); err != nil {
			return err
		}
		return rec.record(ctx, child, above+s.ID+"/")
	}
	if work.Output != "" {
		mock.Set("output", decoded(work.Output))
	}
	if v.Status == run.Failed {
		mock.Set("error", v.Error)
	}
	for _, path := range [][]string{{"headers", "set-cookie"}, {"*", "headers", "set-cookie"}} {
		value.Replace(mock.Get("output"), path, func(cookie any) any {
			rec.cookies.Add(value.Text(cookie))
			return nil
		})
	}
	rec.add(above+s.ID, mock)
	if input, _ := decoded(last.Input).(*value.Object); above == "" && s.HasSideEffects() && !s.Repeats() && isSettled(r, s) && !s.Downstream().Has(s) {
		if fields := repeatable(r.Definition, s, input); fields.Len() > 0 {
			rec.sent.Set(s.ID, fields)
		}
	}
	return nil
}

// repeatable keeps the fields that a mocked step would fill in just as the real one did.
func repeatable(def *workflow.Definition, s *workflow.Step, input *value.Object) *value.Object {
	fields := value.NewObject()
	for name, v := range input.All() {
		tree := s.Templates[name]
		if tree == nil || varies(def, tree, 0) || strings.Contains(string(value.Encode(v)), secret.Mask) {
			continue
		}
		switch text := tree.Template(); {
		case name == "url": // The real one has the credential's base before it, and the query after.
			address, _, _ := strings.Cut(value.Text(v), "?")
			if at := strings.LastIndex(address, text.Prefix()); text.Prefix() != "" && at >= 0 && !strings.Contains(s.Block.Text(name), "?") && (!s.Block.Has("apiCredential") || strings.Count(address, text.Prefix()) == 1) {
				fields.Set(name, address[at:])
			}
		case text == nil || name == "method":
			fields.Set(name, v)
		}
	}
	return fields
}

// varies reports whether a template may read what differs from run to run, by itself or through steps that aren't mocked.
func varies(def *workflow.Definition, tree *template.Tree, depth int) bool {
	return depth > 5 || slices.ContainsFunc(tree.Refs, func(ref template.Ref) bool {
		if root := ref.Path[0]; root != "steps" && root != "tasks" {
			return slices.Contains([]string{"now", "run", "env", template.SecretRoot}, root)
		}
		source := def.Step(ref.Path[1])
		return source.Inline != nil || !meetsOutside(source) && (source.Foreach != nil && varies(def, source.Foreach, depth+1) ||
			slices.ContainsFunc(slices.Collect(maps.Values(source.Templates)), func(t *template.Tree) bool { return varies(def, t, depth+1) }))
	})
}
