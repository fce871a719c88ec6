package agent

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"millrace/app/adapter/llm"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
)

// Selector says who answers a turn.
type Selector struct {
	// Playbook's root answers, unless Name picks another of its agents. Without a
	// playbook, Name is any Agent; with neither, the default model answers alone.
	Playbook, Name string
	// Provider names a Model, or a provider of the environment, and Model is then an id there. Without
	// a provider, Model is a Model's name, or else an id at the default model's server.
	Provider, Model string
}

// ErrNoModel refuses a turn that nothing could answer.
var ErrNoModel = problem.New(problem.Conflict,
	"There is no model to ask. Add one under Models, or start Millrace with MILLRACE_MODEL=openai/<id> and OPENAI_API_KEY, anthropic/<id> and ANTHROPIC_API_KEY, or ollama/<id>.")

// cast is the part of a playbook that a turn can reach, with the agent of each node that has one.
type cast struct {
	lead  *resource.Node
	roles map[*resource.Node]*role
}

type role struct {
	resource.Agent
	model llm.Model
}

// Resolve lists the models that a turn may ask.
func (c Selector) Resolve(ctx context.Context, lookup resource.Lookup, env llm.Environment) (models []llm.Model, _ error) {
	found, err := c.find(ctx, lookup, env)
	if err != nil {
		return nil, err
	}
	for _, r := range found.roles {
		models = append(models, r.model)
	}
	return models, nil
}

// UsesWorkspace reports whether any of a turn's agents may. One that can't be cast counts as
// using it, so that if the trouble passes the turn doesn't go on without its workspace.
func (c Selector) UsesWorkspace(ctx context.Context, lookup resource.Lookup, env llm.Environment) bool {
	found, err := c.find(ctx, lookup, env)
	return err != nil || found.permission() > 0
}

func (c *cast) permission() (most resource.Permission) {
	for _, r := range c.roles {
		most = max(most, r.Workspace)
	}
	return most
}

func (c Selector) find(ctx context.Context, lookup resource.Lookup, env llm.Environment) (_ *cast, err error) {
	found := &cast{lead: &resource.Node{Type: resource.AgentNode, Agent: c.Name}, roles: map[*resource.Node]*role{}}
	if c.Playbook != "" {
		if found.lead, err = c.findLead(ctx, lookup); err != nil {
			return nil, err
		}
	}
	for queue := []*resource.Node{found.lead}; len(queue) > 0; queue = append(queue[1:], queue[0].Children...) {
		if n := queue[0]; n.Type == resource.AgentNode {
			r := &role{}
			if r.Agent, err = findAgent(ctx, lookup, n.Agent); err == nil {
				r.model, err = c.findModel(ctx, lookup, env, r.Model)
			}
			if found.roles[n] = r; err != nil {
				return nil, err
			}
		}
	}
	return found, found.check(found.lead)
}

// digest changes with who answers and what they are told, but not with a model or a limit.
func (c *cast) digest() string {
	hash := sha256.New()
	for queue := []*resource.Node{c.lead}; len(queue) > 0; queue = append(queue[1:], queue[0].Children...) {
		n, r := queue[0], cmp.Or(c.roles[queue[0]], &role{})
		fmt.Fprintf(hash, "%q %d", []string{n.ID, n.Type, n.Agent, n.Description, r.Instruction}, len(n.Children))
	}
	return fmt.Sprintf("%.8x", hash.Sum(nil))
}

func findAgent(ctx context.Context, lookup resource.Lookup, name string) (_ resource.Agent, err error) {
	var stored resource.Stored
	if name != "" {
		stored, err = lookup(ctx, resource.KindAgent, name)
	}
	return resource.NewAgent(stored), err
}

func (c Selector) findLead(ctx context.Context, lookup resource.Lookup) (*resource.Node, error) {
	stored, err := lookup(ctx, resource.KindPlaybook, c.Playbook)
	playbook := resource.NewPlaybook(stored.Spec)
	if err != nil || c.Name == "" {
		return playbook.Root(), err
	}
	var names []string
	for _, n := range playbook.Nodes {
		agent, err := findAgent(ctx, lookup, n.Agent)
		if c.Name == n.Agent || c.Name == n.ID || err == nil && c.Name == agent.Name {
			return n, nil
		}
		names = append(names, cmp.Or(n.Agent, n.ID))
	}
	return nil, problem.New(problem.NotFound, "the playbook %q has no agent %q%s", c.Playbook, c.Name, problem.Suggest(c.Name, names))
}

func (c Selector) findModel(ctx context.Context, lookup resource.Lookup, env llm.Environment, agentsOwn string) (llm.Model, error) {
	name, id := cmp.Or(c.Provider, c.Model, agentsOwn), ""
	if c.Provider != "" {
		id = c.Model
	}
	if name == "" {
		return defaultModel(ctx, lookup, env, "")
	}
	stored, err := lookup(ctx, resource.KindModel, name)
	switch {
	case err == nil:
		return env.Stored(ctx, lookup, stored, id)
	case !problem.Is(err, problem.NotFound):
		return llm.Model{}, err
	case llm.Provider(c.Provider) != "":
		return env.Model(llm.Provider(c.Provider), id)
	case c.Provider == "" && c.Model != "":
		return defaultModel(ctx, lookup, env, c.Model)
	}
	if _, other := defaultModel(ctx, lookup, env, ""); errors.Is(other, ErrNoModel) {
		return llm.Model{}, other
	}
	return llm.Model{}, err
}

func defaultModel(ctx context.Context, lookup resource.Lookup, env llm.Environment, id string) (llm.Model, error) {
	stored, err := lookup(ctx, resource.KindModel, "")
	switch none := errors.Is(err, resource.ErrNoModels); {
	case env.HasDefault() && (none || problem.Is(err, problem.NotFound)):
		return env.Model("", id)
	case none:
		return llm.Model{}, ErrNoModel
	case err != nil:
		return llm.Model{}, err
	}
	return env.Stored(ctx, lookup, stored, id)
}
