package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
)

// An item is any item of a request in the Responses API.
type item struct {
	Type, ID, Role, Name, Arguments string
	Output                          content
	CallID                          string `json:"call_id"`
	Encrypted                       string `json:"encrypted_content"`
	Summary                         []struct{ Text string }
	Content                         []struct {
		Type, Text string
		ImageURL   string `json:"image_url"`
	}
}

// decodeResponses gives a request in the Responses API the shape of a chat completion's. Like
// OpenAI when it stores nothing, it refuses reasoning that was not encrypted for the request's
// model, and an item that has come apart from the reasoning before it.
func decodeResponses(body []byte, header http.Header) (Request, error) {
	var wire struct {
		Model, Instructions string
		Store               *bool
		Tools               []Tool
		Input               []item
	}
	request := Request{Body: body, Header: header}
	if err := json.Unmarshal(body, &wire); err != nil {
		return request, err
	}
	request.Model, request.Tools = wire.Model, wire.Tools
	h := history{model: wire.Model, ids: map[string]bool{}}
	if wire.Store == nil || *wire.Store {
		h.refuse("this server stores nothing")
	}
	if wire.Instructions != "" {
		h.messages = append(h.messages, Message{Role: "system", Content: wire.Instructions})
	}
	for i, it := range wire.Input {
		if it.Type == "reasoning" && (i+1 == len(wire.Input) || wire.Input[i+1].ID == "") {
			h.refuse("Item '%s' of type 'reasoning' was provided without its required following item.", it.ID)
		}
		h.addItem(it)
	}
	request.Messages = h.messages
	return request, errors.Join(append(h.faults, checkHistory(h.messages))...)
}

func (h *history) addItem(it item) {
	if it.Type == "function_call_output" {
		h.messages = append(h.messages, Message{Role: "tool", Content: it.Output.text, ToolCallID: it.CallID})
		return
	}
	// The items of one turn of the model make one message.
	if it.Role == "user" {
		h.messages = append(h.messages, Message{Role: "user"})
	} else if len(h.messages) == 0 || h.messages[len(h.messages)-1].Role != "assistant" {
		h.messages = append(h.messages, Message{Role: "assistant"})
	}
	message := &h.messages[len(h.messages)-1]
	if strings.HasPrefix(it.ID, "paired_") && message.Reasoning == "" {
		h.refuse("Item '%s' was provided without its required 'reasoning' item.", it.ID)
	}
	for _, part := range it.Summary {
		message.Reasoning += part.Text
	}
	for _, part := range it.Content {
		message.Content += part.Text
		if kind, encoded, isImage := strings.Cut(strings.TrimPrefix(part.ImageURL, "data:"), ";base64,"); isImage {
			data, _ := base64.StdEncoding.DecodeString(encoded) // A test compares the bytes.
			message.Images = append(message.Images, Image{kind, data})
		}
	}
	switch it.Type {
	case "reasoning":
		if it.Encrypted != encrypt(h.model, message.Reasoning) {
			h.refuse("The encrypted content for item %s could not be verified.", it.ID)
		}
	case "function_call":
		if h.ids[it.CallID] || !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(it.CallID) {
			h.refuse("the call_id %q is malformed, or not unique", it.CallID)
		}
		h.ids[it.CallID] = true
		message.ToolCalls = append(message.ToolCalls, ToolCall{it.CallID, it.Name, it.Arguments})
	}
}

func encrypt(model, reasoning string) string { return sign("encrypted for "+model, "", reasoning) }

func writeResponse(w http.ResponseWriter, request Request, reply Reply) {
	send := func(kind string, fields object) {
		fields["type"] = "response." + kind
		_, _ = io.WriteString(w, "event: response."+kind+"\ndata: "+encode(fields)+"\n\n")
		_ = http.NewResponseController(w).Flush()
	}
	output, idPrefix := []object{}, "item_"
	sendItem := func(whole object, deltaKind, words string) {
		index := len(output)
		whole["id"] = fmt.Sprint(idPrefix, index)
		send("output_item.added", object{"output_index": index, "item": object{"type": whole["type"], "id": whole["id"]}})
		for _, piece := range pieces(words) {
			send(deltaKind+".delta", object{"output_index": index, "item_id": whole["id"], "delta": piece})
		}
		send("output_item.done", object{"output_index": index, "item": whole})
		output = append(output, whole)
	}
	send("created", object{"response": object{"status": "in_progress"}})
	if reply.Reasoning != "" {
		reasoning := object{"type": "reasoning", "summary": []object{{"type": "summary_text", "text": reply.Reasoning}}}
		if strings.Contains(string(request.Body), `"reasoning.encrypted_content"`) {
			reasoning["encrypted_content"] = encrypt(request.Model, reply.Reasoning)
		}
		sendItem(reasoning, "reasoning_summary_text", reply.Reasoning)
		idPrefix = "paired_"
	}
	if reply.Text != "" {
		sendItem(object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text}}}, "output_text", reply.Text)
	}
	for _, call := range reply.ToolCalls {
		whole := object{"type": "function_call", "call_id": call.ID, "name": call.Name, "arguments": call.Arguments}
		if reply.Namespace != "" {
			whole["namespace"] = reply.Namespace
		}
		sendItem(whole, "function_call_arguments", call.Arguments)
	}
	u := reply.Usage
	response := object{"id": "resp_1", "status": "completed", "output": output, "usage": object{
		"input_tokens": u.Input, "output_tokens": u.Output, "total_tokens": u.Input + u.Output,
		"input_tokens_details": object{"cached_tokens": u.Cached, "cache_write_tokens": u.Written},
	}}
	if reason := map[string]string{"length": "max_output_tokens", "content_filter": "content_filter"}[reply.Finish]; reason != "" {
		response["status"], response["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	if reply.Finish == "model_context_window_exceeded" {
		response["status"], response["error"] = "failed", object{"code": "context_length_exceeded"}
	}
	send(response["status"].(string), object{"response": response})
}
