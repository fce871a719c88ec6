package run

import "millrace/app/core/journal"

func (e Checkpointed) apply(a *advance) bool {
	v, t := a.findForUpdate(e.Ref, Attempting)
	if v == nil || t.Entries != e.After {
		return false
	}
	t.Repeats = 0 // A turn that gets further each time is not what crashes its server.
	t = a.recordEntries(v, t, e.Entries...)
	v.putTask(t)
	return true
}

// recordEntries adds to a task's journal, and returns the task with its new count of entries.
func (a *advance) recordEntries(v *Visit, t Task, entries ...journal.Entry) Task {
	for _, entry := range entries {
		t.Entries++
		a.emit(RecordEntry{Visit: v.Number, Part: t.Part, Number: t.Entries, Entry: entry})
		a.addUsage(v, entry.Usage)
	}
	return t
}

// addUsage charges the visit, the run and the runs above it.
func (a *advance) addUsage(v *Visit, usage journal.Usage) {
	if usage == (journal.Usage{}) {
		return
	}
	a.Usage = a.Usage.Plus(usage)
	v.Usage = v.Usage.Plus(usage)
	a.emit(ChargeParent{Usage: usage})
}

func (e Spent) apply(a *advance) bool {
	for _, v := range a.Open {
		if v.Number == e.Visit {
			a.addUsage(a.copyVisit(v), e.Usage)
			return true
		}
	}
	return false
}
