package llm

import (
	"encoding/json"
	"io"
	"math"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/config"
)

const fuzzKey = "sk-fuzz-0123456789"

func fuzzClient(f *testing.F, environ ...string) (*Client, Model) {
	home := f.TempDir()
	settings, err := config.Load(append(environ, "GLMFLOW_HOME="+home, "ZAI_API_KEY="+fuzzKey), home)
	if err != nil {
		f.Fatal(err)
	}
	c := New(Options{Settings: settings})
	m, err := c.Resolve("zai/glm-5.3")
	if err != nil {
		f.Fatal(err)
	}
	return c, m
}

// checkDraft holds what the agent and the journal rely on in a reply, and returns its turn.
func checkDraft(t *testing.T, m Model, d *draft) facade.Turn {
	t.Helper()
	u := m.Priced(d.usage)
	if total := u.Add(u); u.CachedTokens < 0 || u.CacheWriteTokens < 0 || u.CachedTokens+u.CacheWriteTokens > u.InputTokens || total.InputTokens < 0 || total.OutputTokens < 0 ||
		u.CostUSD < 0 || math.IsNaN(u.CostUSD) {
		t.Fatalf("usage %+v", u)
	}
	turn, err := d.turn(m, 1, memo{Provider: m.provider.Name})
	if err != nil {
		t.Fatal(err)
	}
	ids := map[string]bool{"": true}
	for _, call := range turn.ToolCalls {
		if ids[call.ID] || !utf8.ValidString(call.ID+" "+call.Arguments) {
			t.Fatalf("call %+v among %+v", call, turn.ToolCalls)
		}
		ids[call.ID] = true
	}
	for _, protocol := range []string{config.ProtocolOpenAI, config.ProtocolAnthropic, config.ProtocolResponses} {
		m.provider = &provider{Provider: config.Provider{Name: m.provider.Name, Protocol: protocol}, catalog: m.provider.catalog}
		out, err := encodeRequest(Request{Model: m, Turns: []facade.Turn{turn}}, extras{})
		if err != nil || !json.Valid(out.body) || !utf8.Valid(out.body) {
			t.Fatalf("the turn cannot be sent back: %q, %v", out.body, err)
		}
	}
	return turn
}

func checkFault(t *testing.T, c *Client, m Model, f *fault, now time.Time) {
	t.Helper()
	f.settle(m, now)
	shown := f.String() + " " + f.code + " " + f.message
	if f.class == 0 || !utf8.ValidString(shown) || strings.ContainsFunc(shown, unicode.IsControl) ||
		strings.Contains(shown, fuzzKey) || len(shown) > 4*maxMessageBytes {
		t.Fatalf("class %d: %q", f.class, shown)
	}
	if _, err := json.Marshal(c.giveUp(m, f, 1)); err != nil {
		t.Fatal(err)
	}
}

func FuzzStream(f *testing.F) {
	const hello = `{"choices":[{"delta":{"content":"héllo"}}]}`
	for _, seed := range []string{
		"data: " + hello + "\n\ndata: [DONE]\n\n",
		"\uFEFF: hi\r\n\r\nevent: message\r\ndata: {\"choices\":\r\ndata: [{\"finish_reason\":\"stop\"}]}\r\n\r\n",
		"data: ping\n\ndata:" + hello + "\nevent: error\ndata: gone\n\n",
		"data: " + hello + "\n\n" + `{"error":{"code":"1301"}}`,
		`{"choices":[{"message":{"tool_calls":[{"function":{"name":"f","arguments":{}}}]}}]}`,
		"<html>",
	} {
		f.Add(seed)
	}
	c, m := fuzzClient(f)
	f.Fuzz(func(t *testing.T, body string) {
		read := func(r io.Reader) any {
			x := &exchange{idle: time.Hour, watchdog: newWatchdog(time.Hour, c.wall, func() {})}
			defer x.watchdog.stop()
			if f := x.read(&http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(r)}); f != nil {
				checkFault(t, c, m, f, time.Now())
				return f.String()
			}
			return checkDraft(t, m, &x.draft)
		}
		if whole, bytewise := read(strings.NewReader(body)), read(iotest.OneByteReader(strings.NewReader(body))); !reflect.DeepEqual(whole, bytewise) {
			t.Fatalf("%+v in one piece, %+v byte by byte", whole, bytewise)
		}
	})
}

func FuzzReply(f *testing.F) {
	call := func(fields string) string { return `{"choices":[{"delta":{"tool_calls":[{` + fields + `}]}}]}` }
	f.Add(call(`"index":0,"id":"a","function":{"name":"f","arguments":"{"}`), call(`"index":0,"function":{"arguments":"}"}`))
	f.Add(call(`"id":7,"function":{"name":"f","arguments":{"a":"b"}}`), call(`"id":"call_t1_1","function":{"name":"f"}`))
	f.Add(`{"choices":[{"delta":{"reasoning":"a","reasoning_details":[{"data":"b"}],"content":[{"text":"c"}]}}]}`, `{"choices":[{"finish_reason":"length"}]}`)
	f.Add(`{"usage":{"prompt_tokens":9223372036854775807,"completion_tokens":-1}}`, `{"usage":{"prompt_cache_hit_tokens":5}}`)
	f.Add(`{"type":"content_block_start","content_block":{"type":"thinking","thinking":"é"}}`, `{"type":"content_block_delta","delta":{"signature":"s"}}`)
	f.Add(`{"content":[{"type":"redacted_thinking","data":"d"},{"type":"tool_use","input":{"a":1}}]}`, `{"type":"content_block_delta","index":2,"delta":{"text":"a"}}`)
	f.Add(`{"type":"message_start","message":{"usage":{"input_tokens":-1,"cache_read_input_tokens":9223372036854775807}}}`, `{"usage":{"input_tokens":2}}`)
	f.Add(`{"type":"response.output_item.done","item":{"type":"reasoning","encrypted_content":"e"}}`, `{"output":[{"type":"function_call"},{"type":"message","content":[{"text":"é"}]}]}`)
	f.Add(call(`"id":"a","extra_content":{"a":[{"text":"b"}]},"function":{"name":"f","signature":"s"}`), call(`"id":"a","extra_content":{"a":[{"text":1}]}`))
	c, m := fuzzClient(f)
	f.Fuzz(func(t *testing.T, first, second string) {
		for _, d := range []*draft{{}, {protocol: config.ProtocolAnthropic}, {protocol: config.ProtocolResponses}} {
			for _, data := range []string{first, second, first} {
				size := d.size
				if f := d.add([]byte(data), false); f != nil {
					checkFault(t, c, m, f, time.Now())
				}
				if d.size < size {
					t.Fatalf("the size fell from %d to %d", size, d.size)
				}
			}
			checkDraft(t, m, d)
		}
	})
}

func FuzzFault(f *testing.F) {
	f.Add(429, `{"error":{"code":"1308","message":"将在 2030-01-02 08:00:00 重置"}}`, "")
	f.Add(200, `{"code":1113,"msg":"bad key `+fuzzKey+`"}`, "1.5")
	f.Add(503, `{"error":["busy\u001b[0m"],"detail":{}}`, "Tue, 01 Jan 2030 01:00:00 GMT")
	f.Add(429, "<html>", "9223372036")
	f.Add(429, "", "1m")
	f.Add(401, fuzzKey[:5]+"\xff"+fuzzKey[5:]+"\xc2\xff\x9b", "-1")
	c, m := fuzzClient(f)
	now := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	f.Fuzz(func(t *testing.T, status int, body, wait string) {
		f := parseFault([]byte(body))
		f.status, f.retryAfter = status, retryAfter(http.Header{"Retry-After": {wait}}, now)
		checkFault(t, c, m, f, now)
		_, notDate := http.ParseTime(wait)
		if f.retryAfter < 0 || f.retryAfter > 0 && notDate != nil && strings.ContainsFunc(wait, unicode.IsLetter) {
			t.Fatalf("Retry-After %q is %s", wait, f.retryAfter)
		}
		if ahead := f.resetAt.Sub(now); !f.resetAt.IsZero() && f.retryAfter == 0 && (ahead < -24*time.Hour || ahead > maxResetAhead) {
			t.Fatalf("a reset at %s", f.resetAt)
		}
	})
}

// A run stores the canonical name, so that must lead to the same model again.
func FuzzModelName(f *testing.F) {
	for _, seed := range []string{"", "$max", "GLM-5.3$None", "zai/glm-4.5$off", "custom/openai/gpt-5$low", "glm-", "a//b", "o3", " zai/ x $low", "glm-5.3 $high"} {
		f.Add(seed)
	}
	plain, _ := fuzzClient(f, "OPENAI_API_KEY=openai-secret")
	gateway, _ := fuzzClient(f, "GLMFLOW_BASE_URL=http://custom.test", "GLMFLOW_MODEL=x")
	f.Fuzz(func(t *testing.T, name string) {
		for _, c := range []*Client{plain, gateway} {
			m, err := c.Resolve(name)
			if err != nil {
				continue
			}
			if again, err := c.Resolve(m.String()); err != nil || again.String() != m.String() || m.id == "" {
				t.Fatalf("%q is %q, which is %q, %v", name, m, again, err)
			}
			if _, err := encodeRequest(Request{Model: m}, extras{}); err != nil {
				t.Fatal(err)
			}
		}
	})
}
