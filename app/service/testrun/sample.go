package testrun

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/callback"
	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/paging"
	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
	"millrace/app/service/history"
)

// Sample is the run whose data the editor shows, and tests single steps on. The zero value has none.
type Sample struct {
	*history.Run
	Inputs  *value.Object
	payload any
	request *value.Object
	// Delivery is the draft's test delivery, if it has one. The inputs, the payload and the request are then its.
	Delivery *catalog.TestDelivery
	// oldIDs maps the id of a step in the draft to the one that it had in the run, where the two differ.
	// It has "" for a new step that has taken the id of another.
	oldIDs map[string]string
}

// IDOf returns what the run calls a step of the draft.
func (s Sample) IDOf(id string) string { return oldID(s.oldIDs, id) }

func oldID(oldIDs map[string]string, id string) string {
	if old, renamed := oldIDs[id]; renamed {
		return old
	}
	return id
}

// SampleOf matches a run's steps with a draft's, as yet without the run's data.
// A rename that the draft remembers counts before one that is inferred from likeness.
func SampleOf(r *history.Run, d *catalog.Draft) Sample {
	if r.Definition == nil || d.Resource.Workflow == nil {
		return Sample{Run: r}
	}
	oldIDs := map[string]string{}
	renames := workflow.Renames(r.Definition, d.Resource.Workflow)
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
		if old == "" || r.Definition.Step(old) != nil {
			oldIDs[id] = old
		}
	}
	return Sample{Run: r, oldIDs: oldIDs}
}

// stepsThatRan lists the steps of the draft that the run has visited.
func (s Sample) stepsThatRan(draft *workflow.Definition) []string {
	return slices.DeleteFunc(draft.StepIDs(), func(id string) bool {
		_, ran := s.Progress[s.IDOf(id)]
		return !ran
	})
}

// trigger returns the run's payload. It makes up a tick for a scheduled workflow that has had none yet.
func (s Sample) trigger(def *workflow.Definition) any {
	if s.payload != nil || s.request != nil || def.Triggers.Schedule() == nil {
		return s.payload
	}
	_, payload := def.ScheduledInputs(def.Triggers.Schedule(), time.Now())
	return payload
}

// sampleDetail reads which steps have run, and no values.
var sampleDetail = history.Detail{Visits: 1, Progress: true}

// Sample reads a run, as runSample does. Unless that is the wanted one, the draft's test delivery says how it starts.
func (t *Tests) Sample(ctx context.Context, tenant access.Tenant, d *catalog.Draft, wanted uuid.UUID) (Sample, error) {
	sample, err := t.runSample(ctx, tenant, d, wanted)
	if err != nil || sample.Run != nil && sample.ID == wanted || d.Resource.Workflow == nil {
		return sample, err
	}
	sample.Delivery, err = t.catalog.TestDelivery(ctx, tenant, d)
	if err != nil || sample.Delivery == nil {
		return sample, err
	}
	sample.payload = sample.Delivery.Trigger
	sample.request = sample.Delivery.Request
	inputs := sample.Delivery.Inputs(d.Resource.Workflow)
	// What was typed for a later test is kept.
	if sample.Run != nil && sample.ID == d.TestRun && sample.StartedAt.After(sample.Delivery.ReceivedAt) {
		for name, v := range sample.Inputs.All() {
			inputs.Set(name, v)
		}
	}
	sample.Inputs = inputs
	return sample, nil
}

// runSample reads the wanted run if that is one of the draft's workflow. Otherwise
// it reads the latest that has ended, or the draft's own test if that is newer.
func (t *Tests) runSample(ctx context.Context, tenant access.Tenant, d *catalog.Draft, wanted uuid.UUID) (Sample, error) {
	r, err := t.wantedRun(ctx, tenant, d, wanted)
	if err != nil {
		return Sample{}, err
	}
	if r == nil {
		r, err = t.latestRun(ctx, tenant, d)
		if err != nil || r == nil {
			return Sample{}, err
		}
	}
	data, err := t.history.StartData(ctx, tenant, r.ID)
	if err != nil {
		return Sample{}, err
	}
	sample := SampleOf(r, d)
	sample.Inputs = data.Inputs
	sample.payload = data.Payload
	sample.request = data.Request
	return sample, nil
}

// wantedRun returns nil unless the id is that of a run of the draft's workflow.
func (t *Tests) wantedRun(ctx context.Context, tenant access.Tenant, d *catalog.Draft, id uuid.UUID) (*history.Run, error) {
	if id == uuid.Nil {
		return nil, nil
	}
	r, err := t.history.Run(ctx, tenant, id, sampleDetail)
	if problem.Is(err, problem.NotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if r.WorkflowID != d.ID || r.Inline != nil {
		return nil, nil
	}
	return r, nil
}

// latestRun returns nil if the workflow has never run.
func (t *Tests) latestRun(ctx context.Context, tenant access.Tenant, d *catalog.Draft) (*history.Run, error) {
	recent, err := t.history.Runs(ctx, tenant, history.Filter{WorkflowID: &d.ID}, paging.Request{Limit: 10})
	if err != nil || len(recent.Items) == 0 {
		return nil, err
	}
	i := slices.IndexFunc(recent.Items, func(r history.Summary) bool { return r.Status.Ended() || r.ID == d.TestRun })
	return t.history.Run(ctx, tenant, recent.Items[max(i, 0)].ID, sampleDetail)
}

// SampleData returns what the templates of a draft would read of the given steps, were it run as the sample was.
func (t *Tests) SampleData(
	ctx context.Context, tenant access.Tenant, d *catalog.Draft, s Sample, stepIDs []string,
) (step.Data, error) {
	def := d.Resource.Workflow
	inputs, _ := def.Bind(s.Inputs) // An input that is missing reads as empty, and its field says so.
	data := step.Data{
		Workflow: d.Resource.Name, Now: time.Now(), Inputs: inputs, Trigger: s.trigger(def), Request: s.request,
		Variables: def.Variables, Env: t.env,
	}
	if s.Run == nil {
		return data, nil
	}
	data.RunID = s.ID.String()
	data.URL = t.runURL(s.ID)
	data.Callbacks = value.NewObject()
	for _, id := range def.CallbackSteps() {
		data.Callbacks.Set(id, t.callbacks.URL+callback.Prefix+"/…")
	}
	records, err := t.sampleRecords(ctx, tenant, s, stepIDs)
	if err != nil {
		return step.Data{}, err
	}
	data.Steps = records
	state, err := t.history.SavedState(ctx, tenant, d.ID)
	if err != nil {
		return step.Data{}, err
	}
	data.State, _ = state.Data.Value() // It was written by Encode.
	return data, nil
}

// sampleRecords returns the steps' records under their ids in the draft, with sensitive values masked.
func (t *Tests) sampleRecords(ctx context.Context, tenant access.Tenant, s Sample, stepIDs []string) ([]step.Record, error) {
	draftIDs := map[string]string{}
	for _, id := range stepIDs {
		draftIDs[s.IDOf(id)] = id
	}
	records, err := t.history.StepRecords(ctx, tenant, s.ID, s.Definition, slices.Collect(maps.Keys(draftIDs)))
	if err != nil {
		return nil, err
	}
	for i, record := range records {
		records[i] = record.Masked()
		records[i].Step = draftIDs[record.Step]
	}
	return records, nil
}

func (t *Tests) runURL(id uuid.UUID) string { return t.callbacks.URL + "/runs/" + id.String() }
