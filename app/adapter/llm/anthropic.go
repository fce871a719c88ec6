package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

	"millrace/app/core/journal"
	"millrace/app/core/resource"
	"millrace/app/core/value"
)

// anthropicMaxTokens is our default for max_tokens, which the protocol requires.
const anthropicMaxTokens = 8192

func (m Model) askAnthropic(ctx context.Context, request Request) (journal.Entry, error) {
	body := m.anthropicBody(request)
	options := []option.RequestOption{
		option.WithBaseURL(m.Credential.BaseURL.String()),
		option.WithHTTPClient(sdkClient{model: m}),
		option.WithMaxRetries(0),
	}
	if slices.ContainsFunc([]string{"temperature", "top_p", "top_k"}, body.Has) {
		// The API version that the SDK asks for refuses these arguments.
		options = append(options, option.WithHeader("anthropic-version", "2023-06-01"))
	}
	// anthropic.NewClient is avoided, because it would add the environment's key.
	service := anthropic.NewMessageService(options...)
	stream := service.NewStreaming(ctx, param.Override[anthropic.MessageNewParams](json.RawMessage(value.Encode(body))))
	defer stream.Close()

	message := anthropicMessage{blocks: value.NewObject(), usage: value.NewObject()}
	for stream.Next() {
		event, _ := value.JSON(stream.Current().RawJSON()).Object() // An event that is no object reads as an empty one.
		message.addEvent(event)
		request.OnText(event.Object("delta").Text("text"))
	}
	reply := message.reply()
	if err := stream.Err(); err != nil {
		return reply, err
	}

	switch message.stopReason {
	case "max_tokens", "model_context_window_exceeded":
		return reply, m.cutOffError()
	case "refusal":
		return reply, m.declinedError(message.stopExplanation)
	case "", "pause_turn":
		return reply, m.unfinishedError()
	default:
		return reply, nil
	}
}

// anthropicMessage accumulates the events of a stream.
type anthropicMessage struct {
	// blocks holds the content blocks by their index.
	blocks          *value.Object
	usage           *value.Object
	stopReason      string
	stopExplanation string
}

func (a *anthropicMessage) addEvent(event *value.Object) {
	index := value.Text(event.Get("index"))
	switch event.Text("type") {
	case "message_start":
		a.updateUsage(event.Object("message").Object("usage"))
	case "message_delta":
		a.updateUsage(event.Object("usage"))
		a.updateStop(event.Object("delta"))
	case "message": // The whole reply, from a gateway that doesn't stream.
		for i, block := range event.List("content") {
			a.blocks.Set(strconv.Itoa(i), block)
		}
		a.updateUsage(event.Object("usage"))
		a.updateStop(event)
	case "content_block_start":
		block := value.NewObject()
		mergeDelta(block, event.Object("content_block"))
		a.blocks.Set(index, block)
	case "content_block_delta":
		if block := a.blocks.Object(index); block != nil {
			mergeDelta(block, event.Object("delta").Without("type", "citation"))
		}
	}
}

// updateUsage keeps the latest counts, since each covers the whole message so far.
func (a *anthropicMessage) updateUsage(usage *value.Object) {
	for key, count := range usage.All() {
		if count != nil {
			a.usage.Set(key, count)
		}
	}
}

func (a *anthropicMessage) updateStop(from *value.Object) {
	a.stopReason = cmp.Or(from.Text("stop_reason"), a.stopReason)
	a.stopExplanation = cmp.Or(from.Object("stop_details").Text("explanation"), a.stopExplanation)
}

// reply returns what has arrived, with Native in the form in which it can be sent back.
func (a *anthropicMessage) reply() journal.Entry {
	input := a.usage.Float("input_tokens") +
		a.usage.Float("cache_creation_input_tokens") +
		a.usage.Float("cache_read_input_tokens")
	reply := journal.Entry{Usage: journal.Usage{Input: int64(input), Output: int64(a.usage.Float("output_tokens"))}}

	var content []any
	for _, merged := range a.blocks.All() {
		block, _ := finishMerge(merged).(*value.Object)
		switch block.Text("type") {
		case "text":
			reply.Text += block.Text("text")
			if strings.TrimSpace(block.Text("text")) == "" {
				continue // The API refuses a blank block when it is sent back.
			}
		case "tool_use":
			call := journal.Call{
				ID:        block.Text("id"),
				Name:      block.Text("name"),
				Arguments: cmp.Or(block.Text("partial_json"), value.Text(block.Get("input"))),
			}
			reply.Calls = append(reply.Calls, call)
			block.Delete("partial_json")
			block.Set("input", anthropicInput(call))
		}
		content = append(content, block)
	}
	if content != nil {
		reply.Native = value.Encode(content)
	}
	return reply
}

// anthropicInput returns a call's arguments, or an empty object if they are broken. The call's result then says so.
func anthropicInput(call journal.Call) *value.Object {
	arguments, _ := ParseArguments(call)
	return arguments
}

func (m Model) anthropicBody(request Request) *value.Object {
	body := value.NewObject("model", m.ID, "messages", anthropicMessages(request.Messages))
	if request.System != "" {
		body.Set("system", request.System)
	}
	if len(request.Tools) > 0 {
		body.Set("tools", anthropicTools(request.Tools))
	}
	m.applyArguments(body, request)
	if !body.Has("max_tokens") {
		thinkingTokens := int(body.Object("thinking").Float("budget_tokens"))
		body.Set("max_tokens", value.Int(anthropicMaxTokens+thinkingTokens))
	}

	if request.Schema == nil {
		return body
	}
	if strict := request.Schema.Strict(false); strict != nil {
		config := body.Object("output_config").Without()
		config.Set("format", value.NewObject("type", "json_schema", "schema", strict))
		body.Set("output_config", config)
	}
	return body
}

func anthropicTools(tools []Tool) []any {
	var list []any
	for _, t := range tools {
		list = append(list, value.NewObject("name", t.Name, "description", t.Description, "input_schema", t.providerSchema()))
	}
	return list
}

func anthropicMessages(messages []Message) []any {
	var list []any
	for _, message := range messages {
		if message.Reply == nil {
			list = append(list, value.NewObject("role", "user", "content", message.content(anthropicFilePart)))
			continue
		}
		list = append(list, value.NewObject("role", "assistant", "content", anthropicContent(message.Reply)))

		var results []any
		for i, result := range message.Results {
			results = append(results, value.NewObject(
				"type", "tool_result",
				"tool_use_id", anthropicCallID(message.Reply.Calls[i]),
				"content", result.Text,
				"is_error", result.Failed,
			))
		}
		if results != nil {
			list = append(list, value.NewObject("role", "user", "content", results))
		}
	}
	return list
}

// anthropicContent returns a reply as Anthropic sent it or, if it came from elsewhere, rebuilds it from its text and calls.
func anthropicContent(reply *journal.Entry) any {
	if native, _ := reply.Native.Value(); native != nil && reply.Provider == resource.Anthropic {
		return native
	}
	var content []any
	if strings.TrimSpace(reply.Text) != "" {
		content = append(content, value.NewObject("type", "text", "text", reply.Text))
	}
	for _, call := range reply.Calls {
		content = append(content, value.NewObject(
			"type", "tool_use",
			"id", anthropicCallID(call),
			"name", call.Name,
			"input", anthropicInput(call),
		))
	}
	return content
}

var invalidInAnthropicID = regexp.MustCompile(`[^\w-]`)

// anthropicCallID replaces the characters that another provider's id may have and Anthropic refuses.
func anthropicCallID(call journal.Call) string {
	return invalidInAnthropicID.ReplaceAllString(call.ID, "_")
}

func anthropicFilePart(p part) *value.Object {
	source := value.NewObject("type", "base64", "media_type", p.mediaType, "data", p.base64)
	if p.mediaType == pdfType {
		return value.NewObject("type", "document", "source", source, "title", p.name)
	}
	return value.NewObject("type", "image", "source", source)
}
