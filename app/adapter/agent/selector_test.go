package agent_test

import (
	"errors"
	"fmt"
	"testing"

	"millrace/app/adapter/agent"
	"millrace/app/adapter/llm"
	"millrace/app/core/resource"
)

func TestWhichModelASelectorMeans(t *testing.T) {
	f := newFixture(t)
	f.add(resource.KindCredential, "key", fmt.Sprintf(`{"baseUrl": %q, "auth": {"type": "none"}}`, f.url))
	f.add(resource.KindModel, "large", `{"provider": "openai", "model": "large-1", "apiCredential": "key"}`)
	f.addAgent("plain", `{}`)
	f.addAgent("choosy", `{"model": "large", "runtime_name": "Expert"}`)
	f.addPlaybook(`{"ref": "plain"}`, "choosy")

	tests := []struct {
		selector agent.Selector
		name, id string
	}{
		{agent.Selector{}, "openai/scripted", "scripted"},
		{agent.Selector{Name: "plain"}, "openai/scripted", "scripted"},
		{agent.Selector{Name: "choosy"}, "large", "large-1"},
		{agent.Selector{Playbook: "book", Name: "Expert"}, "large", "large-1"},
		{agent.Selector{Name: "choosy", Model: "mini"}, "openai/mini", "mini"},
		{agent.Selector{Model: "large"}, "large", "large-1"},
		{agent.Selector{Provider: "large", Model: "large-2"}, "large", "large-2"},
		{agent.Selector{Provider: "open_ai", Model: "mini"}, "openai/mini", "mini"},
	}
	for _, test := range tests {
		models, err := test.selector.Resolve(t.Context(), f.lookup, f.environment())
		if err != nil || len(models) != 1 || models[0].Name != test.name || models[0].ID != test.id {
			t.Errorf("%+v: got %+v, %v", test.selector, models, err)
		}
	}
}

func TestWithoutAnyModelThatIsTheError(t *testing.T) {
	f := newFixture(t)
	for _, selector := range []agent.Selector{{}, {Model: "mini"}, {Provider: "missing"}} {
		if _, err := selector.Resolve(t.Context(), f.lookup, llm.Environment{}); !errors.Is(err, agent.ErrNoModel) {
			t.Errorf("%+v: got %v", selector, err)
		}
	}
}

func TestUsesWorkspace(t *testing.T) {
	f := newFixture(t)
	f.addAgent("talker", `{}`)
	f.addAgent("coder", `{"workspaceTools": true}`)
	for name, want := range map[string]bool{"talker": false, "coder": true, "missing": true} {
		if got := (agent.Selector{Name: name}).UsesWorkspace(t.Context(), f.lookup, f.environment()); got != want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
