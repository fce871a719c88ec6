package apptest

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
)

// The shape of the tiny model. Its tokens are three special ones, and then one for each byte.
const (
	tinyWidth      = 32
	endToken       = 2
	firstByteToken = 3
	tokenCount     = firstByteToken + 256
)

// TinyModel returns a model file for llama.cpp whose only reply is "ok".
// Its one block is all zeros, so each token follows from the last alone.
func TinyModel() []byte {
	const version, dimensions, float32Tensor, alignment = uint32(3), uint32(2), uint32(0), 32
	settings := tinyModelSettings()
	tensors := tinyModelTensors()

	var header, weights ggufWriter
	header.put([]byte("GGUF"), version, uint64(len(tensors)), uint64(len(settings)))
	header.put(slices.Concat(settings...)...)
	for name, numbers := range tensors {
		rows := uint64(len(numbers) / tinyWidth)
		offset := uint64(weights.Len())
		header.put(name+".weight", dimensions, uint64(tinyWidth), rows, float32Tensor, offset)
		weights.put(numbers)
	}
	padding := make([]byte, (alignment-header.Len()%alignment)%alignment)
	header.put(padding, weights.Bytes())
	return header.Bytes()
}

// tinyModelSettings returns the file's metadata. Each entry is a key, the code of a type, and a value.
func tinyModelSettings() [][]any {
	const unknownKind, controlKind, byteKind = 2, 3, 6
	tokens := []any{"<unk>", "<s>", "</s>"}
	kinds := []int32{unknownKind, controlKind, controlKind}
	for b := range 256 {
		tokens = append(tokens, fmt.Sprintf("<0x%02X>", b))
		kinds = append(kinds, byteKind)
	}
	return [][]any{
		{"general.architecture", ggufString, "llama"},
		{"llama.context_length", ggufUint32, uint32(1 << 14)},
		{"llama.embedding_length", ggufUint32, uint32(tinyWidth)},
		{"llama.feed_forward_length", ggufUint32, uint32(tinyWidth)},
		{"llama.block_count", ggufUint32, uint32(1)},
		{"llama.attention.head_count", ggufUint32, uint32(1)},
		{"llama.attention.layer_norm_rms_epsilon", ggufFloat32, float32(1e-6)},
		{"tokenizer.ggml.model", ggufString, "llama"},
		{"tokenizer.ggml.add_space_prefix", ggufBool, false},
		{"tokenizer.ggml.token_type", ggufArray, ggufInt32, uint64(tokenCount), kinds},
		append([]any{"tokenizer.ggml.tokens", ggufArray, ggufString, uint64(tokenCount)}, tokens...),
	}
}

// tinyModelTensors returns the weights. The embedding maps each token to one of three states,
// and the output layer maps each state to the next token.
func tinyModelTensors() map[string][]float32 {
	const o, k = firstByteToken + 'o', firstByteToken + 'k'
	stateAfter := map[int]int{o: 1, k: 2} // Every other token leads to state 0.
	nextToken := []int{o, k, endToken}

	embedding := make([]float32, tokenCount*tinyWidth)
	for token := range tokenCount {
		embedding[token*tinyWidth+stateAfter[token]] = 1
	}
	output := make([]float32, tokenCount*tinyWidth)
	for state, token := range nextToken {
		output[token*tinyWidth+state] = 10
	}

	tensors := map[string][]float32{"token_embd": embedding, "output": output}
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		tensors[name] = slices.Repeat([]float32{1}, tinyWidth)
	}
	for _, name := range []string{"attn_q", "attn_k", "attn_v", "attn_output", "ffn_gate", "ffn_up", "ffn_down"} {
		tensors["blk.0."+name] = make([]float32, tinyWidth*tinyWidth)
	}
	return tensors
}

// The codes of GGUF's types.
const (
	ggufUint32  uint32 = 4
	ggufInt32   uint32 = 5
	ggufFloat32 uint32 = 6
	ggufBool    uint32 = 7
	ggufString  uint32 = 8
	ggufArray   uint32 = 9
)

// ggufWriter encodes values as GGUF, the file format of llama.cpp, does.
type ggufWriter struct{ bytes.Buffer }

func (w *ggufWriter) put(values ...any) {
	for _, v := range values {
		if text, ok := v.(string); ok {
			w.put(uint64(len(text)), []byte(text))
			continue
		}
		if err := binary.Write(w, binary.LittleEndian, v); err != nil {
			panic(err)
		}
	}
}
