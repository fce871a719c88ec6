package evaluation

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/engine"
	"millrace/app/service/history"
	"millrace/app/service/live"
	"millrace/db"
)

// maxShown is how much of a value a remark quotes.
const maxShown = 500

// giveVerdict gives a case its verdict, once its run has ended. Doing so twice changes nothing.
func (s *Evaluations) giveVerdict(ctx context.Context, a engine.Alarm, _ time.Time) error {
	r, err := s.history.Run(ctx, a.Tenant, a.Run, history.WithData)
	if problem.Is(err, problem.NotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if r.Case().Result == uuid.Nil { // It is the replay of a run that is being saved as a case.
		return nil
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

func (s *Evaluations) examine(ctx context.Context, tenant access.Tenant, r *history.Run) (passed bool, remarks []string, _ error) {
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
	log, err := s.readCalls(ctx, tenant, r)
	if err != nil {
		return false, nil, err
	}
	faults, doubts := unmet(c, roots, log)
	faults = append(faults, compareOrder(c, r.Definition, log)...)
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
func (s *Evaluations) roots(ctx context.Context, tenant access.Tenant, r *history.Run, c *resource.Case) (*value.Object, error) {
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
		if c.Judge != "" || c.Sent.Object(id) != nil || reads(c, func(ref template.Ref) bool { return len(ref.Path) > 1 && ref.Path[1] == id }) {
			if err := s.addInput(ctx, tenant, r, number, r.Definition.Step(id), steps.Object(id)); err != nil {
				return nil, err
			}
		}
	}
	saved, err := s.history.StateToSave(ctx, tenant, r)
	return value.NewObject(
		"saved", saved, "vars", r.Definition.Variables, "inputs", decoded(r.Inputs), "result", decoded(r.Result),
		"run", value.NewObject("status", string(r.Status), "error", r.Stop.String()), "steps", steps,
	), err
}

// addInput gives a step's record the fields of a visit as they were filled in: for a loop those of its first round, and for a foreach a list.
func (s *Evaluations) addInput(ctx context.Context, tenant access.Tenant, r *history.Run, visit int, step *workflow.Step, record *value.Object) error {
	calls, err := s.callsByVisit(ctx, db.ListCallsParams{TenantID: tenant.ID, RunID: r.ID, Visit: visit, WithInputs: true})
	for _, call := range calls[visit] {
		switch input := decoded(value.JSON(call.Input)); {
		case call.Round > 1:
		case step.Foreach != nil && call.Item > 0:
			record.Set("input", append(record.List("input"), input))
		default:
			record.Set("input", input)
		}
	}
	return err
}

func decoded(j value.JSON) any {
	v, _ := j.Value() // It was written by Encode.
	return v
}

// unmet also points out an expectation that may hold only by a slip of the pen.
func unmet(c *resource.Case, roots *value.Object, log *callLog) (remarks, doubts []string) {
	result := log.withoutChildIDs(roots.Get("result"))
	if c.Result != "" && !value.Identical(decoded(c.Result), result) {
		remarks = append(remarks, "The result differs.\n"+contrast(decoded(c.Result), result))
	}
	saved := log.withoutChildIDs(roots.Get("saved"))
	if c.Saved != "" && !value.Identical(decoded(c.Saved), saved) {
		remarks = append(remarks, "The state to save differs.\n"+contrast(decoded(c.Saved), saved))
	}
	remarks = append(remarks, compareSent(c.Sent, roots.Object("steps"), log)...)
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
