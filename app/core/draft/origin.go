package draft

import "slices"

// Origin says which step of the base, and of the draft's latest test, a step of the draft is. A step has one only
// if it was added or renamed on the canvas. Other steps have to be recognised by their ids and their contents.
type Origin struct {
	Control
	// InBase and InTest are the ids that the step has there. Each is empty if the step was added later.
	InBase string `json:"inBase"`
	InTest string `json:"inTest"`
}

// OriginsIn returns the origins of the steps of one workflow, by their present ids.
func (s State) OriginsIn(within []string) map[string]Origin {
	origins := map[string]Origin{}
	for _, o := range s.Origins {
		if o.Within == joinWithin(within) {
			origins[o.Step] = o
		}
	}
	return origins
}

// Tested returns the draft as it is once a test has begun. That test knows each step by its present id.
func (s State) Tested() State {
	s.Origins = slices.Clone(s.Origins)
	for i, o := range s.Origins {
		s.Origins[i].InTest = o.Step
	}
	return s
}

// recordOrigin records the id that a step had until now, unless the step already has an origin.
func (e *editor) recordOrigin(id, earlierID string) {
	at := Control{Within: joinWithin(e.edit.Within), Step: id}
	if !slices.ContainsFunc(e.state.Origins, func(o Origin) bool { return o.Control == at }) {
		e.state.Origins = append(e.state.Origins, Origin{Control: at, InBase: earlierID, InTest: earlierID})
	}
}

// updateOrigins records the steps that the edit has added, and drops those that it has deleted.
func (e *editor) updateOrigins() {
	for _, id := range e.result.Select {
		e.recordOrigin(id, "")
	}
	if e.edit.Op == DeleteSteps || e.edit.Op == Inline {
		e.state.Origins = slices.DeleteFunc(e.state.Origins, func(o Origin) bool { return o.isGone(e.document) })
	}
}
