package workflow

import (
	"slices"
	"strings"

	"millrace/app/core/field"
)

// Exit is a way out of a step, as the canvas draws it. Every route, need and else leaves its step by an exit.
type Exit string

// The exits of a step. A switch also has a CaseExit for each of its cases.
const (
	Success = Exit(Next)
	Yes     = Exit(IfTrue)
	No      = Exit(IfFalse)
	Failure = Exit(OnError)
	// AnyBranch is the exit of a need on a branching step that names no branch.
	AnyBranch Exit = "any"
	// Skipped leads to the step's else.
	Skipped Exit = "skipped"
)

// CaseExit returns the exit of a switch's case.
func CaseExit(label string) Exit { return Exit("case:" + label) }

// Case returns the label of a CaseExit, and false for any other exit.
func (e Exit) Case() (label string, ok bool) { return strings.CutPrefix(string(e), "case:") }

// Branch returns the way that a step must go for the exit to be taken, or "" if the exit is no branch.
func (e Exit) Branch() string {
	if label, ok := e.Case(); ok {
		return label
	}
	switch e {
	case Yes:
		return True
	case No:
		return False
	default:
		return ""
	}
}

// LinkKind says how a link is written in the spec.
type LinkKind string

// A link is written as a route of its source, or as a need or the elseOf of its target.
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

// Links lists every edge once, with those from the start first. It works on a definition that has problems, too.
func (d *Definition) Links() []Link {
	links := d.startLinks()
	for _, s := range d.Steps {
		links = append(links, d.linksWrittenIn(s)...)
	}
	seen := map[Link]bool{}
	return slices.DeleteFunc(links, func(l Link) bool {
		isRepeat := seen[l]
		seen[l] = true
		return isRepeat
	})
}

func (d *Definition) startLinks() []Link {
	var links []Link
	add := func(to string, kind LinkKind) {
		links = append(links, Link{From: StartID, Exit: Success, To: to, Kind: kind})
	}
	start := field.Texts(d.Spec.Get("start"))
	for _, id := range start {
		s := d.byID[id]
		needsNothing := s != nil && s.Needs != nil && len(s.Needs) == 0
		if !needsNothing {
			add(id, ByRoute)
		}
	}
	for _, s := range d.Steps {
		if len(s.before) > 0 {
			continue
		}
		if s.Needs != nil {
			add(s.ID, ByNeed)
		} else if start == nil && s.isRoutable() {
			add(s.ID, ByRoute)
		}
	}
	return links
}

// linksWrittenIn lists the links that a step's own fields make: its routes, its needs and its elseOf.
func (d *Definition) linksWrittenIn(s *Step) []Link {
	var links []Link
	for _, r := range s.Routes {
		for _, to := range r.To {
			links = append(links, Link{From: s.ID, Exit: s.routeExit(r), To: to, Kind: ByRoute})
		}
	}
	for _, need := range s.Needs {
		source := d.byID[need.Step]
		if source == nil {
			source = &Step{Type: unknownType}
		}
		links = append(links, Link{From: need.Step, Exit: source.BranchExit(need.Branch), To: s.ID, Kind: ByNeed})
	}
	if s.ElseOf != "" {
		links = append(links, Link{From: s.ElseOf, Exit: Skipped, To: s.ID, Kind: ByElse})
	}
	return links
}

func (s *Step) routeExit(r Route) Exit {
	switch {
	case r.Port == OnCase:
		return CaseExit(r.Case)
	case r.Port == Next && s.nextMeansTrue():
		return Yes
	default:
		return Exit(r.Port)
	}
}

// nextMeansTrue reports whether the step's next is followed exactly when its branch is True.
func (s *Step) nextMeansTrue() bool {
	return !s.Type.HasCases && s.Branches() != nil && s.Targets(IfTrue, "") == nil && s.afterRefusal == nil
}

// BranchExit returns the exit of a need on the step that asks for the given branch, which may be "".
func (s *Step) BranchExit(branch string) Exit {
	switch {
	case branch == "" && s.Branches() == nil:
		return Success
	case branch == "":
		return AnyBranch
	case !s.Type.HasCases && branch == True:
		return Yes
	case !s.Type.HasCases && branch == False:
		return No
	default:
		return CaseExit(branch)
	}
}

// Exits lists the ways out that the step offers. Failure is the last.
func (s *Step) Exits() []Exit {
	var exits []Exit
	for _, branch := range s.Branches() {
		exit := s.BranchExit(branch)
		if branch != "" && !slices.Contains(exits, exit) {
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

var exitLabels = map[Exit]string{
	Success:   "success",
	Failure:   "error",
	AnyBranch: "any branch",
	Skipped:   "skipped",
}

// ExitLabel returns what a page calls one of the step's exits.
func (s *Step) ExitLabel(e Exit) string {
	if label, isCase := e.Case(); isCase {
		return label
	}
	switch {
	case e == Yes || e == No:
		return s.Type.BranchLabel(e.Branch())
	case e == Success && s.afterRefusal != nil:
		return "answered"
	case e == Success && s.Branches() != nil:
		return "otherwise"
	default:
		return exitLabels[e]
	}
}
