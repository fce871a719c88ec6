package apptest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
)

// gguf writes the model file format of llama.cpp, in its version 3.
type gguf struct{ bytes.Buffer }

// The codes of its types.
const (
	ggufUint32  uint32 = 4
	ggufInt32   uint32 = 5
	ggufFloat32 uint32 = 6
	ggufBool    uint32 = 7
	ggufString  uint32 = 8
	ggufArray   uint32 = 9
)

func (g *gguf) put(values ...any) {
	for _, v := range values {
		if text, ok := v.(string); ok {
			g.put(uint64(len(text)), []byte(text))
		} else if err := binary.Write(g, binary.LittleEndian, v); err != nil {
			panic(err)
		}
	}
}

// SaysOK is a model whose tokens are bytes, and that has learnt one thing: to say "ok" and stop.
// Its one block is all zeros, so each token follows from the last alone.
func SaysOK() []byte {
	const width, end, firstByte = 32, 2, 3
	names, kinds := []any{"<unk>", "<s>", "</s>"}, []int32{2, 3, 3}
	for b := range 256 {
		names, kinds = append(names, fmt.Sprintf("<0x%02X>", b)), append(kinds, 6)
	}
	count := len(names)
	in, out := make([]float32, count*width), make([]float32, count*width)
	for token := range count {
		in[token*width+map[int]int{firstByte + 'o': 1, firstByte + 'k': 2}[token]] = 1
	}
	for state, next := range []int{firstByte + 'o', firstByte + 'k', end} {
		out[next*width+state] = 10
	}

	settings := [][]any{
		{"general.architecture", ggufString, "llama"}, {"tokenizer.ggml.model", ggufString, "llama"},
		{"tokenizer.ggml.add_space_prefix", ggufBool, false},
		{"llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-6)},
		append([]any{"tokenizer.ggml.tokens", ggufArray, ggufString, uint64(count)}, names...),
		{"tokenizer.ggml.token_type", ggufArray, ggufInt32, uint64(count), kinds},
	}
	for key, n := range map[string]uint32{"context_length": 1 << 14, "embedding_length": width, "feed_forward_length": width, "block_count": 1, "attention.head_count": 1} {
		settings = append(settings, []any{"llama." + key, ggufUint32, n})
	}
	tensors := map[string][]float32{"token_embd": in, "output": out}
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		tensors[name] = slices.Repeat([]float32{1}, width)
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		tensors["blk.0."+name] = make([]float32, width*width)
	}

	var head, weights gguf
	head.put([]byte("GGUF"), uint32(3), uint64(len(tensors)), uint64(len(settings)))
	head.put(slices.Concat(settings...)...)
	for name, numbers := range tensors {
		head.put(name+".weight", uint32(2), uint64(width), uint64(len(numbers)/width), uint32(0), uint64(weights.Len()))
		weights.put(numbers)
	}
	head.put(make([]byte, -head.Len()&31), weights.Bytes())
	return head.Bytes()
}
