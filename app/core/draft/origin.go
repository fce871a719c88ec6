package draft

import (
	"slices"
	"strings"
)

// Origin says which step of the base, and of the draft's latest test, a step of the draft is. A step has one only
// if it was added or renamed on the canvas. Other steps have to be recognised by their ids and their likeness.
type Origin struct {
	Control
	// InBase and InTest are the step's ids there; "" if it is newer.
	InBase string `json:"inBase"`
	InTest string `json:"inTest"`
}

// OriginsIn lists the origins of the steps of one workflow, by their present ids.
func (s State) OriginsIn(within []string) map[string]Origin {
	origins := map[string]Origin{}
	for _, o := range s.Origins {
		if o.Within == strings.Join(within, "/") {
			origins[o.Step] = o
		}
	}
	return origins
}

// Tested is the draft once a test has begun, which knows each step by its present id.
func (s State) Tested() State {
	s.Origins = slices.Clone(s.Origins)
	for i, o := range s.Origins {
		s.Origins[i].InTest = o.Step
	}
	return s
}

// noteOrigin records what a step was called until now, unless that is known already.
func (e *editor) noteOrigin(id, earlier string) {
	at := Control{Within: strings.Join(e.Within, "/"), Step: id}
	if !slices.ContainsFunc(e.Origins, func(o Origin) bool { return o.Control == at }) {
		e.Origins = append(e.Origins, Origin{Control: at, InBase: earlier, InTest: earlier})
	}
}

// updateOrigins records the steps that the edit has added, and forgets those that it has deleted.
func (e *editor) updateOrigins() {
	for _, id := range e.Select {
		e.noteOrigin(id, "")
	}
	if e.Op == DeleteSteps || e.Op == Inline {
		e.Origins = slices.DeleteFunc(e.Origins, func(o Origin) bool { return o.path(e.document) == nil })
	}
}
