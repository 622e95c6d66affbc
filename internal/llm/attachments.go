package llm

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/plainjson"
)

// maxAttachedFields bounds the names in the attachments of one message or call.
const maxAttachedFields = 64

// attachments are the fields that a server adds to a chat message or to a tool call, by name:
// Gemini's extra_content, OpenRouter's reasoning_details, and whatever else it may want back.
// glmflow does not read them. It joins their fragments, journals them, and returns them to the
// model that made them.
type attachments map[string]any

// A growingText is a string that arrives in pieces.
type growingText struct{ strings.Builder }

func (t *growingText) MarshalJSON() ([]byte, error) { return plainjson.Marshal(t.String()) }

// isOutputOnly reports whether a field of a reply is known to have no place in a request.
func isOutputOnly(name string) bool {
	return slices.Contains([]string{"role", "name", "type", "index", "annotations", "audio", "images", "function_call",
		"tool_call_id", "logprobs", "token_ids", "channel", "executed_tools", "citations"}, name)
}

// add takes in the fields of one fragment, and returns the size of what it kept.
func (a *attachments) add(fields map[string]json.RawMessage) int {
	size := 0
	for name, data := range fields {
		if isOutputOnly(name) || (*a)[name] == nil && len(*a) >= maxAttachedFields {
			continue
		}
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		var piece any
		if decoder.Decode(&piece) != nil || !isWorthKeeping(piece) {
			continue
		}
		if *a == nil {
			*a = attachments{}
		}
		text, isText := piece.(string)
		earlier, _ := (*a)[name].(*growingText)
		switch {
		case !isText:
			(*a)[name] = joined((*a)[name], piece)
		case earlier != nil && earlier.String() == text:
			continue // Some servers repeat a field in every fragment.
		default:
			(*a)[name] = extended((*a)[name], text)
		}
		size += len(data)
	}
	return size
}

// isWorthKeeping leaves out what is empty, and the numbers and flags that describe a fragment.
func isWorthKeeping(value any) bool {
	switch value := value.(type) {
	case string:
		return value != ""
	case []any:
		return len(value) > 0
	case map[string]any:
		return len(value) > 0
	}
	return false
}

func extended(earlier any, piece string) *growingText {
	text, isGrowing := earlier.(*growingText)
	if !isGrowing {
		text = &growingText{}
		start, _ := earlier.(string)
		text.WriteString(start)
	}
	text.WriteString(piece)
	return text
}

// joined adds a piece to a value. Objects gain fields, lists gain blocks, and anything else is replaced.
func joined(earlier, piece any) any {
	switch piece := piece.(type) {
	case map[string]any:
		fields, isObject := earlier.(map[string]any)
		if !isObject {
			fields = map[string]any{}
		}
		for name, value := range piece {
			if fields[name] == nil || value != nil && value != "" {
				fields[name] = joined(fields[name], value)
			}
		}
		return fields
	case []any:
		blocks, _ := earlier.([]any)
		for _, block := range piece {
			if len(blocks) == 0 || !continueBlock(blocks[len(blocks)-1], block) {
				blocks = append(blocks, block)
			}
		}
		if blocks == nil {
			return piece
		}
		return blocks
	}
	return piece
}

// continueBlock adds a fragment to the last block of a list if it is part of that block, and
// reports whether it was. A signature holds only for the whole text, so the pieces cannot go back apart.
func continueBlock(last, fragment any) bool {
	block, _ := last.(map[string]any)
	piece, _ := fragment.(map[string]any)
	if block == nil || piece == nil || block["data"] != nil || piece["data"] != nil {
		return false
	}
	for _, name := range []string{"type", "index", "id"} {
		if block[name] != nil && piece[name] != nil && plainjson.Text(block[name]) != plainjson.Text(piece[name]) {
			return false
		}
	}
	names := []string{"text", "summary", "thinking"}
	at := slices.IndexFunc(names, func(name string) bool { return block[name] != nil || piece[name] != nil })
	if at < 0 {
		return false
	}
	text, isText := piece[names[at]].(string)
	signed := isWorthKeeping(block["signature"])
	if signed && text != "" || !isText && piece[names[at]] != nil {
		return false
	}
	block[names[at]] = extended(block[names[at]], text)
	delete(piece, names[at])
	joined(block, piece)
	return true
}

// attachedTo writes a message or a call together with its attachments.
func attachedTo(value any, attached attachments) any {
	if len(attached) == 0 {
		return value
	}
	fields, _ := plainjson.ParseObject([]byte(plainjson.Text(value)))
	for _, name := range slices.Sorted(maps.Keys(attached)) {
		inner, isObject := attached[name].(map[string]any)
		switch own := fields.Get(name); {
		case own == nil:
			fields.Set(name, attached[name])
		case isObject:
			fields.Set(name, attachedTo(own, inner))
		}
	}
	return fields
}

// isKnownAttachment reports whether some provider is known to demand the field back.
func isKnownAttachment(name string) bool {
	return slices.Contains([]string{"extra_content", "reasoning_details", "thinking_blocks", "reasoning_opaque", "encrypted_content"}, name) ||
		strings.Contains(strings.ToLower(name), "signature")
}

// sendable returns those of the attachments that the model's server has not refused.
func (a attachments) sendable(m Model) attachments {
	kept := maps.Clone(a)
	maps.DeleteFunc(kept, func(name string, _ any) bool { return m.habits.onlyKnownAttachments && !isKnownAttachment(name) })
	return kept
}
