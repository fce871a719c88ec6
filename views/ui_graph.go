package views

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	decl "millrace/app/core/field"
	"millrace/app/core/graph"
	"millrace/app/core/problem"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
	"millrace/app/service/history"
)

// drawing is a graph as a page shows it.
type drawing struct {
	// key tells one drawing from another, for remembering where the reader had panned to.
	key      string
	nodes    []drawnNode
	edges    []drawnEdge
	editable bool
}

type drawnNode struct {
	*graph.Node
	icon, name, caption, gist, url string
	// traits are icons for what changes how a step runs.
	traits []trait
	// mark is a problem or a status, and note says it in words.
	mark            Tone
	note            string
	current, dimmed bool
}

type trait struct{ icon, label string }

type drawnEdge struct {
	*graph.Edge
	taken, dimmed bool
}

// draw is given the address that each node leads to; "" for none.
func draw(key string, def *workflow.Definition, current string, url func(id string) string) drawing {
	return drawGraph(key, graph.Of(def), current, func(drawn *drawnNode) {
		drawn.url = url(drawn.ID)
		if s := def.Step(drawn.ID); s != nil {
			drawn.icon, drawn.name, drawn.caption, drawn.gist, drawn.traits = s.Type.Icon, s.Name, s.Type.Label, gist(s), traits(s)
			if s.Name == s.ID && strings.TrimRight(s.ID, "_0123456789") == s.Type.Name {
				drawn.name, drawn.caption = s.Type.Label, "id: "+s.ID
			}
		}
	})
}

// drawGraph lets describe say what each node is. One that it leaves alone is the start.
func drawGraph(key string, g *graph.Graph, current string, describe func(*drawnNode)) drawing {
	d := drawing{key: key}
	for _, n := range g.Nodes {
		d.nodes = append(d.nodes, drawnNode{Node: n, icon: "play", name: "Start", current: n.ID == current})
		describe(&d.nodes[len(d.nodes)-1])
	}
	for _, e := range g.Edges {
		d.edges = append(d.edges, drawnEdge{Edge: e})
	}
	return d
}

// A node has room for only the last word of a path.
var barePlaceholder = regexp.MustCompile(`\{\{\s*(?:[\w-]+\.)*?([\w-]+)(?:\.output)?\s*\}\}`)

// gist sums a step up from the fields that its type names.
func gist(s *workflow.Step) string {
	if s.Inline != nil {
		return Count(len(s.Inline.Steps), "step") + " of its own"
	}
	var words []string
	for _, name := range s.Type.SummaryFields {
		f, _ := decl.Find(s.Type.Fields, name)
		v, given := s.Spec.Object(s.Type.Name).Lookup(name)
		if !given && (f.Applies == nil || f.Applies(s.Block)) {
			v = f.Default
		}
		if members, ok := v.(*value.Object); ok {
			v = strings.Join(members.Keys(), ", ")
		}
		if text := cmp.Or(f.OptionLabels[value.Text(v)], value.Shorten(barePlaceholder.ReplaceAllString(value.Text(v), "{$1}"), 100)); text != "" && f.Kind == decl.Number {
			words = append(words, text, either(text == "1", strings.TrimSuffix(name, "s"), name))
		} else if text != "" {
			words = append(words, text+either(f.Ref != "" && name != s.Type.SummaryFields[len(s.Type.SummaryFields)-1], ":", ""))
		}
	}
	return value.Printable(strings.Join(words, " "))
}

func traits(s *workflow.Step) (all []trait) {
	if s.If != nil {
		all = append(all, trait{"funnel", "Only if " + value.Shorten(value.Text(s.Spec.Get("if")), 120)})
	}
	if s.Foreach != nil {
		all = append(all, trait{"repeat", "For each item"})
	} else if s.Loop != nil {
		all = append(all, trait{"repeat", "Up to " + Count(s.Loop.MaxRounds, "round")})
	}
	if s.RunWhen == workflow.Always || len(s.Needs) > 1 {
		all = append(all, trait{"git-merge", joinLabel(string(s.RunWhen))})
	}
	return all
}

// markProblems takes the problems of each step, by its id.
func (d drawing) markProblems(line func(problem.Problem) string, of func(id string) []problem.Problem) {
	for i, n := range d.nodes {
		if problems := of(n.ID); len(problems) > 0 {
			d.nodes[i].mark, d.nodes[i].note = problemTone(problems...), Count(len(problems), "problem")+": "+line(problems[0])
		}
	}
}

// markRun shows how far a run has got. A problem of the step itself matters more.
func (d drawing) markRun(r *history.Run, dim bool) {
	d.markRunBy(r, dim, func(id string) string { return id })
}

// markRunBy is markRun for a draft, whose steps the run may know by other ids.
func (d drawing) markRunBy(r *history.Run, dim bool, idInRun func(id string) string) {
	for i, n := range d.nodes {
		p := r.Progress[idInRun(n.ID)]
		if r.Test != nil && r.Test.Step != "" && r.Test.Step != idInRun(n.ID) && !dim {
			continue
		}
		d.nodes[i].dimmed = dim && n.ID != workflow.StartID && (p.Visits == 0 || p.Status == run.Skipped)
		if p.Visits > 0 && n.mark == "" {
			d.nodes[i].mark, d.nodes[i].note = Tone(p.Status), capital(p.Status)
		}
		if p.Visits > 1 {
			d.nodes[i].caption += fmt.Sprintf(" · %d times", p.Visits)
		}
	}
	for i, e := range d.edges {
		link := e.Link
		link.From, link.To = idInRun(link.From), idInRun(link.To)
		d.edges[i].taken = (dim || r.Test == nil || r.Test.Step == "") && r.Took(link)
		d.edges[i].dimmed = dim && !d.edges[i].taken
	}
	// Where edges overlap, the later is on top.
	slices.SortStableFunc(d.edges, func(a, b drawnEdge) int { return strings.Compare(boolText(a.taken), boolText(b.taken)) })
}

// size picks a height for a drawing that stands among other things.
func (d drawing) size() string {
	top, bottom := graph.Far, -graph.Far
	for _, n := range d.nodes {
		top, bottom = min(top, n.Y), max(bottom, n.Y+n.Height)
	}
	switch {
	case bottom-top < 130:
		return "small"
	case bottom-top < 300:
		return "medium"
	default:
		return "large"
	}
}

// tabStop is the one node that Tab reaches. The arrow keys reach the rest.
func (d drawing) tabStop() (id string) {
	for _, n := range d.nodes {
		if n.current || id == "" && n.url != "" {
			id = n.ID
		}
	}
	return id
}

func tabIndex(reached bool) int {
	if reached {
		return 0
	}
	return -1
}

func (e drawnEdge) id() string { return fmt.Sprintf("edge-%s-%x-%s", e.From, e.Exit, e.To) }

func (e drawnEdge) tone() Tone {
	switch {
	case e.Exit == workflow.Failure && !e.dimmed:
		return Bad
	case e.taken:
		return Good
	default:
		return ""
	}
}
