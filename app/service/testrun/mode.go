package testrun

import (
	"context"

	"millrace/app/adapter/step"
	"millrace/app/core/access"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/catalog"
	"millrace/app/service/engine"
	"millrace/app/service/history"
	"millrace/db"
)

// Mode is the engine.TestMode: all that the jobs of a test do differently from those of a real run.
type Mode struct {
	Catalog *catalog.Catalog
	History *history.History
}

// Lookup implements engine.TestMode. Where a playbook's draft is tested, that is the playbook which is found.
func (m Mode) Lookup(tenant access.Tenant, test *run.TestRun, lookup resource.Lookup) resource.Lookup {
	if test.Playbook == 0 {
		return lookup
	}
	return func(ctx context.Context, kind, name string) (resource.Stored, error) {
		if kind != resource.KindPlaybook {
			return lookup(ctx, kind, name)
		}
		version, err := db.RetryTransient(ctx, func() (*catalog.Version, error) {
			return m.Catalog.Version(ctx, tenant.ID, test.Playbook)
		})
		if err != nil {
			return resource.Stored{}, err
		}
		return resource.Stored{Name: name, Spec: version.Spec}, nil
	}
}

// Overrides implements engine.TestMode.
func (m Mode) Overrides(ctx context.Context, job engine.TestJob) (engine.Overrides, error) {
	if job.Test.Case == nil {
		return draftOverrides{job: job, history: m.History}, nil
	}
	declared, err := readCase(ctx, m.Catalog, job.Tenant, job.Test.Case)
	if err != nil {
		return nil, err
	}
	return newCaseOverrides(job, declared), nil
}

// draftOverrides is for a test of a draft. Its steps do their real work, but ask before they change anything outside.
type draftOverrides struct {
	engine.NoOverrides
	job     engine.TestJob
	history *history.History
}

// Outcome ends a step as it ended in the sample, if another step is being tested alone.
func (o draftOverrides) Outcome(ctx context.Context) (run.Outcome, error) {
	test := o.job.Test
	if test.Step == "" || test.Step == o.job.Step.ID {
		return nil, nil
	}
	kept, err := o.history.LatestOutcome(ctx, o.job.Tenant, test.Sample, oldID(test.SampleIDs, o.job.Step.ID))
	if err != nil {
		return nil, err
	}
	if kept == nil {
		return run.Skip{}, nil
	}
	kept.Branch = "" // Such a step only stands there for its output, and routes nowhere.
	return *kept, nil
}

func (draftOverrides) Adjust(attempt *step.Attempt, _ workflow.Reads) {
	attempt.AsksConsent = true
}
