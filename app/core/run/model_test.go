package run_test

import (
	"slices"

	"millrace/app/core/run"
)

// model is a second implementation of the order of steps, which is simple instead of fast. It forgets nothing, and
// searches the graph anew for every question.
// It is told how each visit ended, and says which steps must then be running and which have been skipped.
type model struct {
	*graph
	running, routed, decided map[string]bool
	last                     map[string]ending
	skipped                  []string
	failing, final           bool
}

type ending struct {
	status run.Status
	branch string
	byIf   bool
}

type edge struct{ from, to string }

func newModel(g *graph) *model {
	m := &model{
		graph:   g,
		running: map[string]bool{},
		routed:  map[string]bool{},
		decided: map[string]bool{},
		last:    map[string]ending{},
	}
	m.follow(g.start)
	return m
}

// after lists, in declared order, the steps at the end of a step's edges.
func (g *graph) after(id string) (ids []string) {
	for _, n := range g.nodes {
		linked := n.elseOf == id || slices.ContainsFunc(n.needs, func(d need) bool { return d.Step == id })
		for _, to := range g.node(id).routes {
			linked = linked || slices.Contains(to, n.id)
		}
		if linked {
			ids = append(ids, n.id)
		}
	}
	return ids
}

func (g *graph) reaches(from, to string, ignore func(edge) bool) bool {
	found := []string{from}
	for i := 0; i < len(found); i++ {
		for _, next := range g.after(found[i]) {
			switch {
			case ignore != nil && ignore(edge{from: found[i], to: next}):
			case next == to:
				return true
			case !slices.Contains(found, next):
				found = append(found, next)
			}
		}
	}
	return false
}

func (g *graph) backEdges() (back []edge) {
	seen := map[string]bool{}
	var walk func(path []string)
	walk = func(path []string) {
		at := path[len(path)-1]
		seen[at] = true
		for _, next := range g.after(at) {
			if slices.Contains(path, next) {
				back = append(back, edge{from: at, to: next})
			} else if !seen[next] {
				walk(append(path, next))
			}
		}
	}
	for _, n := range g.nodes {
		needsNothing := n.needs != nil && len(n.needs) == 0 && n.elseOf == ""
		if (slices.Contains(g.start, n.id) || needsNothing) && !seen[n.id] {
			walk([]string{n.id})
		}
	}
	return back
}

// onCycle reports whether going round by a back edge can pass a step.
func (g *graph) onCycle(back edge, id string) bool {
	if id == back.to {
		return true
	}
	if !g.reaches(back.to, id, nil) {
		return false
	}
	passesHead := func(e edge) bool { return e.to == back.to }
	return id == back.from || back.from != back.to && g.reaches(id, back.from, passesHead)
}

func (m *model) unfinished() (ids []string) {
	for _, n := range m.nodes {
		if m.running[n.id] || m.routed[n.id] || n.needs != nil && !m.decided[n.id] {
			ids = append(ids, n.id)
		}
	}
	return ids
}

// awaited lists the unfinished steps that keep a routed one from starting.
func (m *model) awaited(id string) []string {
	back := m.backEdges()
	return slices.DeleteFunc(m.unfinished(), func(other string) bool {
		if other == id {
			return !m.running[id]
		}
		return !m.reaches(other, id, func(e edge) bool { return slices.Contains(back, e) && m.onCycle(e, id) })
	})
}

// awaitedIndirectly is awaited, and also lists what those steps wait for in turn.
func (m *model) awaitedIndirectly(id string) []string {
	found := m.awaited(id)
	for i := 0; i < len(found); i++ {
		for _, other := range m.awaited(found[i]) {
			if !slices.Contains(found, other) {
				found = append(found, other)
			}
		}
	}
	return found
}

func (m *model) inDeadlock(id string) bool {
	others := m.awaitedIndirectly(id)
	return len(others) > 0 && !slices.ContainsFunc(others, func(other string) bool {
		return m.running[other] || !slices.Contains(m.awaitedIndirectly(other), id)
	})
}

func (m *model) follow(ids []string) {
	for _, id := range ids {
		m.routed[id] = !m.failing
	}
}

func (m *model) stop(final bool) {
	m.failing = true
	m.final = m.final || final
	clear(m.routed)
}

func (m *model) ended(v run.RecordVisit) {
	n := m.node(v.Step)
	e := ending{status: v.Status, branch: v.Branch, byIf: v.Status == run.Skipped}
	delete(m.running, n.id)
	failed := v.Status == run.Failed
	switch {
	case v.Status == run.Cancelled:
	case failed && len(n.routes["onError"]) > 0:
		m.follow(n.routes["onError"])
	case failed && (!n.continues || v.Attempts == 0):
		m.stop(false)
	case failed || e.byIf:
		if failed {
			e.status = run.Completed
		}
		if !n.isBranching() {
			m.follow(n.routes["next"])
		}
	case len(n.routes[v.Branch]) > 0 || v.Branch == "false":
		m.follow(n.routes[v.Branch])
	default:
		m.follow(n.routes["next"])
	}
	m.record(n.id, e)
}

func (m *model) record(id string, e ending) {
	m.last[id] = e
	for _, n := range m.nodes {
		switch {
		case n.elseOf != id || n.needs != nil || m.routed[n.id]:
		case e.byIf && !m.failing:
			m.routed[n.id] = true
		default:
			m.skip(n.id)
		}
	}
}

func (m *model) skip(id string) {
	m.skipped = append(m.skipped, id)
	m.record(id, ending{status: run.Skipped})
}

// settle does all that can be done before another visit ends.
func (m *model) settle() {
	for progress := true; progress; {
		progress = m.decideOne() || m.startAll() || m.breakDeadlock()
	}
}

func (m *model) decideOne() bool {
	for _, n := range m.nodes {
		leadsHere := func(id string) bool { return m.reaches(id, n.id, nil) }
		if n.needs == nil || m.decided[n.id] || slices.ContainsFunc(m.unfinished(), leadsHere) {
			continue
		}
		m.decided[n.id] = true
		if m.runs(n) {
			m.running[n.id] = true
		} else {
			m.skip(n.id)
		}
		return true
	}
	return false
}

func (m *model) begin(id string) {
	m.routed[id] = false
	m.running[id] = true
}

func (m *model) startAll() bool {
	started := false
	for _, n := range m.nodes {
		if m.routed[n.id] && len(m.awaited(n.id)) == 0 {
			m.begin(n.id)
			started = true
		}
	}
	return started
}

func (m *model) breakDeadlock() bool {
	for _, n := range m.nodes {
		if m.routed[n.id] && m.inDeadlock(n.id) {
			m.begin(n.id)
			return true
		}
	}
	return false
}

// wantedBranch returns the branch that a need asks for, or "" for any.
func (m *model) wantedBranch(d need) string {
	if source := m.node(d.Step); d.Branch == "" && source.kind == "approval" && source.branches() != nil {
		return "true"
	}
	return d.Branch
}

func (m *model) runs(n *node) bool {
	switch {
	case m.final || m.failing && n.runWhen != "always" || n.elseOf != "" && !m.last[n.elseOf].byIf:
		return false
	case n.runWhen == "always" || len(n.needs) == 0:
		return true
	}
	completed := 0
	for _, d := range n.needs {
		e := m.last[d.Step]
		if e.status == run.Failed || m.wantedBranch(d) != "" && e.branch != m.wantedBranch(d) {
			return false
		}
		unrelated := func(approval string) bool { return approval != d.Step && !m.reaches(approval, d.Step, nil) }
		if e.status == run.Completed && !slices.ContainsFunc(m.refusalsBehind(n), unrelated) {
			completed++
		}
	}
	return completed == len(n.needs) || n.runWhen == "any" && completed > 0
}

func (m *model) refused(id string) bool {
	e, visited := m.last[id]
	return visited && m.node(id).kind == "approval" && m.node(id).branches() != nil && e.status != run.Skipped && e.branch != "true"
}

// refusalsBehind lists the refused approvals that kept what a step depends on from running.
func (m *model) refusalsBehind(n *node) (approvals []string) {
	if n.elseOf != "" && !m.last[n.elseOf].byIf {
		if m.last[n.elseOf].status == run.Skipped {
			return m.refusalsBehind(m.node(n.elseOf))
		}
		return nil
	}
	for _, d := range n.needs {
		e, visited := m.last[d.Step]
		switch {
		case m.refused(d.Step) && m.wantedBranch(d) == "true":
			approvals = append(approvals, d.Step)
		case e.status == run.Skipped && !e.byIf:
			approvals = append(approvals, m.refusalsBehind(m.node(d.Step))...)
		case !visited:
			for _, other := range m.nodes {
				if m.refused(other.id) && m.reaches(other.id, d.Step, nil) {
					approvals = append(approvals, other.id)
				}
			}
		}
	}
	return approvals
}

// resultVisit returns the visit that gives the run's result. Among the completed visits that no completed visit
// has followed, it is the one whose step was declared last.
func (g *graph) resultVisit(history []run.RecordVisit) (number int) {
	completed := slices.DeleteFunc(slices.Clone(history), func(v run.RecordVisit) bool { return v.Status != run.Completed })
	for _, n := range g.nodes {
		for i, v := range completed {
			follows := func(later run.RecordVisit) bool { return g.reaches(v.Step, later.Step, nil) }
			if v.Step == n.id && !slices.ContainsFunc(completed[i+1:], follows) {
				number = v.Number
			}
		}
	}
	return number
}
