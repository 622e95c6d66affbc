package llm

import (
	"cmp"
	"encoding/json"
	"slices"
)

// maxBlocks bounds the blocks of one reply, which may be empty and so add nothing to its size.
const maxBlocks = 16 * maxToolCalls

// An event is one event of a stream in Anthropic's protocol, or a whole message.
type event struct {
	Type  string `json:"type"`
	Index int    `json:"index"`
	Block part   `json:"content_block"`
	Delta part   `json:"delta"`
	// Start is the message of a message_start, and the text of a flat error.
	Start json.RawMessage `json:"message"`

	Content    []part `json:"content"`
	StopReason string `json:"stop_reason"`
	Usage      report `json:"usage"`
}

// A part is a block, or what a delta adds to a block or to the message.
type part struct {
	Type        string    `json:"type"`
	Text        string    `json:"text"`
	Thinking    string    `json:"thinking"`
	Signature   string    `json:"signature"`
	Data        looseText `json:"data"`
	ID          looseText `json:"id"`
	Name        string    `json:"name"`
	Input       looseText `json:"input"`
	PartialJSON string    `json:"partial_json"`
	StopReason  string    `json:"stop_reason"`
}

type draftBlock struct {
	keptBlock
	index int
	// call is nil unless the block is a call of one of the request's tools.
	call *draftCall
}

// addMessagesEvent takes in one event. named says that the server called it an error.
func (d *draft) addMessagesEvent(data []byte, named bool) *fault {
	if named || isErrorEvent(data) {
		return parseFault(data)
	}
	var e event
	if json.Unmarshal(data, &e) != nil {
		return &fault{class: classGarbled, message: "the reply is not a message: " + string(data)}
	}
	switch e.Type {
	case "message_start":
		var start event
		_ = json.Unmarshal(e.Start, &start) // Only its counts matter, and they may come later.
		e.Usage = start.Usage
	case "content_block_start":
		d.startBlock(e.Index, e.Block)
	case "content_block_delta":
		d.addToBlock(e.Index, e.Delta)
	case "message_stop":
		d.ended = true
	case "message", "":
		for i, whole := range e.Content {
			d.startBlock(i, whole)
		}
	}
	d.addMessagesUsage(e.Usage)
	d.finish = cmp.Or(finishOf(cmp.Or(e.Delta.StopReason, e.StopReason)), d.finish)
	if d.size+d.keptBytes > maxReplyBytes || len(d.calls) > maxToolCalls || len(d.blocks) > maxBlocks {
		return tooLarge()
	}
	return nil
}

// finishOf gives a stop reason the name that it has in chat completions, if it has one.
func finishOf(reason string) string {
	switch reason {
	case "end_turn", "stop_sequence":
		return "stop"
	case "max_tokens", "pause_turn":
		return "length"
	}
	return reason
}

// startBlock keeps blocks of other types only to know their deltas. They tell of tools that the
// server ran by itself.
func (d *draft) startBlock(index int, p part) {
	b := &draftBlock{index: index, keptBlock: keptBlock{Type: p.Type}}
	d.blocks = append(d.blocks, b)
	switch p.Type {
	case blockToolUse:
		b.call = &draftCall{id: string(p.ID), name: p.Name, input: cmp.Or(string(p.Input), "{}")}
		d.calls = append(d.calls, b.call)
		d.size += len(p.ID) + len(p.Name) + len(p.Input)
	case blockRedacted:
		p.Signature = string(p.Data)
	}
	d.addToBlock(index, p)
}

func (d *draft) addToBlock(index int, p part) {
	var b *draftBlock
	for _, b = range slices.Backward(d.blocks) {
		if b.index == index {
			break
		}
	}
	switch {
	case b == nil || b.index != index:
		// A server may send text without starting its block.
		if p.Text != "" {
			d.startBlock(index, part{Type: blockText, Text: p.Text})
		}
	case b.call != nil:
		d.write(&b.call.arguments, p.PartialJSON)
	case b.Type == blockText:
		d.write(&d.text, p.Text)
		b.Bytes += len(p.Text)
	case b.Type == blockThinking:
		d.write(&d.reasoning, p.Thinking)
		b.Bytes += len(p.Thinking)
	}
	// A signature comes whole, at the block's start or at its end.
	if b != nil && b.index == index && b.isThinking() && p.Signature != "" {
		b.Signature = p.Signature
		d.keptBytes += len(p.Signature)
	}
}

// keptBlocks returns the layout of the reply, or nil if it has no thinking and so needs none.
func (d *draft) keptBlocks() []keptBlock {
	var blocks []keptBlock
	for _, b := range d.blocks {
		if b.isThinking() || b.Type == blockText || b.call != nil {
			blocks = append(blocks, b.keptBlock)
		}
	}
	if !slices.ContainsFunc(blocks, keptBlock.isThinking) {
		return nil
	}
	return blocks
}
