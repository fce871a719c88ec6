package resource_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/core/resource"
)

// flow returns the spec of a playbook. Each edge is written as "source>target".
func flow(nodes string, edges ...string) string {
	var objects []string
	for _, edge := range edges {
		source, target, _ := strings.Cut(edge, ">")
		objects = append(objects, fmt.Sprintf(`{"source": %q, "target": %q}`, source, target))
	}
	return fmt.Sprintf(`{"flow": {"nodes": [%s], "edges": [%s]}}`, nodes, strings.Join(objects, ","))
}

const threeAgents = `{"id": "a", "ref": "x"}, {"id": "b", "ref": "y"}, {"id": "c", "ref": "z"}`

func TestPlaybookProblems(t *testing.T) {
	const child = `, {"id": "b", "ref": "x"}`
	testSpecs(t, resource.KindPlaybook, []specTest{
		{flow(threeAgents, "a>b", "a>c"), ""},
		{flow(`{"id": "a", "type": "loop", "exitWhen": "review == APPROVED"}`+child, "a>b"), ""},
		{flow(``), "flow.nodes: must have from 1 to 100 nodes"},
		{flow(`{"id": "a"}`), "flow.nodes.0.ref: is required"},
		{flow(`{"id": "a", "type": "parallel"}`), "flow.nodes.0: must have children"},
		{flow(`{"id": "a", "ref": "x", "maxIterations": 2}`), "flow.nodes.0.maxIterations: means nothing on a node"},
		{flow(`{"id": "a", "type": "loop", "exitWhen": "a =="}`+child, "a>b"), "flow.nodes.0.exitWhen: must be a condition"},
		{flow(`{"id": "b", "ref": "x"}` + child), `flow.nodes.1.id: another node already has the id "b"`},
		{flow(threeAgents, "a>b"), "flow.nodes.2: must be in the tree"},
		{flow(threeAgents, "a>b", "a>c", "a>d"), `flow.edges.2.target: there is no node "d"`},
		{flow(threeAgents, "a>b", "a>c", "b>c"), "flow.edges.2: must leave the flow a tree"},
		{flow(threeAgents, "a>b", "a>c", "a>c"), "flow.edges.2: must leave the flow a tree"},
		{flow(threeAgents, "a>b", "b>c", "c>a"), "flow.edges.2: must leave the flow a tree"},
	})
}

func TestPlaybooksRootIsANodeWithChildrenIfThereIsOne(t *testing.T) {
	for spec, want := range map[string]string{
		flow(threeAgents):               "a",
		flow(threeAgents, "c>b"):        "c",
		flow(threeAgents, "b>c", "c>b"): "b",
	} {
		if got := resource.NewPlaybook(object(t, spec)).Root().ID; got != want {
			t.Errorf("%s: got %q, want %q", spec, got, want)
		}
	}
}
