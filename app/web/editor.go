package web

import (
	"cmp"
	"net/http"
	"strings"

	"github.com/google/uuid"

	"millrace/app/core/draft"
	"millrace/app/core/paging"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/service/history"
	"millrace/views"
)

func showEditor(q *request) error {
	e := views.Editor{Frame: q.frame()}
	err := q.fillEditor(&e)
	if err == nil && e.Has("pick") && e.Definition() != nil {
		return q.render(http.StatusOK, e.Picker(q.query("pick") == "outward"))
	}
	query := q.r.URL.Query()
	query.Del("tenant")
	if err == nil && len(query) == 0 && e.Draft.Saved.Version == 0 && e.Draft.Changed {
		e.Notice = &views.Notice{Tone: views.Plain, Text: "This is the " + q.kind.Singular + " that you began earlier. To start afresh, discard the draft."}
	}
	return q.showLive(e, err)
}

// fillEditor reads the draft, and whatever else the address shows of it.
func (q *request) fillEditor(e *views.Editor) (err error) {
	if e.Draft, err = q.Catalog.Draft(q.ctx, q.caller, q.kind.Name, q.param("name")); err != nil {
		return err
	}
	e.Document = e.Draft.Object()
	if within := e.URL.Query().Get("in"); within != "" {
		e.Set("in", strings.Join(e.Draft.CurrentWithin(strings.Split(within, "/")), "/"))
	}
	if !e.Draft.Outdated {
		e.Set("merge", "")
	} else if e.Has("merge") {
		e.Clashes = e.Draft.Clashes()
	}
	if id := e.URL.Query().Get("step"); id != "" {
		e.Set("step", e.Draft.CurrentID(e.Within(), id))
	}
	saved := e.Draft.Saved
	if err := q.Catalog.CheckTestable(q.ctx, q.caller.Tenant, e.Draft); isRefusal(err) {
		e.Untestable = q.Explain(err).Message
	}
	e.TriesAlone = q.Catalog.CheckStepTestable(q.ctx, q.caller.Tenant) == nil
	if e.Draft.Outdated {
		theirs, err := q.Catalog.PastVersion(q.ctx, q.caller.Tenant, saved, saved.Latest.Version)
		if e.Theirs = theirs.Revision; err != nil {
			return err
		}
	}
	switch {
	case q.kind.Name == resource.KindWorkflow:
		return q.fillWizard(e)
	case q.kind.Name == resource.KindPlaybook && e.Part() == views.WorkflowPart:
		return q.fillChat(e)
	case saved.Version > 0:
		e.UsedBy, err = q.Catalog.UsersOf(q.ctx, q.caller.Tenant, saved)
	}
	return err
}

func (q *request) fillChat(e *views.Editor) error {
	if !e.Has("test") {
		return nil
	}
	ids, err := q.Tests.PlaybookChat(q.ctx, q.caller.Tenant, e.Draft, e.Draft.TestRun)
	for _, id := range ids {
		x := views.Exchange{Transcript: views.Transcript{Frame: e.Frame, At: run.VisitRef{Run: id, Visit: 1}}}
		var errs [3]error
		x.Run, errs[0] = q.History.Run(q.ctx, q.caller.Tenant, id, history.Brief)
		x.Transcript.Transcript, errs[1] = q.History.Transcript(q.ctx, q.caller.Tenant, x.Transcript.At, paging.Request{Limit: views.TranscriptLength})
		x.Approvals, errs[2] = q.History.Approvals(q.ctx, q.caller.Tenant, &id, paging.Request{})
		e.Test.Chat, err = append(e.Test.Chat, x), cmp.Or(err, cmp.Or(errs[:]...))
	}
	return err
}

func (q *request) fillWizard(e *views.Editor) (err error) {
	if e.Part() == views.OverviewPart {
		return nil
	}
	if err := q.fillSample(e); err != nil || e.Part() != views.WorkflowPart {
		return err
	}
	if e.Has("ask") {
		if err := q.fillAsk(e); err != nil {
			return err
		}
	}
	if e.Has("source") {
		if e.Source.Text, err = e.Draft.SourceText(); err != nil {
			return err
		}
		e.Source.Problems = draft.SourceProblems(e.Source.Text, e.Draft.Known)
	}
	if e.Has("test") && e.Draft.TestRun != uuid.Nil {
		test, err := q.run(views.Run{Frame: e.Frame, Brief: true}, e.Draft.TestRun)
		e.Test.Run = &test
		return err
	}
	return nil
}

// fillSample reads no more outputs than the page shows. An inline workflow has no runs of its own to take them from.
func (q *request) fillSample(e *views.Editor) (err error) {
	wanted, _ := uuid.Parse(e.URL.Query().Get("run")) // Without one, the latest is taken.
	if e.Sample, err = q.Tests.Sample(q.ctx, q.caller.Tenant, e.Draft, wanted); err != nil || len(e.Within()) > 0 {
		return err
	}
	var steps []string
	s := e.Step()
	if result := e.Definition().Result; s != nil {
		steps = append(s.StepsRead(), s.ID)
	} else if result != nil && e.Part() == views.SettingsPart {
		steps = result.StepsRead()
	}
	if e.Has("pick") {
		steps = append(steps, e.Upstream()...)
	}
	data, err := q.Tests.SampleData(q.ctx, q.caller.Tenant, e.Draft, e.Sample, steps)
	if s != nil {
		data = data.For(s)
	}
	e.Data = &data
	return err
}
