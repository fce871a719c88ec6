package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
	"millrace/db"
)

// Sample is the run whose data the editor shows, and tests single steps on. The zero value has none.
type Sample struct {
	*Run
	Inputs  *value.Object
	payload any
	// oldIDs has the id that a step of the draft had in the run, where that differs. It is "" for a new step that has
	// taken the id of another.
	oldIDs map[string]string
}

// IDOf is what the run calls a step of the draft.
func (s Sample) IDOf(id string) string {
	if old, renamed := s.oldIDs[id]; renamed {
		return old
	}
	return id
}

// SampleOf matches a run's steps with a draft's, as yet without the run's data. Where the draft remembers a rename,
// that counts before any likeness.
func SampleOf(r *Run, d *catalog.Draft) Sample {
	ran, now := r.Definition, d.Resource.Workflow
	if ran == nil || now == nil {
		return Sample{Run: r}
	}
	oldIDs := map[string]string{}
	renames := workflow.Renames(ran, now)
	for old := range renames {
		oldIDs[old] = ""
	}
	for old, current := range renames {
		oldIDs[current] = old
	}
	for id, origin := range d.OriginsIn(nil) {
		old := origin.InBase
		if r.ID == d.TestRun {
			old = origin.InTest
		}
		if old == "" || ran.Step(old) != nil {
			oldIDs[id] = old
		}
	}
	return Sample{Run: r, oldIDs: oldIDs}
}

// trigger makes up a tick for a scheduled workflow that has had none yet.
func (s Sample) trigger(def *workflow.Definition) any {
	if s.payload != nil || def.Triggers.Schedule == nil {
		return s.payload
	}
	_, payload := def.Scheduled(def.Triggers.Schedule, time.Now())
	return payload
}

// Payload is what a run's templates read as trigger.
func (e *Engine) Payload(ctx context.Context, tenant access.Tenant, id uuid.UUID) (any, error) {
	data, err := e.reads.RunData(ctx, db.RunDataParams{TenantID: tenant.ID, ID: id})
	_, payload, dataErr := decodeData(data)
	return payload, cmp.Or(err, dataErr)
}

// Sample reads the wanted run if it is one of the draft's workflow, and otherwise the latest
// that has ended, or the draft's own test if that is newer.
func (e *Engine) Sample(ctx context.Context, tenant access.Tenant, d *catalog.Draft, wanted uuid.UUID) (s Sample, err error) {
	id := wanted
	if id == uuid.Nil {
		if id, err = e.latestWithData(ctx, tenant, d); err != nil || id == uuid.Nil {
			return s, err
		}
	}
	r, err := e.Run(ctx, tenant, id, Detail{Visits: 1, Course: true})
	if wanted != uuid.Nil && (problem.Is(err, problem.NotFound) || err == nil && (r.workflowID != d.ID || r.Inline != nil)) {
		return e.Sample(ctx, tenant, d, uuid.Nil)
	} else if err != nil {
		return s, err
	}
	data, err := e.reads.RunData(ctx, db.RunDataParams{TenantID: tenant.ID, ID: id})
	inputs, payload, dataErr := decodeData(data)
	s = SampleOf(r, d)
	s.Inputs, s.payload = inputs, payload
	return s, cmp.Or(err, dataErr)
}

func (e *Engine) latestWithData(ctx context.Context, tenant access.Tenant, d *catalog.Draft) (uuid.UUID, error) {
	recent, err := e.Runs(ctx, tenant, Filter{WorkflowID: &d.ID}, paging.Request{Limit: 10})
	if err != nil || len(recent.Items) == 0 {
		return uuid.Nil, err
	}
	i := slices.IndexFunc(recent.Items, func(r Summary) bool { return r.Status.Ended() || r.ID == d.TestRun })
	return recent.Items[max(i, 0)].ID, nil
}

// SampleData is what the templates of a draft would see of the given steps, were it run as the sample was.
func (e *Engine) SampleData(ctx context.Context, tenant access.Tenant, d *catalog.Draft, s Sample, steps []string) (data step.Data, err error) {
	def := d.Resource.Workflow
	inputs, _ := def.Bind(s.Inputs) // An input that is missing reads as empty, and its field says so.
	data = step.Data{Workflow: d.Resource.Name, Now: time.Now(), Inputs: inputs, Trigger: s.trigger(def), Variables: def.Variables, Env: e.Env}
	if s.Run == nil {
		return data, nil
	}
	data.RunID, data.URL = s.ID.String(), e.URL+"/runs/"+s.ID.String()
	data.Callbacks = value.NewObject()
	for _, id := range def.Waits() {
		data.Callbacks.Set(id, e.URL+CallbackPrefix+"/…")
	}
	currentIDs := map[string]string{}
	for _, id := range steps {
		currentIDs[s.IDOf(id)] = id
	}
	data.Steps, err = e.records(ctx, tenant.ID, s.ID, s.Definition, slices.Collect(maps.Keys(currentIDs)))
	for i, r := range data.Steps {
		data.Steps[i] = r.Masked()
		data.Steps[i].Step = currentIDs[r.Step]
	}
	memory, memoryErr := e.Memory(ctx, catalog.Workflow{Tenant: tenant, Entry: catalog.Entry{ID: d.ID}})
	data.State, _ = memory.Data.Value() // It was written by Encode.
	return data, cmp.Or(err, memoryErr)
}

// Test runs a draft, or one step of it on the sample's data. With no inputs given, it takes the sample's.
// The draft's earlier test is cancelled.
func (e *Engine) Test(ctx context.Context, caller access.Caller, d *catalog.Draft, only string, inputs *value.Object, s Sample) (uuid.UUID, error) {
	trial, known := &Trial{Step: only}, []string(nil)
	if s.Run != nil && only != "" {
		trial.Sample, trial.SampleIDs = s.ID, s.oldIDs
		known = slices.DeleteFunc(d.Resource.Workflow.StepIDs(), func(id string) bool {
			_, ran := s.Progress[s.IDOf(id)]
			return !ran
		})
	}
	spec, err := d.TestSpec(only, known)
	if only != "" && err == nil {
		err = e.Catalog.MayTryAlone(ctx, caller.Tenant)
	}
	if err != nil {
		return uuid.Nil, err
	}
	inputs = cmp.Or(inputs, s.Inputs)
	if _, err := d.Resource.Workflow.Bind(inputs); err != nil {
		return uuid.Nil, err
	}
	w, err := e.Catalog.ForTest(ctx, caller, d, spec)
	if err != nil {
		return uuid.Nil, err
	}
	return e.launchTest(ctx, caller, d, d.TestRun, Launch{Workflow: w, Inputs: inputs, Payload: s.trigger(d.Resource.Workflow), lineage: Lineage{Test: trial}})
}

func (e *Engine) launchTest(ctx context.Context, caller access.Caller, d *catalog.Draft, replaced uuid.UUID, l Launch) (uuid.UUID, error) {
	l.Trigger, l.By = Test, &caller
	id, err := e.Launch(ctx, l)
	if err == nil && replaced != uuid.Nil {
		err = e.Cancel(ctx, caller, replaced, false)
	}
	if err == nil {
		err = e.Catalog.NoteTest(ctx, caller, d, id)
	}
	return id, err
}

// sampled is the outcome that the job's step had in a sample.
func (j *job) sampled(ctx context.Context, sample uuid.UUID) (run.Outcome, error) {
	id := Sample{oldIDs: j.lineage.Test.SampleIDs}.IDOf(j.step.ID)
	latest, err := j.reads.LatestVisits(ctx, db.LatestVisitsParams{TenantID: j.row.TenantID, RunID: sample, StepIds: []string{id}})
	if err != nil || len(latest) == 0 {
		return run.Skip{}, err
	}
	if status := run.Status(latest[0].Status); status != run.Completed && status != run.Failed {
		return run.Skip{}, nil
	}
	kept, err := j.keptVisit(ctx, sample, latest[0].Number)
	kept.Branch = "" // A stand-in routes nowhere.
	return kept, err
}
