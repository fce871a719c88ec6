package llm

import (
	"testing"

	"pgregory.net/rapid"

	"millrace/app/core/value"
)

func TestDeltasAsServersSendThem(t *testing.T) {
	tests := map[string]struct {
		deltas []string
		want   string
	}{
		"a repeated role": {
			deltas: []string{`{"role":"assistant","content":"a"}`, `{"role":"assistant","content":"a"}`, `{"content":null}`},
			want:   `{"role":"assistant","content":"aa"}`,
		},
		"elements continued by index": {
			deltas: []string{
				`{"c":[{"index":0,"id":"a","x":"1"},{"index":1,"id":"b"}]}`,
				`{"c":[{"index":0,"id":"","x":"2"}]}`,
				`{"c":[{"index":1,"x":"3"}]}`,
			},
			want: `{"c":[{"index":0,"id":"a","x":"12"},{"index":1,"id":"b","x":"3"}]}`,
		},
		"one index for two ids": {
			deltas: []string{`{"c":[{"index":0,"id":"a"}]}`, `{"c":[{"index":0,"id":"b"}]}`},
			want:   `{"c":[{"index":0,"id":"a"},{"index":0,"id":"b"}]}`,
		},
		"no index, and unknown fields": {
			deltas: []string{`{"c":[{"id":"a","extra":{"signature":"s"}}]}`, `{"c":[{"id":"b"}]}`},
			want:   `{"c":[{"id":"a","extra":{"signature":"s"}},{"id":"b"}]}`,
		},
		"content as both text and parts": {
			deltas: []string{`{"content":""}`, `{"content":[{"type":"thinking"}]}`, `{"content":"the answer"}`},
			want:   `{"content":[{"type":"thinking"},{"type":"text","text":"the answer"}]}`,
		},
	}
	for name, test := range tests {
		message := value.NewObject()
		for _, text := range test.deltas {
			delta, _ := value.JSON(text).Object()
			mergeDelta(message, delta)
		}
		if got := string(value.Encode(finishMerge(message))); got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestCallsSurviveAnyInterleaving(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		message := value.NewObject()
		addDelta := func(index int, function *value.Object) {
			call := value.NewObject("index", value.Int(index), "function", function)
			mergeDelta(message, value.NewObject("tool_calls", []any{call}))
		}
		wantArguments := make([]string, 3)
		for i := range wantArguments {
			addDelta(i, value.NewObject("name", "tool"))
		}
		for _, i := range rapid.SliceOf(rapid.IntRange(0, 2)).Draw(t, "order") {
			piece := rapid.SampledFrom([]string{"", "1", "tool", "é", `"`}).Draw(t, "piece")
			name := rapid.SampledFrom([]any{nil, "", "tool"}).Draw(t, "name")
			addDelta(i, value.NewObject("arguments", piece, "name", name))
			wantArguments[i] += piece
		}

		ids := map[string]bool{}
		for i, call := range openAIReply(finishMerge(message).(*value.Object), nil).Calls {
			ids[call.ID] = true
			if call.Arguments != wantArguments[i] || call.Name != "tool" {
				t.Fatalf("call %d is %+v, want %q", i, call, wantArguments[i])
			}
		}
		if len(ids) != len(wantArguments) {
			t.Fatalf("the ids are %v", ids)
		}
	})
}
