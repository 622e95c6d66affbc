package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
)

// A messagesRequest is a request in Anthropic's protocol.
type messagesRequest struct {
	Model     string        `json:"model"`
	Stream    bool          `json:"stream"`
	MaxTokens int           `json:"max_tokens"`
	Thinking  *thinkingMode `json:"thinking,omitempty"`
	Output    struct {
		Effort string `json:"effort"`
	} `json:"output_config,omitzero"`
	Tools      []messagesTool  `json:"tools,omitempty"`
	ToolChoice json.RawMessage `json:"tool_choice,omitempty"`
	System     []block         `json:"system,omitempty"`
	Messages   []message       `json:"messages"`
}

type messagesTool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"input_schema"`
	// Eager streams the arguments, without which writing a long file looks like a stall.
	Eager bool            `json:"eager_input_streaming,omitempty"`
	Cache json.RawMessage `json:"cache_control,omitempty"`
}

type message struct {
	Role    string  `json:"role"`
	Content []block `json:"content"`
}

type block struct {
	Type      string          `json:"type"`
	Text      string          `json:"text,omitempty"`
	Thinking  *string         `json:"thinking,omitempty"`
	Signature *string         `json:"signature,omitempty"`
	Data      string          `json:"data,omitempty"`
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	ToolUseID string          `json:"tool_use_id,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Content   []block         `json:"content,omitempty"`
	Source    *imageSource    `json:"source,omitempty"`
	Cache     json.RawMessage `json:"cache_control,omitempty"`
}

type imageSource struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// cacheMark asks Claude to cache the request up to the block that has it.
const cacheMark = `{"type":"ephemeral"}`

// messagesBody also returns the digest that the reply's thinking is bound to, if any.
func messagesBody(req Request, history []pastTurn) (*messagesRequest, string) {
	m := req.Model
	body := &messagesRequest{Model: m.id, Stream: true, MaxTokens: m.outputLimit(), System: systemBlocks(req)}
	body.Thinking, body.Output.Effort = thinkingFor(m)
	eager := m.provider.isAnthropic() && !m.habits.noEagerTools
	for _, tool := range req.Tools {
		body.Tools = append(body.Tools, messagesTool{Name: tool.Name, Description: tool.Description, Schema: tool.Parameters, Eager: eager})
	}
	if body.Tools == nil {
		body.declareRetired(history)
	}
	prefix, ids := newPrefix(m, body), newCallIDs("toolu_")
	for _, turn := range history {
		switch turn.Speaker {
		case facade.SpeakerModel:
			layout := turn.layout(m, prefix.after(body.Messages))
			body.Messages = append(body.Messages, message{Role: "assistant", Content: modelBlocks(turn.Turn, layout, ids)})
		case facade.SpeakerTool:
			id := cmp.Or(ids.sent[turn.ToolCallID], turn.ToolCallID)
			body.addToUser(block{Type: "tool_result", ToolUseID: id, IsError: turn.Failed, Content: plainBlocks(turn.Turn)})
		default:
			if canSplit(turn.Text, turn.split) {
				body.addToUser(block{Type: blockText, Text: turn.Text[:turn.split]})
				turn.Text = turn.Text[turn.split:]
			}
			body.addToUser(plainBlocks(turn.Turn)...)
		}
	}
	boundTo := prefix.after(body.Messages)
	if !m.habits.noCacheMarks {
		body.markCache(req.shared)
	}
	return body, boundTo
}

// declareRetired names the tools that the history has used, and forbids calling them. Servers may
// refuse a request that holds calls and defines no tools.
func (r *messagesRequest) declareRetired(history []pastTurn) {
	for _, turn := range history {
		for _, call := range turn.ToolCalls {
			if name := acceptedCall(call).Name; !slices.ContainsFunc(r.Tools, func(tool messagesTool) bool { return tool.Name == name }) {
				r.Tools = append(r.Tools, messagesTool{Name: name, Description: "No longer available.", Schema: json.RawMessage(`{"type":"object","properties":{}}`)})
				r.ToolChoice = json.RawMessage(`{"type":"none"}`)
			}
		}
	}
}

// isBlank reports whether servers would refuse the text as a block.
func isBlank(text string) bool { return strings.TrimSpace(text) == "" }

// systemBlocks ends a block where the shared text ends, because only a block's end can be cached.
func systemBlocks(req Request) []block {
	text, at := req.System, req.SharedSystem
	switch {
	case isBlank(text):
		return nil
	case !canSplit(text, at):
		return []block{{Type: blockText, Text: text}}
	}
	return []block{{Type: blockText, Text: text[:at]}, {Type: blockText, Text: text[at:]}}
}

// addToUser joins neighbouring turns, because the results of a turn's calls belong in one message.
func (r *messagesRequest) addToUser(blocks ...block) {
	if len(r.Messages) == 0 || r.Messages[len(r.Messages)-1].Role != "user" {
		r.Messages = append(r.Messages, message{Role: "user"})
	}
	last := &r.Messages[len(r.Messages)-1]
	last.Content = append(last.Content, blocks...)
}

func plainBlocks(turn facade.Turn) []block {
	var blocks []block
	if !isBlank(turn.Text) {
		blocks = append(blocks, block{Type: blockText, Text: turn.Text})
	}
	for _, image := range turn.Images {
		blocks = append(blocks, block{Type: "image", Source: &imageSource{Type: "base64", MediaType: image.Type, Data: image.Data}})
	}
	if blocks == nil {
		return []block{{Type: blockText, Text: EmptyText}}
	}
	return blocks
}

func modelBlocks(turn facade.Turn, layout []keptBlock, ids callIDs) []block {
	take := func(from *string, n int) (text string) {
		text, *from = (*from)[:n], (*from)[n:]
		return text
	}
	var blocks []block
	for _, kept := range layout {
		b := block{Type: kept.Type}
		switch kept.Type {
		case blockText:
			if b.Text = take(&turn.Text, kept.Bytes); isBlank(b.Text) {
				continue
			}
		case blockThinking:
			b.Thinking, b.Signature = new(take(&turn.Reasoning, kept.Bytes)), &kept.Signature
		case blockRedacted:
			b.Data = kept.Signature
		case blockToolUse:
			call := acceptedCall(turn.ToolCalls[0])
			b.ID, b.Name, b.Input, turn.ToolCalls = ids.add(call.ID), call.Name, json.RawMessage(call.Arguments), turn.ToolCalls[1:]
		}
		blocks = append(blocks, b)
	}
	// A message may neither be empty nor end with thinking, as one that was cut does.
	if !slices.ContainsFunc(blocks, func(b block) bool { return b.Type == blockToolUse }) && (blocks == nil || blocks[len(blocks)-1].Type != blockText) {
		blocks = append(blocks, block{Type: blockText, Text: EmptyText})
	}
	return blocks
}

// markCache sets the four marks that a request may have. The first two let other roles read the
// start. The third is where the last request ended, which the server would not find by itself
// after a turn of many calls. The fourth is for the next request. A shared mark takes the place
// of the third.
func (r *messagesRequest) markCache(shared sharedMark) {
	mark := json.RawMessage(cacheMark)
	if len(r.Tools) > 0 && len(r.System) < 2 {
		r.Tools[len(r.Tools)-1].Cache = mark
	}
	for i := range r.System {
		r.System[i].Cache = mark
	}
	left := 2
	if shared.isSet {
		if b := r.beforeLastBlock(); b != nil && b.Type != blockThinking && b.Type != blockRedacted {
			b.Cache = mark
			left--
		}
	}
	for _, m := range slices.Backward(r.Messages) {
		if m.Role == "user" && left > 0 {
			m.Content[len(m.Content)-1].Cache = mark
			left--
		}
	}
}

// beforeLastBlock returns the last block but one of the messages, or nil.
func (r *messagesRequest) beforeLastBlock() *block {
	skip := 1
	for _, m := range slices.Backward(r.Messages) {
		if len(m.Content) > skip {
			return &m.Content[len(m.Content)-1-skip]
		}
		skip -= len(m.Content)
	}
	return nil
}
