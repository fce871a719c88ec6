package step

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"millrace/app/adapter/agent"
	"millrace/app/adapter/llm"
	"millrace/app/adapter/tool"
	"millrace/app/core/journal"
	"millrace/app/core/run"
	"millrace/app/core/value"
	"millrace/app/core/workflow"
)

// Selector says who answers an agent or a prompt step.
func Selector(s *workflow.Step) agent.Selector {
	return agent.Selector{Playbook: s.Block.Text("playbook"), Name: cmp.Or(s.Block.Text("name"), s.Block.Text("agent")), Provider: s.Block.Text("provider"), Model: s.Block.Text("model")}
}

func executeAgent(ctx context.Context, x *execution) (run.Outcome, error) {
	return x.takeTurn(ctx, func(answer agent.Answer) any {
		output := value.NewObject("text", answer.Text, "agent", answer.Agent, "sessionId", x.Key)
		if x.Step.Block.Bool("shareSession") {
			output.Set("sessionId", x.Data.RunID)
		}
		if x.Step.Schema != nil {
			output.Set("data", answer.Data)
		}
		if answer.Outputs.Len() > 0 {
			output.Set("outputs", answer.Outputs)
		}
		return output
	})
}

func executePrompt(ctx context.Context, x *execution) (run.Outcome, error) {
	return x.takeTurn(ctx, func(answer agent.Answer) any {
		if x.Step.Schema != nil {
			return answer.Data
		}
		return answer.Text
	})
}

func (x *execution) takeTurn(ctx context.Context, output func(agent.Answer) any) (_ run.Outcome, err error) {
	turn := agent.Turn{Selector: Selector(x.Step), Schema: x.Step.Schema}
	if turn.System, err = x.text("system"); err != nil {
		return nil, err
	}
	if turn.Prompt, err = x.text("prompt"); err != nil {
		return nil, err
	}
	if strings.TrimSpace(turn.Prompt) == "" {
		return nil, errors.New("the prompt came out empty, so there is nothing to ask; check its placeholders, or give the step an if")
	}
	if x.Step.Block.Bool("shareSession") {
		if turn.Earlier, err = x.sharedMessages(ctx); err != nil {
			return x.callFailed(ctx, err), nil
		}
	}
	if err := x.learnRunSecrets(); err != nil {
		return nil, err
	}
	tools := x.tools()
	defer tools.Close()
	answer, err := turn.Run(ctx, agent.Host{
		Checkpointer: x.Checkpointer, Lookup: x.Lookup, Models: x.Models, Tools: tools, Workspace: x.Workspace,
		Masker: &x.masker, UseSecret: x.useSecret, LearnSecrets: x.learnRunSecrets,
		Answers: x.Answers, Test: x.Test, Once: x.Step.Retry.MaxAttempts == 1,
	})
	x.rendered.Set("prompt", cmp.Or(answer.Prompt, turn.Prompt))
	switch wait, waits := errors.AsType[*agent.Wait](err); {
	case waits && wait.Call != nil:
		return *wait.Call, nil
	case waits:
		return run.Pause{Questions: wait.Questions, Timeout: tool.ApprovalTimeout}, nil
	case errors.Is(err, agent.ErrHalted):
		return run.Yielded{}, nil
	case err != nil:
		return x.callFailed(ctx, err), nil
	}
	return x.done(output(answer), "")
}

func (x *execution) sharedMessages(ctx context.Context) ([]llm.Message, error) {
	exchanges, err := x.Session(ctx)
	var messages []llm.Message
	for _, e := range exchanges {
		// A provider refuses an empty message.
		messages = append(messages, llm.Message{User: e.Input.Text("prompt")}, llm.Message{Reply: &journal.Entry{Text: cmp.Or(strings.TrimSpace(e.Output.Text("text")), "(no answer)")}})
	}
	return messages, err
}
