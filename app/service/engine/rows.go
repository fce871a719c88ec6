package engine

import (
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"millrace/app/core/run"
	"millrace/app/service/live"
	"millrace/db"
)

// Each of these adds one row to a statement that takes its rows as columns.

// arrayOf is a list as one value of a column, since unnest would flatten a list of lists.
func arrayOf(ids uuid.UUIDs) string { return "{" + strings.Join(ids.Strings(), ",") + "}" }

func (w *writes) addRun(r *lockedRun) {
	if r.fresh != nil {
		r.fresh.appendTo(&w.children, r, r.state)
	}
	if !r.changed || r.fresh != nil && !r.state.Status.Ended() {
		return
	}
	r.written, r.revision = encode(r.state), r.revision+1
	push(&w.runs.Ids, r.id)
	push(&w.runs.Statuses, string(r.state.Status))
	push(&w.runs.States, r.written)
	push(&w.runs.Results, string(r.finish.Result))
	push(&w.runs.ResultVisits, r.finish.Visit)
	push(&w.runs.Ended, r.state.Status.Ended())
}

func (w *writes) addOutcome(r *lockedRun, state run.State) {
	push(&w.outcomes.TenantIds, r.tenantID)
	push(&w.outcomes.Hours, r.startedAt.Truncate(time.Hour))
	push(&w.outcomes.WorkflowIds, r.workflowID)
	push(&w.outcomes.Statuses, string(state.Status))
	push(&w.outcomes.Inputs, state.Usage.Input)
	push(&w.outcomes.Outputs, state.Usage.Output)
	push(&w.outcomes.NanoUsds, state.Usage.NanoUSD)
	push(&w.outcomes.Unpriced, state.Usage.Unpriced)
}

func (w *writes) addVisit(r *lockedRun, v run.RecordVisit) {
	push(&w.visits.RunIds, r.id)
	push(&w.visits.Numbers, v.Number)
	push(&w.visits.OrganizationIds, r.organizationID)
	push(&w.visits.TenantIds, r.tenantID)
	push(&w.visits.StepIds, v.Step)
	push(&w.visits.Statuses, string(v.Status))
	push(&w.visits.Attempts, v.Attempts)
	push(&w.visits.Items, v.Items)
	push(&w.visits.FailedItems, v.FailedItems)
	push(&w.visits.StoredItems, encodeUnlessZero(v.Stored))
	push(&w.visits.Causes, string(v.Cause))
	push(&w.visits.Laps, v.Lap)
	push(&w.visits.Keep, v.Keep)
	push(&w.visits.Cleanup, v.Cleanup)
	push(&w.visits.Outputs, string(v.Output))
	push(&w.visits.Errors, v.Error)
	push(&w.visits.Branches, v.Branch)
	push(&w.visits.Reasons, v.Reason)
	push(&w.visits.Usages, encodeUnlessZero(v.Usage))
	push(&w.visits.StartedAt, v.Began)
}

func (w *writes) addItems(r *lockedRun, list run.StoreItems) {
	for i, item := range list.Items {
		earlier := ""
		if item.Earlier != nil {
			earlier = encode(item.Earlier)
		}
		push(&w.items.RunIds, r.id)
		push(&w.items.Visits, list.Visit)
		push(&w.items.Items, i+1)
		push(&w.items.OrganizationIds, r.organizationID)
		push(&w.items.TenantIds, r.tenantID)
		push(&w.items.ItemValues, string(item.Value))
		push(&w.items.Keys, item.Key)
		push(&w.items.Earlier, earlier)
	}
}

func (w *writes) addPart(r *lockedRun, p run.RecordPart) {
	push(&w.parts.RunIds, r.id)
	push(&w.parts.Visits, p.Visit)
	push(&w.parts.Items, p.Item)
	push(&w.parts.Rounds, p.Round)
	push(&w.parts.OrganizationIds, r.organizationID)
	push(&w.parts.TenantIds, r.tenantID)
	push(&w.parts.Statuses, string(p.Status))
	push(&w.parts.Outputs, string(p.Output))
	push(&w.parts.Errors, p.Error)
}

func (w *writes) addAttempt(r *lockedRun, a run.RecordAttempt) {
	push(&w.attempts.RunIds, r.id)
	push(&w.attempts.Visits, a.Visit)
	push(&w.attempts.Items, a.Item)
	push(&w.attempts.Rounds, a.Round)
	push(&w.attempts.Numbers, a.Try)
	push(&w.attempts.Stages, string(a.Stage))
	push(&w.attempts.Rejected, a.Rejected)
	push(&w.attempts.ChildIds, a.Child)
	push(&w.attempts.OrganizationIds, r.organizationID)
	push(&w.attempts.TenantIds, r.tenantID)
	push(&w.attempts.Inputs, string(a.Input))
	push(&w.attempts.Notes, strings.Join(a.Notes, "\n"))
	push(&w.attempts.Logs, a.Log)
	push(&w.attempts.Outputs, string(a.Output))
	push(&w.attempts.Errors, a.Error)
	push(&w.attempts.QueuedAt, a.Queued)
	push(&w.attempts.StartedAt, a.Started)
}

func (w *writes) addEntry(r *lockedRun, e run.RecordEntry) {
	push(&w.entries.RunIds, r.id)
	push(&w.entries.Visits, e.Visit)
	push(&w.entries.Items, e.Item)
	push(&w.entries.Rounds, e.Round)
	push(&w.entries.Numbers, e.Number)
	push(&w.entries.OrganizationIds, r.organizationID)
	push(&w.entries.TenantIds, r.tenantID)
	push(&w.entries.Entries, encode(e.Entry))
	push(&w.entries.Texts, e.Entry.Text)
	push(&w.entries.Natives, string(e.Entry.Native))
}

func (w *writes) openApproval(r *lockedRun, a run.OpenApproval) {
	push(&w.opened.Ids, db.NewID())
	push(&w.opened.OrganizationIds, r.organizationID)
	push(&w.opened.TenantIds, r.tenantID)
	push(&w.opened.RootIds, r.rootID)
	push(&w.opened.Lineages, arrayOf(append(slices.Clip(r.lineage.Ancestors), r.id)))
	push(&w.opened.RunIds, r.id)
	push(&w.opened.Visits, a.Visit)
	push(&w.opened.Tries, a.Try)
	push(&w.opened.Items, a.Item)
	push(&w.opened.Rounds, a.Round)
	push(&w.opened.Keys, a.Key)
	push(&w.opened.StepIds, a.Step)
	push(&w.opened.Messages, a.Message)
	push(&w.opened.Terms, encode(a.Terms))
	push(&w.opened.Audiences, encode(audienceOf(r.lineage, a.Terms)))
	push(&w.opened.ExpiresAt, a.Expires)
	w.approvalsChanged(r)
}

func (w *writes) closeApproval(r *lockedRun, a run.CloseApproval) {
	push(&w.closed.RunIds, r.id)
	push(&w.closed.Visits, a.Visit)
	push(&w.closed.Tries, a.Try)
	push(&w.closed.Keys, a.Key)
	push(&w.closed.Answers, encodeUnlessZero(a.Answer))
	w.approvalsChanged(r)
}

func (w *writes) approvalsChanged(r *lockedRun) {
	push(&w.topics, live.RunsChanged(r.tenantID))
	for _, id := range r.lineage.Ancestors {
		push(&w.topics, live.RunChanged(id))
	}
}
