//go:build agents || clients

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// serveGemini speaks as much of Gemini's protocol as its agent needs.
func serveGemini(t *testing.T, m *playbook) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		reply := m.next(body, strings.Contains(string(body), "functionDeclarations"))
		part := object{"text": reply.Text}
		for _, call := range reply.ToolCalls {
			part = object{"functionCall": object{"name": call.Name, "args": json.RawMessage(call.Arguments)}}
		}
		content := object{"role": "model", "parts": []object{part}}
		data, _ := json.Marshal(object{
			"candidates":    []object{{"content": content, "finishReason": "STOP"}},
			"usageMetadata": object{"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
		})
		if r.URL.Query().Get("alt") == "sse" {
			w.Header().Set("Content-Type", "text/event-stream")
			data = fmt.Appendf(nil, "data: %s\n\n", data)
		}
		_, _ = w.Write(data)
	}))
	t.Cleanup(server.Close)
	return server.URL
}
