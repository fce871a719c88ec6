package evaluation

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"millrace/app/access"
	"millrace/app/engine"
	"millrace/app/live"
	"millrace/app/paging"
	"millrace/app/problem"
	"millrace/app/resource"
	"millrace/app/run"
	"millrace/app/template"
	"millrace/app/value"
	"millrace/db"
)

// maxShown is how much of a value a remark quotes.
const maxShown = 500

// Decide gives a case its verdict, once its run has ended. Doing so twice changes nothing.
func (s *Evaluations) Decide(ctx context.Context, a engine.Alarm, _ time.Time) error {
	r, err := s.engine.Run(ctx, a.Tenant, a.Run, engine.WithData)
	if problem.Is(err, problem.NotFound) {
		return nil
	} else if err != nil {
		return err
	}
	passed, remarks, err := s.examine(ctx, a.Tenant, r)
	if problem.Is(err, problem.NotFound) || db.IsNoRows(err) { // The evaluation was deleted, and the result with it.
		return nil
	} else if err != nil {
		return err
	}
	verdict := db.SetVerdictParams{ResultID: r.Case().Result, Number: r.Case().Index, Passed: passed, Remarks: []string{}, Seconds: r.FinishedAt.Sub(r.StartedAt).Seconds()}
	for _, remark := range remarks {
		verdict.Remarks = append(verdict.Remarks, value.Printable(remark))
	}
	return s.engine.Transact(ctx, func(tx *engine.Tx) error {
		return cmp.Or(tx.SetVerdict(ctx, verdict), live.Send(ctx, tx.Queries, live.RunChanged(verdict.ResultID), live.RunsChanged(a.Tenant.ID)))
	})
}

func (s *Evaluations) examine(ctx context.Context, tenant access.Tenant, r *engine.Run) (passed bool, remarks []string, _ error) {
	version, err := s.catalog.Version(ctx, tenant.ID, r.Case().Version)
	if err != nil {
		return false, nil, err
	}
	c := version.Evaluation.Cases[r.Case().Index]
	if r.Status != run.Completed && !expectsFailure(c, r.Stop) {
		return false, []string{r.Stop.String()}, nil
	}
	roots, err := s.roots(ctx, tenant, r, c)
	if err != nil {
		return false, nil, err
	}
	faults, doubts := unmet(c, roots)
	if faults != nil || c.Judge == "" {
		return faults == nil, append(faults, doubts...), nil
	}
	passed, reason, err := s.judge(ctx, tenant, version.Evaluation.Model, c.Judge, roots)
	return passed, append(doubts, reason), err
}

// expectsFailure keeps a case from passing by a failure that its author never thought of.
func expectsFailure(c *resource.Case, stop *run.Stop) bool {
	looks := func(ref template.Ref) bool {
		return ref.Path[0] == "run" || len(ref.Path) > 2 && ref.Path[0] == "steps" && ref.Path[1] == stop.Step && (ref.Path[2] == "status" || ref.Path[2] == "error")
	}
	return !stop.Final && reads(c, looks)
}

func reads(c *resource.Case, wanted func(template.Ref) bool) bool {
	return slices.ContainsFunc(c.Expect, func(e resource.Expectation) bool { return slices.ContainsFunc(e.Refs, wanted) })
}

// roots is what expectations and the judge see.
func (s *Evaluations) roots(ctx context.Context, tenant access.Tenant, r *engine.Run, c *resource.Case) (*value.Object, error) {
	steps, latest := value.NewObject(), map[string]int{}
	for _, v := range r.Visits {
		record := value.NewObject("status", string(v.Status))
		if v.Output != "" {
			record.Set("output", decoded(v.Output))
		}
		if latest[v.Step] = v.Number; v.Error != "" {
			record.Set("error", v.Error)
		}
		steps.Set(v.Step, record)
	}
	for id, number := range latest {
		if c.Judge != "" || c.Sent.Has(id) || reads(c, func(ref template.Ref) bool { return len(ref.Path) > 1 && ref.Path[1] == id }) {
			at := engine.Place{Run: r.ID, Visit: number}
			if step := r.Definition.Step(id); step.Loop != nil && step.Foreach == nil {
				at.Round = 1
			}
			work, err := s.engine.Work(ctx, tenant, at, paging.Request{Limit: 1})
			if err != nil {
				return nil, err
			}
			for _, attempt := range work.Attempts.Items {
				steps.Object(id).Set("input", decoded(attempt.Input))
			}
		}
	}
	saved, err := s.engine.Saved(ctx, tenant, r)
	return value.NewObject("saved", saved, "inputs", decoded(r.Inputs), "result", decoded(r.Result), "run", value.NewObject("status", string(r.Status), "error", r.Stop.String()), "steps", steps), err
}

func decoded(j value.JSON) any {
	v, _ := j.Value() // It was written by Encode.
	return v
}

// unmet also points out an expectation that may hold only by a slip of the pen.
func unmet(c *resource.Case, roots *value.Object) (remarks, doubts []string) {
	if c.Result != "" && !sameValue(decoded(c.Result), roots.Get("result")) {
		remarks = append(remarks, fmt.Sprintf("The result differs.\nwanted: %s\ngot: %s", shown(decoded(c.Result)), shown(roots.Get("result"))))
	}
	for _, id := range c.Sent.Keys() {
		for name, wanted := range c.Sent.Object(id).All() {
			if got := roots.Object("steps").Object(id).Object("input").Get(name); !sameValue(wanted, got) {
				remarks = append(remarks, fmt.Sprintf("The %s of the step %q differs.\nwanted: %s\ngot: %s", name, id, shown(wanted), shown(got)))
			}
		}
	}
	for _, e := range c.Expect {
		scope := &template.Scope{Roots: roots, MayLack: func(path []string) bool { return path[0] == "steps" && len(path) < 4 || path[0] == "saved" }}
		holds, err := e.Template().Holds(scope)
		switch {
		case err != nil:
			remarks = append(remarks, fmt.Sprintf("Can't be worked out: %s\n%v%s", e.Text, err, seen(e, roots)))
		case !holds:
			remarks = append(remarks, "Is false: "+e.Text+seen(e, roots))
		case scope.Notes != nil:
			doubts = append(doubts, "Holds, but of something that is missing: "+e.Text+"\n"+strings.Join(scope.Notes, "\n"))
		}
	}
	return remarks, doubts
}

// sameValue minds types, unlike ==, but not the order of an object's members.
func sameValue(a, b any) bool {
	switch a := a.(type) {
	case []any:
		other, isList := b.([]any)
		return isList && slices.EqualFunc(a, other, sameValue)
	case *value.Object:
		other, isObject := b.(*value.Object)
		return isObject && a.Len() == other.Len() && !slices.ContainsFunc(a.Keys(), func(key string) bool { return !other.Has(key) || !sameValue(a.Get(key), other.Get(key)) })
	default:
		return reflect.TypeOf(a) == reflect.TypeOf(b) && value.Equal(a, b)
	}
}

// seen has a line for each path that an expectation reads. Where one breaks off, it has what was there instead.
func seen(e resource.Expectation, roots *value.Object) string {
	var lines []string
	for _, ref := range e.Refs {
		v, depth := any(roots), 0
		for ; depth < len(ref.Path); depth++ {
			child, found := value.Child(v, ref.Path[depth])
			if !found {
				break
			}
			v = child
		}
		line := fmt.Sprintf("\n%s is %s", strings.Join(ref.Path[:depth], "."), shown(v))
		if depth == 1 && ref.Path[0] == "steps" && len(ref.Path) > 1 {
			line = fmt.Sprintf("\nthe step %q was never reached", ref.Path[1])
		}
		if !slices.Contains(lines, line) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "")
}

func shown(v any) string { return value.Shorten(string(value.Encode(v)), maxShown) }
