package llm_test

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
)

// A tap is a session at any address, whose requests go to a function and never to the network.
type tap struct {
	*session
	requests []*http.Request
	bodies   []string
}

// agree answers a request in its own protocol.
func agree(r *http.Request) *http.Response {
	switch {
	case strings.HasSuffix(r.URL.Path, "/responses"):
		return respond(200, `{"status":"completed","output":[{"type":"message","content":[{"text":"ok"}]}]}`)
	case strings.HasSuffix(r.URL.Path, "/messages"):
		return respond(200, `{"type":"message","content":[{"type":"text","text":"ok"}],"stop_reason":"end_turn"}`)
	}
	return respond(200, says("ok"))
}

// newTap agrees to every request for which serve, if set, returns nil.
func newTap(t *testing.T, file, environ, name string, serve func(path, body string) *http.Response) *tap {
	t.Helper()
	k := &tap{}
	k.session = open(t, llm.Options{
		Settings: settings(t, file, strings.Fields(environ)...), FirstDelay: time.Microsecond,
		Transport: transport(func(r *http.Request) (*http.Response, error) {
			body, _ := io.ReadAll(r.Body)
			k.requests, k.bodies = append(k.requests, r), append(k.bodies, string(body))
			if serve != nil {
				if response := serve(r.URL.Path, string(body)); response != nil {
					return response, nil
				}
			}
			return agree(r), nil
		}),
	}, name)
	return k
}

func (k *tap) lastBody() string { return k.bodies[len(k.bodies)-1] }

func refused(status int, message string) *http.Response {
	body, _ := json.Marshal(map[string]any{"error": map[string]string{"message": message}})
	return respond(status, string(body))
}

// options returns the fields of a request that are not in every one.
func options(t *testing.T, body string) string {
	t.Helper()
	var fields map[string]json.RawMessage
	if err := json.Unmarshal([]byte(body), &fields); err != nil {
		t.Fatal(err)
	}
	for _, always := range []string{"model", "stream", "stream_options", "store", "tools", "messages", "input"} {
		delete(fields, always)
	}
	text, _ := json.Marshal(fields)
	return string(bytes.ReplaceAll(text[1:len(text)-1], []byte(`"`), nil))
}

func TestWhereRequestsGoAndWhatTheyAskFor(t *testing.T) {
	const keys = openAIKey + " " + geminiKey + " OPENROUTER_API_KEY=k DEEPSEEK_API_KEY=k MOONSHOT_API_KEY=k"
	const encrypted = "include:[reasoning.encrypted_content],"
	for _, c := range []struct{ file, name, address, options string }{
		{name: "gpt-6-sol", address: "https://api.openai.com/v1/responses", options: encrypted + "reasoning:{summary:auto}"},
		{name: "gpt-6-sol$off", address: "/responses", options: encrypted + "reasoning:{effort:none}"},
		{name: "gpt-6-astra$off", address: "/responses", options: encrypted + "reasoning:{effort:low,summary:auto}"},
		{name: "gpt-5.3-codex$max", address: "/responses", options: encrypted + "reasoning:{effort:xhigh,summary:auto}"},
		{name: "gpt-9$high", address: "/responses", options: encrypted + "reasoning:{effort:high}"},
		{name: "gpt-5.1$minimal", address: "https://api.openai.com/v1/chat/completions", options: "reasoning_effort:low"},
		{name: "gpt-4o$high", address: "/chat/completions"},
		{file: "[providers.openai]\nprotocol = 'responses'\nmax_tokens = 5", name: "gpt-4.1", address: "/responses", options: "max_output_tokens:16"},
		{file: "[providers.openai]\nprotocol = 'openai'\nmax_tokens = 5", name: "gpt-6-sol", address: "/chat/completions", options: "max_completion_tokens:5"},
		{file: "[providers.az]\nbase_url = 'https://x.openai.azure.com/openai/v1?api-version=preview'", name: "az/gpt-6-sol$off",
			address: "https://x.openai.azure.com/openai/v1/responses?api-version=preview", options: encrypted + "reasoning:{effort:none}"},
		{file: "[providers.gw]\nbase_url = 'http://gw.test'\nmax_tokens = 5", name: "gw/gpt-6-sol", address: "/chat/completions", options: "max_completion_tokens:5"},
		{name: "gemini-3.7-flash$off", address: "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions", options: "reasoning_effort:low"},
		{name: "openrouter/openai/gpt-6-sol$minimal", address: "https://openrouter.ai/api/v1/chat/completions", options: "reasoning:{effort:low}"},
		{name: "deepseek-flash$medium", address: "https://api.deepseek.com/chat/completions", options: "reasoning_effort:high"},
		{name: "deepseek-flash$off", options: "thinking:{type:disabled}"},
		{name: "kimi-k3$off", address: "https://api.moonshot.ai/v1/chat/completions", options: "reasoning_effort:low"},
		{name: "kimi-k2.6$high"},
		{name: "ollama/qwen3$xhigh", address: "http://127.0.0.1:11434/v1/chat/completions", options: "reasoning_effort:max"},
		{name: "ollama/qwen3$minimal", options: "reasoning_effort:low"},
	} {
		k := newTap(t, c.file, keys, c.name, nil)
		k.mustComplete(t)
		if address, got := k.requests[0].URL.String(), options(t, k.bodies[0]); !strings.HasSuffix(address, c.address) || got != c.options {
			t.Errorf("%s: %s with %s", c.name, address, got)
		}
	}
}

func TestAKeyGoesWithItsOwnAddressAndHeader(t *testing.T) {
	const gateways = " OPENAI_BASE_URL=http://gw.test/v1 ANTHROPIC_BASE_URL=http://gw.test/a MINE=my-secret"
	const own = "[providers.p]\napi_key_env = 'MINE'\n"
	for _, c := range []struct{ file, name, want string }{
		{name: "gpt-4o", want: "gw.test/v1/chat/completions Authorization=Bearer openai-secret"},
		{name: "claude-opus-5-5", want: "gw.test/a/v1/messages X-Api-Key=anthropic-secret"},
		{file: "[providers.openai]\napi_key_env = 'MINE'", name: "gpt-4o", want: "api.openai.com/v1/chat/completions Authorization=Bearer my-secret"},
		{file: "[providers.openai]\nbase_url = 'http://set.test'", name: "gpt-4o", want: "set.test/chat/completions Authorization=Bearer openai-secret"},
		{file: "[providers.gemini]\nbase_url = 'http://own.test'", name: "gemini/x", want: "own.test/chat/completions"},
		{file: own + "base_url = 'http://p.test'\nauth_header = 'api-key'", name: "p/x", want: "p.test/chat/completions Api-Key=my-secret"},
		{file: own + "base_url = 'http://p.test'\nprotocol = 'anthropic'\nauth_header = 'authorization'", name: "p/x", want: "p.test/v1/messages Authorization=Bearer my-secret"},
		{file: own + "base_url = 'https://bedrock-mantle.test/anthropic'\nprotocol = 'anthropic'", name: "p/x", want: "bedrock-mantle.test/anthropic/v1/messages X-Api-Key=my-secret"},
		{file: "[providers.p]\nbase_url = 'http://p.test'\nheaders = { x-team = 'a' }\nheaders_env = { api-key = 'MINE' }", name: "p/x", want: "p.test/chat/completions Api-Key=my-secret X-Team=a"},
	} {
		k := newTap(t, c.file, openAIKey+" "+anthropicKey+" "+geminiKey+gateways, c.name, nil)
		k.mustComplete(t)
		r := k.requests[0]
		got := r.URL.Host + r.URL.Path
		for _, name := range []string{"Authorization", "X-Api-Key", "Api-Key", "X-Team"} {
			if value := r.Header.Get(name); value != "" {
				got += " " + name + "=" + value
			}
		}
		if got != c.want || strings.Contains(k.model.Redirection(), "gw.test") != strings.HasPrefix(got, "gw.test") {
			t.Errorf("%s with %q: %s; %s", c.name, c.file, got, k.model.Redirection())
		}
	}
}

func TestEveryReplyHasReasoningWhereThatIsDemanded(t *testing.T) {
	foreign := calling("a")
	foreign.Reasoning = "hm"
	history := []facade.Turn{foreign, result("a", "x"), {Speaker: facade.SpeakerModel, Text: "so"}, user("on")}
	for name, want := range map[string]int{"deepseek-flash": 2, "kimi-k3": 2, "gemini-3.6-flash": 0} {
		k := newTap(t, "", geminiKey+" DEEPSEEK_API_KEY=k MOONSHOT_API_KEY=k", name, nil)
		k.mustComplete(t, history...)
		isUnsigned := strings.Contains(k.lastBody(), "skip_thought_signature_validator")
		if strings.Count(k.lastBody(), `"reasoning_content"`) != want || isUnsigned != (want == 0) {
			t.Errorf("%s is sent %s", name, k.lastBody())
		}
	}
}

func TestClaudeBehindAGatewayGetsCacheMarks(t *testing.T) {
	server := agreeable(t)
	turns := []facade.Turn{user("first"), calling("a"), result("a", "second"), calling("b", "c"), result("b", "third"), result("c", "fourth")}
	for model, want := range map[string]string{"anthropic/claude-sonnet-5.5": "shared_ own second fourth", "qwen3": ""} {
		s := chat.dial(t, server, model)
		request := llm.Request{Model: s.model, System: "shared_own", SharedSystem: 7, Turns: turns}
		if _, err := s.client.Complete(t.Context(), request, func(facade.Progress) error { return nil }); err != nil {
			t.Fatal(err)
		}
		if got := markedTexts(last(server).Body); got != want {
			t.Errorf("%s: the marks are after %q", model, got)
		}
	}
}
