package step

import (
	"context"

	"millrace/app/adapter/agent"
	"millrace/app/core/run"
)

func executePrompt(ctx context.Context, x *execution) (run.Outcome, error) {
	return x.takeTurn(ctx, func(answer agent.Answer) any {
		if x.Step.Schema != nil {
			return answer.Data
		}
		return answer.Text
	})
}
