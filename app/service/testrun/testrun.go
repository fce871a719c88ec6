// Package testrun tests drafts, single steps, playbooks in the editor's chat, and the cases of evaluations.
// Each test is an ordinary run of the engine, whose jobs Mode changes where a test has to differ.
package testrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"millrace/app/adapter/callback"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/service/catalog"
	"millrace/app/service/chat"
	"millrace/app/service/engine"
	"millrace/app/service/history"
)

// Config is what Tests is made of.
type Config struct {
	Engine  *engine.Engine
	History *history.History
	Catalog *catalog.Catalog
	// Callbacks also has the server's public address.
	Callbacks callback.Addresses
	// Env is what templates read as env.
	Env *value.Object
}

// Tests starts tests, and reads the data that they are built on.
type Tests struct {
	engine    *engine.Engine
	history   *history.History
	catalog   *catalog.Catalog
	callbacks callback.Addresses
	env       *value.Object
}

// New returns the service. The engine's Config.TestMode must be a Mode.
func New(config Config) *Tests {
	return &Tests{
		engine:    config.Engine,
		history:   config.History,
		catalog:   config.Catalog,
		callbacks: config.Callbacks,
		env:       config.Env,
	}
}

// DraftTest says how to test a workflow's draft.
type DraftTest struct {
	// Step, if set, is the only one that runs. The others end as they did in the sample.
	Step string
	// Inputs may be nil, to take the sample's.
	Inputs *value.Object
	// Sample is the run whose data is used. With uuid.Nil, it is the latest.
	Sample uuid.UUID
}

// TestDraft runs a workflow's draft, and cancels the draft's earlier test.
func (t *Tests) TestDraft(ctx context.Context, caller access.Caller, d *catalog.Draft, request DraftTest) (uuid.UUID, error) {
	sample, err := t.Sample(ctx, caller.Tenant, d, request.Sample)
	if err != nil {
		return uuid.Nil, err
	}
	test := run.TestRun{Step: request.Step}
	var sampledSteps []string
	if request.Step != "" && sample.Run != nil {
		test.Sample = sample.ID
		test.SampleIDs = sample.oldIDs
		sampledSteps = sample.stepsThatRan(d.Resource.Workflow)
	}
	spec, err := d.TestSpec(request.Step, sampledSteps)
	if err != nil {
		return uuid.Nil, err
	}
	if request.Step != "" {
		if err := t.catalog.CheckStepTestable(ctx, caller.Tenant); err != nil {
			return uuid.Nil, err
		}
	}
	inputs := cmp.Or(request.Inputs, sample.Inputs)
	if _, err := d.Resource.Workflow.Bind(inputs); err != nil {
		return uuid.Nil, err
	}
	w, err := t.catalog.StoreTestWorkflow(ctx, caller, d, spec)
	if err != nil {
		return uuid.Nil, err
	}
	launch := engine.Launch{
		Workflow: w,
		Inputs:   inputs,
		Payload:  sample.trigger(d.Resource.Workflow),
		Request:  sample.request,
		Meta:     run.MetaForTest(test),
	}
	// A real delivery's run would have neither.
	if hook := d.Resource.Workflow.Triggers.Webhook(); sample.Delivery != nil && hook != nil && !hook.KeepPayload {
		launch.Payload = nil
		launch.Request = nil
	}
	return t.launch(ctx, caller, d, launch, d.TestRun)
}

// SendToPlaybook tests a playbook's draft with a message. That is a run of one agent step. It shares
// the session of the message that it comes after, and cancels that if it is still being answered.
func (t *Tests) SendToPlaybook(
	ctx context.Context, caller access.Caller, d *catalog.Draft, message string, after uuid.UUID,
) (uuid.UUID, error) {
	if strings.TrimSpace(message) == "" {
		return uuid.Nil, problem.New(problem.Invalid, "The message is empty. Write something to the playbook.")
	}
	earlier, err := t.PlaybookChat(ctx, caller.Tenant, d, after)
	if err != nil {
		return uuid.Nil, err
	}
	w, playbook, err := t.catalog.StoreChatWorkflow(ctx, caller, d)
	if err != nil {
		return uuid.Nil, err
	}
	meta := run.MetaForTest(run.TestRun{Playbook: playbook})
	meta.Chat = earlier[max(len(earlier)-chat.Memory, 0):]
	return t.launch(ctx, caller, d, engine.Launch{Workflow: w, Inputs: value.NewObject("message", message), Meta: meta}, after)
}

// PlaybookChat lists the runs of a chat with a playbook's draft, given its last. It is empty for uuid.Nil.
func (t *Tests) PlaybookChat(ctx context.Context, tenant access.Tenant, d *catalog.Draft, last uuid.UUID) ([]uuid.UUID, error) {
	return t.history.ChatRuns(ctx, tenant, d.ID, run.TriggerTest, last)
}

// Discard cancels a draft's test by force, and has the draft forget it.
func (t *Tests) Discard(ctx context.Context, caller access.Caller, d *catalog.Draft) error {
	if d.TestRun == uuid.Nil {
		return nil
	}
	err := t.engine.Cancel(ctx, caller, d.TestRun, true)
	if err != nil && !errors.Is(err, history.ErrNoRun) { // An old test may have been deleted for its age.
		return err
	}
	return t.catalog.SetTestRun(ctx, caller, d, uuid.Nil)
}

// launch starts a test, and makes it the draft's in place of another.
func (t *Tests) launch(
	ctx context.Context, caller access.Caller, d *catalog.Draft, l engine.Launch, replaced uuid.UUID,
) (uuid.UUID, error) {
	l.Trigger = run.TriggerTest
	l.By = &caller
	id, err := t.engine.Launch(ctx, l)
	if err != nil {
		return uuid.Nil, err
	}
	if replaced != uuid.Nil {
		if err := t.engine.Cancel(ctx, caller, replaced, false); err != nil {
			return uuid.Nil, err
		}
	}
	return id, t.catalog.SetTestRun(ctx, caller, d, id)
}

// PrepareCase readies the run of an evaluation's case, for Tx.Start.
func (t *Tests) PrepareCase(ctx context.Context, caller access.Caller, w catalog.Workflow, c run.Case) (*engine.Prepared, error) {
	declared, err := readCase(ctx, t.catalog, w.Tenant, &c)
	if err != nil {
		return nil, err
	}
	return t.engine.Prepare(ctx, engine.Launch{
		Workflow:  w,
		Inputs:    declared.Inputs(w.Definition),
		Payload:   declared.Trigger,
		Request:   declared.Request,
		Trigger:   run.TriggerTest,
		StartedBy: caller.Name,
		Meta:      run.MetaForTest(run.TestRun{Case: &c}),
	})
}

// readCase returns a case as its evaluation declares it.
func readCase(ctx context.Context, resources *catalog.Catalog, tenant access.Tenant, c *run.Case) (*resource.Case, error) {
	version, err := resources.Version(ctx, tenant.ID, c.Version)
	if err != nil {
		return nil, fmt.Errorf("read the evaluation: %w", err)
	}
	return version.Evaluation.Cases[c.Index], nil
}
