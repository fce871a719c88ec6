package draft

import (
	"slices"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// maxRefusedBytes bounds the text that a Refusal keeps.
const maxRefusedBytes = 1000

// Refusal is typed text that the document can't hold, such as a key that is there already.
// Its field goes on showing it, and the draft can't be saved, until it is corrected.
type Refusal struct {
	Control
	Text, Message string
}

// Problem returns the refusal as a check of the document reports it.
func (r Refusal) Problem(document *value.Object) problem.Problem {
	return problem.Problem{Path: r.path(document), Message: r.Message}
}

// withRefusal returns the draft with a refused text recorded, in place of any earlier one for that control.
func (s State) withRefusal(control Control, text string, reason error) State {
	refusal := Refusal{Control: control, Text: value.Shorten(text, maxRefusedBytes), Message: reason.Error()}
	s.Refused = filter(s.Refused, func(r Refusal) bool { return r.Control != control })
	s.Refused = append(s.Refused, refusal)
	return s
}

// showsRefusal reports whether the edit's field shows refused text in place of its value.
func (e *editor) showsRefusal() bool {
	return slices.ContainsFunc(e.state.Refused, func(r Refusal) bool { return r.Control == e.control() })
}

// pruneRefusals drops the refusals whose field the edit has corrected or removed.
func (e *editor) pruneRefusals() {
	edited := e.control()
	e.state.Refused = slices.DeleteFunc(e.state.Refused, func(r Refusal) bool {
		return r.Control == edited || r.isGone(e.document) || edited.removes(r.Control)
	})
}

// removes reports whether an edit from c takes the other control off its form.
func (c Control) removes(other Control) bool {
	if other.Within != c.Within || other.Step != c.Step {
		return false
	}
	isInside := strings.HasPrefix(other.Address, c.Address+".")
	switch c.Op {
	case Remove:
		return isInside || other.Address == c.Address
	case Retype:
		return isInside
	default:
		return false
	}
}
