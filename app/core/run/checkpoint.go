package run

import "millrace/app/core/journal"

// Checkpointed adds to the journal of an attempt that goes on. After is how many
// entries its worker knows of, so that a repeat adds nothing.
type Checkpointed struct {
	Ref
	After   int
	Entries []journal.Entry
}

// Spent says what a child run of a visit has just paid for.
type Spent struct {
	Visit int
	Usage journal.Usage
}

func (e Checkpointed) apply(a *advance) bool {
	v, t := a.take(e.Ref, Attempting)
	if v == nil || t.Entries != e.After {
		return false
	}
	t.Repeats = 0 // A turn that gets further each time is not what crashes its server.
	v.put(a.record(v, t, e.Entries...))
	return true
}

func (a *advance) record(v *Visit, t Task, entries ...journal.Entry) Task {
	for _, entry := range entries {
		t.Entries++
		a.emit(RecordEntry{Visit: v.Number, Part: t.Part, Number: t.Entries, Entry: entry})
		a.spend(v, entry.Usage)
	}
	return t
}

func (a *advance) spend(v *Visit, usage journal.Usage) {
	if usage != (journal.Usage{}) {
		a.Usage, v.Usage = a.Usage.Plus(usage), v.Usage.Plus(usage)
		a.emit(ChargeParent{usage})
	}
}

func (e Spent) apply(a *advance) bool {
	for _, v := range a.Open {
		if v.Number == e.Visit {
			a.spend(a.own(v), e.Usage)
			return true
		}
	}
	return false
}

// Yielded is the outcome of work that stopped at a checkpoint, because its visit was halted.
type Yielded struct{}

func (Yielded) settle(a *advance, v *Visit, t Task) {
	if v.Halted {
		a.abandon(v, t)
	} else {
		a.dispatch(v, t)
	}
}
