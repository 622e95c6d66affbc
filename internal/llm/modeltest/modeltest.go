// Package modeltest is a scripted model behind a real server on loopback, which speaks OpenAI's two
// protocols and Anthropic's. Only tests import it. Like a real provider, it refuses a history that
// is not well formed.
package modeltest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
)

// A Server answers requests with a handler, and keeps a log of them.
type Server struct {
	// URL is the value for GLMFLOW_BASE_URL, or for base_url with any protocol.
	URL string

	mu  sync.Mutex
	log []Request
}

// A Reply is what the model answers.
type Reply struct {
	Text      string
	Reasoning string
	// Redacted adds a redacted_thinking block in Anthropic's protocol.
	Redacted  bool
	ToolCalls []ToolCall
	// Namespace, unless empty, is the group of the called tools in the Responses API.
	Namespace string
	// Finish is the finish reason, as chat completions name it. Empty means "stop", or "tool_calls" if there are any.
	Finish string
	// Usage is 100 input and 10 output tokens when it is zero.
	Usage Usage
	// Status, unless zero, makes the reply this status with Body and Header, and nothing else.
	Status int
	Body   string
	Header http.Header
}

// Usage is the token counts of a reply. Input includes Cached and Written.
type Usage struct{ Input, Cached, Output, Written int }

// A ToolCall is a call in a reply or a history. In a reply, an empty ID is filled in.
type ToolCall struct{ ID, Name, Arguments string }

// Call returns a reply that calls one tool, with the arguments encoded as JSON.
func Call(name string, arguments any) Reply {
	return Reply{ToolCalls: []ToolCall{{Name: name, Arguments: encode(arguments)}}}
}

// Submit returns a reply that submits the result of a typed ask.
func Submit(result any) Reply { return Call("submit_result", map[string]any{"result": result}) }

// Error returns an HTTP error with a provider's code and message.
func Error(status int, code, message string) Reply {
	return Reply{Status: status, Body: encode(object{"error": object{"code": code, "message": message}})}
}

// Start serves until the test ends. The handler runs on many goroutines at once. It may block
// until ctx ends, which happens when the client goes away or the test ends.
func Start(t testing.TB, handler func(ctx context.Context, request Request) Reply) *Server {
	t.Helper()
	s := &Server{}
	mux := http.NewServeMux()
	route := func(pattern string, decode func([]byte, http.Header) (Request, error), write func(http.ResponseWriter, Request, Reply)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			body, err := io.ReadAll(r.Body)
			if err != nil {
				return
			}
			request, err := decode(body, r.Header)
			s.mu.Lock()
			s.log = append(s.log, request)
			number := len(s.log)
			s.mu.Unlock()
			var reply Reply
			if err != nil {
				reply = Error(http.StatusBadRequest, "1214", err.Error())
			} else if reply = handler(r.Context(), request); r.Context().Err() != nil {
				return
			}
			if reply.Status != 0 {
				writeRaw(w, reply)
				return
			}
			w.Header().Set("Content-Type", "text/event-stream")
			write(w, request, filled(reply, number))
		})
	}
	route("POST /v1/chat/completions", decodeRequest, writeCompletion)
	route("POST /v1/messages", decodeMessages, writeMessage)
	route("POST /v1/responses", decodeResponses, writeResponse)
	server := httptest.NewServer(mux)
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// Script starts a server that gives the replies in order, and fails the test if asked for more.
func Script(t testing.TB, replies ...Reply) *Server {
	t.Helper()
	queue := make(chan Reply, len(replies))
	for _, reply := range replies {
		queue <- reply
	}
	return Start(t, func(_ context.Context, request Request) Reply {
		select {
		case reply := <-queue:
			return reply
		default:
			t.Errorf("the model has %d replies, and was asked again after %+v", len(replies), request.Last())
			return Error(http.StatusBadRequest, "1210", "no reply is left")
		}
	})
}

// Requests returns the requests so far, in order of arrival, the refused ones too.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.log)
}

type object = map[string]any

func encode(value any) string {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func writeRaw(w http.ResponseWriter, reply Reply) {
	for name, values := range reply.Header {
		w.Header()[name] = values
	}
	w.WriteHeader(reply.Status)
	_, _ = io.WriteString(w, reply.Body)
}

// filled gives a reply its defaults. number is that of its request.
func filled(reply Reply, number int) Reply {
	finish := "stop"
	reply.ToolCalls = slices.Clone(reply.ToolCalls)
	for i, call := range reply.ToolCalls {
		finish = "tool_calls"
		reply.ToolCalls[i].ID = cmp.Or(call.ID, fmt.Sprintf("call_%d_%d", number, i))
	}
	reply.Finish, reply.Usage = cmp.Or(reply.Finish, finish), cmp.Or(reply.Usage, Usage{Input: 100, Output: 10})
	return reply
}

func writeCompletion(w http.ResponseWriter, _ Request, reply Reply) {
	send := func(data string) {
		_, _ = io.WriteString(w, "data: "+data+"\n\n")
		_ = http.NewResponseController(w).Flush()
	}
	delta := func(fields object) { send(encode(object{"choices": []object{{"index": 0, "delta": fields}}})) }
	for _, piece := range pieces(reply.Reasoning) {
		delta(object{"reasoning_content": piece})
	}
	for _, piece := range pieces(reply.Text) {
		delta(object{"content": piece})
	}
	for i, call := range reply.ToolCalls {
		delta(object{"tool_calls": []object{{"index": i, "id": call.ID, "type": "function", "function": object{"name": call.Name}}}})
		for _, piece := range pieces(call.Arguments) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": piece}}}})
		}
	}
	send(encode(object{
		"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reply.Finish}},
		"usage": object{
			"prompt_tokens": reply.Usage.Input, "completion_tokens": reply.Usage.Output,
			"prompt_tokens_details": object{"cached_tokens": reply.Usage.Cached, "cache_write_tokens": reply.Usage.Written},
		},
	}))
	send("[DONE]")
}

// pieces splits a text into at most three parts, between characters.
func pieces(text string) []string {
	runes := []rune(text)
	var parts []string
	for part := range slices.Chunk(runes, len(runes)/3+1) {
		parts = append(parts, string(part))
	}
	return parts
}
