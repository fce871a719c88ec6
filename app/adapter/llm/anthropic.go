package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"millrace/app/core/journal"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// The protocol has no default of its own.
const anthropicMaxTokens = 8192

func (m Model) askAnthropic(ctx context.Context, request Request) (journal.Entry, error) {
	body := m.anthropicBody(request)
	options := []option.RequestOption{option.WithBaseURL(m.Credential.BaseURL.String()), option.WithHTTPClient(sender{m}), option.WithMaxRetries(0)}
	if slices.ContainsFunc([]string{"temperature", "top_p", "top_k"}, body.Has) {
		options = append(options, option.WithHeader("anthropic-version", "2023-06-01")) // The SDK's own version refuses these.
	}
	// anthropic.NewClient would add the environment's key.
	messages := anthropic.NewMessageService(options...)
	stream := messages.NewStreaming(ctx, param.Override[anthropic.MessageNewParams](json.RawMessage(value.Encode(body))))
	defer stream.Close()

	sum := anthropicMessage{blocks: value.NewObject(), usage: value.NewObject()}
	for stream.Next() {
		event, _ := value.JSON(stream.Current().RawJSON()).Object() // Anything else says nothing.
		sum.add(event)
		request.OnText(event.Object("delta").Text("text"))
	}
	switch reply := sum.reply(); {
	case stream.Err() != nil:
		return reply, stream.Err()
	case sum.stop == "max_tokens" || sum.stop == "model_context_window_exceeded":
		return reply, m.cutOff()
	case sum.stop == "refusal":
		return reply, m.declined(sum.explanation)
	case sum.stop == "" || sum.stop == "pause_turn":
		return reply, m.unfinished()
	default:
		return reply, nil
	}
}

// anthropicMessage is the sum of a stream's events. Its blocks are by index.
type anthropicMessage struct {
	blocks, usage     *value.Object
	stop, explanation string
}

func (a *anthropicMessage) add(event *value.Object) {
	index := value.Text(event.Get("index"))
	switch event.Text("type") {
	case "message_start":
		a.note(event.Object("message"), nil)
	case "message_delta":
		a.note(event, event.Object("delta"))
	case "message":
		for i, block := range event.List("content") {
			a.blocks.Set(fmt.Sprint(i), block)
		}
		a.note(event, event)
	case "content_block_start":
		a.blocks.Set(index, value.NewObject())
		mergeDelta(a.blocks.Object(index), event.Object("content_block"))
	case "content_block_delta":
		if block := a.blocks.Object(index); block != nil {
			mergeDelta(block, event.Object("delta").Without("type", "citation"))
		}
	}
}

// note takes the latest counts, each of which covers the whole message so far.
func (a *anthropicMessage) note(counted, ending *value.Object) {
	for key, count := range counted.Object("usage").All() {
		if count != nil {
			a.usage.Set(key, count)
		}
	}
	a.stop, a.explanation = cmp.Or(ending.Text("stop_reason"), a.stop), cmp.Or(ending.Object("stop_details").Text("explanation"), a.explanation)
}

func (a *anthropicMessage) reply() (reply journal.Entry) {
	input := a.usage.Float("input_tokens") + a.usage.Float("cache_creation_input_tokens") + a.usage.Float("cache_read_input_tokens")
	reply.Usage = journal.Usage{Input: int64(input), Output: int64(a.usage.Float("output_tokens"))}
	var content []any
	for _, growing := range a.blocks.All() {
		block, _ := settle(growing).(*value.Object)
		switch block.Text("type") {
		case "text":
			if reply.Text += block.Text("text"); strings.TrimSpace(block.Text("text")) == "" {
				continue // It would be refused when it is sent back.
			}
		case "tool_use":
			call := journal.Call{ID: block.Text("id"), Name: block.Text("name"), Arguments: cmp.Or(block.Text("partial_json"), value.Text(block.Get("input")))}
			arguments, _ := Arguments(call) // If they are broken, the call's result says so.
			block.Delete("partial_json")
			block.Set("input", arguments)
			reply.Calls = append(reply.Calls, call)
		}
		content = append(content, block)
	}
	if content != nil {
		reply.Native = value.Encode(content)
	}
	return reply
}

func (m Model) anthropicBody(request Request) *value.Object {
	body := value.NewObject("model", m.ID, "messages", anthropicMessages(request.Messages))
	if request.System != "" {
		body.Set("system", request.System)
	}
	for _, t := range request.Tools {
		body.Set("tools", append(body.List("tools"), value.NewObject("name", t.Name, "description", t.Description, "input_schema", t.schema())))
	}
	if m.arguments(body, request); !body.Has("max_tokens") {
		body.Set("max_tokens", value.Int(anthropicMaxTokens+int(body.Object("thinking").Float("budget_tokens"))))
	}
	if request.Schema != nil {
		if strict := request.Schema.Strict(false); strict != nil {
			config := body.Object("output_config").Without()
			config.Set("format", value.NewObject("type", "json_schema", "schema", strict))
			body.Set("output_config", config)
		}
	}
	return body
}

var notInAnthropicIDs = regexp.MustCompile(`[^\w-]`)

func anthropicMessages(messages []Message) (list []any) {
	for _, message := range messages {
		if message.Reply == nil {
			list = append(list, value.NewObject("role", "user", "content", message.User))
			continue
		}
		var results []any
		for i, result := range message.Results {
			id := notInAnthropicIDs.ReplaceAllString(message.Reply.Calls[i].ID, "_")
			results = append(results, value.NewObject("type", "tool_result", "tool_use_id", id, "content", result.Text, "is_error", result.Failed))
		}
		if list = append(list, value.NewObject("role", "assistant", "content", anthropicContent(message.Reply))); results != nil {
			list = append(list, value.NewObject("role", "user", "content", results))
		}
	}
	return list
}

func anthropicContent(reply *journal.Entry) any {
	if native, _ := reply.Native.Value(); native != nil && reply.Provider == resource.Anthropic {
		return native
	}
	var content []any
	if strings.TrimSpace(reply.Text) != "" {
		content = append(content, value.NewObject("type", "text", "text", reply.Text))
	}
	for _, call := range reply.Calls {
		arguments, _ := Arguments(call) // If they are broken, the call's result says so.
		content = append(content, value.NewObject("type", "tool_use", "id", notInAnthropicIDs.ReplaceAllString(call.ID, "_"), "name", call.Name, "input", arguments))
	}
	return content
}
