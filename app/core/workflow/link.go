package workflow

import (
	"cmp"
	"slices"
	"strings"

	"millrace/app/core/field"
)

// Exit is a way out of a step as it is drawn. Routes, needs and elses all leave by one.
type Exit string

// The exits, besides one for each case of a switch.
const (
	Success = Exit(Next)
	Yes     = Exit(IfTrue)
	No      = Exit(IfFalse)
	Failure = Exit(OnError)
	// AnyBranch is a need on a gate that doesn't care which way it went.
	AnyBranch Exit = "any"
	// Skipped leads to the step's else.
	Skipped Exit = "skipped"
)

// CaseExit is the exit of a switch's case.
func CaseExit(label string) Exit { return Exit("case:" + label) }

// Case is the label of a CaseExit.
func (e Exit) Case() (label string, ok bool) { return strings.CutPrefix(string(e), "case:") }

// Branch is the way that a gate must go for the exit to be taken; "" if it is no branch.
func (e Exit) Branch() string {
	if label, ok := e.Case(); ok {
		return label
	}
	return map[Exit]string{Yes: True, No: False}[e]
}

// LinkKind is how a spec says a link.
type LinkKind string

// The kinds.
const (
	ByRoute LinkKind = "route"
	ByNeed  LinkKind = "need"
	ByElse  LinkKind = "else"
)

// StartID stands for the start of a run where a step's id is expected. No step can have it.
const StartID = "(start)"

// Link is an edge of the graph. Either end may name a step that doesn't exist.
type Link struct {
	From string
	Exit Exit
	To   string
	Kind LinkKind
}

// Links lists every edge, those from the start first. It also reads a definition that has problems.
func (d *Definition) Links() (links []Link) {
	start := field.Texts(d.Spec.Get("start"))
	for _, id := range start {
		if s := d.byID[id]; s == nil || s.Needs == nil || len(s.Needs) > 0 {
			links = append(links, Link{StartID, Success, id, ByRoute})
		}
	}
	for _, s := range d.Steps {
		if s.Needs != nil && len(s.before) == 0 {
			links = append(links, Link{StartID, Success, s.ID, ByNeed})
		} else if start == nil && s.Needs == nil && s.ElseOf == "" && len(s.before) == 0 {
			links = append(links, Link{StartID, Success, s.ID, ByRoute})
		}
	}
	for _, s := range d.Steps {
		links = append(links, d.linksSaidBy(s)...)
	}
	seen := map[Link]bool{}
	return slices.DeleteFunc(links, func(l Link) (twice bool) {
		twice, seen[l] = seen[l], true
		return twice
	})
}

func (d *Definition) linksSaidBy(s *Step) (links []Link) {
	for _, r := range s.Routes {
		for _, to := range r.To {
			links = append(links, Link{s.ID, s.routeExit(r), to, ByRoute})
		}
	}
	for _, need := range s.Needs {
		links = append(links, Link{need.Step, cmp.Or(d.byID[need.Step], &Step{Type: unknownType}).BranchExit(need.Branch), s.ID, ByNeed})
	}
	if s.ElseOf != "" {
		links = append(links, Link{s.ElseOf, Skipped, s.ID, ByElse})
	}
	return links
}

func (s *Step) routeExit(r Route) Exit {
	switch {
	case r.Port == OnCase:
		return CaseExit(r.Case)
	case r.Port == Next && s.Type != Switch && s.Branches() != nil && s.Targets(IfTrue, "") == nil && s.afterRefusal == nil:
		return Yes // Only a true one falls back on next.
	default:
		return Exit(r.Port)
	}
}

// BranchExit is the exit that a need on the step, for that branch, leaves by.
func (s *Step) BranchExit(branch string) Exit {
	switch {
	case branch == "" && s.Branches() == nil:
		return Success
	case branch == "":
		return AnyBranch
	case s.Type != Switch && branch == True:
		return Yes
	case s.Type != Switch && branch == False:
		return No
	default:
		return CaseExit(branch)
	}
}

// Exits lists the ways out that the step offers. Failure is the last.
func (s *Step) Exits() (exits []Exit) {
	for _, branch := range s.Branches() {
		if exit := s.BranchExit(branch); branch != "" && !slices.Contains(exits, exit) {
			exits = append(exits, exit)
		}
	}
	if exits == nil {
		exits = []Exit{Success}
	}
	if s.If != nil {
		exits = append(exits, Skipped)
	}
	return append(exits, Failure)
}

// ExitLabel is what a page calls one of the step's exits.
func (s *Step) ExitLabel(e Exit) string {
	switch label, isCase := e.Case(); {
	case isCase:
		return label
	case e == Yes || e == No:
		return s.Type.BranchLabel(e.Branch())
	case e == Success && s.afterRefusal != nil:
		return "answered"
	case e == Success && s.Branches() != nil:
		return "otherwise"
	default:
		return map[Exit]string{Success: "success", Failure: "error", AnyBranch: "any branch", Skipped: "skipped"}[e]
	}
}
