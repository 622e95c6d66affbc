package main

import (
	"encoding/json"
	"slices"
	"strings"
	"time"
)

// A prompt is what a model read in one request.
type prompt struct {
	text           []byte
	sent, answered time.Time
}

// text returns the tools, the system text and the messages, in that order, as lines of JSON. It leaves out
// what is not part of a provider's cache: the cache marks, and the block in which Claude Code names its version.
func (r messagesRequest) text() (text []byte) {
	add := func(block object) {
		delete(block, "cache_control")
		line, _ := json.Marshal(block)
		text = append(append(text, line...), '\n')
	}
	for _, tool := range r.Tools {
		add(tool)
	}
	for _, block := range blocksOf(r.System) {
		if words, _ := block["text"].(string); !strings.HasPrefix(words, "x-anthropic-billing-header") {
			add(block)
		}
	}
	for _, message := range r.Messages {
		add(object{"role": message.Role})
		for _, block := range blocksOf(message.Content) {
			add(block)
		}
	}
	return text
}

// blocksOf takes a string for one block of text.
func blocksOf(content any) (blocks []object) {
	if text, ok := content.(string); ok {
		return []object{textBlock(text)}
	}
	list, _ := content.([]any)
	for _, item := range list {
		if block, ok := item.(object); ok {
			blocks = append(blocks, block)
		}
	}
	return blocks
}

// uncachedBytes sums, over all prompts, the bytes past the longest start that each shares with one that was
// answered before it was sent. The ideal takes any that was sent earlier.
func uncachedBytes(prompts []prompt) (uncached, ideal float64) {
	prompts = slices.SortedFunc(slices.Values(prompts), func(a, b prompt) int { return a.sent.Compare(b.sent) })
	for i, p := range prompts {
		withAnswered, withAny := 0, 0
		for _, earlier := range prompts[:i] {
			shared := sharedStart(p.text, earlier.text)
			withAny = max(withAny, shared)
			if earlier.answered.Before(p.sent) {
				withAnswered = max(withAnswered, shared)
			}
		}
		uncached += float64(len(p.text) - withAnswered)
		ideal += float64(len(p.text) - withAny)
	}
	return uncached, ideal
}

func sharedStart(a, b []byte) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}
