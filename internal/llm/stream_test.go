package llm_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestReplyFormats(t *testing.T) {
	hello := delta(`"content":"hello"`)
	for name, body := range map[string]string{
		"comments and CRLF":    strings.ReplaceAll(": processing\n\n"+says("hello"), "\n", "\r\n"),
		"byte order mark":      "\uFEFF" + says("hello"),
		"no space or gap":      "data:" + hello + "\ndata:" + finish("stop") + "\n",
		"data over two lines":  "event: message\ndata: {\"choices\":\ndata: [{\"delta\":{\"content\":\"hello\"}}]}\n\n" + events(finish("stop")),
		"data over many lines": "data: {\"a\":[\n" + strings.Repeat("data: 1,\n", 200_000) + "data: 1]}\n\n" + says("hello"),
		"no DONE":              events(hello, finish("stop")),
		"no finish reason":     events(hello, "[DONE]"),
		"pings and null error": events("ping", `{"type":"ping"}`, `{"error":null,"choices":[]}`) + says("hello"),
		"content in parts":     events(delta(`"content":[{"type":"text","text":"hel"},{"type":"text","text":"lo"}]`), finish("stop")),
		"message after deltas": events(hello, `{"choices":[{"message":{"content":"hello"},"finish_reason":"stop"}]}`),
		"plain JSON":           "\n\n" + `{"code":200,"choices":[{"message":{"content":"hello"},"finish_reason":"stop"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			if got := dial(t, modeltest.Script(t, raw(body)).URL, "x").mustComplete(t).Turn; got.Text != "hello" || llm.WasCut(got) {
				t.Errorf("got %+v", got)
			}
		})
	}
}

func TestToolCallQuirks(t *testing.T) {
	part := func(head, name, arguments string) string {
		return fmt.Sprintf(`{%s"function":{"name":%q,"arguments":%q}}`, head, name, arguments)
	}
	const i0, i1, a, b = `"index":0,`, `"index":1,`, `"id":"a",`, `"id":"b",`
	for name, c := range map[string]struct {
		parts []string
		want  string
	}{
		"interleaved":          {[]string{part(i0+a, "f", `{"x"`), part(i1+b, "g", `{`), part(i0, "", `:1}`), part(i1, "", `}`)}, `[{a f {"x":1}} {b g {}}]`},
		"all at index 0":       {[]string{part(i0+a, "f", `{`), part(i0, "", `}`), part(i0+b, "f", `{`), part(i0, "", `}`)}, `[{a f {}} {b f {}}]`},
		"no index":             {[]string{part(a, "f", `{`), part("", "", `}`), part(b, "g", `{}`)}, `[{a f {}} {b g {}}]`},
		"no ids":               {[]string{part(i0, "f", `{}`), part(i1, "f", `{}`)}, `[{call_t1_0 f {}} {call_t1_1 f {}}]`},
		"no ids, index 0":      {[]string{part(i0, "f", `{}`), part(i0, "f", ``), part(i0, "", `{"x":1}`)}, `[{call_t1_0 f {}} {call_t1_1 f {"x":1}}]`},
		"one id for two":       {[]string{part(i0+a, "f", `{}`), part(i1+a, "g", `{}`)}, `[{a f {}} {call_t1_1 g {}}]`},
		"id and name repeated": {[]string{part(i0+a, "f", `{`), part(i0+a, "f", `}`), part(i0+a, "f", ``)}, `[{a f {}}]`},
		"name repeated":        {[]string{part(i0+a, "f", `{`), part(i0, "f", `}`), part(i0, "f", ``)}, `[{a f {}}]`},
		"new id for each part": {[]string{part(i0+a, "f", `{`), part(i0+b, "", `}`)}, `[{a f {}}]`},
		"object arguments":     {[]string{`{"id":"a","function":{"name":"f","arguments":{"z":1,"a":2}}}`}, `[{a f {"z":1,"a":2}}]`},
		"null arguments":       {[]string{`{"id":"a","function":{"name":"f","arguments":null}}`}, `[{a f }]`},
	} {
		t.Run(name, func(t *testing.T) {
			var chunks []string
			for _, part := range c.parts {
				chunks = append(chunks, delta(`"tool_calls":[`+part+`]`))
			}
			// The reason is "stop" although there are calls.
			server := modeltest.Script(t, raw(events(append(chunks, finish("stop"))...)))
			if got := fmt.Sprint(dial(t, server.URL, "x").mustComplete(t).Turn.ToolCalls); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestUsageQuirks(t *testing.T) {
	const counts = `"usage":{"prompt_tokens":10,"completion_tokens":3,"prompt_tokens_details":{"cached_tokens":4}}`
	stop := finish("stop")
	for name, body := range map[string]string{
		"with the finish": events(`{"choices":[{"finish_reason":"stop"}],` + counts + `}`),
		"in the choice":   events(`{"choices":[{"finish_reason":"stop",` + counts + `}]}`),
		"with no choices": events(stop, `{"choices":[],`+counts+`}`, "[DONE]"),
		"running totals":  events(`{"usage":{"prompt_tokens":10,"completion_tokens":1}}`, `{`+counts+`}`, stop, `{"usage":{}}`),
		"cache hits":      events(stop, `{"usage":{"prompt_tokens":10,"completion_tokens":3,"prompt_cache_hit_tokens":4,"prompt_tokens_details":null}}`),
	} {
		got := dial(t, modeltest.Script(t, raw(body)).URL, "x").mustComplete(t).Usage
		if want := (facade.Usage{InputTokens: 10, CachedTokens: 4, OutputTokens: 3, Unpriced: true}); got != want {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestReplySizeIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("it sends replies above the size limit")
	}
	megabyte := strings.Repeat("x", 1<<20)
	for name, body := range map[string]string{
		"many events": strings.Repeat(events(delta(`"content":"`+megabyte+`"`)), 17),
		"one line":    "data: " + strings.Repeat(megabyte, 17),
		"plain JSON":  "{" + strings.Repeat(megabyte, 17),
	} {
		_, err := dial(t, modeltest.Script(t, raw(body)).URL, "x").complete(t.Context())
		if stop := stopOf(t, err); !strings.Contains(stop.Message, "16 MiB") {
			t.Errorf("%s: %s", name, stop.Message)
		}
	}
}
