package apptest

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"millrace/app/core/value"
)

// Protocols lists the providers that a scripted model speaks for.
var Protocols = []string{"openai", "anthropic"}

// Model is the YAML for a Model at a peer, followed by a document marker. Each of its replies costs 120 tokens and 0.0006 USD.
func Model(name, provider, url string) string {
	return fmt.Sprintf(`
kind: ApiCredential
metadata: {name: %[1]s}
spec: {baseUrl: "%[3]s", auth: {type: bearer, secret: model-key-51a7}}
---
kind: Model
metadata: {name: %[1]s}
spec: {provider: %[2]s, model: small-1, apiCredential: %[1]s, price: {input: 3, output: 15}}
---
`, name, provider, url+map[string]string{"openai": "/v1"}[provider])
}

// Body reads a request's JSON, and leaves it to be read again.
func Body(r *http.Request) *value.Object {
	data, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(bytes.NewReader(data))
	body, _ := value.JSON(data).Object()
	return body
}

// Events answers with a stream of the given JSON texts.
func Events(events ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range events {
			if parsed, _ := value.JSON(event).Object(); parsed.Has("type") {
				fmt.Fprintf(w, "event: %s\n", parsed.Text("type"))
			}
			fmt.Fprintf(w, "data: %s\n\n", event)
			_ = http.NewResponseController(w).Flush()
		}
	}
}

// Says streams a reply in the protocol that it was asked in, or refuses a request as that provider would.
// Calls alternate between a tool's name and its arguments.
func Says(text string, calls ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, anthropic := Body(r), strings.HasSuffix(r.URL.Path, "/v1/messages")
		events, fault := openAIEvents, openAIFault(body)
		if anthropic {
			events, fault = anthropicEvents, anthropicFault(body, r.Header)
		}
		if fault != "" {
			Reply(http.StatusBadRequest, `{"error": {"message": "`+fault+`"}}`)(w, r)
			return
		}
		Events(events(text, calls, fmt.Sprint("call_", turn(body), "_"))...)(w, r)
	}
}

func turn(body *value.Object) int {
	return len(slices.DeleteFunc(body.Objects("messages"), func(m *value.Object) bool { return m.Text("role") != "assistant" }))
}

// ByTurn picks a reply by how many the conversation has had, so that asking again gets the same one.
func ByTurn(replies ...http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { replies[min(turn(Body(r)), len(replies)-1)](w, r) }
}

func pieces(text string) (quoted []value.JSON) {
	for piece := range slices.Chunk([]rune(text), 1+len(text)/20) {
		quoted = append(quoted, value.Encode(string(piece)))
	}
	return quoted
}

func openAIEvents(text string, calls []string, id string) (events []string) {
	delta := func(format string, args ...any) {
		events = append(events, `{"choices": [{"delta": {"role": "assistant", `+fmt.Sprintf(format, args...)+`}}]}`)
	}
	delta(`"content": null, "reasoning_content": "thought "`)
	delta(`"reasoning_content": "through"`)
	for _, piece := range pieces(text) {
		delta(`"content": %s`, piece)
	}
	for i := 0; i < len(calls); i += 2 {
		delta(`"tool_calls": [{"index": %d, "id": "%s%[1]d", "type": "function", "function": {"name": %[3]q, "arguments": ""}}]`, i, id, calls[i])
		for _, piece := range pieces(calls[i+1]) {
			delta(`"tool_calls": [{"index": %d, "function": {"arguments": %s}}]`, i, piece)
		}
	}
	return append(events, `{"choices": [{"delta": {}, "finish_reason": "stop"}]}`, `{"choices": [], "usage": {"prompt_tokens": 100, "completion_tokens": 20}}`, "[DONE]")
}

func anthropicEvents(text string, calls []string, id string) []string {
	events, index := []string{`{"type": "message_start", "message": {"usage": {"input_tokens": 60, "cache_read_input_tokens": 40, "output_tokens": 1}}}`, `{"type": "ping"}`}, -1
	deltas := func(kind, key, whole string) {
		for _, piece := range pieces(whole) {
			events = append(events, fmt.Sprintf(`{"type": "content_block_delta", "index": %d, "delta": {"type": "%s_delta", %q: %s}}`, index, kind, key, piece))
		}
	}
	start := func(block string) {
		index++
		events = append(events, fmt.Sprintf(`{"type": "content_block_start", "index": %d, "content_block": %s}`, index, block))
	}
	start(`{"type": "thinking", "thinking": "", "signature": ""}`)
	deltas("thinking", "thinking", "thought through")
	deltas("signature", "signature", "sealed")
	start(`{"type": "text", "text": ""}`)
	deltas("text", "text", text)
	for i := 0; i < len(calls); i += 2 {
		start(fmt.Sprintf(`{"type": "tool_use", "id": "%s%d", "name": %q, "input": {}}`, id, i, calls[i]))
		deltas("input_json", "partial_json", calls[i+1])
	}
	return append(events, `{"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 20}}`, `{"type": "message_stop"}`)
}

var toolName = regexp.MustCompile(`^[\w-]{1,64}$`)

func badNames(tools []*value.Object) bool {
	seen := map[string]bool{}
	for _, t := range tools {
		name := t.Text("name") + t.Object("function").Text("name")
		if seen[name] || !toolName.MatchString(name) {
			return true
		}
		seen[name] = true
	}
	return false
}

func openAIFault(body *value.Object) string {
	var owed []string
	for _, m := range append(body.Objects("messages"), nil) {
		switch {
		case m.Text("role") == "tool" && len(owed) > 0 && owed[0] == m.Text("tool_call_id"):
			owed = owed[1:]
		case m.Text("role") == "tool" || len(owed) > 0:
			return "each call must be followed by its result"
		}
		for _, call := range m.Objects("tool_calls") {
			if _, err := value.Parse([]byte(call.Object("function").Text("arguments"))); err != nil || call.Has("index") {
				return "a call is malformed"
			}
			owed = append(owed, call.Text("id"))
		}
	}
	if format := body.Object("response_format").Object("json_schema"); format.Bool("strict") && !isStrict(format.Object("schema"), true) {
		return "not strict"
	}
	if badNames(body.Objects("tools")) {
		return "a tool's name is not allowed"
	}
	return ""
}

func anthropicFault(body *value.Object, header http.Header) string {
	var owed []string
	for _, m := range append(body.Objects("messages"), nil) {
		var results, calls []string
		for _, block := range m.Objects("content") {
			switch kind := block.Text("type"); {
			case kind == "tool_result":
				results = append(results, block.Text("tool_use_id"))
			case kind == "tool_use" && block.Object("input") != nil && m.Objects("content")[0].Text("signature") == "sealed":
				calls = append(calls, block.Text("id"))
			case kind == "tool_use", kind == "text" && block.Text("text") == "", block.Has("partial_json"):
				return "a block is malformed, or has lost its thinking"
			}
		}
		if !slices.Equal(results, owed) || m.Text("role") == "system" {
			return "each call must be followed by its result"
		}
		owed = calls
	}
	if schema := body.Object("output_config").Object("format").Object("schema"); schema != nil && !isStrict(schema, false) {
		return "not strict"
	}
	if header.Get("X-Api-Key") == "" || !body.Has("max_tokens") || badNames(body.Objects("tools")) {
		return "a key, a limit or a tool's name is wrong"
	}
	return ""
}

func isStrict(schema *value.Object, allRequired bool) bool {
	parts, properties := schema.Objects("anyOf"), schema.Object("properties")
	for name := range properties.All() {
		parts = append(parts, properties.Object(name))
	}
	if schema.Has("items") {
		parts = append(parts, schema.Object("items"))
	}
	closed := schema.Get("additionalProperties") == false && (!allRequired || len(schema.List("required")) == properties.Len())
	return (closed || schema.Text("type") != "object") && !slices.ContainsFunc([]string{"minimum", "maxLength", "oneOf", "default"}, schema.Has) &&
		!slices.ContainsFunc(parts, func(part *value.Object) bool { return !isStrict(part, allRequired) })
}
