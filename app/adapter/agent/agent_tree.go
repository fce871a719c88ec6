package agent

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"millrace/app/adapter/llm"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// agentTree is the part of a playbook that a turn can reach, with its agents looked up.
type agentTree struct {
	root *resource.Node
	// byNode holds the agent of each node that has one.
	byNode map[*resource.Node]*resolvedAgent
}

// resolvedAgent is an agent with the model that it uses in this turn.
type resolvedAgent struct {
	resource.Agent
	model llm.Model
}

// nodes lists the tree's nodes, breadth first. The stored digests depend on this order.
func (t *agentTree) nodes() []*resource.Node {
	nodes := []*resource.Node{t.root}
	for i := 0; i < len(nodes); i++ {
		nodes = append(nodes, nodes[i].Children...)
	}
	return nodes
}

// workspacePermission returns the widest permission that any of the agents has.
func (t *agentTree) workspacePermission() resource.Permission {
	var widest resource.Permission
	for _, agent := range t.byNode {
		widest = max(widest, agent.Workspace)
	}
	return widest
}

// digest returns a hash of the tree's shape, its agents and their instructions. It is stored with the prompt, so
// that a retry can tell whether the playbook has been edited. A change of model or of a limit leaves it the same.
func (t *agentTree) digest() string {
	hash := sha256.New()
	for _, node := range t.nodes() {
		var instruction string
		if agent := t.byNode[node]; agent != nil {
			instruction = agent.Instruction
		}
		fields := []string{node.ID, node.Type, node.Agent, node.Description, instruction}
		fmt.Fprintf(hash, "%q %d", fields, len(node.Children))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

// describe returns the name and the description that a model is given of a node to which it may hand off.
func (t *agentTree) describe(node *resource.Node) (name, description string) {
	agent := t.byNode[node]
	if agent == nil {
		return node.Name(), node.Description
	}
	return agent.Name, cmp.Or(node.Description, agent.Description, value.Shorten(agent.Instruction, 300))
}
