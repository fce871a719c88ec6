package engine

import (
	"context"
	"fmt"
	"slices"

	"millrace/app/core/run"
	"millrace/app/core/template"
	"millrace/app/core/value"
	"millrace/db"
)

// The outputs of a foreach's items may add up to more than one value can hold. The visit then
// has no output of its own, and points at the rows of its items, which templates read one at a time.

// OversizedOutputNote stands where such a visit's output would be shown.
var OversizedOutputNote = fmt.Sprintf(
	"The output is left out, because the items' outputs together are larger than %d MiB. Each item has its own.", value.MaxBytes>>20)

var oversizedResultNote = fmt.Sprintf(
	"The result is left out, because the outputs of the last step's items together are larger than %d MiB. "+
		"Each item has its own. Give the workflow a result to choose what a run returns.", value.MaxBytes>>20)

// gather makes the output of a foreach whose items have all ended.
func (j *job) gather(ctx context.Context) (run.Outcome, error) {
	if j.visit.Bytes >= value.MaxBytes {
		return run.Done{Stored: &run.StoredItems{Run: j.RunID, Visit: j.Visit, Count: j.visit.Items}}, nil
	}
	list, err := j.reads.GatherItems(ctx, db.GatherItemsParams{TenantID: j.row.TenantID, RunID: j.RunID, Visit: j.Visit})
	if err != nil {
		return nil, fmt.Errorf("gather the items' outputs: %w", err)
	}
	return run.Done{Output: value.JSON(list)}, nil
}

func (e *Engine) storedList(ctx context.Context, tenantID int64, stepID string, items run.StoredItems) *template.StoredList {
	readItem := func(index int) (any, error) {
		params := db.GetPartParams{TenantID: tenantID, RunID: items.Run, Visit: items.Visit, Item: index + 1}
		part, err := patiently(ctx, func() (db.GetPartRow, error) { return e.reads.GetPart(ctx, params) })
		if err != nil {
			return nil, fmt.Errorf("read item %d of the step %q: %w", index, stepID, err)
		}
		return value.JSON(part.Output).Value()
	}
	tooLarge := fmt.Errorf(
		"the outputs of the step %q are together larger than the limit of %d MiB, so they can't be read as one list; "+
			"read one item, as in steps.%[1]s.output.0, or steps.%[1]s.output.length, or have each item give less",
		stepID, value.MaxBytes>>20)
	return &template.StoredList{Len: items.Count, Item: readItem, TooLarge: tooLarge}
}

// sealedInItems lists the sensitive values among stored items, for a later step to mask.
func (e *Engine) sealedInItems(ctx context.Context, tenantID int64, items run.StoredItems) ([]any, error) {
	read := func(ctx context.Context) (string, error) {
		texts, err := e.reads.SealedInItems(ctx, db.SealedInItemsParams{TenantID: tenantID, RunID: items.Run, Visit: items.Visit})
		return string(value.Encode(value.List(texts))), err
	}
	sealed, err := e.cached(ctx, valueKey{run: items.Run, kind: "sealed", number: items.Visit}, read, value.JSON.Value)
	list, _ := sealed.([]any)
	return list, err
}

var childLeftOut = fmt.Sprintf(
	"the child run has completed, but a list of its outputs that this workflow reads is larger than the limit of %d MiB; "+
		"give the child a smaller result, and read that", value.MaxBytes>>20)

// readsLeftOut reports whether a template reads what the output of a subworkflow step has to leave out. It would read as empty.
func (j *job) readsLeftOut(child *Run) bool {
	var leftOut [][]string
	if child.ResultNote != "" {
		leftOut = append(leftOut, []string{"result"})
	}
	for _, v := range child.Visits {
		if v.Oversized {
			leftOut = append(leftOut, []string{"outputs", v.Step})
		}
	}
	for _, read := range j.step.OutputReads {
		if j.step.Foreach != nil && len(read) > 0 {
			if read[0] == "length" {
				continue
			}
			read = read[1:]
		}
		for _, path := range leftOut {
			shared := min(len(read), len(path))
			// The whole output is mostly read for its result, which may be there.
			if slices.Equal(read[:shared], path[:shared]) && (shared > 0 || child.ResultNote != "") {
				return true
			}
		}
	}
	return false
}
