package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"millrace/app/adapter/llm"
	"millrace/app/adapter/secret"
	"millrace/app/core/journal"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// maxCorrections is how often one attempt asks again for an answer that missed its schema.
const maxCorrections = 2

// conversation is one agent's, with its model, until it answers or hands off.
type conversation struct {
	*performance
	*role
	node  *resource.Node
	scene *scene
	key   string

	messages []llm.Message
	// notes is what it has said and found out, for whoever it hands off to.
	notes         []string
	turns, misses int
	// kit is nil until something has to be done that the journal doesn't have.
	kit *kit
}

func (c *conversation) hold(ctx context.Context) (said saying, next *resource.Node, err error) {
	opening := c.Prompt
	if len(c.scene.notes) > 0 {
		opening += "\n\nThe work on this so far:\n\n" + strings.Join(c.scene.notes, "\n\n")
	}
	c.messages = append(slices.Clone(c.Earlier), llm.Message{User: opening})
	for number, over := 1, false; !over && err == nil; number++ {
		key := journal.ReplyKey(c.key, number)
		reply := c.recall(journal.Reply, key)
		if reply == nil {
			if reply, err = c.ask(ctx, key); err != nil {
				break
			}
		}
		said = saying{role: c.role, agent: c.Name, text: reply.Text}
		if reply.Calls == nil {
			over, err = c.judge(reply, &said)
			continue
		}
		c.turns++
		next, said.exit, err = c.callTools(ctx, reply)
		over = next != nil || said.exit
	}
	return said, next, err
}

func (c *conversation) wantsData() bool { return c.Schema != nil && c.scene.final }

// judge reports whether a reply is the answer. A new attempt starts without the misses of the one before.
func (c *conversation) judge(reply *journal.Entry, said *saying) (bool, error) {
	if !c.wantsData() {
		return true, nil
	}
	var miss error
	if said.data, miss = c.Schema.Read(reply.Text); miss == nil || reply.Attempt != c.Attempt {
		said.fits = miss == nil
		return said.fits, nil
	}
	if c.misses++; c.misses > maxCorrections {
		return false, fmt.Errorf("the reply did not meet the outputSchema in %d tries: %w", c.misses, miss)
	}
	if strings.TrimSpace(reply.Text) != "" {
		c.messages = append(c.messages, llm.Message{Reply: reply})
	}
	c.messages = append(c.messages, llm.Message{User: fmt.Sprintf("That answer can't be used: %v. Answer again, with only the JSON.", miss)})
	return false, nil
}

func (c *conversation) ask(ctx context.Context, key string) (*journal.Entry, error) {
	if c.turns >= c.MaxTurns {
		return nil, problem.New(problem.Invalid, "the agent %q asked its model %d times, and still had no answer; raise its maxTurns if it needs more", c.Name, c.turns)
	}
	request, err := c.request(ctx)
	if err = cmp.Or(err, c.Proceed(ctx, &c.model)); err != nil {
		return nil, err
	}
	write, end := c.Stream(key, c.Name)
	defer end()
	masked := secret.Stream{Masker: c.Masker}
	request.OnText = func(piece string) { write(masked.Next(piece)) }

	reply, err := c.model.Ask(ctx, request)
	// After its tools have run, a model may well have nothing to add.
	if err == nil && strings.TrimSpace(reply.Text) == "" && reply.Calls == nil && c.turns == 0 && !c.wantsData() {
		err = fmt.Errorf("the model %q sent a reply with no text", c.model.Name)
	}
	reply.Kind, reply.Key, reply.Agent = journal.Reply, key, c.Name
	if err != nil {
		c.Masker.Add(c.model.Credential.Secret) // A refusal may quote any key.
		return nil, cmp.Or(c.discard(reply, err), err)
	}
	if c.wantsData() && reply.Calls == nil {
		if _, miss := c.Schema.Read(reply.Text); miss != nil {
			reply.Problem = "It misses the schema: " + miss.Error()
		}
	}
	return c.record(reply)
}

// discard keeps what a failed call cost, and as much as was said.
func (c *conversation) discard(reply journal.Entry, cause error) (err error) {
	if reply.Usage.Tokens() > 0 {
		reply.Kind, reply.Problem, reply.Calls, reply.Native = journal.Discarded, value.Shorten(cause.Error(), 500), nil, ""
		_, err = c.record(reply)
	}
	return err
}

func (c *conversation) request(ctx context.Context) (llm.Request, error) {
	instruction, err := fillIn(c.Agent, c.scene.outputs)
	if err = cmp.Or(err, c.equip(ctx)); err != nil {
		return llm.Request{}, err
	}
	request, parts := llm.Request{Messages: c.messages, Arguments: c.Arguments}, []string{instruction, c.System, c.kit.skillList()}
	if c.wantsData() {
		request.Schema, request.Insist = c.Schema, c.misses > 0
		parts = append(parts, "Give your final answer as JSON alone, meeting this JSON Schema:\n"+string(value.Encode(c.Schema.Source)))
	}
	request.System = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return strings.TrimSpace(part) == "" }), "\n\n")
	for _, o := range c.kit.offers {
		request.Tools = append(request.Tools, llm.Tool{Name: o.name, Description: o.Description, Parameters: o.Parameters})
	}
	return request, nil
}
