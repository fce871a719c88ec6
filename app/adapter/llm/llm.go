// Package llm asks a model for one reply, through its provider's own SDK and
// our outbound client. It never retries: that is the engine's decision.
//
// Requests and replies are handled as JSON rather than as the SDKs' structs, which
// would drop the fields that they don't know. A model needs those back.
package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"

	"millrace/app/adapter/outbound"
	"millrace/app/core/journal"
	"millrace/app/core/resource"
	"millrace/app/core/schema"
	"millrace/app/core/value"
)

// Model is one that can be asked.
type Model struct {
	resource.Model
	Credential *resource.Credential
	Client     *outbound.Client
}

// Message is a turn of a conversation: what the user said, or else a reply and the results of all of its calls, in their order.
type Message struct {
	User    string
	Reply   *journal.Entry
	Results []Result
}

// Result answers a call.
type Result struct {
	Text   string
	Failed bool
}

// Tool is what a model is told of one.
type Tool struct {
	Name, Description string
	Parameters        *value.Object
}

// schema is without what providers refuse at the top of a tool's. The arguments are checked against that here.
func (t Tool) schema() any {
	return withItems(t.Parameters.Without("oneOf", "allOf", "anyOf", "enum", "not"))
}

// withItems gives each list of a schema the items that OpenAI insists on.
func withItems(part any) any {
	switch part := part.(type) {
	case []any:
		parts := make([]any, len(part))
		for i := range part {
			parts[i] = withItems(part[i])
		}
		return parts
	case *value.Object:
		copied := value.NewObject()
		for key, member := range part.All() {
			copied.Set(key, withItems(member))
		}
		if part.Get("type") == "array" && !part.Has("items") {
			copied.Set("items", value.NewObject())
		}
		return copied
	default:
		return part
	}
}

// Request asks a model to continue a conversation.
type Request struct {
	System   string
	Messages []Message
	Tools    []Tool
	// Schema is what the answer should meet. Insist is set once the model has answered, and missed it.
	Schema *schema.Schema
	Insist bool
	// Arguments are laid over the model's own.
	Arguments *value.Object
	// OnText hears the reply as it is written.
	OnText func(string)
}

// ErrCutOff is in the error for a reply that reached its length limit.
var ErrCutOff = outbound.Refusal("was cut off at its length limit")

var aboutSchema = regexp.MustCompile(`(?i)response_format|output_config|json_schema|schema|grammar|structured output`)

// Ask returns the model's reply. With an error it returns as much as came, since that may have been paid for.
func (m Model) Ask(ctx context.Context, request Request) (journal.Entry, error) {
	ask := m.askOpenAI
	if m.Provider == resource.Anthropic {
		ask = m.askAnthropic
	}
	reply, err := ask(ctx, request)
	// Not every server or model takes a schema. The instructions have it too, and the answer is checked either way.
	if status, ok := errors.AsType[*outbound.StatusError](err); ok && request.Schema != nil && isBadRequest(status) && aboutSchema.MatchString(status.Body) {
		request.Schema = nil
		reply, err = ask(ctx, request)
	}
	if reply.Usage.Tokens() == 0 && reply.Native != "" {
		reply.Usage = estimate(request, reply)
	}
	reply.Model, reply.Provider, reply.Usage = m.ID, m.Provider, journal.Cost(reply.Usage.Input, reply.Usage.Output, m.Price)
	return reply, m.explain(err)
}

func isBadRequest(status *outbound.StatusError) bool {
	return status.Response.StatusCode == http.StatusBadRequest || status.Response.StatusCode == http.StatusUnprocessableEntity
}

// estimate stands in where a server reports no usage, or a budget would never be reached.
func estimate(request Request, reply journal.Entry) journal.Usage {
	const bytesPerToken = 4
	sent := len(request.System) + len(value.Encode(openAIMessages(request))) + len(value.Encode(openAITools(request.Tools)))
	return journal.Usage{Input: int64(sent / bytesPerToken), Output: int64(len(reply.Native) / bytesPerToken)}
}

// arguments lays the model's and the request's over a body. A null takes a member away.
func (m Model) arguments(body *value.Object, request Request) {
	for _, arguments := range []*value.Object{m.Arguments, request.Arguments} {
		for key, v := range arguments.All() {
			if body.Set(key, v); v == nil {
				body.Delete(key)
			}
		}
	}
	if len(request.Tools) == 0 { // A server refuses these without tools.
		body.Delete("tool_choice")
		body.Delete("parallel_tool_calls")
	}
}

func (m Model) cutOff() error {
	return fmt.Errorf("the reply of the model %q %w; raise the limit in its arguments (max_tokens), or ask for less", m.Name, ErrCutOff)
}

func (m Model) declined(reason string) error {
	return outbound.Refusal(fmt.Sprintf("the model %q declined to answer. %s", m.Name, reason))
}

func (m Model) unfinished() error {
	return fmt.Errorf("the model %q sent no reply, or stopped in the middle of it", m.Name)
}

// Arguments reads a call's. Nothing at all is how some models say that there are none.
func Arguments(call journal.Call) (*value.Object, error) {
	if call.Arguments == "" {
		return value.NewObject(), nil
	}
	v, err := value.Parse([]byte(call.Arguments))
	arguments, isObject := v.(*value.Object)
	switch {
	case err != nil:
		return value.NewObject(), fmt.Errorf("they are not JSON: %w", err)
	case !isObject:
		return value.NewObject(), errors.New("they must be a JSON object")
	}
	return arguments, nil
}
