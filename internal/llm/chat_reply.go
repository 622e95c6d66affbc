package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// A chunk is one event of a stream, or a whole completion.
type chunk struct {
	errorFields
	Choices []struct {
		errorFields
		Delta        *delta `json:"delta"`
		Message      *delta `json:"message"`
		FinishReason string `json:"finish_reason"`
		Usage        report `json:"usage"`
	} `json:"choices"`
	// Usage is the usual place of the counts. Google, Groq and llama.cpp have one of their own.
	Usage       report                 `json:"usage"`
	GoogleUsage report                 `json:"usageMetadata"`
	Groq        struct{ Usage report } `json:"x_groq"`
	Timings     report                 `json:"timings"`
}

// A delta is a fragment of a message, or a whole one.
type delta struct {
	content content
	refusal string
	reasoningFields
	toolCalls []callDelta
	// others are the fields that glmflow does not read.
	others map[string]json.RawMessage
}

func (d *delta) UnmarshalJSON(data []byte) (err error) {
	d.others, err = decodeKnown(data, map[string]any{
		"content": &d.content, "refusal": &d.refusal, "tool_calls": &d.toolCalls,
		"reasoning_content": &d.ReasoningContent, "reasoning": &d.Reasoning, "reasoning_text": &d.ReasoningText,
	})
	return err
}

// A callDelta is a fragment of a tool call, or a whole one.
type callDelta struct {
	index     *int
	id        looseText
	name      string
	arguments looseText
	// others and inFunction are the fields that glmflow does not read.
	others, inFunction map[string]json.RawMessage
}

func (c *callDelta) UnmarshalJSON(data []byte) (err error) {
	function := json.RawMessage("null")
	c.others, err = decodeKnown(data, map[string]any{"index": &c.index, "id": &c.id, "function": &function})
	if err != nil {
		return err
	}
	c.inFunction, err = decodeKnown(function, map[string]any{"name": &c.name, "arguments": &c.arguments})
	return err
}

// decodeKnown decodes the fields of an object that have a target, and returns the others.
func decodeKnown(data []byte, targets map[string]any) (map[string]json.RawMessage, error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	for name, value := range fields {
		if target := targets[name]; target != nil {
			if err := json.Unmarshal(value, target); err != nil {
				return nil, err
			}
			delete(fields, name)
		}
	}
	return fields, nil
}

// content is a string, or a list of parts, of which some may be reasoning.
type content struct{ text, reasoning string }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Type, Text string
		Thinking   content
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		if strings.Contains(part.Type, "reasoning") || strings.Contains(part.Type, "think") {
			c.reasoning += part.Text + part.Thinking.text
		} else {
			c.text += part.Text
		}
	}
	return err
}

// addChunk takes in one chunk. named says that the server called it an error.
func (d *draft) addChunk(data []byte, named bool) *fault {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		if named || isErrorList(data) {
			return parseFault(data)
		}
		return &fault{class: classGarbled, message: "the reply is not a chat completion: " + string(data)}
	}
	d.addUsage(c.Usage)
	d.addUsage(c.GoogleUsage)
	d.addUsage(c.Groq.Usage)
	d.addTimings(c.Timings)
	if len(c.Choices) > 0 {
		d.addUsage(c.Choices[0].Usage)
	}
	if named || c.hasError() || len(c.Choices) == 0 && c.hasErrorCode() {
		return parseFault(data)
	}
	if len(c.Choices) == 0 {
		return nil
	}
	choice := c.Choices[0]
	if choice.hasError() {
		return choice.fault()
	}
	d.finish = cmp.Or(choice.FinishReason, d.finish)
	switch {
	case choice.Delta != nil:
		d.addDelta(choice.Delta, false)
	case choice.Message != nil && d.size == 0:
		d.addDelta(choice.Message, true)
	}
	if d.size > maxReplyBytes || d.keptBytes > maxKeptBytes || len(d.calls) > maxToolCalls {
		return tooLarge()
	}
	return nil
}

func (d *draft) addDelta(piece *delta, whole bool) {
	d.write(&d.text, piece.content.text+piece.refusal)
	d.write(&d.reasoning, piece.content.reasoning)
	d.addReasoning(piece.reasoningFields)
	d.keptBytes += d.attached.add(piece.others)
	for _, part := range piece.toolCalls {
		var call *draftCall
		if !whole {
			call = d.continued(part)
		}
		if call == nil {
			call = &draftCall{index: part.index}
			d.calls = append(d.calls, call)
		}
		d.size -= len(call.id) + len(call.name)
		call.id, call.name = cmp.Or(call.id, string(part.id)), cmp.Or(call.name, part.name)
		d.size += len(call.id) + len(call.name)
		d.write(&call.arguments, string(part.arguments))
		d.keptBytes += call.attached.add(part.others) + call.inFunction.add(part.inFunction)
	}
}

// addReasoning reads one field only, because some hosts send the same text under two names. It
// notes the name even of an empty one, which DeepSeek wants back too.
func (d *draft) addReasoning(fields reasoningFields) {
	names := []string{"reasoning_content", "reasoning", "reasoning_text"}
	for i, text := range []*string{fields.ReasoningContent, fields.Reasoning, fields.ReasoningText} {
		if text == nil {
			continue
		}
		if d.field == "" || d.reasoning.Len() == 0 && *text != "" {
			d.field = names[i]
		}
		if *text != "" {
			d.write(&d.reasoning, *text)
			return
		}
	}
}

// continued returns the call that a fragment belongs to, or nil if it starts one. Neither the
// index nor the id can be trusted alone: servers give every call index 0, leave ids out, and
// repeat the id and the name in each fragment.
func (d *draft) continued(part callDelta) *draftCall {
	id, name := string(part.id), part.name
	var last *draftCall
	for _, call := range slices.Backward(d.calls) {
		if part.index != nil && call.index != nil && *part.index != *call.index {
			continue
		}
		if id != "" && call.id == id {
			return call
		}
		last = cmp.Or(last, call)
	}
	switch {
	case last == nil || name == "" || last.name == "":
		return last
	case id != "" && last.id != "" || name != last.name:
		return nil
	case isObject(last.arguments.String()):
		next := &draftCall{index: part.index, guessed: true}
		d.calls = append(d.calls, next)
		return next
	}
	return last
}
