package modeltest

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// A Request is a decoded request, in the same shape for all protocols.
type Request struct {
	Model    string
	Messages []Message
	Tools    []Tool
	Body     []byte
	Header   http.Header

	// prefix is what the reply's thinking is bound to, if anything.
	prefix string
}

// A Message is one entry of a request's history.
type Message struct {
	// Role is system, user, assistant or tool.
	Role       string
	Content    string
	Reasoning  string
	ToolCalls  []ToolCall
	ToolCallID string
	Images     []Image
}

// An Image is a picture in a message.
type Image struct {
	Type string
	Data []byte
}

// content is a chat message's string, or its list of parts.
type content struct {
	text   string
	images []Image
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	for _, part := range parts {
		if c.text += part.Text; part.Type == "image_url" {
			kind, encoded, _ := strings.Cut(strings.TrimPrefix(part.Image.URL, "data:"), ";base64,")
			data, err := base64.StdEncoding.DecodeString(encoded)
			if err != nil {
				return err
			}
			c.images = append(c.images, Image{kind, data})
		}
	}
	return nil
}

// A Tool is a tool that a request offers.
type Tool struct {
	Name        string
	Description string
	Parameters  json.RawMessage
}

// Last returns the newest message.
func (r Request) Last() Message { return r.Messages[len(r.Messages)-1] }

// Prompt returns the text of the newest user message.
func (r Request) Prompt() string {
	for _, message := range slices.Backward(r.Messages) {
		if message.Role == "user" {
			return message.Content
		}
	}
	return ""
}

// Offers reports whether the request offers a tool.
func (r Request) Offers(name string) bool {
	return slices.ContainsFunc(r.Tools, func(tool Tool) bool { return tool.Name == name })
}

func decodeRequest(body []byte, header http.Header) (Request, error) {
	var wire struct {
		Model    string
		Tools    []struct{ Function Tool }
		Messages []struct {
			Role       string
			Content    content
			Reasoning  string `json:"reasoning_content"`
			ToolCallID string `json:"tool_call_id"`
			ToolCalls  []struct {
				ID       string
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
	}
	request := Request{Body: body, Header: header}
	if err := json.Unmarshal(body, &wire); err != nil {
		return request, err
	}
	request.Model = wire.Model
	for _, tool := range wire.Tools {
		request.Tools = append(request.Tools, tool.Function)
	}
	for _, m := range wire.Messages {
		if m.Role != "user" && m.Content.images != nil {
			return request, errors.New("only the user's messages may have parts that are not text")
		}
		message := Message{Role: m.Role, Content: m.Content.text, Images: m.Content.images, Reasoning: m.Reasoning, ToolCallID: m.ToolCallID}
		for _, call := range m.ToolCalls {
			message.ToolCalls = append(message.ToolCalls, ToolCall{call.ID, call.Function.Name, call.Function.Arguments})
		}
		request.Messages = append(request.Messages, message)
	}
	if request.Prompt() == "" {
		return request, errors.New("the history has no user message")
	}
	return request, checkHistory(request.Messages)
}

func checkHistory(messages []Message) error {
	var open []string
	for i, message := range messages {
		if message.Content == "" && len(message.ToolCalls)+len(message.Images) == 0 {
			return fmt.Errorf("message %d is empty", i)
		}
		if message.Role == "tool" {
			at := slices.Index(open, message.ToolCallID)
			if at < 0 {
				return fmt.Errorf("message %d answers %q, which is no open tool call", i, message.ToolCallID)
			}
			open = slices.Delete(open, at, at+1)
			continue
		}
		if len(open) > 0 {
			break
		}
		for _, call := range message.ToolCalls {
			if call.ID == "" || call.Name == "" || slices.Contains(open, call.ID) || !json.Valid([]byte(call.Arguments)) {
				return fmt.Errorf("message %d has the malformed tool call %+v", i, call)
			}
			open = append(open, call.ID)
		}
	}
	if len(open) > 0 {
		return fmt.Errorf("tool call %q has no answer", open[0])
	}
	return nil
}
