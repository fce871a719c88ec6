package engine

import (
	"slices"
	"strings"
	"time"

	"millrace/app/core/run"
	"millrace/app/service/history"
	"millrace/app/service/live"
	"millrace/db"
)

// The functions in this file add rows to statements that take an array for each column.

// addRun writes a run's latest state: by inserting a new child, by updating the row, or both for a child that has ended.
func (w *writes) addRun(r *lockedRun) {
	if r.unsaved != nil {
		addRunRow(&w.children, r, r.state)
		w.useStartFiles(r)
		if !r.state.Status.Ended() { // Only a run's end needs columns that the insert doesn't have.
			return
		}
	}
	if !r.changed {
		return
	}
	r.stateText = db.EncodeJSON(r.state)
	r.revision++
	db.Push(&w.runs.Ids, r.id)
	db.Push(&w.runs.Statuses, string(r.state.Status))
	db.Push(&w.runs.States, r.stateText)
	db.Push(&w.runs.Results, string(r.finish.Result))
	db.Push(&w.runs.ResultVisits, r.finish.Visit)
	db.Push(&w.runs.Ended, r.state.Status.Ended())
}

func addRunRow(rows *db.InsertRunsParams, r *lockedRun, state run.State) {
	r.stateText = db.EncodeJSON(state)
	if r.unsaved.bytes() <= history.SmallValue {
		r.inputs = r.unsaved.inputs
		r.payload = r.unsaved.payload
		r.request = r.unsaved.request
	}
	db.Push(&rows.Ids, r.id)
	db.Push(&rows.RootIds, r.rootID)
	db.Push(&rows.OriginIds, r.meta.OriginID(r.id))
	db.Push(&rows.OrganizationIds, r.tenant.OrganizationID)
	db.Push(&rows.TenantIds, r.tenant.ID)
	db.Push(&rows.WorkflowIds, r.workflowID)
	db.Push(&rows.VersionIds, r.versionID)
	db.Push(&rows.Triggers, string(r.unsaved.trigger))
	db.Push(&rows.StartedBy, r.startedBy)
	db.Push(&rows.StartKeys, r.unsaved.startKey)
	db.Push(&rows.Lineages, db.EncodeJSON(r.meta))
	db.Push(&rows.Listed, r.meta.Inline == nil)
	db.Push(&rows.Inputs, string(r.unsaved.inputs))
	db.Push(&rows.Payloads, string(r.unsaved.payload))
	db.Push(&rows.Requests, string(r.unsaved.request))
	db.Push(&rows.Statuses, string(state.Status))
	db.Push(&rows.States, r.stateText)
}

func (w *writes) addOutcome(event RunEvent) {
	usage := event.State.Usage
	db.Push(&w.outcomes.TenantIds, event.Tenant.ID)
	db.Push(&w.outcomes.Hours, event.StartedAt.Truncate(time.Hour))
	db.Push(&w.outcomes.WorkflowIds, event.WorkflowID)
	db.Push(&w.outcomes.Statuses, string(event.State.Status))
	db.Push(&w.outcomes.Inputs, usage.Input)
	db.Push(&w.outcomes.Outputs, usage.Output)
	db.Push(&w.outcomes.NanoUsds, usage.NanoUSD)
	db.Push(&w.outcomes.Unpriced, usage.Unpriced)
}

func (w *writes) addVisit(r *lockedRun, v run.RecordVisit) {
	db.Push(&w.visits.RunIds, r.id)
	db.Push(&w.visits.Numbers, v.Number)
	db.Push(&w.visits.OrganizationIds, r.tenant.OrganizationID)
	db.Push(&w.visits.TenantIds, r.tenant.ID)
	db.Push(&w.visits.StepIds, v.Step)
	db.Push(&w.visits.Statuses, string(v.Status))
	db.Push(&w.visits.Attempts, v.Attempts)
	db.Push(&w.visits.Items, v.Items)
	db.Push(&w.visits.FailedItems, v.FailedItems)
	db.Push(&w.visits.StoredItems, db.EncodeJSONUnlessZero(v.Stored))
	db.Push(&w.visits.Causes, string(v.Cause))
	db.Push(&w.visits.Laps, v.Lap)
	db.Push(&w.visits.Keep, v.Keep)
	db.Push(&w.visits.Cleanup, v.Cleanup)
	db.Push(&w.visits.Outputs, string(v.Output))
	db.Push(&w.visits.Errors, v.Error)
	db.Push(&w.visits.Branches, v.Branch)
	db.Push(&w.visits.Reasons, v.Reason)
	db.Push(&w.visits.Usages, db.EncodeJSONUnlessZero(v.Usage))
	db.Push(&w.visits.StartedAt, v.Began)
}

func (w *writes) addItems(r *lockedRun, list run.StoreItems) {
	for i, item := range list.Items {
		earlier := ""
		if item.Earlier != nil {
			earlier = db.EncodeJSON(item.Earlier)
		}
		db.Push(&w.items.RunIds, r.id)
		db.Push(&w.items.Visits, list.Visit)
		db.Push(&w.items.Items, i+1)
		db.Push(&w.items.OrganizationIds, r.tenant.OrganizationID)
		db.Push(&w.items.TenantIds, r.tenant.ID)
		db.Push(&w.items.ItemValues, string(item.Value))
		db.Push(&w.items.Keys, item.Key)
		db.Push(&w.items.Earlier, earlier)
	}
}

func (w *writes) addPart(r *lockedRun, p run.RecordPart) {
	db.Push(&w.parts.RunIds, r.id)
	db.Push(&w.parts.Visits, p.Visit)
	db.Push(&w.parts.Items, p.Item)
	db.Push(&w.parts.Rounds, p.Round)
	db.Push(&w.parts.OrganizationIds, r.tenant.OrganizationID)
	db.Push(&w.parts.TenantIds, r.tenant.ID)
	db.Push(&w.parts.Statuses, string(p.Status))
	db.Push(&w.parts.Outputs, string(p.Output))
	db.Push(&w.parts.Errors, p.Error)
}

func (w *writes) addAttempt(r *lockedRun, a run.RecordAttempt) {
	db.Push(&w.attempts.RunIds, r.id)
	db.Push(&w.attempts.Visits, a.Visit)
	db.Push(&w.attempts.Items, a.Item)
	db.Push(&w.attempts.Rounds, a.Round)
	db.Push(&w.attempts.Numbers, a.Try)
	db.Push(&w.attempts.Stages, string(a.Stage))
	db.Push(&w.attempts.Rejected, a.Rejected)
	db.Push(&w.attempts.ChildIds, a.Child)
	db.Push(&w.attempts.OrganizationIds, r.tenant.OrganizationID)
	db.Push(&w.attempts.TenantIds, r.tenant.ID)
	db.Push(&w.attempts.Inputs, string(a.Input))
	db.Push(&w.attempts.Notes, strings.Join(a.Notes, "\n"))
	db.Push(&w.attempts.Logs, a.Log)
	db.Push(&w.attempts.Outputs, string(a.Output))
	db.Push(&w.attempts.Errors, a.Error)
	db.Push(&w.attempts.QueuedAt, a.Queued)
	db.Push(&w.attempts.StartedAt, a.Started)
}

func (w *writes) addEntry(r *lockedRun, e run.RecordEntry) {
	db.Push(&w.entries.RunIds, r.id)
	db.Push(&w.entries.Visits, e.Visit)
	db.Push(&w.entries.Items, e.Item)
	db.Push(&w.entries.Rounds, e.Round)
	db.Push(&w.entries.Numbers, e.Number)
	db.Push(&w.entries.OrganizationIds, r.tenant.OrganizationID)
	db.Push(&w.entries.TenantIds, r.tenant.ID)
	db.Push(&w.entries.Entries, db.EncodeJSON(e.Entry))
	db.Push(&w.entries.Texts, e.Entry.Text)
	db.Push(&w.entries.Natives, string(e.Entry.Native))
}

func (w *writes) openApproval(r *lockedRun, a run.OpenApproval) {
	db.Push(&w.openedApprovals.Ids, db.NewID())
	db.Push(&w.openedApprovals.OrganizationIds, r.tenant.OrganizationID)
	db.Push(&w.openedApprovals.TenantIds, r.tenant.ID)
	db.Push(&w.openedApprovals.RootIds, r.rootID)
	db.Push(&w.openedApprovals.Lineages, db.IDArray(append(slices.Clip(r.meta.Ancestors), r.id)))
	db.Push(&w.openedApprovals.RunIds, r.id)
	db.Push(&w.openedApprovals.Visits, a.Visit)
	db.Push(&w.openedApprovals.Tries, a.Try)
	db.Push(&w.openedApprovals.Items, a.Item)
	db.Push(&w.openedApprovals.Rounds, a.Round)
	db.Push(&w.openedApprovals.Keys, a.Key)
	db.Push(&w.openedApprovals.StepIds, a.Step)
	db.Push(&w.openedApprovals.Messages, a.Message)
	db.Push(&w.openedApprovals.Terms, db.EncodeJSON(a.Terms))
	db.Push(&w.openedApprovals.Audiences, db.EncodeJSON(r.meta.AudienceOf(a.Terms)))
	db.Push(&w.openedApprovals.ExpiresAt, a.Expires)
	w.signalApprovals(r)
}

func (w *writes) closeApproval(r *lockedRun, a run.CloseApproval) {
	db.Push(&w.closedApprovals.RunIds, r.id)
	db.Push(&w.closedApprovals.Visits, a.Visit)
	db.Push(&w.closedApprovals.Tries, a.Try)
	db.Push(&w.closedApprovals.Keys, a.Key)
	db.Push(&w.closedApprovals.Answers, db.EncodeJSONUnlessZero(a.Answer))
	w.signalApprovals(r)
}

// signalApprovals tells the pages that list approvals: Home, and those of the runs above this one.
func (w *writes) signalApprovals(r *lockedRun) {
	w.signal(live.RunsChanged(r.tenant.ID))
	for _, id := range r.meta.Ancestors {
		w.signal(live.RunChanged(id))
	}
}
