package history

import (
	"github.com/google/uuid"
	"github.com/maypok86/otter/v2"

	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/db"
)

// recentBytes bounds the rows that are kept in memory.
const recentBytes = 24 << 20

// Recent collects those of a transaction's rows that the next steps are likely to read. Once the transaction has been
// committed, Remember keeps them, which spares those steps a query. None of them is ever updated, so none can be stale.
type Recent struct {
	rows []recentRow
}

// recentKey names a list of items by its visit, a round by its visit and part, a visit by its step,
// and a reply by its run alone.
type recentKey struct {
	run.VisitRef
	step string
}

type recentRow struct {
	key   recentKey
	bytes int
	// row is a []run.Item, the value.JSON of a round or a reply, or a db.LatestVisitsRow.
	row any
}

func newRecentCache() *otter.Cache[recentKey, recentRow] {
	const overhead = 300
	return otter.Must(&otter.Options[recentKey, recentRow]{
		MaximumWeight:    recentBytes,
		Weigher:          func(_ recentKey, r recentRow) uint32 { return uint32(overhead + r.bytes) },
		ExpiryCalculator: otter.ExpiryAccessing[recentKey, recentRow](valueCacheIdle),
	})
}

// Add notes the row that an effect of a run writes, if that is worth keeping.
func (r *Recent) Add(id uuid.UUID, def *workflow.Definition, effect run.Effect) {
	switch e := effect.(type) {
	case run.StoreItems:
		const itemOverhead = 100
		bytes := 0
		for _, item := range e.Items {
			bytes += len(item.Value) + itemOverhead*(1+len(item.Earlier))
		}
		r.add(recentKey{VisitRef: run.VisitRef{Run: id, Visit: e.Visit}}, bytes, e.Items)
	case run.RecordPart:
		if e.Round > 0 && e.Status == run.Completed && len(e.Output) <= SmallValue {
			r.add(recentKey{VisitRef: run.VisitRef{Run: id, Visit: e.Visit, Part: e.Part}}, len(e.Output), e.Output)
		}
	case run.RecordVisit:
		r.addVisit(id, def.Step(e.Step), e)
		if e.IsReply && len(e.Output) <= SmallValue {
			r.add(replyKey(id), len(e.Output), e.Output)
		}
	}
}

// addVisit leaves out a step on a cycle, whose latest visit changes.
func (r *Recent) addVisit(id uuid.UUID, s *workflow.Step, v run.RecordVisit) {
	if s == nil || s.OutputReads == nil || s.IsOnCycle() || len(v.Output) > SmallValue {
		return
	}
	r.add(stepKey(id, v.Step), len(v.Output)+len(v.Error), db.LatestVisitsRow{
		StepID:      v.Step,
		Number:      v.Number,
		Status:      string(v.Status),
		Error:       v.Error,
		FailedItems: v.FailedItems,
		StoredItems: db.EncodeJSONUnlessZero(v.Stored),
		Bytes:       len(v.Output),
		Output:      string(v.Output),
	})
}

func (r *Recent) add(key recentKey, bytes int, row any) {
	r.rows = append(r.rows, recentRow{key: key, bytes: bytes, row: row})
}

func stepKey(id uuid.UUID, stepID string) recentKey {
	return recentKey{VisitRef: run.VisitRef{Run: id}, step: stepID}
}

func replyKey(id uuid.UUID) recentKey { return recentKey{VisitRef: run.VisitRef{Run: id}} }

// Remember keeps the rows of a transaction that has been committed.
func (h *History) Remember(recent Recent) {
	for _, row := range recent.rows {
		h.recent.Set(row.key, row)
	}
}

func recall[T any](h *History, key recentKey) (T, bool) {
	remembered, _ := h.recent.GetIfPresent(key)
	row, found := remembered.row.(T)
	return row, found
}
