package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
)

type chatRequest struct {
	Model               string          `json:"model"`
	Stream              bool            `json:"stream"`
	StreamOptions       json.RawMessage `json:"stream_options,omitempty"`
	MaxTokens           int             `json:"max_tokens,omitempty"`
	MaxCompletionTokens int             `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string          `json:"reasoning_effort,omitempty"`
	Reasoning           reasoningOption `json:"reasoning,omitzero"`
	Thinking            *thinkingSwitch `json:"thinking,omitempty"`
	ToolStream          bool            `json:"tool_stream,omitempty"`
	Tools               []chatTool      `json:"tools,omitempty"`
	// Messages holds each chatMessage with its attachments.
	Messages []any `json:"messages"`
}

// A reasoningOption is how OpenRouter and the Responses API are asked for reasoning.
type reasoningOption struct {
	Effort  string `json:"effort,omitempty"`
	Summary string `json:"summary,omitempty"`
}

// A thinkingSwitch turns thinking on or off at Z.ai, DeepSeek and Moonshot. Only Z.ai has Clear.
type thinkingSwitch struct {
	Type  string `json:"type"`
	Clear *bool  `json:"clear_thinking,omitempty"`
}

type chatTool struct {
	Type     string `json:"type"`
	Function Tool   `json:"function"`
}

type chatMessage struct {
	Role string `json:"role"`
	// Content is a string, or a []chatPart.
	Content any `json:"content"`
	reasoningFields
	// ToolCalls holds each chatCall with its attachments.
	ToolCalls  []any  `json:"tool_calls,omitempty"`
	ToolCallID string `json:"tool_call_id,omitempty"`

	attached attachments
	// split is its turn's.
	split int
}

type chatPart struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image struct {
		URL string `json:"url"`
	} `json:"image_url,omitzero"`
	Cache json.RawMessage `json:"cache_control,omitempty"`
}

// reasoningFields are the names that servers give to a model's reasoning.
type reasoningFields struct {
	ReasoningContent *string `json:"reasoning_content,omitempty"`
	Reasoning        *string `json:"reasoning,omitempty"`
	ReasoningText    *string `json:"reasoning_text,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

func chatBody(req Request, history []pastTurn) chatRequest {
	m := req.Model
	body := chatRequest{Model: m.id, Stream: true, MaxTokens: m.provider.MaxTokens}
	if !m.provider.NoStreamUsage && !m.habits.noStreamUsage {
		body.StreamOptions = json.RawMessage(`{"include_usage":true}`)
	}
	if m.limitsByCompletionTokens() {
		body.MaxTokens, body.MaxCompletionTokens = 0, m.provider.MaxTokens
	}
	for _, tool := range req.Tools {
		body.Tools = append(body.Tools, chatTool{Type: "function", Function: tool})
	}
	body.addEffort(m)
	messages := chatMessages(req, history)
	if claudeVersion(m.id) > 0 && !m.habits.noCacheMarks {
		markChatCache(req, messages)
	}
	for _, message := range messages {
		body.Messages = append(body.Messages, attachedTo(message, message.attached))
	}
	return body
}

// addEffort asks for the model's effort in its vendor's words.
func (r *chatRequest) addEffort(m Model) {
	vendor, level := m.provider.Vendor, m.level()
	switch {
	case isGLM(m.id) && vendor != config.Ollama && !m.habits.noGLMFields:
		addGLMFields(r, m)
	case level == "off" && (vendor == config.DeepSeek || vendor == config.Moonshot):
		r.Thinking = &thinkingSwitch{Type: "disabled"}
	case vendor == config.OpenRouter:
		r.Reasoning.Effort = openAIEffort(level)
	default:
		r.ReasoningEffort = openAIEffort(level)
	}
}

func chatMessages(req Request, history []pastTurn) []chatMessage {
	var messages []chatMessage
	if req.System != "" {
		messages = append(messages, chatMessage{Role: "system", Content: req.System})
	}
	// A tool's message holds only text, and nothing may come between the results of one turn.
	var images []chatPart
	for i, turn := range history {
		messages = append(messages, chatTurn(req.Model, turn))
		images = append(images, imageParts(turn.Turn)...)
		if images != nil && (i+1 == len(history) || history[i+1].Speaker != facade.SpeakerTool) {
			messages, images = append(messages, chatMessage{Role: "user", Content: images}), nil
		}
	}
	return messages
}

// markChatCache sets the marks without which Claude caches nothing, in the form that gateways pass
// on. They stand where they do in Anthropic's own protocol: see markCache.
func markChatCache(req Request, messages []chatMessage) {
	if system := systemBlocks(req); system != nil {
		var parts []chatPart
		for _, block := range system {
			parts = append(parts, chatPart{Type: "text", Text: block.Text, Cache: json.RawMessage(cacheMark)})
		}
		messages[0].Content = parts
	}
	for i, message := range messages {
		if text, _ := message.Content.(string); canSplit(text, message.split) {
			messages[i].Content = []chatPart{{Type: "text", Text: text[:message.split]}, {Type: "text", Text: text[message.split:]}}
		}
	}
	left, last := 2, len(messages)-1
	if req.shared.isSet {
		left--
		if parts, isSplit := messages[last].Content.([]chatPart); isSplit {
			parts[0].Cache = json.RawMessage(cacheMark)
		} else if messages[last-1].Content != "" {
			messages[last-1].markEnd()
		}
	}
	for i, message := range slices.Backward(messages) {
		endedRequest := i == last || messages[i+1].Role == "assistant"
		if left > 0 && endedRequest && message.Role != "system" && message.Role != "assistant" {
			messages[i].markEnd()
			left--
		}
	}
}

// markEnd puts a cache mark at the end of the message.
func (m *chatMessage) markEnd() {
	parts, hasParts := m.Content.([]chatPart)
	if !hasParts {
		parts = []chatPart{{Type: "text", Text: m.Content.(string)}}
	}
	parts[len(parts)-1].Cache = json.RawMessage(cacheMark)
	m.Content = parts
}

func imageParts(turn facade.Turn) []chatPart {
	if len(turn.Images) == 0 {
		return nil
	}
	parts := []chatPart{{Type: "text", Text: imagesCaption(turn)}}
	for _, image := range turn.Images {
		part := chatPart{Type: "image_url"}
		part.Image.URL = dataURL(image)
		parts = append(parts, part)
	}
	return parts
}

func chatTurn(m Model, turn pastTurn) chatMessage {
	message := chatMessage{Role: string(turn.Speaker), Content: turn.Text, ToolCallID: turn.ToolCallID, split: turn.split}
	if len(turn.ToolCalls) == 0 {
		message.Content = cmp.Or(turn.Text, EmptyText)
	}
	if turn.Speaker != facade.SpeakerModel {
		return message
	}
	message.Role = "assistant"
	message.reasoningFields = encodeReasoning(m, turn)
	kept := turn.memo
	isOwn := kept.Provider == m.provider.Name && (kept.Model == m.id || kept.Model == "")
	if !isOwn || turn.noThinking {
		kept = memo{}
	}
	message.attached = kept.Attached.sendable(m)
	for i, call := range turn.ToolCalls {
		encoded := chatCall{ID: call.ID, Type: "function"}
		call = acceptedCall(call)
		encoded.Function.Name, encoded.Function.Arguments = call.Name, call.Arguments
		var attached attachments
		if i < len(kept.Calls) {
			attached = kept.Calls[i].sendable(m)
		}
		if i == 0 && len(attached) == 0 && (m.provider.Vendor == config.Gemini || m.habits.wantsSignatures) {
			attached = unsignedCall()
		}
		message.ToolCalls = append(message.ToolCalls, attachedTo(encoded, attached))
	}
	return message
}

// unsignedCall is what Google documents for the first call of a turn that Gemini did not sign,
// such as another model's.
func unsignedCall() attachments {
	return attachments{"extra_content": json.RawMessage(`{"google":{"thought_signature":"skip_thought_signature_validator"}}`)}
}

// encodeReasoning returns a turn's reasoning under the name that it came with. Another provider's
// goes only to the models that want all of it.
func encodeReasoning(m Model, turn pastTurn) reasoningFields {
	field, text := turn.memo.Field, turn.Reasoning
	if turn.memo.Provider != m.provider.Name {
		field = ""
	}
	switch {
	case m.habits.noReasoningBack:
		field = ""
	case m.demandsReasoning() && field != "reasoning_content":
		// Some take an empty one for a missing one.
		field, text = "reasoning_content", cmp.Or(text, " ")
	case field == "" && isGLM(m.id) && text != "":
		field = "reasoning_content"
	}
	switch field {
	case "reasoning_content":
		return reasoningFields{ReasoningContent: &text}
	case "reasoning":
		return reasoningFields{Reasoning: &text}
	case "reasoning_text":
		return reasoningFields{ReasoningText: &text}
	}
	return reasoningFields{}
}

// demandsReasoning reports whether the server refuses an assistant message without reasoning_content.
// A host that serves those makers' models under their own ids mostly passes requests on to them.
func (m Model) demandsReasoning() bool {
	vendor, id := m.provider.Vendor, strings.ToLower(m.id)
	if m.habits.wantsReasoning || vendor == config.DeepSeek || vendor == config.Moonshot {
		return true
	}
	_, listed := m.facts()
	return listed && (strings.HasPrefix(id, "deepseek-") || strings.HasPrefix(id, "kimi-"))
}
