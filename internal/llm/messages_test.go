package llm_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func enveloped(status int, kind, message string) modeltest.Reply {
	return modeltest.Reply{Status: status, Body: fmt.Sprintf(`{"type":"error","error":{"type":%q,"message":%q}}`, kind, message)}
}

func blockStart(index int, fields string) string {
	return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":{%s}}`, index, fields)
}

func blockDelta(index int, fields string) string {
	return fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{%s}}`, index, fields)
}

const (
	endTurn      = `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`
	wholeMessage = `{"type":"message","content":[{"type":"text","text":"hello"}],"stop_reason":"end_turn"}`
)

func TestMessagesAddressesAndKeys(t *testing.T) {
	const table = "protocol = 'anthropic'\n"
	for _, c := range []struct{ file, name, want string }{
		{"", "claude-opus-5-5", "https://api.anthropic.com/v1/messages anthropic-secret "},
		{"[providers.zai]\n" + table, "glm-5.3", "https://api.z.ai/api/anthropic/v1/messages zai-secret Bearer zai-secret"},
		{"[providers.zai]\nregion = 'china'\nplan = 'coding'\n" + table, "glm-5.3", "https://open.bigmodel.cn/api/anthropic/v1/messages zai-secret Bearer zai-secret"},
		{"[providers.own]\nbase_url = 'http://own.test/a/v1/'\n" + table, "own/x", "http://own.test/a/v1/messages  "},
		{"[providers.own]\nbase_url = 'http://own.test/v1/messages?a=b'\n" + table, "own/x", "http://own.test/v1/messages?a=b  "},
	} {
		open(t, llm.Options{Settings: settings(t, c.file, zaiKey, anthropicKey), Transport: transport(func(r *http.Request) (*http.Response, error) {
			if got := r.URL.String() + " " + r.Header.Get("X-Api-Key") + " " + r.Header.Get("Authorization"); got != c.want {
				t.Errorf("%s: %s", c.file, got)
			}
			// Only Anthropic itself is known to take the field.
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "eager_input_streaming") != (c.file == "") {
				t.Errorf("%s: %s", c.file, body)
			}
			return respond(200, wholeMessage), nil
		})}, c.name).mustComplete(t)
	}
}

func TestMessagesFields(t *testing.T) {
	const long, summarized = `"max_tokens":128000`, `,"thinking":{"type":"adaptive","display":"summarized"}`
	effort := func(level string) string { return long + `,"output_config":{"effort":"` + level + `"}` }
	budget := func(tokens int) string {
		return fmt.Sprintf(`,"thinking":{"type":"enabled","budget_tokens":%d}`, tokens)
	}
	server := agreeable(t)
	for name, want := range map[string]string{
		"claude-opus-5-5":              long + summarized,
		"claude-sonnet-5-5$off":        effort("low") + summarized,
		"claude-opus-4-7$xhigh":        effort("xhigh") + summarized,
		"claude-opus-4-7$off":          long + `,"thinking":{"type":"disabled"}`,
		"claude-sonnet-4-6$xhigh":      effort("max") + `,"thinking":{"type":"adaptive"}`,
		"claude-mythos-preview$low":    effort("low") + summarized,
		"claude-haiku-4-5":             `"max_tokens":50000`,
		"claude-haiku-4-5$minimal":     `"max_tokens":50000` + budget(1024),
		"claude-sonnet-4-20250514$max": `"max_tokens":32000` + budget(16000),
		"glm-5.3":                      effort("high") + budget(16000),
		"glm-5.3$off":                  effort("low") + budget(4000),
		"glm-5.2$off":                  long + `,"thinking":{"type":"disabled"}`,
		"glm-5.1":                      `"max_tokens":50000` + budget(16000),
		"other":                        `"max_tokens":32000`,
		"tiny$high":                    `"max_tokens":2000`,
	} {
		messages.dial(t, server, name, "per_model.tiny.context_window = 8000").mustComplete(t)
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(last(server).Body, &fields); err != nil {
			t.Fatal(err)
		}
		for _, always := range []string{"model", "stream", "tools", "messages"} {
			delete(fields, always)
		}
		if got, _ := json.Marshal(fields); string(got) != "{"+want+"}" {
			t.Errorf("%s:\n got %s\nwant {%s}", name, got, want)
		}
	}
}

// markedTexts returns the last string before each mark for the cache.
func markedTexts(body []byte) string {
	var marked []string
	for _, match := range regexp.MustCompile(`"([^"]*)"[}\]]*,"cache_control":{"type":"ephemeral"}`).FindAllSubmatch(body, -1) {
		marked = append(marked, string(match[1]))
	}
	return strings.Join(marked, " ")
}

func TestCacheMarks(t *testing.T) {
	server := agreeable(t)
	s := messages.dial(t, server, "claude-opus-5-5")
	turns := []facade.Turn{user("first"), calling("a"), result("a", "second"), calling("b", "c"), result("b", "third"), result("c", "fourth")}
	for shared, want := range map[int]string{0: "tool shared_é second fourth", 7: "shared_ é second fourth", 8: "tool shared_é second fourth", 99: "tool shared_é second fourth"} {
		request := llm.Request{Model: s.model, System: "shared_é", SharedSystem: shared, Turns: turns, Tools: []llm.Tool{{Name: "f", Parameters: []byte(`{"type":"object","properties":{},"title":"tool"}`)}}}
		if _, err := s.client.Complete(t.Context(), request, func(facade.Progress) error { return nil }); err != nil {
			t.Fatal(err)
		}
		if got := markedTexts(last(server).Body); got != want {
			t.Errorf("with %d shared bytes, the marks are after %s", shared, got)
		}
	}
}

func TestMessagesComeBackAsTheyWereSent(t *testing.T) {
	const hello = `{"type":"text","text":"hello"}`
	text := func(index int) string { return blockStart(index, `"type":"text","text":"hello"`) }
	for name, c := range map[string]struct{ body, want string }{
		"plain JSON":         {wholeMessage, hello},
		"no stop reason":     {events(text(0), `{"type":"message_stop"}`), hello},
		"no start of block":  {events(blockDelta(0, `"type":"text_delta","text":"hello"`), endTurn), hello},
		"unknown events":     {events(`{"type":"novelty"}`, text(0), blockDelta(0, `"type":"citations_delta","citation":{}`), endTurn), hello},
		"signature at start": {events(blockStart(0, `"type":"thinking","signature":"s"`), blockDelta(0, `"thinking":"hm"`), text(1), endTurn), `{"type":"thinking","thinking":"hm","signature":"s"},` + hello},
		"no signature":       {events(blockStart(0, `"type":"thinking","thinking":"hm"`), text(1), endTurn), `{"type":"thinking","thinking":"hm","signature":""},` + hello},
		"hidden thinking":    {events(blockStart(0, `"type":"thinking"`), blockDelta(0, `"signature":"s"`), text(1), endTurn), `{"type":"thinking","thinking":"","signature":"s"},` + hello},
		"blocks in turns": {
			events(blockStart(0, `"type":"thinking","thinking":"é","signature":"1"`), text(1), blockStart(2, `"type":"redacted_thinking","data":"d"`),
				blockStart(3, `"type":"tool_use","name":"f","input":{"a":1}`), blockStart(4, `"type":"thinking","thinking":"b","signature":"2"`),
				blockStart(5, `"type":"tool_use","id":"x","name":"f"`), endTurn),
			`{"type":"thinking","thinking":"é","signature":"1"},` + hello + `,{"type":"redacted_thinking","data":"d"},` +
				`{"type":"tool_use","id":"call_t1_0","name":"f","input":{"a":1}},{"type":"thinking","thinking":"b","signature":"2"},{"type":"tool_use","id":"x","name":"f","input":{}}`,
		},
		"tools that the server ran": {
			events(blockStart(0, `"type":"server_tool_use","id":"s","name":"webReader","input":{}`), blockDelta(0, `"partial_json":"{}"`),
				blockStart(1, `"type":"tool_result","tool_use_id":"s","content":"page"`), blockStart(2, `"type":"mcp_tool_use","id":"m","name":"analyze_image"`),
				blockStart(3, `"type":"mcp_tool_result","content":[{"type":"text","text":"cat"}]`), text(4), endTurn),
			hello,
		},
	} {
		var sent []byte
		s := open(t, llm.Options{Settings: settings(t, "[providers.zai]\nprotocol = 'anthropic'", zaiKey), Transport: transport(func(r *http.Request) (*http.Response, error) {
			sent, _ = io.ReadAll(r.Body)
			return respond(200, c.body), nil
		})}, "")
		if s.mustComplete(t, s.mustComplete(t).Turn); !strings.Contains(string(sent), `{"role":"assistant","content":[`+c.want+`]}`) {
			t.Errorf("%s: %s", name, sent)
		}
	}
}

func TestMessagesUsageQuirks(t *testing.T) {
	const counts = `"input_tokens":1,"cache_read_input_tokens":4,"cache_creation_input_tokens":5`
	stream := func(first, second string) string {
		return events(`{"type":"message_start","message":{"usage":{`+first+`}}}`, `{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":3,`+second+`}}`)
	}
	for name, body := range map[string]string{
		"repeated":         stream(counts+`,"output_tokens":1`, counts),
		"nulls at the end": stream(counts, `"input_tokens":1,"cache_read_input_tokens":null`),
		"zeros at the end": stream(counts, `"input_tokens":0,"cache_read_input_tokens":0`),
		"split at the end": stream(`"input_tokens":10`, counts),
		"plain JSON":       `{"stop_reason":"end_turn","usage":{"output_tokens":3,` + counts + `}}`,
	} {
		got := messages.dial(t, modeltest.Script(t, raw(body)), "x").mustComplete(t).Usage
		if want := (facade.Usage{InputTokens: 10, CachedTokens: 4, CacheWriteTokens: 5, OutputTokens: 3, Unpriced: true}); got != want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestAnthropicErrors(t *testing.T) {
	partial := events(blockStart(0, `"type":"text","text":"half"`))
	for _, c := range []struct {
		reply modeltest.Reply
		want  string
	}{
		{enveloped(429, "rate_limit_error", "slow down"), "retry"},
		{enveloped(500, "api_error", "oops"), "retry"},
		{enveloped(504, "timeout_error", "late"), "retry"},
		{enveloped(529, "overloaded_error", "Overloaded"), "retry"},
		{enveloped(400, "invalid_request_error", "unknown field"), "invalid_request"},
		{enveloped(400, "invalid_request_error", "prompt is too long: 9 tokens > 8 maximum"), "ContextLimit"},
		{enveloped(400, "invalid_request_error", "You have reached your specified workspace API usage limits."), "quota"},
		{enveloped(400, "invalid_request_error", "Your credit balance is too low"), "quota"},
		{enveloped(401, "authentication_error", "invalid x-api-key"), "auth"},
		{enveloped(402, "billing_error", "pay"), "quota"},
		{enveloped(403, "permission_error", "no"), "auth"},
		{enveloped(404, "not_found_error", "model: x"), "model_unavailable"},
		{enveloped(413, "request_too_large", "big"), "ContextLimit"},
		{modeltest.Reply{Status: 429, Body: `{"type":"error","error":{"type":"rate_limit_error","message":"no","details":{"error_code":"enforced_spend_limit_reached"}}}`}, "quota"},
		{enveloped(429, "rate_limit_error", "[1113][only Z.ai's models have these codes][1]"), "retry"},
		{raw(partial + "event: error\n" + events(enveloped(0, "overloaded_error", "Overloaded").Body)), "retry"},
		{raw(partial + events(enveloped(0, "billing_error", "pay").Body)), "quota"},
		{raw(partial + events(enveloped(0, "permission_error", "no").Body)), "auth"},
		{raw(partial), "retry"},
		{raw(says("the other protocol")), "retry"},
		{raw(strings.Repeat(events(blockStart(0, `"type":"text"`)), 5000)), "other"},
	} {
		if got := messages.fate(t, "claude-opus-5-5", c.reply); got != c.want {
			t.Errorf("%d %.200s: got %s, want %s", c.reply.Status, c.reply.Body, got, c.want)
		}
	}
}

func TestCallsInTheHistoryOfARequestWithoutTools(t *testing.T) {
	server := agreeable(t)
	client := llm.New(llm.Options{Settings: settings(t, fmt.Sprintf("[providers.own]\nprotocol = 'anthropic'\nbase_url = %q", server.URL))})
	defer client.Close()
	model, err := client.Resolve("own/x")
	if err != nil {
		t.Fatal(err)
	}
	turns := []facade.Turn{user("Go."), calling("a", "b"), result("a", "1"), result("b", "2")}
	if _, err := client.Complete(t.Context(), llm.Request{Model: model, Turns: turns}, func(facade.Progress) error { return nil }); err != nil {
		t.Fatal(err)
	}
	if sent := last(server); len(sent.Tools) != 1 || !strings.Contains(string(sent.Body), `"tool_choice":{"type":"none"}`) {
		t.Errorf("got %s", sent.Body)
	}
}
