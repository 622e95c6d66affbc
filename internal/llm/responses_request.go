package llm

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/glmflow/glmflow/facade"
)

// minOutputTokens is the lowest limit that the Responses API takes.
const minOutputTokens = 16

// The types of item that a model's turn is made of in the Responses API.
const (
	itemReasoning = "reasoning"
	itemMessage   = "message"
	itemCall      = "function_call"
)

// A responsesRequest is a request in OpenAI's Responses API. The server stores nothing, so each
// holds the whole conversation, with the encrypted reasoning of the earlier turns.
type responsesRequest struct {
	Model           string          `json:"model"`
	Stream          bool            `json:"stream"`
	Store           bool            `json:"store"`
	Include         []string        `json:"include,omitempty"`
	MaxOutputTokens int             `json:"max_output_tokens,omitempty"`
	Reasoning       reasoningOption `json:"reasoning,omitzero"`
	Tools           []responsesTool `json:"tools,omitempty"`
	Instructions    string          `json:"instructions,omitempty"`
	// Input holds an inputItem, or the JSON of a reasoning item as it came.
	Input []any `json:"input"`
}

type responsesTool struct {
	Type string `json:"type"`
	Tool
	// Strict is always sent as false. Left out, it would make the model fill in every optional argument.
	Strict bool `json:"strict"`
}

// An inputItem is a message, a call, or the result of a call.
type inputItem struct {
	Type      string      `json:"type"`
	ID        string      `json:"id,omitempty"`
	Role      string      `json:"role,omitempty"`
	Status    string      `json:"status,omitempty"`
	Phase     string      `json:"phase,omitempty"`
	Content   []inputPart `json:"content,omitempty"`
	CallID    string      `json:"call_id,omitempty"`
	Name      string      `json:"name,omitempty"`
	Namespace string      `json:"namespace,omitempty"`
	Arguments string      `json:"arguments,omitempty"`
	Output    string      `json:"output,omitempty"`
}

type inputPart struct {
	Type        string          `json:"type"`
	Text        string          `json:"text,omitempty"`
	Annotations json.RawMessage `json:"annotations,omitempty"`
	ImageURL    string          `json:"image_url,omitempty"`
	Detail      string          `json:"detail,omitempty"`
}

// A keptItem is one item of a model's turn. As with a keptBlock, the words of a message are the
// next Bytes of the turn's text, and a call is its next tool call.
type keptItem struct {
	Type      string `json:"type"`
	ID        string `json:"id,omitempty"`
	Phase     string `json:"phase,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Bytes     int    `json:"bytes,omitempty"`
	// Commentary holds the words of a message in that phase, which are not in the turn's text.
	Commentary string `json:"commentary,omitempty"`
	// Whole is a reasoning item as it came. It is nil for one that a server which stores nothing could not take back.
	Whole json.RawMessage `json:"whole,omitempty"`
}

func responsesBody(req Request, history []pastTurn) responsesRequest {
	m := req.Model
	body := responsesRequest{Model: m.id, Stream: true, Instructions: req.System}
	if limit := m.provider.MaxTokens; limit > 0 {
		body.MaxOutputTokens = max(limit, minOutputTokens)
	}
	facts, known := m.facts()
	if (facts.Reasons || !known) && !m.habits.noEncryptedReasoning {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	body.Reasoning.Effort = openAIEffort(m.level())
	// Without a summary the model thinks in silence, and a long silence looks like a stall.
	if facts.Reasons && m.level() != "off" && !m.habits.noReasoningSummary {
		body.Reasoning.Summary = "auto"
	}
	for _, tool := range req.Tools {
		body.Tools = append(body.Tools, responsesTool{Type: "function", Tool: tool})
	}

	ids := newCallIDs("call_")
	// Not every server takes images in a result, so they follow the results of a turn as in chat completions.
	var images []inputPart
	for i, turn := range history {
		text := cmp.Or(turn.Text, EmptyText)
		switch turn.Speaker {
		case facade.SpeakerModel:
			body.Input = append(body.Input, modelItems(turn.Turn, turn.itemLayout(m), ids)...)
		case facade.SpeakerTool:
			id := cmp.Or(ids.sent[turn.ToolCallID], turn.ToolCallID)
			body.Input = append(body.Input, inputItem{Type: "function_call_output", CallID: id, Output: text})
		default:
			body.Input = append(body.Input, inputItem{Type: itemMessage, Role: "user", Content: []inputPart{{Type: "input_text", Text: text}}})
		}
		images = append(images, inputImages(turn.Turn)...)
		if images != nil && (i+1 == len(history) || history[i+1].Speaker != facade.SpeakerTool) {
			body.Input, images = append(body.Input, inputItem{Type: itemMessage, Role: "user", Content: images}), nil
		}
	}
	return body
}

func inputImages(turn facade.Turn) []inputPart {
	if len(turn.Images) == 0 {
		return nil
	}
	parts := []inputPart{{Type: "input_text", Text: imagesCaption(turn)}}
	for _, image := range turn.Images {
		parts = append(parts, inputPart{Type: "input_image", ImageURL: dataURL(image), Detail: "auto"})
	}
	return parts
}

// itemLayout returns the items of a model's turn. The server pairs each reasoning item with the id
// of the item after it, so a turn goes back either with all its reasoning and ids, or with none.
func (t pastTurn) itemLayout(m Model) []keptItem {
	items := t.memo.Items
	isIntact := t.memo.isFrom(m) && len(items) > 0 && t.memo.Seal == sealOfItems(t.Turn, items)
	hasGap := slices.ContainsFunc(items, func(item keptItem) bool { return item.Type == itemReasoning && item.Whole == nil })
	if isIntact && !t.noThinking && !hasGap && items[len(items)-1].Type != itemReasoning {
		return items
	}
	var plain []keptItem
	if t.Text != "" || len(t.ToolCalls) == 0 {
		plain = append(plain, keptItem{Type: itemMessage, Bytes: len(t.Text)})
	}
	for range t.ToolCalls {
		plain = append(plain, keptItem{Type: itemCall})
	}
	return plain
}

func modelItems(turn facade.Turn, layout []keptItem, ids callIDs) []any {
	var items []any
	text, calls := turn.Text, turn.ToolCalls
	for _, kept := range layout {
		item := inputItem{Type: kept.Type, ID: kept.ID, Status: "completed", Phase: kept.Phase, Namespace: kept.Namespace}
		switch kept.Type {
		case itemReasoning:
			items = append(items, kept.Whole)
			continue
		case itemMessage:
			item.Role = "assistant"
			item.Content = []inputPart{{Type: "output_text", Text: cmp.Or(text[:kept.Bytes], kept.Commentary, EmptyText), Annotations: json.RawMessage("[]")}}
			text = text[kept.Bytes:]
		case itemCall:
			call := acceptedCall(calls[0])
			item.CallID, item.Name, item.Arguments = ids.add(call.ID), call.Name, call.Arguments
			calls = calls[1:]
		}
		items = append(items, item)
	}
	return items
}
