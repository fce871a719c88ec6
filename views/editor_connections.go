package views

import (
	"cmp"
	"slices"

	"millrace/app/core/draft"
	"millrace/app/core/graph"
	"millrace/app/core/workflow"
)

// flow is a node's connections, for those who would rather not drag.
type flow struct {
	from string
	// join is "" where nothing leads to the step.
	join    string
	exits   []flowExit
	needs   []flowLink
	targets []Option
}

type flowExit struct {
	graph.Port
	links []flowLink
}

type flowLink struct {
	workflow.Link
	label string
}

func newFlow(def *workflow.Definition, id string) flow {
	name := func(id string) string { return cmp.Or(def.Step(id), &workflow.Step{Name: id}).Name }
	f := flow{from: id, targets: []Option{{"", "Connect to…"}}}
	for _, s := range def.Steps {
		f.targets = append(f.targets, Option{s.ID, s.Name})
	}
	for _, port := range graph.Of(def).Node(id).Ports {
		f.exits = append(f.exits, flowExit{Port: port})
	}
	for _, l := range def.Links() {
		if i := slices.IndexFunc(f.exits, func(e flowExit) bool { return e.Exit == l.Exit }); l.From == id && i >= 0 {
			f.exits[i].links = append(f.exits[i].links, flowLink{l, name(l.To)})
		}
		if l.To != id {
			continue
		}
		if f.join = draft.Routed; l.Kind != workflow.ByRoute {
			f.join = string(def.Step(id).RunWhen)
		}
		if l.From != workflow.StartID && def.Step(l.From) == nil { // It has no edge by which to remove it.
			f.needs = append(f.needs, flowLink{l, l.From})
		}
	}
	return f
}

var joins = []Option{
	{draft.Routed, "When a route reaches it"},
	{string(workflow.All), "When all that it needs have completed"},
	{string(workflow.Any), "When any that it needs has completed"},
	{string(workflow.Always), "Always, after all that it needs"},
}

func joinLabel(join string) string {
	return joins[max(slices.IndexFunc(joins, func(o Option) bool { return o.Value == join }), 0)].Label
}
