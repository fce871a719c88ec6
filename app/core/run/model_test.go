package run_test

import (
	"slices"

	"millrace/app/core/run"
)

// model is the rules of order, written to be read. It forgets nothing, and searches the graph anew for every question.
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
	m := &model{graph: g, running: map[string]bool{}, routed: map[string]bool{}, decided: map[string]bool{}, last: map[string]ending{}}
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
			case ignore != nil && ignore(edge{found[i], next}):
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
				back = append(back, edge{at, next})
			} else if !seen[next] {
				walk(append(path, next))
			}
		}
	}
	for _, n := range g.nodes {
		if (slices.Contains(g.start, n.id) || n.needs != nil && len(n.needs) == 0 && n.elseOf == "") && !seen[n.id] {
			walk([]string{n.id})
		}
	}
	return back
}

// onCycle reports whether going round by a back edge can pass a step.
func (g *graph) onCycle(back edge, id string) bool {
	passesHead := func(e edge) bool { return e.to == back.to }
	return id == back.to || g.reaches(back.to, id, nil) && (id == back.from || back.from != back.to && g.reaches(id, back.from, passesHead))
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

// awaitedAtAnyRemove goes on through the steps that are themselves waiting to start.
func (m *model) awaitedAtAnyRemove(id string) []string {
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
	others := m.awaitedAtAnyRemove(id)
	return len(others) > 0 && !slices.ContainsFunc(others, func(other string) bool {
		return m.running[other] || !slices.Contains(m.awaitedAtAnyRemove(other), id)
	})
}

func (m *model) follow(ids []string) {
	for _, id := range ids {
		m.routed[id] = !m.failing
	}
}

func (m *model) stop(final bool) {
	m.failing, m.final = true, m.final || final
	clear(m.routed)
}

func (m *model) ended(v run.RecordVisit) {
	n, e := m.node(v.Step), ending{v.Status, v.Branch, v.Status == run.Skipped}
	delete(m.running, n.id)
	switch failed := v.Status == run.Failed; {
	case v.Status == run.Cancelled:
	case failed && len(n.routes["onError"]) > 0:
		m.follow(n.routes["onError"])
	case failed && (!n.continues || v.Attempts == 0):
		m.stop(false)
	case failed || e.byIf:
		if failed {
			e.status = run.Completed
		}
		if !n.isGate() {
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
	for m.decideOne() || m.startAll() || m.breakDeadlock() { //nolint:revive // Each can make work for the others.
	}
}

func (m *model) decideOne() bool {
	for _, n := range m.nodes {
		if n.needs == nil || m.decided[n.id] || slices.ContainsFunc(m.unfinished(), func(id string) bool { return m.reaches(id, n.id, nil) }) {
			continue
		}
		if m.decided[n.id] = true; m.runs(n) {
			m.running[n.id] = true
		} else {
			m.skip(n.id)
		}
		return true
	}
	return false
}

func (m *model) startAll() (started bool) {
	for _, n := range m.nodes {
		if m.routed[n.id] && len(m.awaited(n.id)) == 0 {
			m.routed[n.id], m.running[n.id], started = false, true, true
		}
	}
	return started
}

func (m *model) breakDeadlock() bool {
	for _, n := range m.nodes {
		if m.routed[n.id] && m.inDeadlock(n.id) {
			m.routed[n.id], m.running[n.id] = false, true
			return true
		}
	}
	return false
}

func (m *model) wanted(d need) string {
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
		if e.status == run.Failed || m.wanted(d) != "" && e.branch != m.wanted(d) {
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
		switch e, visited := m.last[d.Step]; {
		case m.refused(d.Step) && m.wanted(d) == "true":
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

// resultVisit is, of the completed visits that no completed visit has followed, that of the last declared step.
func (g *graph) resultVisit(history []run.RecordVisit) (number int) {
	completed := slices.DeleteFunc(slices.Clone(history), func(v run.RecordVisit) bool { return v.Status != run.Completed })
	for _, n := range g.nodes {
		for i, v := range completed {
			if v.Step == n.id && !slices.ContainsFunc(completed[i+1:], func(later run.RecordVisit) bool { return g.reaches(v.Step, later.Step, nil) }) {
				number = v.Number
			}
		}
	}
	return number
}
