package views

import (
	"slices"
	"strconv"
	"strings"

	"millrace/app/core/draft"
	"millrace/app/core/problem"
	"millrace/app/core/workflow"
)

// located is a problem, with the place in the editor where it can be corrected.
type located struct {
	problem.Problem
	where, url string
}

func (e Editor) locatedProblems() (all []located) {
	for _, p := range e.problems() {
		all = append(all, e.locate(p))
	}
	return all
}

func (e Editor) locate(p problem.Problem) located {
	switch {
	case len(p.Path) == 0:
		return located{p, joinSome("Source", p.Place()), e.link("part", WorkflowPart, "step", "", "source", "1", "check", "1")}
	case p.Path[0] != "spec":
		return located{p, "Overview", e.link("part", OverviewPart, "check", "1")}
	case e.isPlaybook():
		return e.locateInPlaybook(p)
	}
	def, path, l := e.Draft.Resource.Workflow, p.Path[1:], located{Problem: p}
	var within []string
	for {
		s := stepAt(def, path)
		switch inner := path[min(len(path), 4):]; {
		case s != nil && s.Inline != nil && path.HasPrefix("steps", path[1], workflow.Subworkflow.Name, "inline"):
			def, path, within = s.Inline, inner, append(within, s.ID)
			continue
		case s != nil:
			l.where, l.url = s.Name, e.link("part", WorkflowPart, "in", strings.Join(within, "/"), "step", s.ID, "source", "")
		case within != nil || path.HasPrefix("steps") || path.HasPrefix("start"):
			l.where, l.url = "Workflow", e.link("part", WorkflowPart, "in", strings.Join(within, "/"), "step", "", "source", "")
		default:
			l.where, l.url = "Settings", e.link("part", SettingsPart, "check", "1")
		}
		return l
	}
}

func stepAt(def *workflow.Definition, path problem.Path) *workflow.Step {
	if len(path) > 1 && path[0] == "steps" && def != nil {
		if i, err := strconv.Atoi(path[1]); err == nil && i < len(def.Steps) {
			return def.Steps[i]
		}
	}
	return nil
}

// problemLine names the field as well, by the label that its form shows, for where the field isn't in sight.
func (e Editor) problemLine(p problem.Problem) string {
	return lineAbout(draft.Labels(e.Document, p.Path), p.Message)
}

// sourceProblemLine names the field by its key, as the source does.
func sourceProblemLine(p problem.Problem) string { return lineAbout(p.Path, p.Message) }

// lineAbout begins a message that has no subject with the last of some names that is no row's number.
func lineAbout(names []string, message string) string {
	for _, name := range slices.Backward(names) {
		if _, err := strconv.Atoi(name); err != nil && startsWithVerb.MatchString(message) {
			return sentence(name + " " + message)
		}
	}
	return sentence(message)
}

// showsProblems is false on the first page of a new workflow, where nothing has been done wrong yet.
func (e Editor) showsProblems() bool {
	return len(e.problems()) > 0 && (e.Has("check") || len(e.spec().List("steps"))+len(e.playbook().Nodes) > 0 || e.Draft.Unread)
}

// problems includes what only a save can find.
func (e Editor) problems() []problem.Problem {
	if e.Notice != nil && e.Notice.Tone == Bad && len(e.Notice.Problems) > 0 {
		return e.Notice.Problems
	}
	return e.Draft.Problems.All()
}

func (e Editor) problemNoun() string {
	if hasError(e.problems()) {
		return "problem"
	}
	return "warning"
}
