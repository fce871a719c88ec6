package apptest

import (
	"fmt"
	"net/http"
	"strings"
)

// AssistantYAML is the playbook "assistant", in which the agent "writer" may hand off to the agent "critic".
// Both use the model "small", which is at url.
func AssistantYAML(url string) string {
	return CredentialYAML("models", url+"/v1", ModelKey) + `kind: Model
metadata: {name: small}
spec: {provider: openai, model: small-1, apiCredential: models, arguments: {temperature: 0.20, seed: 7}}
---
kind: Agent
metadata: {name: writer}
spec: {model: small, instruction: Write plainly., model_arguments: {seed: 8}}
---
kind: Agent
metadata: {name: critic}
spec: {runtime_name: The Critic, instruction: Find the fault.}
---
kind: Playbook
metadata: {name: assistant}
spec: {flow: {nodes: [{id: second, ref: critic}, {id: first, ref: writer}], edges: [{source: first, target: second}]}}
---
`
}

// AgentYAML is an Agent with the given fields in its spec.
func AgentYAML(name, fields string) string {
	return fmt.Sprintf("kind: Agent\nmetadata: {name: %s}\nspec: {%s}\n---\n", name, fields)
}

// Team builds the playbook "team" out of agents that each have a scripted model of their own.
type Team struct {
	Server *Server
	// YAML has the resources that ApplyPlaybook saves with the playbook.
	YAML string
}

// AddAgent adds an agent with the given fields, and returns its model, which gives the replies in turn.
func (team *Team) AddAgent(name, fields string, replies ...http.HandlerFunc) *Peer {
	model := NewPeer(team.Server.T, replies...)
	team.YAML += ModelYAML(name, "openai", model.URL) + AgentYAML(name, "model: "+name+", "+fields)
	return model
}

// ApplyPlaybook saves the agents, the playbook and a workflow whose one step asks it, and returns that workflow's name.
// The edges are written "parent>child parent>other", and stepFields are added to the step's agent block.
func (team *Team) ApplyPlaybook(nodes, edges, stepFields string) string {
	team.Server.T.Helper()
	var edgeList []string
	for edge := range strings.FieldsSeq(edges) {
		source, target, _ := strings.Cut(edge, ">")
		edgeList = append(edgeList, fmt.Sprintf("{source: %s, target: %s}", source, target))
	}
	playbook := fmt.Sprintf(`kind: Playbook
metadata: {name: team}
spec: {flow: {nodes: [%s], edges: [%s]}}
---
`, nodes, strings.Join(edgeList, ", "))
	spec := fmt.Sprintf("steps: [{id: a, type: agent, %s, agent: {playbook: team, prompt: Begin., %s}}]", NoRetry, stepFields)
	return team.Server.Apply(team.YAML + playbook + spec)
}
