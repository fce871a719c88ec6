package llm

import (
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
	"millrace/app/core/value"
)

func (m Model) askOpenAI(ctx context.Context, request Request) (journal.Entry, error) {
	// openai.NewClient would send the environment's OPENAI_API_KEY to whatever address a credential names.
	chat := openai.NewChatCompletionService(option.WithBaseURL(m.Credential.BaseURL.String()), option.WithHTTPClient(sender{m}), option.WithMaxRetries(0))
	stream := chat.NewStreaming(ctx, param.Override[openai.ChatCompletionNewParams](json.RawMessage(value.Encode(m.openAIBody(request)))))
	defer stream.Close()

	var usage *value.Object
	message, finish := value.NewObject(), ""
	for stream.Next() {
		chunk, _ := value.JSON(stream.Current().RawJSON()).Object() // Anything else says nothing.
		if chunk.Object("usage") != nil {
			usage = chunk.Object("usage")
		}
		for _, choice := range chunk.Objects("choices") {
			delta := choice.Object("delta")
			if delta == nil && choice.Has("message") {
				delta, finish = choice.Object("message"), "stop"
			}
			if choice.Text("finish_reason") != "" {
				finish = choice.Text("finish_reason")
			}
			mergeDelta(message, delta)
			request.OnText(textOf(delta.Get("content")))
		}
	}
	message, _ = settle(message).(*value.Object)
	reply := openAIReply(message, usage)
	switch {
	case stream.Err() != nil:
		return reply, stream.Err()
	case finish == "length" || finish == "model_length":
		return reply, m.cutOff()
	case finish == "content_filter" || message.Text("refusal") != "":
		return reply, m.declined(message.Text("refusal"))
	case finish == "" || finish == "error":
		return reply, m.unfinished()
	}
	return reply, nil
}

// textOf also reads the list of parts that some servers send in place of a text.
func textOf(content any) string {
	if text, ok := content.(string); ok {
		return text
	}
	var text strings.Builder
	for _, part := range value.NewObject("parts", content).Objects("parts") {
		text.WriteString(part.Text("text"))
	}
	return text.String()
}

func openAIReply(message, usage *value.Object) journal.Entry {
	input, output := int64(usage.Float("prompt_tokens")), int64(usage.Float("completion_tokens"))
	// Some servers count reasoning only in the total.
	reply := journal.Entry{Text: textOf(message.Get("content")), Usage: journal.Usage{Input: input, Output: max(output, int64(usage.Float("total_tokens"))-input)}}
	if message.Len() == 0 {
		return reply
	}
	for _, raw := range slices.DeleteFunc(message.Objects("tool_calls"), func(raw *value.Object) bool { return raw.Object("function") == nil }) {
		function := raw.Object("function")
		call := journal.Call{ID: raw.Text("id"), Name: function.Text("name"), Arguments: value.Text(function.Get("arguments"))}
		if call.ID == "" || slices.ContainsFunc(reply.Calls, func(other journal.Call) bool { return other.ID == call.ID }) {
			call.ID = fmt.Sprintf("call_%.8s", uuid.NewString())
		}
		reply.Calls = append(reply.Calls, call)
		raw.Delete("index")
		raw.Set("id", call.ID)
		raw.Set("type", "function")
		function.Set("arguments", sendable(call))
	}
	if reply.Calls == nil {
		message.Delete("tool_calls") // An empty list is refused.
	}
	message.Set("role", "assistant")
	reply.Native = value.Encode(message)
	return reply
}

// sendable replaces broken arguments, for which a server would refuse the whole conversation. The call's result says what they were.
func sendable(call journal.Call) string {
	if _, err := Arguments(call); err != nil || call.Arguments == "" {
		return "{}"
	}
	return call.Arguments
}

func (m Model) openAIBody(request Request) *value.Object {
	body := value.NewObject("model", m.ID, "messages", openAIMessages(request), "stream_options", value.NewObject("include_usage", true))
	if len(request.Tools) > 0 {
		body.Set("tools", openAITools(request.Tools))
	}
	m.arguments(body, request)
	// Most servers but OpenAI's hold every token to a schema, which would keep the model from calling a tool.
	host := m.Credential.BaseURL.Hostname()
	allowsTools := host == "api.openai.com" || strings.HasSuffix(host, ".openai.azure.com")
	if s := request.Schema; s != nil && s.Source.Text("type") == "object" && (len(request.Tools) == 0 || allowsTools || request.Insist) {
		format := value.NewObject("name", "answer", "schema", s.Source, "strict", false)
		if strict := s.Strict(true); strict != nil {
			format = value.NewObject("name", "answer", "schema", strict, "strict", true)
		}
		body.Set("response_format", value.NewObject("type", "json_schema", "json_schema", format))
	}
	return body
}

func openAITools(tools []Tool) (list []any) {
	for _, t := range tools {
		list = append(list, value.NewObject("type", "function", "function", value.NewObject("name", t.Name, "description", t.Description, "parameters", t.schema())))
	}
	return list
}

func openAIMessages(request Request) (list []any) {
	if request.System != "" {
		list = append(list, value.NewObject("role", "system", "content", request.System))
	}
	for _, message := range request.Messages {
		if message.Reply == nil {
			list = append(list, value.NewObject("role", "user", "content", message.User))
			continue
		}
		list = append(list, openAIAssistant(message.Reply))
		for i, result := range message.Results {
			if result.Failed { // The protocol has no other way to say so.
				result.Text = "Error: " + result.Text
			}
			list = append(list, value.NewObject("role", "tool", "tool_call_id", message.Reply.Calls[i].ID, "content", result.Text))
		}
	}
	return list
}

func openAIAssistant(reply *journal.Entry) *value.Object {
	if native, _ := reply.Native.Object(); native != nil && reply.Provider == resource.OpenAI {
		return native
	}
	message := value.NewObject("role", "assistant", "content", reply.Text)
	for _, call := range reply.Calls {
		function := value.NewObject("name", call.Name, "arguments", sendable(call))
		message.Set("tool_calls", append(message.List("tool_calls"), value.NewObject("id", call.ID, "type", "function", "function", function)))
	}
	return message
}
