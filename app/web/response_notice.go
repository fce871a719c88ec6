package web

import (
	"encoding/json"
	"slices"

	"millrace/app/service/catalog"
	"millrace/views"
)

// These sentences are appended to a notice, and say what a saved version waits for before it runs.
const (
	awaitsReviewNote    = " It runs once an admin has approved it."
	awaitsPromotionNote = " It runs once it has been promoted to prod."
)

// leaveNotice stores a notice in the session, for the next page to show. It does nothing for nil.
func (q *request) leaveNotice(notice *views.Notice) error {
	if notice == nil {
		return nil
	}
	if o := outcomeOf(q.ctx); o != nil {
		o.Notice = notice
	}
	return q.putInSession(noticeKey, notice)
}

// takeNotice removes and returns the notice that the last action left in the session, or nil.
func (q *request) takeNotice() *views.Notice {
	var notice *views.Notice
	_ = json.Unmarshal(q.Sessions.PopBytes(q.ctx, noticeKey), &notice) // Usually there is none.
	if q.Sessions.PopBool(q.ctx, unsentFormKey) {
		text := "Your session had ended, so nothing was done. Look the form over, and send it again."
		return &views.Notice{Tone: views.Warning, Text: text}
	}
	return notice
}

func successNotice(text string) *views.Notice {
	return &views.Notice{Tone: views.Good, Text: text}
}

// savedNotice confirms a save with text, and adds what the new versions wait for and their warnings.
func savedNotice(text string, saved catalog.Saved) *views.Notice {
	if slices.ContainsFunc(saved.Entries, func(e catalog.Entry) bool { return e.Review == catalog.Pending }) {
		text += awaitsReviewNote
	}
	if slices.ContainsFunc(saved.Entries, catalog.Entry.AwaitsPromotion) {
		text += awaitsPromotionNote
	}
	if len(saved.Warnings) == 0 {
		return successNotice(text)
	}
	text += " Check " + views.Count(len(saved.Warnings), "warning") + ":"
	return &views.Notice{Tone: views.Warning, Text: text, Problems: saved.Warnings}
}
