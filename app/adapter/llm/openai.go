package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"

	"millrace/app/core/journal"
	"millrace/app/core/resource"
	"millrace/app/core/schema"
	"millrace/app/core/value"
)

func (m Model) askOpenAI(ctx context.Context, request Request) (journal.Entry, error) {
	// openai.NewClient is avoided, because it would send the environment's key to whatever address a credential names.
	service := openai.NewChatCompletionService(
		option.WithBaseURL(m.Credential.BaseURL.String()),
		option.WithHTTPClient(sdkClient{model: m}),
		option.WithMaxRetries(0),
	)
	body := json.RawMessage(value.Encode(m.openAIBody(request)))
	stream := service.NewStreaming(ctx, param.Override[openai.ChatCompletionNewParams](body))
	defer stream.Close()

	merged := value.NewObject()
	var usage *value.Object
	var finishReason string
	for stream.Next() {
		chunk, _ := value.JSON(stream.Current().RawJSON()).Object() // A chunk that is no object reads as an empty one.
		usage = cmp.Or(chunk.Object("usage"), usage)
		for _, choice := range chunk.Objects("choices") {
			delta := choice.Object("delta")
			if delta == nil && choice.Has("message") { // The whole reply, from a gateway that doesn't stream.
				delta = choice.Object("message")
				finishReason = "stop"
			}
			finishReason = cmp.Or(choice.Text("finish_reason"), finishReason)
			mergeDelta(merged, delta)
			request.OnText(openAIText(delta))
		}
	}
	message, _ := finishMerge(merged).(*value.Object)
	reply := openAIReply(message, usage)
	if err := stream.Err(); err != nil {
		return reply, err
	}

	switch {
	case finishReason == "length" || finishReason == "model_length":
		return reply, m.cutOffError()
	case finishReason == "content_filter" || message.Text("refusal") != "":
		return reply, m.declinedError(message.Text("refusal"))
	case finishReason == "" || finishReason == "error":
		return reply, m.unfinishedError()
	default:
		return reply, nil
	}
}

// openAIText returns the content of a message or a delta. Some servers send a list of parts in place of a text.
func openAIText(message *value.Object) string {
	if text := message.Text("content"); text != "" {
		return text
	}
	var text strings.Builder
	for _, part := range message.Objects("content") {
		text.WriteString(part.Text("text"))
	}
	return text.String()
}

// openAIReply reads a complete message. It also repairs the message, so that Native can be sent back.
func openAIReply(message, usage *value.Object) journal.Entry {
	reply := journal.Entry{Text: openAIText(message), Usage: openAIUsage(usage)}
	if message.Len() == 0 {
		return reply
	}
	for _, toolCall := range message.Objects("tool_calls") {
		function := toolCall.Object("function")
		if function == nil {
			continue
		}
		call := journal.Call{
			ID:        toolCall.Text("id"),
			Name:      function.Text("name"),
			Arguments: value.Text(function.Get("arguments")),
		}
		idIsTaken := slices.ContainsFunc(reply.Calls, func(other journal.Call) bool { return other.ID == call.ID })
		if call.ID == "" || idIsTaken {
			call.ID = fmt.Sprintf("call_%.8s", uuid.NewString())
		}
		reply.Calls = append(reply.Calls, call)

		toolCall.Delete("index")
		toolCall.Set("id", call.ID)
		toolCall.Set("type", "function")
		function.Set("arguments", openAIArguments(call))
	}
	if reply.Calls == nil {
		message.Delete("tool_calls") // Servers refuse an empty list.
	}
	message.Set("role", "assistant")
	reply.Native = value.Encode(message)
	return reply
}

func openAIUsage(usage *value.Object) journal.Usage {
	input := int64(usage.Float("prompt_tokens"))
	output := int64(usage.Float("completion_tokens"))
	total := int64(usage.Float("total_tokens"))
	// Some servers count the tokens of reasoning only in the total.
	return journal.Usage{Input: input, Output: max(output, total-input)}
}

// openAIArguments returns a call's arguments, or an empty object if they are broken, because a server
// would refuse the whole conversation for those. The call's result says what they were.
func openAIArguments(call journal.Call) string {
	if _, err := ParseArguments(call); err != nil || call.Arguments == "" {
		return "{}"
	}
	return call.Arguments
}

func (m Model) openAIBody(request Request) *value.Object {
	body := value.NewObject(
		"model", m.ID,
		"messages", openAIMessages(request),
		"stream_options", value.NewObject("include_usage", true),
	)
	if len(request.Tools) > 0 {
		body.Set("tools", openAITools(request.Tools))
	}
	m.applyArguments(body, request)
	if m.sendsResponseFormat(request) {
		body.Set("response_format", openAIResponseFormat(request.Schema))
	}
	return body
}

// sendsResponseFormat reports whether the server should be asked to enforce the request's schema.
func (m Model) sendsResponseFormat(request Request) bool {
	if request.Schema == nil || request.Schema.Source.Text("type") != "object" {
		return false
	}
	if len(request.Tools) == 0 || request.ForceSchema {
		return true
	}
	// Most other servers hold every token to the schema, which keeps the model from calling a tool.
	host := m.Credential.BaseURL.Hostname()
	return host == "api.openai.com" || strings.HasSuffix(host, ".openai.azure.com")
}

func openAIResponseFormat(s *schema.Schema) *value.Object {
	format := value.NewObject("name", "answer", "schema", s.Source, "strict", false)
	if strict := s.Strict(true); strict != nil {
		format = value.NewObject("name", "answer", "schema", strict, "strict", true)
	}
	return value.NewObject("type", "json_schema", "json_schema", format)
}

func openAITools(tools []Tool) []any {
	var list []any
	for _, t := range tools {
		function := value.NewObject("name", t.Name, "description", t.Description, "parameters", t.providerSchema())
		list = append(list, value.NewObject("type", "function", "function", function))
	}
	return list
}

func openAIMessages(request Request) []any {
	var list []any
	if request.System != "" {
		list = append(list, value.NewObject("role", "system", "content", request.System))
	}
	for _, message := range request.Messages {
		if message.Reply == nil {
			list = append(list, value.NewObject("role", "user", "content", message.content(openAIFilePart)))
			continue
		}
		list = append(list, openAIAssistantMessage(message.Reply))
		for i, result := range message.Results {
			content := result.Text
			if result.Failed {
				content = "Error: " + content // The protocol has no field for a failure.
			}
			list = append(list, value.NewObject("role", "tool", "tool_call_id", message.Reply.Calls[i].ID, "content", content))
		}
	}
	return list
}

// openAIAssistantMessage returns a reply as the server sent it or, if it came from elsewhere,
// rebuilds it from its text and calls.
func openAIAssistantMessage(reply *journal.Entry) *value.Object {
	if native, _ := reply.Native.Object(); native != nil && reply.Provider == resource.OpenAI {
		return native
	}
	var toolCalls []any
	for _, call := range reply.Calls {
		function := value.NewObject("name", call.Name, "arguments", openAIArguments(call))
		toolCalls = append(toolCalls, value.NewObject("id", call.ID, "type", "function", "function", function))
	}
	message := value.NewObject("role", "assistant", "content", reply.Text)
	if toolCalls != nil {
		message.Set("tool_calls", toolCalls)
	}
	return message
}

func openAIFilePart(p part) *value.Object {
	url := "data:" + p.mediaType + ";base64," + p.base64
	if p.mediaType == pdfType {
		return value.NewObject("type", "file", "file", value.NewObject("filename", p.name, "file_data", url))
	}
	return value.NewObject("type", "image_url", "image_url", value.NewObject("url", url))
}
