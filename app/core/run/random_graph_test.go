package run_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"pgregory.net/rapid"
)

// graph is a workflow as the model knows it: straight from the generator, with nothing worked out by the compiler.
type graph struct {
	start    []string
	nodes    []*node
	settings map[string]any
	result   any
}

type node struct {
	id, kind string
	// routes is keyed by port, or for a switch by case.
	routes          map[string][]string
	needs           []need
	runWhen, elseOf string

	hasIf, continues, foreach, loop bool
	// members holds the rest of the step's spec.
	members map[string]any
}

type need struct {
	Step   string `json:"step"`
	Branch string `json:"branch,omitempty"`
}

func (g *graph) node(id string) *node {
	return g.nodes[slices.IndexFunc(g.nodes, func(n *node) bool { return n.id == id })]
}

func (n *node) isBranching() bool {
	return n.kind == "condition" || n.kind == "approval" || n.kind == "switch"
}

func (n *node) branches() []string {
	switch {
	case !n.isBranching() || (n.foreach || n.loop) && n.kind != "approval":
		return nil
	case n.kind == "switch":
		return []string{"red", "blue", "default"}
	default:
		return []string{"true", "false"}
	}
}

func oneIn(t *rapid.T, n int, label string) bool { return rapid.IntRange(1, n).Draw(t, label) == n }

func randomGraph(t *rapid.T) *graph {
	maxSteps := rapid.SampledFrom([]int{40, 40, 40, 5}).Draw(t, "maxSteps")
	g := &graph{start: []string{"s0"}, settings: map[string]any{"maxSteps": maxSteps}}
	for i := range rapid.IntRange(1, 9).Draw(t, "steps") {
		g.nodes = append(g.nodes, randomNode(t, fmt.Sprint("s", i), g.nodes))
	}
	routable := slices.DeleteFunc(slices.Clone(g.nodes), func(n *node) bool { return n.needs != nil || n.elseOf != "" })
	for _, n := range g.nodes {
		for _, port := range append(n.branches(), "next", "next", "onError") {
			to := rapid.SampledFrom(routable).Draw(t, "to").id
			if oneIn(t, 2, "routes") && !slices.Contains(n.routes[port], to) {
				g.route(n, port, to)
			}
		}
	}
	for _, n := range routable[1:] {
		if oneIn(t, 3, "starts") {
			g.start = append(g.start, n.id)
		}
	}
	if oneIn(t, 4, "timeout") {
		g.settings["timeoutSeconds"] = 86400
	}
	if oneIn(t, 4, "result") {
		g.result = 1
	}
	return g
}

// route adds a route, unless that would put a step with needs on a cycle.
func (g *graph) route(from *node, port, to string) {
	before := from.routes[port]
	from.routes[port] = append(before, to)
	if slices.ContainsFunc(g.nodes, func(n *node) bool { return n.needs != nil && g.reaches(n.id, n.id, nil) }) {
		from.routes[port] = before
	}
}

var blocks = map[string][]map[string]any{
	"http":        {{"url": "https://a.test"}, {"url": "https://a.test", "method": "POST"}},
	"delay":       {{"seconds": 1}},
	"condition":   {{"left": 1, "right": 1}},
	"switch":      {{"value": 1, "cases": []string{"red", "blue"}}},
	"approval":    {{}, {"onTimeout": "approve"}, {"onTimeout": "reject"}},
	"subworkflow": {{"workflow": "child"}},
}

var loops = []map[string]any{
	{"maxRounds": 2},
	{"maxRounds": 3, "until": "true"},
	{"maxRounds": 2, "until": "true", "delaySeconds": 1},
}

func randomNode(t *rapid.T, id string, earlier []*node) *node {
	n := &node{
		id:        id,
		kind:      rapid.SampledFrom(slices.Sorted(maps.Keys(blocks))).Draw(t, "kind"),
		routes:    map[string][]string{},
		hasIf:     oneIn(t, 3, "if"),
		continues: oneIn(t, 3, "continues"),
		foreach:   oneIn(t, 5, "foreach"),
		loop:      oneIn(t, 6, "loop"),
	}
	n.members = map[string]any{
		n.kind:  rapid.SampledFrom(blocks[n.kind]).Draw(t, "block"),
		"retry": map[string]any{"maximumAttempts": rapid.IntRange(1, 3).Draw(t, "attempts")},
	}
	if n.foreach {
		n.members["foreach"] = []int{1}
		n.members["concurrency"] = rapid.IntRange(1, 3).Draw(t, "concurrency")
	}
	if n.loop {
		n.members["loop"] = rapid.SampledFrom(loops).Draw(t, "rounds")
	}
	if len(earlier) > 0 && oneIn(t, 5, "else") {
		source := rapid.SampledFrom(earlier).Draw(t, "elseOf")
		source.hasIf = true
		n.elseOf = source.id
	}
	if len(earlier) > 0 && oneIn(t, 2, "needs") {
		n.runWhen = rapid.SampledFrom([]string{"all", "any", "always"}).Draw(t, "runWhen")
		n.needs = randomNeeds(t, earlier)
	}
	return n
}

// randomNeeds may return an empty list, but never nil.
func randomNeeds(t *rapid.T, earlier []*node) []need {
	needs := []need{}
	sources := rapid.SliceOfNDistinct(rapid.SampledFrom(earlier), 0, min(3, len(earlier)), rapid.ID).Draw(t, "sources")
	for _, source := range sources {
		branch := rapid.SampledFrom(append([]string{""}, source.branches()...)).Draw(t, "branch")
		needs = append(needs, need{Step: source.id, Branch: branch})
	}
	return needs
}

// String returns the graph as a native spec.
func (g *graph) String() string {
	var steps []any
	for _, n := range g.nodes {
		steps = append(steps, n.spec())
	}
	text, _ := json.Marshal(map[string]any{"start": g.start, "settings": g.settings, "result": g.result, "steps": steps})
	return string(text)
}

// routeFields has the field for each key of node.routes, except for the cases of a switch.
var routeFields = map[string]string{"next": "next", "onError": "onError", "true": "ifTrue", "false": "ifFalse"}

func (n *node) spec() map[string]any {
	spec := maps.Clone(n.members)
	spec["id"] = n.id
	spec["type"] = n.kind
	spec["continueOnError"] = n.continues
	cases := map[string]any{}
	for port, to := range n.routes {
		if len(to) == 0 {
			continue
		}
		if field, ok := routeFields[port]; ok {
			spec[field] = to
		} else {
			cases[port] = to
			spec["onCase"] = cases
		}
	}
	if n.hasIf {
		spec["if"] = "1 < 2"
	}
	if n.needs != nil {
		spec["needs"] = n.needs
		spec["runWhen"] = n.runWhen
	}
	if n.elseOf != "" {
		spec["elseOf"] = n.elseOf
	}
	return spec
}
