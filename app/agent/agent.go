// Package agent runs one turn of an agent: it finds who answers and with which
// model, and holds the conversation that they see.
package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"millrace/app/llm"
	"millrace/app/outbound"
	"millrace/app/problem"
	"millrace/app/resource"
)

// Lookup finds a catalog resource. For a Model, no name means the default one.
type Lookup func(ctx context.Context, kind, name string) (resource.Stored, error)

// Turn is one request to an agent.
type Turn struct {
	// Playbook's root answers, unless Name picks another of its agents. Without a
	// playbook, Name is any Agent; with neither, the default model answers alone.
	Playbook, Name string
	// Provider names a Model for this turn alone, and Model is then an id there. Without
	// a provider, Model is a Model's name, or else an id at the default model's server.
	Provider, Model string
	System, Prompt  string
	// Earlier is what has been said in the turn's session.
	Earlier []llm.Message
}

// Answer is what the agent said.
type Answer struct{ Agent, Text string }

// Run takes the turn.
func (t Turn) Run(ctx context.Context, lookup Lookup, client *outbound.Client) (Answer, error) {
	agent, err := t.findAgent(ctx, lookup)
	if err != nil {
		return Answer{}, err
	}
	request, err := t.findModel(ctx, lookup, agent.Model)
	if err != nil {
		return Answer{}, err
	}
	request.Arguments = agent.Arguments
	if system := strings.TrimSpace(agent.Instruction + "\n\n" + t.System); system != "" {
		request.Messages = []llm.Message{{Role: llm.System, Text: system}}
	}
	request.Messages = slices.Concat(request.Messages, t.Earlier, []llm.Message{{Role: llm.User, Text: t.Prompt}})
	text, err := llm.Complete(ctx, client, request)
	return Answer{Agent: agent.Name, Text: text}, err
}

func (t Turn) findAgent(ctx context.Context, lookup Lookup) (resource.Agent, error) {
	load := func(name string) (resource.Agent, error) {
		stored, err := lookup(ctx, resource.KindAgent, name)
		return resource.NewAgent(stored), err
	}
	switch {
	case t.Playbook == "" && t.Name == "":
		return resource.Agent{}, nil
	case t.Playbook == "":
		return load(t.Name)
	}
	stored, err := lookup(ctx, resource.KindPlaybook, t.Playbook)
	if err != nil {
		return resource.Agent{}, err
	}
	playbook := resource.NewPlaybook(stored.Spec)
	if t.Name == "" {
		return load(playbook.Root().Agent)
	}
	var names []string
	for _, node := range playbook.Nodes {
		agent, err := load(node.Agent)
		if t.Name == node.Agent || t.Name == node.ID || err == nil && t.Name == agent.Name {
			return agent, err
		}
		names = append(names, node.Agent)
	}
	return resource.Agent{}, problem.New(problem.NotFound, "the playbook %q has no agent %q%s", t.Playbook, t.Name, problem.Suggest(t.Name, names))
}

func (t Turn) findModel(ctx context.Context, lookup Lookup, agentsOwn string) (request llm.Request, err error) {
	stored, err := lookup(ctx, resource.KindModel, cmp.Or(t.Provider, t.Model, agentsOwn))
	id := t.Model
	if t.Provider == "" && t.Model != "" && problem.Is(err, problem.NotFound) {
		stored, err = lookup(ctx, resource.KindModel, "")
	} else if t.Provider == "" {
		id = ""
	}
	if err != nil {
		return request, err
	}
	request.Model = resource.NewModel(stored)
	request.Model.ID = cmp.Or(id, request.Model.ID)
	if stored, err = lookup(ctx, resource.KindCredential, request.Model.Credential); err != nil {
		return request, err
	}
	request.Credential, err = resource.NewCredential(stored)
	return request, err
}
