package llm

import (
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/value"
)

func sum(deltas ...string) string {
	message := value.NewObject()
	for _, text := range deltas {
		delta, _ := value.JSON(text).Object()
		mergeDelta(message, delta)
	}
	return string(value.Encode(settle(message)))
}

func TestDeltasAsServersSendThem(t *testing.T) {
	for want, deltas := range map[string][]string{
		`{"role":"assistant","content":"aa"}`:                                   {`{"role":"assistant","content":"a"}`, `{"role":"assistant","content":"a"}`, `{"content":null}`},
		`{"c":[{"index":0,"id":"a","x":"12"},{"index":1,"id":"b","x":"3"}]}`:    {`{"c":[{"index":0,"id":"a","x":"1"},{"index":1,"id":"b"}]}`, `{"c":[{"index":0,"id":"","x":"2"}]}`, `{"c":[{"index":1,"x":"3"}]}`},
		`{"c":[{"index":0,"id":"a"},{"index":0,"id":"b"}]}`:                     {`{"c":[{"index":0,"id":"a"}]}`, `{"c":[{"index":0,"id":"b"}]}`},
		`{"c":[{"id":"a","extra":{"signature":"s"}},{"id":"b"}]}`:               {`{"c":[{"id":"a","extra":{"signature":"s"}}]}`, `{"c":[{"id":"b"}]}`},
		`{"content":[{"type":"thinking"},{"type":"text","text":"the answer"}]}`: {`{"content":""}`, `{"content":[{"type":"thinking"}]}`, `{"content":"the answer"}`},
	} {
		if got := sum(deltas...); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCallsSurviveAnyInterleaving(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		message, want := value.NewObject(), make([]string, 3)
		add := func(i int, function *value.Object) {
			mergeDelta(message, value.NewObject("tool_calls", []any{value.NewObject("index", value.Int(i), "function", function)}))
		}
		for i := range want {
			add(i, value.NewObject("name", "tool"))
		}
		for _, i := range rapid.SliceOf(rapid.IntRange(0, 2)).Draw(t, "order") {
			piece := rapid.SampledFrom([]string{"", "1", "tool", "é", `"`}).Draw(t, "piece")
			add(i, value.NewObject("arguments", piece, "name", rapid.SampledFrom([]any{nil, "", "tool"}).Draw(t, "name")))
			want[i] += piece
		}
		ids := map[string]bool{}
		for i, call := range openAIReply(settle(message).(*value.Object), nil).Calls {
			if ids[call.ID] = true; call.Arguments != want[i] || call.Name != "tool" {
				t.Fatalf("call %d is %+v, want %q", i, call, want[i])
			}
		}
		if len(ids) != len(want) {
			t.Fatalf("the ids are %v", ids)
		}
	})
}

func TestOllamaAddress(t *testing.T) {
	for host, want := range map[string]string{
		"box": "http://box:11434/v1", ":8": "http://127.0.0.1:8/v1", "[::1]": "http://[::1]:11434/v1", "https://box/": "https://box/v1", "http://box:1/v1": "http://box:1/v1",
	} {
		if got := ollamaAddress(host); got != want {
			t.Errorf("%s: %s, want %s", host, got, want)
		}
	}
}
