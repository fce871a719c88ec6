package views

import (
	"cmp"
	"fmt"
	"slices"

	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
)

// markProblems marks each node that has problems, with the words of the first. problemsByNode is keyed by node id.
func (d drawing) markProblems(problemsByNode map[string][]problem.Problem, describe func(problem.Problem) string) {
	for i, n := range d.nodes {
		problems := problemsByNode[n.ID]
		if len(problems) == 0 {
			continue
		}
		d.nodes[i].mark = problemTone(problems...)
		d.nodes[i].markText = Count(len(problems), "problem") + ": " + describe(problems[0])
	}
}

// markRun shows how far a run has got in the drawing of its own version, and dims what it has not reached.
func (d drawing) markRun(r *history.Run) {
	for i, n := range d.nodes {
		progress := r.Progress[n.ID]
		d.nodes[i].markStatus(progress.Status, progress.Visits)
		d.nodes[i].dimmed = n.ID != workflow.StartID && (progress.Visits == 0 || progress.Status == run.Skipped)
	}
	d.markTakenEdges(r.FollowedLink)
	for i, e := range d.edges {
		d.edges[i].dimmed = !e.taken
	}
}

// markRunOfDraft shows a run in the drawing of a draft. idInRun returns the id that a step had in the run, since it
// may have been renamed. The test of a single step marks only that step.
func (d drawing) markRunOfDraft(r *history.Run, idInRun func(id string) string) {
	tested := testedStep(r)
	for i, n := range d.nodes {
		id := idInRun(n.ID)
		if tested == "" || tested == id {
			d.nodes[i].markStatus(r.Progress[id].Status, r.Progress[id].Visits)
		}
	}
	if tested != "" {
		return
	}
	d.markTakenEdges(func(link workflow.Link) bool {
		link.From = idInRun(link.From)
		link.To = idInRun(link.To)
		return r.FollowedLink(link)
	})
}

// testedStep returns the id of the step that a run tests alone, or "" for any other run.
func testedStep(r *history.Run) string {
	if r.Test == nil {
		return ""
	}
	return r.Test.Step
}

// markStatus marks a node that a run has visited. A problem that it is already marked with matters more, and stays.
func (n *drawnNode) markStatus(status run.Status, visits int) {
	if visits > 0 && n.mark == "" {
		n.mark = Tone(status)
		n.markText = capitalize(status)
	}
	if visits > 1 {
		n.caption += fmt.Sprintf(" · %d times", visits)
	}
}

// markTakenEdges also moves those edges to the end, so that they are on top where edges overlap.
func (d drawing) markTakenEdges(took func(workflow.Link) bool) {
	for i, e := range d.edges {
		d.edges[i].taken = took(e.Link)
	}
	layer := func(e drawnEdge) int { return ifElse(e.taken, 1, 0) }
	slices.SortStableFunc(d.edges, func(a, b drawnEdge) int { return cmp.Compare(layer(a), layer(b)) })
}

// markIcon returns the icon of a node's mark. The mark is a disc already, so it needs no second circle.
func markIcon(t Tone) string {
	switch t {
	case Tone(run.Completed):
		return "check"
	case Tone(run.Failed):
		return "x"
	default:
		return toneIcons[t]
	}
}
