package llm_test

import (
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestWordingsOfAnOverflow(t *testing.T) {
	for want, messages := range map[string][]string{
		"ContextLimit": {
			"request (31000 tokens) exceeds the available context size (30000 tokens), try increasing it",
			"Range of input length should be [1, 30000]",
			"Your request exceeded model token limit: 30000",
			"The input (31000 tokens) is longer than the model's context length (30000 tokens).",
			"The input token count (1196265) exceeds the maximum number of tokens allowed (1048575).",
			"Input is too long for requested model.",
			"Prompt contains 40000 tokens, too large for model with 32768 maximum context length",
			"invalid params, context window exceeds limit",
			"prompt token count of 140000 exceeds the limit of 128000",
			"Input length 300000 exceeds the maximum allowed input length of 262112 tokens.",
			"litellm.ContextWindowExceededError: Context Window exceeded for given call",
			"Prompt has 9000 tokens, but the configured context size is 8192 tokens",
			"`inputs` tokens + `max_new_tokens` must be <= 4096",
			"The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
			"input length and `max_tokens` exceed context limit: 190000 + 20000 > 200000",
			"too many tokens: size limit exceeded by 11326 tokens",
			"输入内容超过模型最大长度",
		},
		"invalid_request": {
			"Invalid 'input[3].call_id': string too long. Expected a string with maximum length 64.",
			"The input image exceeds the maximum of 5 MB",
			"temperature exceeds the limit of 2",
		},
		"retry": {"Rate limit reached: too many tokens in this minute", "ThrottlingException: Too many tokens, please wait before trying again."},
	} {
		for _, message := range messages {
			if got := chat.fate(t, "m", modeltest.Error(400, "", message)); got != want {
				t.Errorf("%s: got %s", message, got)
			}
		}
	}
}

func TestVendorsOwnErrors(t *testing.T) {
	gemini := func(status int, message, details string) modeltest.Reply {
		return modeltest.Reply{Status: status, Body: `[{"error":{"message":"` + message + `","details":[` + details + `]}}]`}
	}
	upstream := func(raw string) modeltest.Reply {
		return modeltest.Reply{Status: 400, Body: `{"error":{"message":"Provider returned error","code":400,"metadata":{"provider_name":"Maker","raw":` + raw + `}}}`}
	}
	for _, c := range []struct {
		reply modeltest.Reply
		want  string
	}{
		{gemini(400, "API key not valid. Please pass a valid API key.", ""), "auth"},
		{gemini(429, "You exceeded your current quota.", `{"violations":[{"quotaId":"GenerateRequestsPerMinutePerProjectPerModel"}]}`), "retry"},
		{gemini(429, "You exceeded your current quota.", `{"violations":[{"quotaId":"GenerateRequestsPerDayPerProjectPerModel"}]}`), "quota"},
		{modeltest.Reply{Status: 429, Body: `{"error":{"type":"exceeded_current_quota_error","message":"suspended"}}`}, "quota"},
		{modeltest.Error(403, "", "Your team has used all available credits or reached its monthly spending limit."), "quota"},
		{modeltest.Error(400, "Arrearage", "Access denied"), "quota"},
		{modeltest.Error(403, "403", "Key limit exceeded"), "quota"},
		{modeltest.Error(429, "rate_limit_exceeded", "Request too large for m on tokens per min (TPM): Limit 30000, Requested 45000."), "ContextLimit"},
		{upstream(`"{\"error\":{\"message\":\"prompt is too long\"}}"`), "ContextLimit"},
	} {
		if got := chat.fate(t, "m", c.reply); got != c.want {
			t.Errorf("%s: got %s", c.reply.Body, got)
		}
	}
	for _, raw := range []string{`"{\"error\":{\"message\":\"the cause\"}}"`, `{"error":{"message":"the cause"}}`, `"the cause"`} {
		_, err := chat.dial(t, modeltest.Script(t, upstream(raw)), "m").complete(t.Context())
		if message := stopOf(t, err).Message; !strings.Contains(message, "Provider returned error: Maker: the cause") {
			t.Errorf("%s: %s", raw, message)
		}
	}
}
