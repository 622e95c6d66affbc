package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/glmflow/glmflow/internal/plainjson"
)

// A responseEvent is one event of a stream in the Responses API, or a whole response.
type responseEvent struct {
	Type        string          `json:"type"`
	OutputIndex *int            `json:"output_index"`
	ItemID      string          `json:"item_id"`
	Item        json.RawMessage `json:"item"`
	Delta       looseText       `json:"delta"`
	Response    *response       `json:"response"`
}

// A response is the state of a whole reply.
type response struct {
	Status     string                  `json:"status"`
	Output     []json.RawMessage       `json:"output"`
	Usage      report                  `json:"usage"`
	Error      json.RawMessage         `json:"error"`
	Incomplete struct{ Reason string } `json:"incomplete_details"`
}

// An outputItem is the part of an item that glmflow reads.
type outputItem struct {
	Type, ID, Name, Namespace, Phase string
	CallID                           string `json:"call_id"`
	Arguments                        looseText
	Encrypted                        string `json:"encrypted_content"`
	Content, Summary                 []struct{ Text, Refusal string }
}

// words returns a call's arguments, a message's text, or what can be read of reasoning.
func (item outputItem) words() string {
	var texts []string
	if item.Type == itemReasoning && len(item.Content) == 0 {
		for _, part := range item.Summary {
			texts = append(texts, part.Text)
		}
		return strings.Join(texts, "\n\n")
	}
	for _, part := range item.Content {
		texts = append(texts, part.Text+part.Refusal)
	}
	return strings.Join(texts, "") + string(item.Arguments)
}

// A draftItem is an item as far as it has arrived.
type draftItem struct {
	outputItem
	// index is its place in the output, if the server gives that.
	index *int
	// whole is its JSON once it is done. Until then only streamed has its words.
	whole    json.RawMessage
	streamed strings.Builder
}

// addResponseEvent takes in one event. named says that the server called it an error.
func (d *draft) addResponseEvent(data []byte, named bool) *fault {
	if named || isErrorEvent(data) {
		return parseFault(data)
	}
	var e responseEvent
	if json.Unmarshal(data, &e) != nil {
		return &fault{class: classGarbled, message: "the reply is not a response: " + string(data)}
	}
	switch e.Type {
	case "response.output_item.added":
		item := &draftItem{index: e.OutputIndex}
		_ = json.Unmarshal(e.Item, &item.outputItem) // What does not fit is left empty.
		d.items = append(d.items, item)
		d.size++ // An item of reasoning may say nothing until it is done, and is progress even so.
	case "response.output_text.delta", "response.refusal.delta":
		d.write(&d.openItem(itemMessage, e.ItemID, e.OutputIndex).streamed, string(e.Delta))
	case "response.reasoning_text.delta", "response.reasoning_summary_text.delta":
		d.write(&d.openItem(itemReasoning, e.ItemID, e.OutputIndex).streamed, string(e.Delta))
	case "response.function_call_arguments.delta":
		d.write(&d.openItem(itemCall, e.ItemID, e.OutputIndex).streamed, string(e.Delta))
	case "response.output_item.done":
		d.completeItem(e.Item, e.OutputIndex)
	case "response.completed", "response.incomplete", "response.failed", "response.done":
		return d.endResponse(cmp.Or(e.Response, &response{}), strings.TrimPrefix(e.Type, "response."))
	case "":
		var whole response
		if json.Unmarshal(data, &whole) == nil && whole.Output != nil {
			return d.endResponse(&whole, "completed")
		}
	}
	if d.size > maxReplyBytes || d.keptBytes > maxKeptBytes || len(d.items) > maxBlocks {
		return tooLarge()
	}
	return nil
}

// openItem returns the unfinished item that an event is about, and starts one if there is none.
// Servers leave out the id, the index or the start of an item, each in its own way.
func (d *draft) openItem(kind, id string, index *int) *draftItem {
	var likeliest *draftItem
	for _, item := range slices.Backward(d.items) {
		if item.Type != kind || item.whole != nil {
			continue
		}
		if id != "" && (item.ID == id || item.CallID == id) {
			return item
		}
		if index == nil || item.index == nil || *index == *item.index {
			likeliest = cmp.Or(likeliest, item)
		}
	}
	if likeliest == nil {
		likeliest = &draftItem{outputItem: outputItem{Type: kind, ID: id}, index: index}
		d.items = append(d.items, likeliest)
	}
	return likeliest
}

// completeItem takes in an item that is done, which overrules its fragments.
func (d *draft) completeItem(data json.RawMessage, index *int) {
	var done outputItem
	_ = json.Unmarshal(data, &done) // What does not fit is left empty.
	item := d.openItem(done.Type, cmp.Or(done.CallID, done.ID), index)
	item.outputItem, item.whole = done, data
	d.size += max(0, len(done.words())-item.streamed.Len())
	d.keptBytes += len(data)
}

// endResponse takes in the last event, and turns the items into the draft's text, reasoning and calls.
func (d *draft) endResponse(r *response, status string) *fault {
	d.addUsage(r.Usage)
	status = cmp.Or(r.Status, status)
	if failure := (errorFields{Error: r.Error}); failure.hasError() {
		return failure.fault()
	}
	d.ended = true
	switch {
	case status == "failed" || status == "cancelled":
		d.finish = "error"
	case status != "incomplete":
		d.finish = "stop"
	case r.Incomplete.Reason == "content_filter":
		d.finish = "content_filter"
	default:
		d.finish = "length"
	}
	d.completeFrom(r.Output)
	for _, item := range d.items {
		words := cmp.Or(item.words(), item.streamed.String())
		kept := keptItem{Type: item.Type, ID: item.ID, Phase: item.Phase, Namespace: item.Namespace}
		switch {
		case item.Type == itemReasoning:
			d.reasoning.WriteString(words)
			kept = keptItem{Type: itemReasoning, Whole: item.returnable()}
		// Commentary says what the model is about to do, and is no part of its answer.
		case item.Type == itemMessage && item.Phase == "commentary":
			d.reasoning.WriteString(words)
			kept.Commentary = words
		case item.Type == itemMessage:
			d.text.WriteString(words)
			kept.Bytes = len(words)
		case item.Type == itemCall:
			d.calls = append(d.calls, &draftCall{id: cmp.Or(item.CallID, item.ID), name: item.Name, input: cmp.Or(words, "{}")})
		default:
			continue // It tells of a tool that the server ran by itself.
		}
		d.keptItems = append(d.keptItems, kept)
	}
	if d.size > maxReplyBytes || len(d.calls) > maxToolCalls || len(r.Output) > maxBlocks {
		return tooLarge()
	}
	return nil
}

// completeFrom takes from the final output what the stream did not bring. Some servers send the
// items only there, and Azure at times the encrypted reasoning.
func (d *draft) completeFrom(output []json.RawMessage) {
	anyDone := slices.ContainsFunc(d.items, func(item *draftItem) bool { return item.whole != nil })
	for i, data := range output[:min(len(output), maxBlocks)] {
		var final outputItem
		_ = json.Unmarshal(data, &final) // What does not fit is left empty.
		id := cmp.Or(final.CallID, final.ID)
		at := slices.IndexFunc(d.items, func(item *draftItem) bool { return id != "" && cmp.Or(item.CallID, item.ID) == id })
		isDone := func(item *draftItem) bool { return item.Type == final.Type && item.whole != nil }
		switch {
		case at >= 0 && d.items[at].whole != nil:
			if item := d.items[at]; item.Encrypted == "" && final.Encrypted != "" {
				item.outputItem, item.whole = final, data
			}
		// A gateway may give an item another id in each event, so an unknown id is not yet a new item.
		case at >= 0 || !anyDone || !slices.ContainsFunc(d.items, isDone):
			d.completeItem(data, &i)
		}
	}
}

// returnable gives the JSON with which a reasoning item goes back, or nil if it holds only an id
// and a summary, which a server that has stored nothing would refuse.
func (item *draftItem) returnable() json.RawMessage {
	fields, isObject := plainjson.ParseObject(item.whole)
	if !isObject || item.Encrypted == "" && len(item.Content) == 0 {
		return nil
	}
	if string(fields.Get("status")) == "null" {
		fields.Delete("status")
	}
	return json.RawMessage(plainjson.Text(fields))
}
