// Package agent takes one turn: the agents of a playbook, their model calls and their tools.
//
// A turn is played from its start each time that it is taken up. What its journal has already is
// read from there, and anything new is committed before the next thing begins. So a turn can stop
// anywhere, for a crash or for a day, and repeats no answered call and no finished tool.
package agent

import (
	"context"
	"errors"
	"regexp"
	"sync"

	"github.com/google/uuid"

	"millrace/app/adapter/llm"
	"millrace/app/adapter/secret"
	"millrace/app/adapter/tool"
	"millrace/app/adapter/workspace"
	"millrace/app/core/journal"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/schema"
	"millrace/app/core/value"
)

// Turn is one request to an agent.
type Turn struct {
	Selector       Selector
	System, Prompt string
	// Schema, if set, is what the answer must meet.
	Schema *schema.Schema
	// Earlier is what has been said in the turn's session.
	Earlier []llm.Message
}

// Answer is what came of a turn.
type Answer struct {
	// Prompt is the one that was answered, which is the first that the turn was given.
	Prompt, Agent, Text string
	// Data is set if there is a schema. Outputs is by output key.
	Data    any
	Outputs *value.Object
}

// Host is all that a turn may use.
type Host struct {
	Checkpointer
	// Lookup tells the Masker nothing; the tools' own does.
	Lookup resource.Lookup
	Models llm.Environment
	Tools  *tool.Box
	Masker *secret.Masker
	// UseSecret gives a secret to the Masker and to the run's other steps. LearnSecrets gives it theirs.
	UseSecret    func(string)
	LearnSecrets func() error
	// Workspace is nil if the run has none, or no agent may use it.
	Workspace *workspace.Workspace
	// Answers holds the decisions on calls that the turn has waited for.
	Answers map[string]run.Answer
	// Test gates every tool that may change something outside. With Once, no such tool is called twice, whatever happens.
	Test, Once bool
}

// Checkpointer is the engine's part of a turn.
type Checkpointer struct {
	// Attempt counts the step's attempts, from 1.
	Attempt int
	// Journal reads what the turn has done, and Record commits more, one call at a time. A turn of an earlier run with another cast counts as edited.
	Journal func(ctx context.Context, cast string) ([]journal.Entry, error)
	Record  func(...journal.Entry) error
	// Proceed is asked before each call of a model or, with nil, of a tool. It refuses once the budget or the run is at its end.
	Proceed func(context.Context, *llm.Model) error
	// Stream shows a reply while it is written.
	Stream func(key, agent string) (write func(string), end func())
	// Spawn prepares the child run of a call, which retries another unless that is uuid.Nil. Child reads how one has ended.
	Spawn func(ctx context.Context, workflow string, inputs *value.Object, callKey string, retries uuid.UUID) (run.Child, error)
	Child func(context.Context, uuid.UUID) (result value.JSON, failure string, _ error)
}

// ErrHalted is Proceed's answer for a run that is being stopped.
var ErrHalted = errors.New("the run is stopping")

// Wait is the error of a turn that can go on only after a child run, or else after some decisions.
type Wait struct {
	Call      *run.Call
	Questions []run.Question
}

func (*Wait) Error() string { return "the turn waits" }

// performance is a turn that is being played.
type performance struct {
	Turn
	Host
	cast *cast

	mu      sync.Mutex
	entries map[place]*journal.Entry
}

type place struct {
	kind journal.Kind
	key  string
}

// Run takes the turn, or takes it up.
func (t Turn) Run(ctx context.Context, host Host) (Answer, error) {
	p := &performance{Turn: t, Host: host, entries: map[place]*journal.Entry{}}
	err := p.open(ctx)
	if err != nil {
		return Answer{}, err
	}
	s := &scene{outputs: value.NewObject(), final: true}
	said, err := p.play(ctx, p.cast.lead, s)
	if err == nil && p.Schema != nil && !said.fits {
		said, err = p.restate(ctx, said, s)
	}
	return Answer{Prompt: p.Prompt, Agent: said.agent, Text: said.text, Data: said.data, Outputs: s.outputs}, err
}

// A local server is given any word for a key, such as "ollama". Masking that would garble every text that has the word.
var placeholderKey = regexp.MustCompile(`^[A-Za-z-]{0,19}$`)

func (p *performance) open(ctx context.Context) (err error) {
	if p.cast, err = p.Selector.find(ctx, p.Lookup, p.Models); err != nil {
		return err
	}
	for _, r := range p.cast.roles {
		if r.model.Credential.Type == resource.OAuth {
			r.model.Credential.Mask = p.UseSecret
		}
		if key := r.model.Credential.Secret; !placeholderKey.MatchString(key) {
			p.UseSecret(key)
		}
	}
	if p.Workspace != nil && p.cast.permission() >= resource.Writes {
		p.Workspace.Watch(ctx)
	}
	entries, err := p.Journal(ctx, p.cast.digest())
	if err != nil {
		return err
	}
	for _, e := range entries {
		p.entries[place{e.Kind, e.Key}] = &e
	}
	// Rendered again, the prompt might hold another time.
	prompt := p.recall(journal.Prompt, "")
	if prompt == nil {
		prompt, err = p.record(journal.Entry{Kind: journal.Prompt, Text: p.Prompt, Cast: p.cast.digest()})
	}
	p.Prompt = prompt.Text
	return err
}

func (p *performance) recall(kind journal.Kind, key string) *journal.Entry {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.entries[place{kind, key}]
}

// record returns the entry as it is stored. The turn goes on with that, so it goes the same way when it is played again.
func (p *performance) record(e journal.Entry) (*journal.Entry, error) {
	e.Attempt, e.Text, e.Problem = p.Attempt, value.Printable(p.Masker.Text(e.Text)), p.Masker.Message(e.Problem)
	for i, call := range e.Calls {
		e.Calls[i].Arguments = p.Masker.Text(call.Arguments)
	}
	if native, _ := e.Native.Value(); native != nil {
		e.Native = value.Encode(p.Masker.Value(native))
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.entries[place{e.Kind, e.Key}] = &e
	return &e, p.Record(e)
}
