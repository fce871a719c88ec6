package apptest

import (
	"fmt"
	"net/http"
	"slices"

	"millrace/app/core/value"
)

// thinkingSignature signs the thinking of a scripted model, which has to come back unchanged with its calls.
const thinkingSignature = "sealed"

// anthropicEvents is a reply as the Messages API streams it.
func anthropicEvents(text string, calls []toolCall) []string {
	const usage = `{"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1}`
	events := []string{`{"type": "message_start", "message": {"usage": ` + usage + `}}`, `{"type": "ping"}`}
	index := -1
	startBlock := func(block string) {
		index++
		events = append(events, fmt.Sprintf(`{"type": "content_block_start", "index": %d, "content_block": %s}`, index, block))
	}
	addDeltas := func(kind, key, whole string) {
		const format = `{"type": "content_block_delta", "index": %d, "delta": {"type": "%s_delta", %q: %s}}`
		for _, chunk := range chunks(whole) {
			events = append(events, fmt.Sprintf(format, index, kind, key, chunk))
		}
	}

	startBlock(`{"type": "thinking", "thinking": "", "signature": ""}`)
	addDeltas("thinking", "thinking", "thought through")
	addDeltas("signature", "signature", thinkingSignature)
	startBlock(`{"type": "text", "text": ""}`)
	addDeltas("text", "text", text)
	for _, call := range calls {
		startBlock(fmt.Sprintf(`{"type": "tool_use", "id": %q, "name": %q, "input": {}}`, call.id, call.name))
		addDeltas("input_json", "partial_json", call.arguments)
	}
	return append(events,
		`{"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 20}}`,
		`{"type": "message_stop"}`,
	)
}

// checkAnthropicRequest returns why Anthropic would refuse a request, or "".
func checkAnthropicRequest(body *value.Object, header http.Header) string {
	var unanswered []string
	for _, message := range body.Objects("messages") {
		calls, results, valid := readAnthropicBlocks(message.Objects("content"))
		if !valid {
			return "a block is malformed, or has lost its thinking"
		}
		if !slices.Equal(results, unanswered) || message.Text("role") == "system" {
			return resultMustFollow
		}
		unanswered = calls
	}
	if len(unanswered) > 0 {
		return resultMustFollow
	}

	schema := body.Object("output_config").Object("format").Object("schema")
	if schema != nil && !isStrictSchema(schema, false) {
		return "not strict"
	}
	if header.Get("X-Api-Key") == "" || !body.Has("max_tokens") || !validToolNames(body.Objects("tools")) {
		return "a key, a limit or a tool's name is wrong"
	}
	return ""
}

// readAnthropicBlocks returns the ids of the calls that a message makes, and of those that it answers.
func readAnthropicBlocks(blocks []*value.Object) (calls, results []string, valid bool) {
	for _, block := range blocks {
		if block.Has("partial_json") {
			return nil, nil, false
		}
		switch block.Text("type") {
		case "tool_result":
			results = append(results, block.Text("tool_use_id"))
		case "tool_use":
			if block.Object("input") == nil || blocks[0].Text("signature") != thinkingSignature {
				return nil, nil, false
			}
			calls = append(calls, block.Text("id"))
		case "image", "document":
			source := block.Object("source")
			isDocument := source.Text("media_type") == pdfType
			if source.Text("type") != "base64" || isDocument != (block.Text("type") == "document") ||
				!isEncodedAs(source.Text("media_type"), source.Text("data")) {
				return nil, nil, false
			}
		case "text":
			if block.Text("text") == "" {
				return nil, nil, false
			}
		}
	}
	return calls, results, true
}
