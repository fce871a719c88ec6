package engine

import (
	"cmp"
	"context"
	"time"

	"millrace/app/adapter/agent"
	"millrace/app/adapter/llm"
	"millrace/app/adapter/outbound"
	"millrace/app/adapter/secret"
	"millrace/app/core/access"
	"millrace/app/core/problem"
	"millrace/app/core/value"
)

// Consultant asks a model outside any run, and returns its reply.
type Consultant func(ctx context.Context, system string, messages []llm.Message) (string, error)

// Consultant finds a Model by name or, with none, the default one. Its errors are fit to show.
func (e *Engine) Consultant(ctx context.Context, tenant access.Tenant, name string) (Consultant, error) {
	var masker secret.Masker
	models, err := agent.Selector{Provider: name}.Resolve(ctx, e.lookup(tenant.ID, time.Time{}, nil).Masking(masker.Add), e.Models)
	if err != nil {
		return nil, err
	}
	masker.Add(models[0].Credential.Secret) // The environment's key is not looked up.
	return func(ctx context.Context, system string, messages []llm.Message) (string, error) {
		const attempts = 3
		for attempt := 1; ; attempt++ {
			reply, err := models[0].Ask(ctx, llm.Request{System: system, Messages: messages, OnText: func(string) {}})
			if err == nil {
				return reply.Text, nil
			}
			if again, after := outbound.Transient(err, time.Now()); again && attempt < attempts && sleep(ctx, min(max(after, time.Second), time.Minute)) {
				continue
			}
			return "", problem.New(problem.Conflict, "The model gave no answer: %s", value.Printable(value.Shorten(masker.Message(cmp.Or(context.Cause(ctx), err).Error()), 2000)))
		}
	}, nil
}
