package engine

import (
	"context"
	"fmt"

	"millrace/app/core/file"
	"millrace/app/core/run"
	"millrace/db"
)

// A run keeps each file that its data mentions, from the transaction that stores that data until the run is deleted.

// useFiles has a run keep the files in a text.
func (w *writes) useFiles(r *lockedRun, text string) {
	for _, id := range file.IDsIn(text) {
		db.Push(&w.fileUses.FileIds, id)
		db.Push(&w.fileUses.RunIds, r.id)
		db.Push(&w.fileUses.TenantIds, r.tenant.ID)
	}
}

func (w *writes) useStartFiles(r *lockedRun) {
	w.useFiles(r, string(r.unsaved.inputs))
	w.useFiles(r, string(r.unsaved.payload))
}

func (w *writes) useEffectFiles(r *lockedRun, effect run.Effect) {
	switch e := effect.(type) {
	case run.RecordVisit:
		w.useFiles(r, string(e.Output))
	case run.RecordPart:
		w.useFiles(r, string(e.Output))
	case run.RecordAttempt:
		w.useFiles(r, string(e.Input))
		w.useFiles(r, string(e.Output))
	case run.RecordEntry:
		w.useFiles(r, db.EncodeJSON(e.Entry))
		w.useFiles(r, e.Entry.Text)
	case run.CloseApproval:
		w.useFiles(r, db.EncodeJSONUnlessZero(e.Answer))
	case run.Finish:
		w.useFiles(r, string(e.Result))
	}
}

// writeState replaces a workflow's saved state, which keeps the files that it mentions.
func writeState(ctx context.Context, q *db.Queries, state db.WriteStateParams) error {
	if err := q.WriteState(ctx, state); err != nil {
		return fmt.Errorf("write the saved state: %w", err)
	}
	ids := append([]string{}, file.IDsIn(state.Data)...) // A nil slice would be sent as NULL.
	uses := db.UseFilesInStateParams{TenantID: state.TenantID, WorkflowID: state.WorkflowID, FileIds: ids}
	if err := q.UseFilesInState(ctx, uses); err != nil {
		return fmt.Errorf("keep the saved state's files: %w", err)
	}
	return nil
}
