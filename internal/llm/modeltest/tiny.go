package modeltest

import (
	"fmt"
	"math"
	"slices"
)

// The words that steer the tiny model.
const (
	// TinyFile is the file that it reads. TinyWord, in that file, tells it that it has.
	TinyFile = "notes.txt"
	TinyWord = "PERIWINKLE"
	// TinyTyped, in an ask's instructions, makes it end with submit_result.
	TinyTyped = "TYPEWISE"
	// TinyAnswer is its last text, and TinyResult its typed result.
	TinyAnswer = "It is a flower."
	TinyResult = `{"kind":"flower","petals":5}`
)

// Tiny returns a one-layer model in GGUF that real servers run. Its weights are set by hand, so
// that it thinks, calls read_file, and then answers: with text, or with submit_result. template
// is its chat template, in Jinja.
//
// Each of its three replies is a chain of tokens, in which each names the next. Which chain starts
// is decided by one attention head. That has no queries, and so averages over the whole prompt
// whether TinyWord and TinyTyped are there. All other text is one token for each byte.
func Tiny(template string) []byte {
	const width, endOfTurn = 64, "<|im_end|>"
	// Chains can share only their last token, so only one thinks, and the calls open in two ways.
	reading := []string{"<think>", "I need the notes.", "</think>", "<tool_call>", "\n" + `{"name": "read_file", "arguments": {"path": "` + TinyFile + `"}}` + "\n", "</tool_call>"}
	answering := []string{TinyAnswer}
	submitting := []string{"<tool_call>\n" + `{"name": "submit_result", "arguments": {"result": ` + TinyResult + "}}\n", "</tool_call>"}
	words := slices.Concat(reading, answering, submitting[:1], []string{TinyWord, TinyTyped})

	const unknownType, controlType, wordType, byteType = 2, 3, 4, 6
	tokens, types := []string{"<unk>", "<|im_start|>", endOfTurn, "<s>"}, []int32{unknownType, controlType, controlType, controlType}
	for b := range 256 {
		tokens, types = append(tokens, fmt.Sprintf("<0x%02X>", b)), append(types, byteType)
	}
	tokens, types = append(tokens, "▁"), append(types, 1)
	for _, word := range words {
		tokens, types = append(tokens, word), append(types, wordType)
	}
	token := func(text string) int { return slices.Index(tokens, text) }

	// Each word has a dimension of its own, after these three.
	const otherToken, sawWord, sawTyped = 0, 1, 2
	dimension := func(word string) int { return 3 + slices.Index(words, word) }
	embedding := newMatrix(len(tokens), width, 0)
	for i, text := range tokens {
		if slices.Contains(words, text) {
			embedding[i][dimension(text)] = 1
		} else {
			embedding[i][otherToken] = 1
		}
	}
	// The norm scales a token to the square root of the width. After the head, a dimension holds the word's share of the prompt.
	values, merge := newMatrix(width, width, 0), newMatrix(width, width, 0)
	for seen, word := range map[int]string{sawWord: TinyWord, sawTyped: TinyTyped} {
		values[seen][dimension(word)], merge[seen][seen] = float32(1/math.Sqrt(width)), 1
	}

	// A share is between 1/100 and 1/100,000. With these weights a word that was seen outweighs
	// the urge to read, and the next token of a chain outweighs both.
	const start, seen, follow = 10, 1e7, 1e8
	output := newMatrix(len(tokens), width, 0)
	output[token(reading[0])][otherToken] = start
	output[token(answering[0])][sawWord] = seen
	output[token(submitting[0])][sawWord], output[token(submitting[0])][otherToken] = seen, -start
	for _, chain := range [][]string{reading, answering, submitting} {
		for i, word := range chain {
			next := endOfTurn
			if i+1 < len(chain) {
				next = chain[i+1]
			}
			output[token(next)][dimension(word)] = follow
		}
	}
	// TinyTyped only lowers the plain answer, so that it decides nothing before the file is read.
	output[token(answering[0])][sawTyped] = -seen / 2

	var file gguf
	file.fact("general.architecture", "llama")
	file.fact("general.file_type", 0)
	file.fact("llama.block_count", 1)
	file.fact("llama.context_length", 65536)
	file.fact("llama.embedding_length", width)
	file.fact("llama.feed_forward_length", width)
	file.fact("llama.attention.head_count", 1)
	file.fact("llama.attention.head_count_kv", 1)
	file.fact("llama.attention.layer_norm_rms_epsilon", 1e-6)
	file.fact("llama.vocab_size", len(tokens))
	file.fact("tokenizer.chat_template", template)
	file.fact("tokenizer.ggml.model", "llama")
	file.fact("tokenizer.ggml.tokens", tokens)
	file.fact("tokenizer.ggml.token_type", types)
	file.fact("tokenizer.ggml.scores", make([]float32, len(tokens)))
	file.fact("tokenizer.ggml.unknown_token_id", token("<unk>"))
	file.fact("tokenizer.ggml.bos_token_id", token("<s>"))
	file.fact("tokenizer.ggml.eos_token_id", token(endOfTurn))
	file.fact("tokenizer.ggml.add_space_prefix", false)
	file.tensor("token_embd", embedding)
	file.tensor("blk.0.attn_v", values)
	file.tensor("blk.0.attn_output", merge)
	file.tensor("output", output)
	for _, unused := range []string{"attn_q", "attn_k", "ffn_gate", "ffn_up", "ffn_down"} {
		file.tensor("blk.0."+unused, newMatrix(width, width, 0))
	}
	for _, norm := range []string{"blk.0.attn_norm", "blk.0.ffn_norm", "output_norm"} {
		file.tensor(norm, newMatrix(1, width, 1))
	}
	return file.bytes()
}
