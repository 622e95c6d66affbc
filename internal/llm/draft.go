package llm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/plainjson"
)

const (
	maxReplyBytes = 16 << 20
	maxToolCalls  = 256
	// maxKeptBytes bounds a reply's attachments as they come, with the fields that each fragment repeats.
	maxKeptBytes = 4 * maxReplyBytes
)

// looseText is a JSON string's text, or any other value's JSON.
type looseText string

func (t *looseText) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || data[0] == 'n' {
		return json.Unmarshal(data, (*string)(t))
	}
	*t = looseText(data)
	return nil
}

// A draft is a reply as far as it has arrived.
type draft struct {
	protocol string
	// Only a chat completion has a field for its reasoning, and attachments.
	field    string
	attached attachments
	// Only Anthropic's protocol has blocks.
	blocks []*draftBlock
	// Only the Responses API has items. keptItems is their layout, once it has ended.
	items     []*draftItem
	keptItems []keptItem
	// ended is set by the event with which those two end a reply.
	ended bool

	text, reasoning strings.Builder
	calls           []*draftCall
	// finish is the reason for which it ended, by its name in chat completions.
	finish string
	// botched is what the server said of a tool call that it could not parse.
	botched string
	// usage has the reported counts. charge is the reported cost, if charged is set.
	usage   facade.Usage
	charge  float64
	charged bool
	// size grows with every word that the model adds, and with nothing else. keptBytes is the size
	// of what the server has attached to them.
	size, keptBytes int
}

type draftCall struct {
	index     *int
	id, name  string
	arguments strings.Builder
	// input stands for the arguments if none are streamed.
	input string
	// guessed says that only a repeated name set this call apart from the one before.
	guessed bool
	// attached is what came with the call, and inFunction what came beside its name and arguments.
	attached, inFunction attachments
}

// add takes in one event, or a whole reply. named says that the server called it an error.
func (d *draft) add(data []byte, named bool) *fault {
	switch d.protocol {
	case config.ProtocolAnthropic:
		return d.addMessagesEvent(data, named)
	case config.ProtocolResponses:
		return d.addResponseEvent(data, named)
	}
	return d.addChunk(data, named)
}

// textSoFar returns what has arrived of the reply's text. The Responses API has that in an item until the end.
func (d *draft) textSoFar() string {
	for _, item := range d.items {
		if d.text.Len() == 0 && item.Type == itemMessage && item.Phase != "commentary" {
			return item.streamed.String()
		}
	}
	return d.text.String()
}

func tooLarge() *fault {
	return &fault{class: classTooLarge, message: fmt.Sprintf("the reply is past the limit of %d MiB or %d tool calls", maxReplyBytes>>20, maxToolCalls)}
}

func (d *draft) write(to *strings.Builder, text string) {
	to.WriteString(text)
	d.size += len(text)
}

// verdict returns the fault that a complete reply stands for, if any.
func (d *draft) verdict() *fault {
	f := &fault{code: d.finish, message: "the reply ended with the reason " + d.finish}
	switch strings.ToLower(d.finish) {
	case "stop", "length":
		return nil
	case "sensitive", "content_filter", "refusal", "safety", "content_filter: prohibited_content", "content_filter: safety":
		f.class = classFiltered
	case "model_context_window_exceeded":
		f.class = classOverflow
	case "network_error", "error", "abort", "insufficient_system_resource":
		f.class = classPassing
	default:
		if d.text.Len() > 0 || len(d.calls) > 0 {
			return nil
		}
		if d.finish == "tool_calls" || d.finish == "tool_use" || f.mentions("malformed") {
			f.class = classBotched
			break
		}
		f.class, f.message = classGarbled, "the reply is empty"
	}
	return f
}

// turn gives the finished turn. position makes the ids that it invents differ between turns,
// and kept is the request's memo.
func (d *draft) turn(m Model, position int, kept memo) (facade.Turn, error) {
	turn := facade.Turn{Speaker: facade.SpeakerModel, Text: d.text.String(), Reasoning: d.reasoning.String()}
	seen := map[string]bool{"": true}
	anyAttached := false
	for i, call := range d.calls {
		arguments := cmp.Or(call.arguments.String(), call.input)
		if arguments == "" && (call.guessed || call.name == "") {
			continue
		}
		for n := i; seen[call.id]; n++ {
			call.id = fmt.Sprintf("call_t%d_%d", position, n)
		}
		seen[call.id] = true
		turn.ToolCalls = append(turn.ToolCalls, facade.ToolCall{ID: call.id, Name: call.name, Arguments: arguments})
		if call.inFunction != nil {
			all := attachments{"function": call.inFunction}
			maps.Copy(all, call.attached)
			call.attached = all
		}
		kept.Calls, anyAttached = append(kept.Calls, call.attached), anyAttached || call.attached != nil
	}
	if !anyAttached {
		kept.Calls = nil
	}
	kept.Field, kept.Attached, kept.Blocks, kept.Items = d.field, d.attached, d.keptBlocks(), d.keptItems
	kept.Cut, kept.Botched = d.finish == "length", d.botched
	if kept.Blocks != nil {
		kept.Seal = seal(turn, kept.Blocks)
	} else if kept.Items != nil {
		kept.Seal = sealOfItems(turn, kept.Items)
	}
	if kept.Seal != "" || kept.Attached != nil || kept.Calls != nil || kept.Omitted != (extras{}) {
		kept.Model = m.id
	}
	if kept.Field == "" && kept.Model == "" && !kept.Cut && kept.Botched == "" && kept.Split == 0 {
		return turn, nil
	}
	// With escapes, a key in it would not be found and redacted.
	data, err := plainjson.Marshal(kept)
	turn.Provider = bytes.TrimSpace(data)
	return turn, err
}
