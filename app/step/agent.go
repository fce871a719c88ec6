package step

import (
	"context"

	"millrace/app/agent"
	"millrace/app/llm"
	"millrace/app/run"
	"millrace/app/value"
)

func executeAgent(ctx context.Context, x *execution) (_ run.Outcome, err error) {
	turn := agent.Turn{Playbook: x.Step.Block.Text("playbook"), Name: x.Step.Block.Text("name"),
		Provider: x.Step.Block.Text("provider"), Model: x.Step.Block.Text("model")}
	if turn.System, err = x.text("system"); err != nil {
		return nil, err
	}
	if turn.Prompt, err = x.text("prompt"); err != nil {
		return nil, err
	}
	session := x.Key
	if x.Step.Block.Bool("shareSession") {
		session = x.Data.RunID
		if turn.Earlier, err = x.sharedMessages(ctx); err != nil {
			return x.callFailed(ctx, err), nil
		}
	}
	answer, err := turn.Run(ctx, x.lookup, x.Client)
	if err != nil {
		return x.callFailed(ctx, err), nil
	}
	return x.done(value.NewObject("text", answer.Text, "agent", answer.Agent, "sessionId", session), "")
}

func (x *execution) sharedMessages(ctx context.Context) ([]llm.Message, error) {
	exchanges, err := x.Session(ctx)
	var messages []llm.Message
	for _, e := range exchanges {
		messages = append(messages, llm.Message{Role: llm.User, Text: e.Input.Text("prompt")}, llm.Message{Role: llm.Assistant, Text: e.Output.Text("text")})
	}
	return messages, err
}
