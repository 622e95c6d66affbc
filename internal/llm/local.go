package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/plainjson"
)

const (
	// lookTimeout bounds a question that a server can answer without its model.
	lookTimeout = 5 * time.Second
	// smallestServedWindow is the least that Ollama gives a model by itself.
	smallestServedWindow = 2048
	// crampedWindow is the size below which an agent spends its time on summaries.
	crampedWindow = 16_000
)

// The servers that can be asked for their window.
const (
	serverOllama   = "Ollama"
	serverLlamaCpp = "llama.cpp"
)

// A serving is what a server has said of how it runs a model. The zero value is that of any other server.
type serving struct {
	// server is serverOllama, serverLlamaCpp or empty. window is zero if it did not say.
	server string
	window int
}

// advice says how to get a larger window, in a sentence, or is empty.
func (s serving) advice() string {
	switch s.server {
	case serverOllama:
		return "For a larger window, start Ollama with OLLAMA_CONTEXT_LENGTH=32768, or set num_ctx in the model's Modelfile."
	case serverLlamaCpp:
		return "For a larger window, start llama-server with a higher --ctx-size."
	}
	return ""
}

func (m Model) served() serving {
	m.provider.mu.Lock()
	defer m.provider.mu.Unlock()
	return m.provider.servings[m.id]
}

// Inspect asks the model's server for its real window, if that is Ollama or llama.cpp, which set
// it at their start. From then on Window gives that. A server is asked once for each model, or
// until it answers. The result is a notice for people, and mostly empty.
func (c *Client) Inspect(ctx context.Context, m Model) (notice string) {
	p := m.provider
	if m.isAgent() || p.Vendor != "" && p.Vendor != config.Ollama {
		return ""
	}
	select {
	case p.inspecting <- struct{}{}:
		defer func() { <-p.inspecting }()
	case <-ctx.Done():
		return ""
	}
	p.mu.Lock()
	_, known := p.servings[m.id]
	p.mu.Unlock()
	if known {
		return ""
	}
	found, answered := c.askServing(ctx, m)
	if !answered || ctx.Err() != nil {
		return ""
	}
	p.mu.Lock()
	p.servings[m.id] = found
	p.mu.Unlock()
	if found.window == 0 || found.window >= crampedWindow {
		return ""
	}
	return fmt.Sprintf("%s serves %s with a window of only %d tokens. %s", found.server, m.id, found.window, found.advice())
}

// askServing reports false if the server is not ready, and may say more later.
func (c *Client) askServing(ctx context.Context, m Model) (serving, bool) {
	var ollama struct{ Version string }
	status := c.native(ctx, m, lookTimeout, "/api/version", nil, &ollama)
	if ollama.Version != "" {
		return c.askOllama(ctx, m)
	}
	if status == 0 || status == http.StatusServiceUnavailable {
		return serving{}, false
	}
	var llama struct {
		Settings struct {
			Window int `json:"n_ctx"`
		} `json:"default_generation_settings"`
	}
	status = c.native(ctx, m, lookTimeout, "/props?model="+url.QueryEscape(m.id), nil, &llama)
	if llama.Settings.Window > 0 {
		return serving{server: serverLlamaCpp, window: llama.Settings.Window}, true
	}
	return serving{}, status != 0 && status != http.StatusServiceUnavailable
}

// askOllama loads the model, as the first request would, because only a loaded model has a window.
func (c *Client) askOllama(ctx context.Context, m Model) (serving, bool) {
	if isOllamaCloud(m.id) {
		return serving{}, true
	}
	if c.native(ctx, m, m.provider.IdleTimeout, "/api/generate", map[string]string{"model": m.id}, nil) == 0 {
		return serving{}, false
	}
	var running struct {
		Models []struct {
			Name   string
			Window int `json:"context_length"`
		}
	}
	c.native(ctx, m, lookTimeout, "/api/ps", nil, &running)
	found := serving{server: serverOllama}
	for _, model := range running.Models {
		if strings.EqualFold(model.Name, m.id) || strings.EqualFold(model.Name, m.id+":latest") {
			found.window = max(0, model.Window)
		}
	}
	return found, true
}

// isOllamaCloud reports whether Ollama passes requests for the model on to its paid service.
func isOllamaCloud(id string) bool {
	return strings.HasSuffix(id, ":cloud") || strings.HasSuffix(id, "-cloud")
}

// native asks a server's own API, which lies beside /v1, and decodes whatever it answers into
// reply. A nil body makes it a GET. The status is zero if no connection could be made.
func (c *Client) native(ctx context.Context, m Model, timeout time.Duration, path string, body, reply any) (status int) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	method, data := http.MethodGet, []byte(nil)
	if body != nil {
		method, data = http.MethodPost, []byte(plainjson.Text(body))
	}
	request, f := c.newRequest(ctx, m, method, "", data)
	if f != nil {
		return 0
	}
	path, query, _ := strings.Cut(path, "?")
	request.URL.Path = strings.TrimSuffix(request.URL.Path, "/v1") + path
	request.URL.RawQuery = strings.Trim(request.URL.RawQuery+"&"+query, "&")
	response, err := c.http.Do(request)
	if err != nil && ctx.Err() != nil && m.provider.Vendor != config.Ollama {
		return http.StatusRequestTimeout // A server that ignores such questions must not delay every request.
	} else if err != nil {
		return 0
	}
	defer func() { _ = response.Body.Close() }()
	_ = json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(reply) // Any other server's answer leaves it empty.
	return response.StatusCode
}

// checkUncut returns an overflow if the server has answered only a part of the request. Ollama does
// that without a word: it drops the oldest messages until the rest fits, and then cuts into that.
func (k *call) checkUncut(ctx context.Context, counted facade.Usage) *fault {
	req := k.out.request
	if req.Bytes() < smallestServedWindow {
		return nil
	}
	k.client.Inspect(ctx, k.model) // The server may have been down when it was first asked.
	served := k.model.served()
	if served.server != serverOllama {
		return nil
	}
	cut := &fault{class: classOverflow, message: "Ollama has cut the conversation to fit its window"}
	if served.window > 0 {
		cut.message += fmt.Sprintf(" of %d tokens", served.window)
		if counted.InputTokens+counted.OutputTokens >= int64(served.window) {
			return cut
		}
	}
	// A message was dropped only if it did not fit beside the rest. None has more tokens than bytes.
	largest := 0
	for _, turn := range req.Turns[:len(req.Turns)-1] {
		largest = max(largest, BytesOf(turn))
	}
	window := cmp.Or(served.window, smallestServedWindow)
	if counted.InputTokens > 0 && counted.InputTokens+int64(largest) < int64(window) {
		return nil
	}
	var answer struct{ Error string }
	status := k.client.native(ctx, k.model, k.model.provider.IdleTimeout, "/api/chat", uncutOllamaRequest(req), &answer)
	if strings.Contains(answer.Error, "context length") || status != http.StatusOK && served.window > 0 && TokensIn(req.Bytes()) > window {
		return cut
	}
	return nil
}

// uncutOllamaRequest writes the request in Ollama's own API, which alone can be told to refuse
// what does not fit. It asks for one token, and the prompt is still in the server's cache.
func uncutOllamaRequest(req Request) any {
	type object = map[string]any
	messages := []object{{"role": "system", "content": req.System}}
	for _, turn := range recall(req.Model, req.Turns, extras{}) {
		message := object{"role": turn.Speaker, "content": turn.Text}
		var calls []object
		for _, call := range turn.ToolCalls {
			call = acceptedCall(call)
			calls = append(calls, object{"function": object{"name": call.Name, "arguments": json.RawMessage(call.Arguments)}})
		}
		var images [][]byte
		for _, image := range turn.Images {
			images = append(images, image.Data)
		}
		if turn.Speaker == facade.SpeakerModel {
			message["role"], message["thinking"], message["tool_calls"] = "assistant", turn.Reasoning, calls
		}
		message["images"] = images
		messages = append(messages, message)
	}
	var tools []chatTool
	for _, tool := range offeredTools(req) {
		tools = append(tools, chatTool{Type: "function", Function: tool})
	}
	return object{
		"model": req.Model.id, "messages": messages, "tools": tools,
		"stream": false, "truncate": false, "shift": false, "options": object{"num_predict": 1},
	}
}
