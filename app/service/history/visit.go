package history

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"

	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/journal"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/db"
)

// Visit is one pass through a step, ended or not.
type Visit struct {
	Number     int
	Step       string
	Status     run.Status
	Attempts   int
	Error      string
	StartedAt  time.Time
	FinishedAt *time.Time
	// Output is set on a step's latest ended visit.
	Output value.JSON
	// UnreadBytes is the size of an Output that has been left unread. See Detail.LeaveLarge.
	UnreadBytes int
	// Oversized is set for a foreach whose outputs are too large to be one value. It has no Output.
	Oversized bool
	// Branch is the way that a step which branches went.
	Branch string
	// Reason says why the visit waits, or why it didn't run or finish.
	Reason string
	Cause  run.Cause
	// Until is when a wait ends.
	Until time.Time
	// Items is the length of a foreach's list.
	Items, FailedItems int
	// ItemsEnded and Round say how far an open visit has got.
	ItemsEnded, Round int
	Usage             journal.Usage

	// These two are set in a run that was read with its Progress.

	// Decision is that of an approval that has ended.
	Decision *Decision
	// Spans divides the visit's time. The last of an open visit has no end yet.
	Spans []Span
}

// OversizedOutputNote stands where the output of an Oversized visit would be shown.
var OversizedOutputNote = fmt.Sprintf(
	"The output is left out, because the items' outputs together are larger than %d MiB. Each item has its own.",
	value.MaxBytes>>20)

var waitReasons = map[run.Phase]string{
	run.BackingOff: "waiting to try again",
	run.Pausing:    "waiting for its next round",
	run.Sleeping:   "waiting for its timer",
	run.Asking:     "waiting for a decision",
	run.Calling:    "waiting for a child run",
}

// waitReason says what a task waits for. It is empty for one that is running.
func waitReason(task run.Task) string {
	switch {
	case task.Phase == run.InLine && task.Throttle.Paused:
		return fmt.Sprintf("waiting for the rate limit of the credential %q, which a 429 has paused", task.Throttle.Credential)
	case task.Phase == run.InLine:
		return fmt.Sprintf("waiting for the rate limit of the credential %q", task.Throttle.Credential)
	case task.AwaitsCallback():
		return "waiting for a callback"
	default:
		return waitReasons[task.Phase]
	}
}

// visits takes the open visits from the state, and the ended ones from their rows.
// A visit that has ended since the state was read is shown as open, so that the two agree.
func (h *History) visits(
	ctx context.Context, tenant access.Tenant, id uuid.UUID, state run.State, detail Detail,
) ([]Visit, error) {
	first, last := detail.visitRange(state.Visits)
	params := db.ListVisitsParams{
		TenantID: tenant.ID,
		RunID:    id,
		First:    first,
		Last:     last,
		Open:     []int{},
		WithData: detail.Outputs,
		Most:     inlineOutput(state.Visits),
	}
	visits := make([]Visit, 0, max(last-first+1, 0))
	for _, v := range state.Open {
		if v.Number >= first && v.Number <= last {
			params.Open = append(params.Open, v.Number)
			visits = append(visits, openVisit(v))
		}
	}
	if len(visits) >= last-first+1 {
		return visits, nil
	}
	rows, err := h.queries.ListVisits(ctx, params)
	if err != nil {
		return nil, fmt.Errorf("read the visits of run %s: %w", id, err)
	}
	for _, row := range rows {
		visit, err := endedVisit(row)
		if err != nil {
			return nil, fmt.Errorf("decode visit %d of run %s: %w", row.Number, id, err)
		}
		visits = append(visits, visit)
	}
	slices.SortFunc(visits, func(a, b Visit) int { return a.Number - b.Number })
	return visits, nil
}

// visitRange returns the numbers of the first and the last visit to read, of a run that has made so many.
func (d Detail) visitRange(made int) (first, last int) {
	if d.Visits <= 0 {
		return 1, made
	}
	last = made
	if d.UpTo > 0 {
		last = min(d.UpTo, made)
	}
	return max(last-d.Visits+1, 1), last
}

func openVisit(v *run.Visit) Visit {
	visit := Visit{
		Number:      v.Number,
		Step:        v.Step,
		Status:      v.Status(),
		Attempts:    v.Attempts,
		Error:       v.Failure,
		StartedAt:   v.Began,
		Items:       v.Items,
		FailedItems: v.Failures,
		Usage:       v.Usage,
	}
	task := v.Tasks[0]
	if visit.Status == run.Waiting {
		visit.Reason = waitReason(task)
	}
	// Items take their turns all the time, so the reason would flicker if it were given only while none is running.
	if i := slices.IndexFunc(v.Tasks, func(t run.Task) bool { return t.Phase == run.InLine }); i >= 0 {
		visit.Reason = waitReason(v.Tasks[i])
	}
	if task.Item > 0 {
		visit.ItemsEnded = v.Begun - len(v.Tasks)
		return visit
	}
	// The task is about the visit as a whole, so any items have all ended.
	visit.Error = task.Error
	visit.Until = task.Until
	visit.Round = task.Round
	visit.ItemsEnded = v.Items
	return visit
}

func endedVisit(row db.ListVisitsRow) (Visit, error) {
	visit := Visit{
		Number:      row.Number,
		Step:        row.StepID,
		Status:      run.Status(row.Status),
		Attempts:    row.Attempts,
		Error:       row.Error,
		StartedAt:   row.StartedAt,
		FinishedAt:  &row.FinishedAt,
		Output:      secret.Hide(value.JSON(row.Output)),
		UnreadBytes: row.UnreadBytes,
		Oversized:   row.Oversized,
		Branch:      row.Branch,
		Reason:      row.Reason,
		Cause:       run.Cause(row.Cause),
		Items:       row.Items,
		FailedItems: row.FailedItems,
	}
	err := db.DecodeJSON(row.Usage, &visit.Usage)
	return visit, err
}

// VisitsWithMissingPaths lists the numbers of the visits in which a template took a missing path as empty.
func (h *History) VisitsWithMissingPaths(ctx context.Context, tenant access.Tenant, id uuid.UUID) ([]int, error) {
	numbers, err := h.queries.VisitsWithNotes(ctx, db.VisitsWithNotesParams{TenantID: tenant.ID, RunID: id})
	if err != nil {
		return nil, fmt.Errorf("look for notes in run %s: %w", id, err)
	}
	return numbers, nil
}

// maxPartNumber is more items or rounds than a visit can have. It keeps a number from an address within its column.
const maxPartNumber = 1_000_000

// openTasks checks that a visit exists, and returns its tasks. A visit that has ended has none.
func (h *History) openTasks(ctx context.Context, tenant access.Tenant, at run.VisitRef) ([]run.Task, error) {
	_, state, err := h.summaryAndState(ctx, tenant, at.Run)
	if err != nil {
		return nil, err
	}
	if at.Visit < 0 || at.Visit > state.Visits {
		return nil, problem.New(problem.NotFound, "The run has no visit %d; it has made %d.", at.Visit, state.Visits)
	}
	if min(at.Item, at.Round) < 0 || max(at.Item, at.Round) > maxPartNumber {
		return nil, problem.New(problem.NotFound, "The visit has no such item or round.")
	}
	for _, v := range state.Open {
		if v.Number == at.Visit {
			return v.Tasks, nil
		}
	}
	return nil, nil
}
