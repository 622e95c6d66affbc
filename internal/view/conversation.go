package view

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"github.com/glmflow/glmflow/facade"
)

// A Conversation is all that one node did.
type Conversation struct {
	Node
	// Messages are an ask's own, without those of its role's earlier asks.
	Messages []Message `json:"messages"`
	// Value is the outcome of a node that has completed.
	Value json.RawMessage `json:"value,omitempty"`
}

// A Message is a turn as people are shown it.
type Message struct {
	Speaker   facade.Speaker `json:"speaker"`
	Text      string         `json:"text,omitempty"`
	Reasoning string         `json:"reasoning,omitempty"`
	Calls     []ToolCall     `json:"toolCalls,omitempty"`
	// ToolCallID names the call that a tool's message answers. Failed says that it went wrong.
	ToolCallID string         `json:"toolCallId,omitempty"`
	Failed     bool           `json:"failed,omitempty"`
	Images     []facade.Image `json:"images,omitempty"`
	// Turn counts the model's own turns in the ask, from 1, as a rewind does. It is zero on any other message.
	Turn int `json:"turn,omitempty"`
	// Subagent is set on the messages of one.
	Subagent string `json:"subagent,omitempty"`
}

// A ToolCall is a model's request. If that is to write or edit a file, Path names it and Diff shows how.
type ToolCall struct {
	facade.ToolCall
	Path string `json:"path,omitempty"`
	Diff string `json:"diff,omitempty"`
}

// Messages leaves out the turns that only steer the engine.
func Messages(turns []facade.Turn) []Message {
	messages := []Message{}
	replies := 0
	// calls holds the latest with each subagent and id.
	calls := map[[2]string]*ToolCall{}
	for _, turn := range turns {
		m := Message{
			Speaker:    turn.Speaker,
			Text:       turn.Text,
			Reasoning:  turn.Reasoning,
			ToolCallID: turn.ToolCallID,
			Failed:     turn.Failed,
			Images:     turn.Images,
			Subagent:   turn.Subagent,
		}
		switch {
		case turn.Compaction != nil && turn.Text == "":
			m.Text = "Old tool results are cleared."
		case turn.Compaction != nil:
			m.Text = "The conversation so far is summarised:\n" + turn.Text
		case turn.Speaker == facade.SpeakerEngine:
			continue
		case turn.Speaker == facade.SpeakerModel && turn.Subagent == "":
			replies++
			m.Turn = replies
		}
		for _, call := range turn.ToolCalls {
			m.Calls = append(m.Calls, describeCall(call))
		}
		for i, call := range m.Calls {
			calls[[2]string{turn.Subagent, call.ID}] = &m.Calls[i]
		}
		if call := calls[[2]string{turn.Subagent, turn.ToolCallID}]; call != nil && turn.Patch != "" {
			call.Diff = withoutHeads(turn.Patch)
		}
		messages = append(messages, m)
	}
	return messages
}

func describeCall(call facade.ToolCall) ToolCall {
	var args struct {
		Path, Content string
		Old           string `json:"old_string"`
		New           string `json:"new_string"`
	}
	if call.Name != "write_file" && call.Name != "edit_file" || json.Unmarshal([]byte(call.Arguments), &args) != nil {
		return ToolCall{ToolCall: call}
	}
	lines := func(text string) string {
		if text == "" {
			return ""
		}
		return strings.TrimSuffix(text, "\n") + "\n"
	}
	// The call does not say where in the file it is, so the line numbers would be wrong.
	patch := udiff.Unified("a", "b", lines(args.Old), lines(args.New+args.Content))
	return ToolCall{call, args.Path, withoutHeads(patch)}
}

// withoutHeads returns a patch without its names and its line numbers.
func withoutHeads(patch string) string {
	if !strings.HasPrefix(patch, "--- ") {
		return patch
	}
	var diff strings.Builder
	for i, line := range strings.SplitAfter(patch, "\n") {
		if i > 2 && strings.HasPrefix(line, "@@") {
			diff.WriteString("@@\n")
		} else if i > 2 {
			diff.WriteString(line)
		}
	}
	return diff.String()
}

// argumentsText returns a call's arguments as the model wrote them, unless that hides characters in escapes.
func argumentsText(arguments string) string {
	if !strings.Contains(arguments, `\u`) || !json.Valid([]byte(arguments)) {
		return arguments
	}
	return ValueText(json.RawMessage(arguments))
}

// Text writes the conversation for a terminal.
func (c *Conversation) Text() string {
	const margin = "           "
	var b strings.Builder
	line := func(label, text string) {
		if strings.TrimSpace(text) != "" {
			fmt.Fprintf(&b, "%-10s %s\n", label, indent(text, margin))
		}
	}
	fmt.Fprintf(&b, "%-10s %s%s\n", c.Word(), c.Heading(), c.details())
	if c.Match != nil {
		line("", c.why())
	}
	line("to-do", strings.TrimSpace(c.todoLines()))
	for _, m := range c.Messages {
		within := ""
		if m.Subagent != "" {
			within = "> "
		}
		if m.Turn > 0 {
			fmt.Fprintf(&b, "turn %d\n", m.Turn)
		}
		line(within+"thinking", m.Reasoning)
		line(within+string(m.Speaker), m.Text+strings.Repeat("\n(an image)", len(m.Images)))
		for _, call := range m.Calls {
			if call.Diff != "" {
				call.Arguments = call.Path + "\n" + call.Diff
			} else {
				call.Arguments = argumentsText(call.Arguments)
			}
			line(within+"call", call.Name+" "+call.Arguments)
		}
	}
	if c.Failure != nil {
		line("error", c.Failure.Error())
	}
	line("outcome", ValueText(c.Value))
	return b.String()
}
