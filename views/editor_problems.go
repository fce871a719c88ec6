package views

import (
	"slices"
	"strconv"
	"strings"

	"millrace/app/core/draft"
	"millrace/app/core/problem"
	"millrace/app/core/workflow"
)

// problems returns the draft's problems. After a refused save they are those of the save, which can find more.
func (e Editor) problems() []problem.Problem {
	if e.Notice != nil && e.Notice.Tone == Bad && len(e.Notice.Problems) > 0 {
		return e.Notice.Problems
	}
	return e.Draft.Problems.All()
}

func (e Editor) problemsBelow(path problem.Path) []problem.Problem {
	var below []problem.Problem
	for _, p := range e.problems() {
		if p.Path.HasPrefix(path...) {
			below = append(below, p)
		}
	}
	return below
}

// problemNoun returns the word that follows the number of problems.
func (e Editor) problemNoun() string {
	problems := e.problems()
	if hasError(problems) {
		return pluralize(len(problems), "problem")
	}
	return pluralize(len(problems), "warning")
}

// showsProblems is false in a draft that is still empty, where nothing has been done wrong yet.
func (e Editor) showsProblems() bool {
	if len(e.problems()) == 0 {
		return false
	}
	return e.HasParam("check") || e.Draft.Unread || len(e.spec().List("steps")) > 0 || len(e.playbook().Nodes) > 0
}

// locatedProblem is a problem, with the name and the address of the place in the editor where it can be corrected.
type locatedProblem struct {
	problem.Problem
	where string
	url   string
}

func (e Editor) locatedProblems() []locatedProblem {
	var all []locatedProblem
	for _, p := range e.problems() {
		all = append(all, e.locate(p))
	}
	return all
}

func (e Editor) locate(p problem.Problem) locatedProblem {
	switch {
	case len(p.Path) == 0:
		sourceURL := e.link("part", WorkflowPart, "step", "", "source", "1", "check", "1")
		return locatedProblem{Problem: p, where: joinWithDots("Source", p.Place()), url: sourceURL}
	case p.Path[0] != "spec":
		return locatedProblem{Problem: p, where: "Overview", url: e.link("part", OverviewPart, "check", "1")}
	case e.isPlaybook():
		return e.locateInPlaybook(p)
	default:
		return e.locateInWorkflow(p)
	}
}

func (e Editor) locateInWorkflow(p problem.Problem) locatedProblem {
	// Follow the path down into the innermost inline workflow that holds it.
	var within []string
	path := p.Path[1:]
	s := stepAt(e.Draft.Resource.Workflow, path)
	for s != nil && s.Inline != nil && path.HasPrefix(inlinePath(path[1])...) {
		within = append(within, s.ID)
		path = path[len(inlinePath(path[1])):]
		s = stepAt(s.Inline, path)
	}

	canvasURL := func(stepID string) string {
		return e.link("part", WorkflowPart, "in", strings.Join(within, "/"), "step", stepID, "source", "")
	}
	switch {
	case s != nil:
		return locatedProblem{Problem: p, where: s.Name, url: canvasURL(s.ID)}
	case within != nil || path.HasPrefix("steps") || path.HasPrefix("start"):
		return locatedProblem{Problem: p, where: "Workflow", url: canvasURL("")}
	default:
		return locatedProblem{Problem: p, where: "Settings", url: e.link("part", SettingsPart, "check", "1")}
	}
}

// inlinePath leads from a workflow's spec to that of the inline workflow in the step with the given index.
func inlinePath(stepIndex string) problem.Path {
	return problem.Path{"steps", stepIndex, workflow.Subworkflow.Name, "inline"}
}

// stepAt returns the step that a path from a workflow's spec leads into, or nil. def may be nil.
func stepAt(def *workflow.Definition, path problem.Path) *workflow.Step {
	i, ok := indexAfter(path, problem.Path{"steps"})
	if !ok || def == nil || i >= len(def.Steps) {
		return nil
	}
	return def.Steps[i]
}

// indexAfter returns the number that follows prefix in a path, if the path starts that way.
func indexAfter(path, prefix problem.Path) (index int, ok bool) {
	if len(path) <= len(prefix) || !path.HasPrefix(prefix...) {
		return 0, false
	}
	index, err := strconv.Atoi(path[len(prefix)])
	return index, err == nil
}

// problemLine words a problem for a place where its field isn't in sight. It names the field by its label in the form.
func (e Editor) problemLine(p problem.Problem) string {
	return sentenceAbout(draft.Labels(e.Document, p.Path), p.Message)
}

// sourceProblemLine words a problem for the source panel. It names the field by its key, as the source does.
func sourceProblemLine(p problem.Problem) string { return sentenceAbout(p.Path, p.Message) }

// sentenceAbout turns a message into a sentence. If it has no subject, it gets the last of the names that is not a number.
func sentenceAbout(names []string, message string) string {
	if !startsWithVerb.MatchString(message) {
		return asSentence(message)
	}
	for _, name := range slices.Backward(names) {
		if _, err := strconv.Atoi(name); err != nil {
			return asSentence(name + " " + message)
		}
	}
	return asSentence(message)
}
