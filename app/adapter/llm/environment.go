package llm

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"strings"

	"millrace/app/adapter/outbound"
	"millrace/app/core/resource"
)

const ollama = "ollama"

// Environment makes models that can be asked: of the catalog's, and of the operator's variables.
type Environment struct {
	// provider and id are the default's; empty if there is none.
	provider, id string
	models       map[string]Model
	client       *outbound.Client
}

// NewEnvironment reads the usual variables. named is MILLRACE_MODEL.
func NewEnvironment(named string, getenv func(string) string, client *outbound.Client) (e Environment, err error) {
	get := func(name string) string { return strings.Trim(getenv(name), " \t\r\n\"'") }
	provider, id, _ := strings.Cut(strings.TrimSpace(named), "/")
	e = Environment{provider: Provider(provider), id: id, models: map[string]Model{}, client: client}
	if named != "" && (e.provider == "" || id == "") {
		return e, fmt.Errorf("MILLRACE_MODEL is %q. Write openai/, anthropic/ or ollama/ and then the model's id", named)
	}
	for _, p := range []struct{ name, protocol, variable, address, key string }{
		{resource.OpenAI, resource.OpenAI, "OPENAI_BASE_URL", "https://api.openai.com/v1", get("OPENAI_API_KEY")},
		{resource.Anthropic, resource.Anthropic, "ANTHROPIC_BASE_URL", "https://api.anthropic.com", get("ANTHROPIC_API_KEY")},
		{ollama, resource.OpenAI, "OLLAMA_HOST", "127.0.0.1", ""},
	} {
		address, m := cmp.Or(get(p.variable), p.address), Model{Model: resource.Model{Provider: p.protocol}, Client: client}
		if get(p.variable) != "" || p.name == e.provider {
			m.Client = client.Unguarded() // The credential keeps it to this one address, which is the operator's own.
		}
		if p.name == ollama {
			address = ollamaAddress(address)
		}
		kind := "none"
		if p.key != "" {
			kind = "bearer"
		}
		m.Credential = &resource.Credential{Type: kind, Secret: p.key}
		if m.Credential.BaseURL, err = outbound.Resolve(address, nil); err != nil && p.name == e.provider {
			return e, fmt.Errorf("%s: %w", p.variable, err)
		}
		if err == nil && (p.key != "" || get(p.variable) != "" || p.name == ollama) {
			e.models[p.name] = m
		}
	}
	if _, usable := e.models[e.provider]; named != "" && !usable {
		return e, fmt.Errorf("MILLRACE_MODEL is %q, and %s_API_KEY is not set. Set it, or %[2]s_BASE_URL for a server that needs no key", named, strings.ToUpper(e.provider))
	}
	return e, nil
}

// ollamaAddress reads OLLAMA_HOST as Ollama does, where the scheme and the port may be left out.
func ollamaAddress(host string) string {
	if !strings.Contains(host, "://") {
		if u, err := url.Parse("http://" + host); err == nil && u.Port() == "" {
			host = net.JoinHostPort(cmp.Or(u.Hostname(), "127.0.0.1"), "11434") + u.Path
		} else if strings.HasPrefix(host, ":") {
			host = "127.0.0.1" + host
		}
		host = "http://" + host
	}
	return strings.TrimSuffix(strings.TrimSuffix(host, "/"), "/v1") + "/v1"
}

// Provider is the one of the environment's that a word names; "" if it names none.
func Provider(word string) string {
	return map[string]string{resource.OpenAI: resource.OpenAI, "open_ai": resource.OpenAI, resource.Anthropic: resource.Anthropic, ollama: ollama}[word]
}

// HasDefault reports whether MILLRACE_MODEL is set.
func (e Environment) HasDefault() bool { return e.provider != "" }

// Model returns one at a provider or, with none, at the default's. With no id, it is the default itself.
func (e Environment) Model(provider, id string) (Model, error) {
	if provider = cmp.Or(provider, e.provider); provider == e.provider {
		id = cmp.Or(id, e.id)
	}
	m, usable := e.models[provider]
	switch m.Name, m.ID = provider+"/"+id, id; {
	case !usable:
		return m, outbound.Refusal(fmt.Sprintf("there is no Model named %q, and the server has no %s_API_KEY. Add one of them", provider, strings.ToUpper(provider)))
	case id == "":
		return m, outbound.Refusal(fmt.Sprintf("the provider %s needs a model id; give the step a model", provider))
	}
	return m, nil
}

// Stored returns one of the catalog or, given an id, another at the same server. The price is the stored one's alone.
func (e Environment) Stored(ctx context.Context, lookup resource.Lookup, stored resource.Stored, id string) (m Model, err error) {
	m = Model{Model: resource.NewModel(stored), Client: e.client}
	if id != "" && id != m.ID {
		m.ID, m.Price = id, nil
	}
	m.Credential, err = lookup.Credential(ctx, m.Model.Credential)
	return m, err
}
