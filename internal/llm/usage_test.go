package llm_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestEveryWayToReportUsage(t *testing.T) {
	const counts = `"prompt_tokens":100,"completion_tokens":10`
	const prices = "prices.m = { input = 1e6, cached_input = 0, cache_write = 0, output = 0 }"
	for fields, want := range map[string]string{
		`"usage":{` + counts + `,"total_tokens":110,"completion_tokens_details":{"reasoning_tokens":8}}`:  "100 0 0 10 $100",
		`"usage":{` + counts + `,"total_tokens":910}`:                                                     "100 0 0 810 $100",
		`"usage":{` + counts + `,"completion_tokens_details":{"reasoning_tokens":80}}`:                    "100 0 0 90 $100",
		`"usage":{` + counts + `,"total_tokens":190,"completion_tokens_details":{"reasoning_tokens":80}}`: "100 0 0 90 $100",
		`"usage":{` + counts + `,"prompt_cache_hit_tokens":60,"prompt_cache_miss_tokens":40}`:             "100 60 0 10 $40",
		`"usage":{` + counts + `,"cached_tokens":60,"prompt_tokens_details":null}`:                        "100 60 0 10 $40",
		`"usage":{` + counts + `,"cache_read_input_tokens":60,"cache_creation_input_tokens":30}`:          "100 60 30 10 $10",
		`"usage":{` + counts + `,"cache_read_input_tokens":600}`:                                          "700 600 0 10 $100",
		`"usage":{"input_tokens":100.0,"output_tokens":"10"}`:                                             "100 0 0 10 $100",
		`"x_groq":{"usage":{` + counts + `}}`:                                                             "100 0 0 10 $100",
		`"timings":{"cache_n":60,"prompt_n":40,"predicted_n":10}`:                                         "100 60 0 10 $40",
		`"usageMetadata":{"promptTokenCount":100,"candidatesTokenCount":10,"thoughtsTokenCount":5}`:       "100 0 0 15 $100",
		`"usage":{` + counts + `,"cost":0.5}`:                                                             "100 0 0 10 $0.5",
		`"usage":{` + counts + `,"cost":0}`:                                                               "100 0 0 10 $100",
		`"usage":{` + counts + `,"cost":-1}`:                                                              "100 0 0 10 $100",
		`"usage":{` + counts + `,"cost":0,"is_byok":false}`:                                               "100 0 0 10 $0",
		`"usage":{` + counts + `,"cost":1,"is_byok":true,"cost_details":{"upstream_inference_cost":20}}`:  "100 0 0 10 $21",
		`"usage":{` + counts + `,"cost":1,"is_byok":true}`:                                                "100 0 0 10 $100",
		`"usage":{` + counts + `,"cost":{"total_cost":2}}`:                                                "100 0 0 10 $2",
		`"usage":{` + counts + `,"cost_in_usd_ticks":30000000000}`:                                        "100 0 0 10 $3",
		`"usage":{"prompt_tokens":100}`:                                                                   "100 0 0 200 $100 estimated",
		`"usage":{"prompt_tokens":1,"completion_tokens":1}`:                                               "12 0 0 200 $12 estimated",
		`"usage":"none"`: "12 0 0 200 $12 estimated",
	} {
		body := events(delta(`"content":"`+strings.Repeat("x", 700)+`"`), `{"choices":[{"finish_reason":"stop"}],`+fields+`}`)
		u := chat.dial(t, modeltest.Script(t, raw(body)), "m", prices).mustComplete(t).Usage
		got := fmt.Sprint(u.InputTokens, u.CachedTokens, u.CacheWriteTokens, u.OutputTokens, " $", u.CostUSD)
		if u.Estimated {
			got += " estimated"
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", fields, got, want)
		}
	}
}

func TestAStreamThatBreaksIsEstimated(t *testing.T) {
	words := strings.Repeat("x", 7000)
	for p, body := range map[protocol]string{
		chat:      events(delta(`"content":"` + words + `"`)),
		responses: events(`{"type":"response.output_text.delta","delta":"` + words + `"}`),
		messages:  events(`{"type":"message_start","message":{"usage":{"input_tokens":5,"output_tokens":1}}}`, blockStart(0, `"type":"text","text":"`+words+`"`)),
	} {
		s := p.dial(t, modeltest.Script(t, raw(body), modeltest.Reply{Text: "ok"}), "glm-5.3")
		if reply := s.mustComplete(t); reply.Usage.Estimated || !s.wasted.Estimated || s.wasted.OutputTokens != 2000 || s.wasted.InputTokens == 0 || s.wasted.CostUSD == 0 {
			t.Errorf("%s: %+v was lost, and then came %+v", p, s.wasted, reply.Usage)
		}
	}
}

func TestALongRequestHasThePriceOfItsTier(t *testing.T) {
	cost := func(input int) float64 {
		server := modeltest.Script(t, modeltest.Reply{Text: "ok", Usage: modeltest.Usage{Input: input}})
		return dial(t, server.URL, "us.anthropic.claude-haiku-5-5-v1:0").mustComplete(t).Usage.CostUSD / float64(input)
	}
	if factor := cost(100_001) / cost(100_000); factor < 4.99 || factor > 5.01 {
		t.Errorf("above 100,000 tokens it costs %v times as much", factor)
	}
}
