package llm_test

import (
	"fmt"
	"strings"
	"testing"

	"millrace/app/adapter/llm"
	"millrace/app/adapter/outbound"
)

// defaultModel returns the default model of an environment that has at most one variable. It sends nothing.
func defaultModel(millraceModel, variable string) (llm.Model, error) {
	name, text, _ := strings.Cut(variable, "=")
	variables := map[string]string{name: text}
	client := outbound.New(outbound.Rules{}, outbound.NoProxy)
	env, err := llm.NewEnvironment(millraceModel, func(name string) string { return variables[name] }, client)
	if err != nil {
		return llm.Model{}, err
	}
	return env.Model("", "")
}

func TestTheDefaultModelsAddressAndKey(t *testing.T) {
	tests := []struct{ model, variable, address, key string }{
		{"openai/m", `OPENAI_API_KEY= "sk-1" `, "https://api.openai.com/v1", "sk-1"},
		{"open_ai/m", "OPENAI_BASE_URL=http://box/v1", "http://box/v1", ""},
		{"anthropic/m", "ANTHROPIC_API_KEY=sk-2", "https://api.anthropic.com", "sk-2"},
		{"ollama/m", "OPENAI_BASE_URL=not an address", "http://127.0.0.1:11434/v1", ""},
		{"ollama/m", "OLLAMA_HOST=box", "http://box:11434/v1", ""},
		{"ollama/m", "OLLAMA_HOST=:8", "http://127.0.0.1:8/v1", ""},
		{"ollama/m", "OLLAMA_HOST=[::1]", "http://[::1]:11434/v1", ""},
		{"ollama/m", "OLLAMA_HOST=https://box/", "https://box/v1", ""},
		{"ollama/m", "OLLAMA_HOST=http://box:1/v1", "http://box:1/v1", ""},
	}
	for _, test := range tests {
		m, err := defaultModel(test.model, test.variable)
		if err != nil {
			t.Errorf("%s: %v", test.variable, err)
			continue
		}
		if m.ID != "m" || m.Credential.BaseURL.String() != test.address || m.Credential.Secret != test.key {
			t.Errorf("%s: got %s with %+v", test.variable, m.ID, m.Credential)
		}
	}
}

func TestABadDefaultModelIsRefused(t *testing.T) {
	tests := []struct{ model, variable, want string }{
		{"gpt", "", "Write openai/, anthropic/ or ollama/"},
		{"openai/", "OPENAI_API_KEY=k", "Write openai/, anthropic/ or ollama/"},
		{"anthropic/m", "OPENAI_API_KEY=k", "ANTHROPIC_API_KEY is not set"},
		{"openai/m", "OPENAI_BASE_URL=box", `OPENAI_BASE_URL: "box" is not an address`},
	}
	for _, test := range tests {
		if _, err := defaultModel(test.model, test.variable); !strings.Contains(fmt.Sprint(err), test.want) {
			t.Errorf("%s: got %v, want %q", test.model, err, test.want)
		}
	}
}
