package draft

import (
	"slices"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Refusal is typed text that the document can't hold, such as a key that is there already.
// Its field goes on showing it, and the draft can't be saved, until it is corrected.
type Refusal struct {
	Control
	Text, Message string
}

// Control is the field that an edit comes from.
type Control struct {
	Within, Step, Address string
	Op                    Op
}

func (e *editor) control() Control {
	return Control{Within: strings.Join(e.Within, "/"), Step: strings.Join(e.Steps, " "), Address: strings.Join(e.keys, "."), Op: e.Op}
}

// holdsRefusal reports whether the edit's field shows refused text in place of its value.
func (e *editor) holdsRefusal() bool {
	return slices.ContainsFunc(e.Refused, func(r Refusal) bool { return r.Control == e.control() })
}

// followRename keeps the control with its step, or with the inline workflow that a step holds.
func (c *Control) followRename(within []string, from, to string) {
	if c.Within == strings.Join(within, "/") && c.Step == from {
		c.Step = to
	}
	c.Within = renamedWithin(c.Within, within, from, to)
}

// refusing is the state before the edit, with its text kept aside.
func (e *editor) refusing(before State, err error) State {
	before.Refused = slices.DeleteFunc(slices.Clone(before.Refused), func(r Refusal) bool { return r.Control == e.control() })
	before.Refused = append(before.Refused, Refusal{e.control(), value.Shorten(e.Text, 1000), err.Error()})
	return before
}

// forgetRefusals drops those whose field the edit has corrected or removed.
func (e *editor) forgetRefusals() {
	own := e.control()
	e.Refused = slices.DeleteFunc(e.Refused, func(r Refusal) bool {
		sameForm := r.Within == own.Within && r.Step == own.Step
		below := strings.HasPrefix(r.Address, own.Address+".")
		replaced := e.Op == Remove && (below || r.Address == own.Address) || e.Op == Retype && below
		return r.Control == own || r.path(e.document) == nil || sameForm && replaced
	})
}

// path leads to the step or the setting that has the field; nil if that is gone.
func (c Control) path(document *value.Object) problem.Path {
	path, spec := problem.Path{"spec"}, document.Object("spec")
	enter := func(id string) *value.Object {
		steps, at := stepsOf(spec)
		path = path.Key(at...).Index(slices.Index(steps, stepIn(spec, id)))
		return stepIn(spec, id)
	}
	for id := range strings.FieldsFuncSeq(c.Within, func(r rune) bool { return r == '/' }) {
		if spec = inlineOf(enter(id)); spec == nil {
			return nil
		}
		path = path.Key(workflow.Subworkflow.Name, "inline")
	}
	switch keys := strings.Split(c.Address, "."); {
	case c.Step == "" && keys[0] == "spec":
		return path.Key(keys[1:min(len(keys), 2)]...)
	case c.Step == "":
		return problem.Path(keys)
	case enter(c.Step) == nil:
		return nil
	default:
		return path
	}
}

// Problem is how a check reports the refusal.
func (r Refusal) Problem(document *value.Object) problem.Problem {
	return problem.Problem{Path: r.path(document), Message: r.Message}
}
