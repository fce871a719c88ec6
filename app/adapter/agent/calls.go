package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/google/uuid"

	"millrace/app/adapter/llm"
	"millrace/app/adapter/tool"
	"millrace/app/core/journal"
	"millrace/app/core/problem"
	"millrace/app/core/resource"
	"millrace/app/core/run"
	"millrace/app/core/value"
)

// MaxResult is how much of a tool's result a model is shown.
const MaxResult = 64 << 10

// Refusal starts the result of a call that was not approved.
const Refusal = "A person refused this call, so it was not made."

// call is one that has no result yet. It has an offer unless it is refused.
type call struct {
	*offer
	arguments *value.Object
	// result is what is known of its result already, and begun its entry if it has been set going before.
	result journal.Entry
	begun  *journal.Entry
}

func (call *call) fail(format string, args ...any) {
	call.result.Text, call.result.Failed = fmt.Sprintf(format, args...), true
}

// callTools gives each of a reply's calls exactly one result, in their order. None is made until all have been decided.
func (c *conversation) callTools(ctx context.Context, reply *journal.Entry) (next *resource.Node, exit bool, _ error) {
	calls, err := c.prepare(ctx, reply)
	if err != nil {
		return nil, false, err
	}
	if reply.Text != "" {
		c.notes = append(c.notes, note(c.Name, "said", reply.Text))
	}
	message := llm.Message{Reply: reply}
	for i, asked := range reply.Calls {
		result := c.recall(journal.Result, reply.CallKey(i))
		if result == nil {
			if calls[i].offer != nil && calls[i].handoff != nil && next != nil {
				calls[i].fail("You have handed the request to another already.")
			}
			if result, err = c.make(ctx, calls[i]); err != nil {
				return nil, false, err
			}
		}
		message.Results, exit = append(message.Results, llm.Result{Text: shown(result.Text), Failed: result.Failed}), exit || result.Exit
		if i := slices.IndexFunc(c.node.Children, func(n *resource.Node) bool { return n.ID == result.Handoff }); i >= 0 {
			next = c.node.Children[i]
		} else {
			c.notes = append(c.notes, note(c.Name, fmt.Sprintf("called %s with %s, and got", asked.Name, shown(asked.Arguments)), shown(result.Text)))
		}
	}
	c.messages = append(c.messages, message)
	return next, exit, nil
}

func shown(result string) string {
	if len(result) <= MaxResult {
		return cmp.Or(result, "(no output)")
	}
	return fmt.Sprintf("%s\n[The result was cut here, at %d of its %d bytes. Ask for less to see another part.]", value.Shorten(result, MaxResult), MaxResult, len(result))
}

// prepare checks the calls that have no result, and waits for the decisions that they need.
func (c *conversation) prepare(ctx context.Context, reply *journal.Entry) ([]*call, error) {
	var wait Wait
	calls := make([]*call, len(reply.Calls))
	for i, asked := range reply.Calls {
		key := reply.CallKey(i)
		if c.recall(journal.Result, key) != nil {
			continue
		}
		if err := c.equip(ctx); err != nil {
			return nil, err
		}
		calls[i] = c.check(asked, key)
		if question := c.gate(calls[i]); question != nil {
			wait.Questions = append(wait.Questions, *question)
		}
	}
	if wait.Questions != nil {
		return nil, &wait
	}
	return calls, nil
}

func (c *conversation) check(asked journal.Call, key string) *call {
	call := &call{offer: c.kit.find(asked.Name), result: journal.Entry{Kind: journal.Result, Key: key, Agent: c.Name, Tool: asked.Name}, begun: c.recall(journal.Begun, key)}
	if call.offer == nil {
		call.fail("There is no tool %q%s", value.Shorten(asked.Name, 100), problem.Suggest(asked.Name, c.kit.names()))
		return call
	}
	var err error
	if call.arguments, err = llm.Arguments(asked); err == nil {
		err = call.Check(call.arguments)
	}
	if call.result.Tool = cmp.Or(call.ID, asked.Name); err != nil && call.begun == nil {
		call.fail("The call was not made, because of its arguments, %s: %v", value.Shorten(asked.Arguments, 500), err)
	}
	return call
}

// gate returns the question that a call still needs answered, if there is one.
func (c *conversation) gate(call *call) *run.Question {
	if call.begun != nil {
		call.result.DecidedBy = call.begun.DecidedBy
	}
	if call.result.Failed || !call.Confirm || call.begun != nil {
		return nil
	}
	question, err := tool.Ask(call.result.Key, cmp.Or(c.Name, "The model"), call.ID, call.arguments)
	answer, decided := c.Answers[question.Key]
	switch call.result.DecidedBy = answer.Actor; {
	case err != nil:
		call.fail("The call was not made: %v%s", err, problem.FullStop(err.Error()))
	case !decided:
		return &question
	case !answer.Approved && answer.Note == "":
		call.fail(Refusal)
	case !answer.Approved:
		call.fail(Refusal+" Their note: %s", answer.Note)
	}
	return nil
}

func (c *conversation) make(ctx context.Context, call *call) (_ *journal.Entry, err error) {
	switch {
	case call.result.Failed:
	case call.handoff != nil:
		call.result.Tool, _ = c.introduce(call.handoff)
		call.result.Handoff, call.result.Text = call.handoff.ID, "Handed off."
	case call.exits:
		call.result.Exit, call.result.Text = true, "The loop ends."
	case call.Workflow != "":
		err = c.runWorkflow(ctx, call)
	case call.begun != nil:
		call.fail("The outcome is unknown: the call was interrupted, and must not be made twice. It may have taken effect; find out before you call again.")
	default:
		err = c.invoke(ctx, call)
	}
	if err != nil {
		return nil, err
	}
	return c.record(call.result)
}

func (call *call) beginning(attempt int) journal.Entry {
	begun := call.result
	begun.Kind, begun.Attempt = journal.Begun, attempt
	return begun
}

func (c *conversation) invoke(ctx context.Context, call *call) error {
	err := c.Proceed(ctx, nil)
	if err == nil && (call.Confirm || call.Once || call.Acts && c.Once) {
		_, err = c.record(call.beginning(c.Attempt))
	}
	if err != nil {
		return err
	}
	result, err := call.Call(ctx, call.arguments)
	if err := c.LearnSecrets(); err != nil {
		return err
	}
	if call.result.Text = value.Text(c.Masker.Value(result)); err != nil {
		call.fail("%s", c.Masker.Message(err.Error()))
		return ctx.Err()
	}
	return nil
}

// runWorkflow starts a child run or, when the turn is taken up after that, reads how it ended.
func (c *conversation) runWorkflow(ctx context.Context, call *call) error {
	retries := uuid.Nil
	if call.begun != nil {
		result, failure, err := c.Child(ctx, call.begun.Child)
		if retries = call.begun.Child; err != nil || failure == "" || call.begun.Attempt > 0 {
			v, _ := result.Value() // It was written by Encode.
			call.result.Child, call.result.Text, call.result.Failed = call.begun.Child, cmp.Or(failure, value.Text(v)), failure != ""
			return err
		}
	}
	child, err := c.Spawn(ctx, call.Workflow, call.arguments, call.result.Key, retries)
	if refusal, refused := errors.AsType[*problem.Error](err); refused {
		call.fail("%v", refusal)
		return nil
	} else if err != nil {
		return err
	}
	call.result.Child = child.ID
	return &Wait{Call: &run.Call{Child: child, Begun: new(call.beginning(c.Attempt))}}
}
