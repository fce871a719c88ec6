package apptest

import (
	"fmt"
	"slices"
	"strings"

	"millrace/app/core/value"
)

// openAIEvents is a reply as the Chat Completions API streams it.
func openAIEvents(text string, calls []toolCall) []string {
	var events []string
	addDelta := func(format string, args ...any) {
		events = append(events, `{"choices": [{"delta": {"role": "assistant", `+fmt.Sprintf(format, args...)+`}}]}`)
	}
	addDelta(`"content": null, "reasoning_content": "thought "`)
	addDelta(`"reasoning_content": "through"`)
	for _, chunk := range chunks(text) {
		addDelta(`"content": %s`, chunk)
	}
	for i, call := range calls {
		index := 2 * i // The gaps check that the reader doesn't take an index for a position.
		addDelta(`"tool_calls": [{"index": %d, "id": %q, "type": "function", "function": {"name": %q, "arguments": ""}}]`,
			index, call.id, call.name)
		for _, chunk := range chunks(call.arguments) {
			addDelta(`"tool_calls": [{"index": %d, "function": {"arguments": %s}}]`, index, chunk)
		}
	}
	return append(events,
		`{"choices": [{"delta": {}, "finish_reason": "stop"}]}`,
		`{"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}`,
		"[DONE]",
	)
}

// checkOpenAIRequest returns why OpenAI would refuse a request, or "".
func checkOpenAIRequest(body *value.Object) string {
	var unanswered []string
	for _, message := range body.Objects("messages") {
		isResult := message.Text("role") == "tool"
		switch {
		case isResult && len(unanswered) > 0 && unanswered[0] == message.Text("tool_call_id"):
			unanswered = unanswered[1:]
		case isResult || len(unanswered) > 0:
			return resultMustFollow
		}
		if slices.ContainsFunc(message.Objects("content"), isMalformedOpenAIPart) {
			return "a part of a message is malformed"
		}
		for _, call := range message.Objects("tool_calls") {
			_, err := value.Parse([]byte(call.Object("function").Text("arguments")))
			if err != nil || call.Has("index") {
				return "a call is malformed"
			}
			unanswered = append(unanswered, call.Text("id"))
		}
	}
	if len(unanswered) > 0 {
		return resultMustFollow
	}

	format := body.Object("response_format").Object("json_schema")
	if format.Bool("strict") && !isStrictSchema(format.Object("schema"), true) {
		return "not strict"
	}
	if !validToolNames(body.Objects("tools")) {
		return "a tool's name is not allowed"
	}
	return ""
}

func isMalformedOpenAIPart(part *value.Object) bool {
	holds := func(url, typePrefix string) bool {
		mediaType, data, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
		return strings.HasPrefix(url, "data:"+typePrefix) && isEncodedAs(mediaType, data)
	}
	switch part.Text("type") {
	case "image_url":
		return !holds(part.Object("image_url").Text("url"), "image/")
	case "file":
		return part.Object("file").Text("filename") == "" || !holds(part.Object("file").Text("file_data"), pdfType)
	default:
		return !part.Has("text")
	}
}
