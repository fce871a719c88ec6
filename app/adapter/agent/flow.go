package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"millrace/app/adapter/panics"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// scene is what a node is played in. Playing it adds to notes and outputs.
type scene struct {
	// rounds has the round of each loop above the node, and starts the keys of its entries.
	rounds string
	// notes is what the agents before it have said and done.
	notes   []string
	outputs *value.Object
	// final is set if the node's answer will be the turn's.
	final bool
}

// saying is a node's answer. fits is set if data meets the turn's schema, and exit if the loop above is to end.
type saying struct {
	role        *role
	agent, text string
	data        any
	fits, exit  bool
}

// then is the later of two, unless that only left a loop.
func (s saying) then(later saying) saying {
	if later.text == "" && later.exit && s.role != nil {
		s.exit = true
		return s
	}
	return later
}

func (p *performance) play(ctx context.Context, n *resource.Node, s *scene) (saying, error) {
	switch n.Type {
	case resource.Sequential:
		return p.inOrder(ctx, n.Children, s, saying{})
	case resource.Parallel:
		return p.apart(ctx, n.Children, s)
	case resource.Loop:
		return p.repeat(ctx, n, s)
	default:
		return p.answer(ctx, n, s)
	}
}

func (p *performance) inOrder(ctx context.Context, nodes []*resource.Node, s *scene, said saying) (saying, error) {
	final := s.final
	for i, n := range nodes {
		s.final = final && i == len(nodes)-1
		next, err := p.play(ctx, n, s)
		if said = said.then(next); err != nil || said.exit {
			return said, err
		}
	}
	return said, nil
}

func (p *performance) repeat(ctx context.Context, loop *resource.Node, s *scene) (said saying, err error) {
	outer := s.rounds
	for round, over := 1, false; round <= loop.MaxIterations && !over; round++ {
		s.rounds, s.final = fmt.Sprintf("%s%d ", outer, round), false
		if said, err = p.inOrder(ctx, loop.Children, s, said); err == nil && !said.exit && loop.ExitWhen != nil {
			over, err = p.exits(loop, s.outputs)
		}
		over = over || err != nil || said.exit
	}
	s.rounds, said.exit = outer, false
	return said, err
}

// apart lets each branch get as far as it can, and joins them in the order of their edges.
func (p *performance) apart(ctx context.Context, nodes []*resource.Node, s *scene) (joined saying, _ error) {
	branches, answers, errs := make([]scene, len(nodes)), make([]saying, len(nodes)), make([]error, len(nodes))
	var playing sync.WaitGroup
	for i, n := range nodes {
		branches[i] = scene{rounds: s.rounds, notes: slices.Clone(s.notes), outputs: s.outputs.Without()}
		playing.Go(func() {
			errs[i] = panics.Catch("play a branch of a playbook", func() (err error) {
				answers[i], err = p.play(ctx, n, &branches[i])
				return err
			})
		})
	}
	playing.Wait()
	var names, texts []string
	before := *s
	s.outputs = s.outputs.Without()
	for i, branch := range branches {
		s.notes = append(s.notes, branch.notes[len(before.notes):]...)
		for key, v := range branch.outputs.All() {
			if v != before.outputs.Get(key) {
				s.outputs.Set(key, v)
			}
		}
		names, texts = append(names, answers[i].agent), append(texts, answers[i].text)
		joined.role, joined.exit = answers[i].role, joined.exit || answers[i].exit
	}
	joined.agent, joined.text = strings.Join(names, ", "), strings.TrimSpace(strings.Join(texts, "\n\n"))
	return joined, joinWaits(errs)
}

// joinWaits gives the first failure, or else all that the branches wait for.
func joinWaits(errs []error) error {
	var all Wait
	for _, err := range errs {
		if wait, waits := errors.AsType[*Wait](err); waits {
			all.Call, all.Questions = cmp.Or(all.Call, wait.Call), append(all.Questions, wait.Questions...)
		} else if err != nil {
			return err
		}
	}
	if all.Call == nil && all.Questions == nil {
		return nil
	}
	return &all
}

// answer plays an agent, and the node that it hands off to, if it does.
func (p *performance) answer(ctx context.Context, n *resource.Node, s *scene) (saying, error) {
	c := &conversation{performance: p, role: p.cast.roles[n], node: n, scene: s, key: s.rounds + n.ID}
	said, next, err := c.hold(ctx)
	if err == nil && next != nil {
		s.notes = append(s.notes, c.notes...)
		said, err = p.play(ctx, next, s)
	} else if said.text != "" {
		s.notes = append(s.notes, note(c.Name, "said", said.text))
	}
	if c.OutputKey != "" && err == nil && (said.text != "" || !said.exit) {
		s.outputs.Set(c.OutputKey, said.text)
	}
	return said, err
}

// restate gives the answer its schema where no one agent was known to have the last word, as after a loop.
func (p *performance) restate(ctx context.Context, said saying, s *scene) (_ saying, err error) {
	if said.data, err = p.Schema.Read(said.text); err == nil {
		return said, nil
	}
	plain := &role{Agent: resource.Agent{Name: said.role.Name, Instruction: "Give the outcome of the work so far.", MaxTurns: 1}, model: said.role.model}
	s.final = true
	said, _, err = (&conversation{performance: p, role: plain, node: &resource.Node{}, scene: s, key: "(answer)"}).hold(ctx)
	return said, err
}

func note(agent, verb, text string) string { return fmt.Sprintf("[%s] %s: %s", agent, verb, text) }
