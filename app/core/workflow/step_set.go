package workflow

import (
	"iter"
	"math/bits"
)

// StepSet is a set of one definition's steps, a bit for each. Asking whether any
// of a run's steps can reach another is then a few dozen word operations at most.
type StepSet []uint64

// NewSet returns an empty set.
func (d *Definition) NewSet() StepSet { return make(StepSet, (len(d.Steps)+63)/64) }

// Add adds a step to the set.
func (set StepSet) Add(s *Step) { set[s.Index/64] |= 1 << (s.Index % 64) }

// Remove removes a step from the set.
func (set StepSet) Remove(s *Step) { set[s.Index/64] &^= 1 << (s.Index % 64) }

// Has reports whether a step is in the set.
func (set StepSet) Has(s *Step) bool { return set[s.Index/64]&(1<<(s.Index%64)) != 0 }

// IsEmpty reports whether the set has no step.
func (set StepSet) IsEmpty() bool { return !set.Intersects(set) }

// HasAll reports whether every step of another set is in this one.
func (set StepSet) HasAll(other StepSet) bool {
	for i, word := range other {
		if word&^set[i] != 0 {
			return false
		}
	}
	return true
}

// AddAll adds the steps of another set.
func (set StepSet) AddAll(other StepSet) {
	for i, word := range other {
		set[i] |= word
	}
}

// RemoveAll removes the steps of another set.
func (set StepSet) RemoveAll(other StepSet) {
	for i, word := range other {
		set[i] &^= word
	}
}

// Intersect removes the steps that are not in the other set.
func (set StepSet) Intersect(other StepSet) {
	for i, word := range other {
		set[i] &= word
	}
}

// Intersects reports whether the sets share a step.
func (set StepSet) Intersects(other StepSet) bool {
	for i, word := range other {
		if set[i]&word != 0 {
			return true
		}
	}
	return false
}

// In yields the steps of a set, in declared order.
func (d *Definition) In(set StepSet) iter.Seq[*Step] {
	return func(yield func(*Step) bool) {
		for i, word := range set {
			for ; word != 0; word &= word - 1 {
				if !yield(d.Steps[i*64+bits.TrailingZeros64(word)]) {
					return
				}
			}
		}
	}
}
