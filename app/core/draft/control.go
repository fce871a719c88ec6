package draft

import (
	"slices"
	"strings"

	"millrace/app/core/problem"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Control identifies the input on a page that an edit comes from. It is stored under its fields' names.
type Control struct {
	// Within, Step and Address are those of the Edit. The ids in Within are joined by slashes.
	Within, Step, Address string
	Op                    Op
}

func (e *editor) control() Control {
	return Control{
		Within:  joinWithin(e.edit.Within),
		Step:    strings.Join(e.edit.Steps, " "),
		Address: strings.Join(e.keys, "."),
		Op:      e.edit.Op,
	}
}

// followRename updates the control if its step, or a step that holds its inline workflow, is the renamed one.
func (c *Control) followRename(within []string, from, to string) {
	if c.Within == joinWithin(within) && c.Step == from {
		c.Step = to
	}
	c.Within = renameInWithin(c.Within, within, from, to)
}

// isGone reports whether the document no longer has the control's step or inline workflow.
func (c Control) isGone(document *value.Object) bool { return c.path(document) == nil }

// path returns the path to the step or the setting that has the control, or nil if that is gone.
func (c Control) path(document *value.Object) problem.Path {
	path := problem.Path{"spec"}
	spec := document.Object("spec")
	for id := range strings.FieldsFuncSeq(c.Within, func(r rune) bool { return r == '/' }) {
		inline := inlineOf(findStep(spec, id))
		if inline == nil {
			return nil
		}
		path = path.Key(pathToStep(spec, id)...).Key(workflow.Subworkflow.Name, "inline")
		spec = inline
	}
	keys := strings.Split(c.Address, ".")
	switch {
	case c.Step == "" && keys[0] == "spec":
		return path.Key(keys[1:min(len(keys), 2)]...)
	case c.Step == "":
		return problem.Path(keys)
	case findStep(spec, c.Step) == nil:
		return nil
	default:
		return path.Key(pathToStep(spec, c.Step)...)
	}
}

// pathToStep returns the path from a spec to a step that it has.
func pathToStep(spec *value.Object, id string) problem.Path {
	steps, path := stepsOf(spec)
	return path.Index(slices.Index(steps, findStep(spec, id)))
}
