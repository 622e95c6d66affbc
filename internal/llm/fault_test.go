package llm_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// fate serves a reply and then a good one, and names what the client makes of the first.
func (p protocol) fate(t *testing.T, model string, reply modeltest.Reply) string {
	t.Helper()
	s := p.dial(t, modeltest.Script(t, reply, modeltest.Reply{Text: "good"}), model)
	got, err := s.complete(t.Context())
	if failure, ok := errors.AsType[*facade.Failure](err); ok {
		return string(failure.Code)
	}
	if err != nil {
		return stopOf(t, err).Provider.Kind
	}
	if got.Turn.Text == "good" && len(s.notices) == 1 {
		return "retry"
	}
	return fmt.Sprintf("accepted %+v", got.Turn)
}

func TestZAICodes(t *testing.T) {
	for want, codes := range map[string]string{
		"auth":              "1000 1001 1002 1003 1004 1005 1220 1315",
		"quota":             "1113 1304 1308 1309 1310 1313 1314 1316 1317 1318 1319 1320 1321",
		"model_unavailable": "1211 1212 1221 1222 1311",
		"invalid_request":   "1210 1213 1214 1215",
		"ContextLimit":      "1261",
		"DriverError":       "1301",
		"retry":             "1302 1303 1305 1312 1200 1230 1234",
	} {
		for code := range strings.FieldsSeq(codes) {
			if got := chat.fate(t, "glm-5.3", modeltest.Error(429, code, "错误")); got != want {
				t.Errorf("%s: got %s, want %s", code, got, want)
			}
			if got := messages.fate(t, "glm-5.3", enveloped(429, "api_error", "["+code+"][错误][2026120112]")); got != want {
				t.Errorf("%s at the Anthropic endpoint: got %s, want %s", code, got, want)
			}
		}
	}
	if got := chat.fate(t, "qwen3", modeltest.Error(429, "1113", "busy")); got != "retry" {
		t.Errorf("Z.ai's code from another model: %s", got)
	}
}

func TestFaultsInsideStatus200(t *testing.T) {
	partial := events(delta(`"content":"half"`))
	for body, want := range map[string]string{
		`{"error":{"code":"1113","message":"no balance"}}`:                   "quota",
		`{"error":{"code":1113,"message":"no balance"}}`:                     "quota",
		`{"code":1001,"msg":"no header","success":false}`:                    "auth",
		partial + "event: error\ndata: {\"code\":\"1308\"}\n\n":              "quota",
		partial + "event: error\ndata: upstream went away\n\n":               "retry",
		partial + `{"error":{"code":"1301"}}`:                                "DriverError",
		partial + events(`{"error":{"code":502},"choices":[{}]}`):            "retry",
		partial + events(`{"choices":[{"error":{"code":402}}]}`):             "quota",
		partial + events(finish("error")):                                    "retry",
		partial + events(finish("network_error"), "[DONE]"):                  "retry",
		partial + events(finish("sensitive")):                                "DriverError",
		partial + events(finish("content_filter")):                           "DriverError",
		partial + events(finish("model_context_window_exceeded")):            "ContextLimit",
		partial + events(`{"choices":[{"delta":{"content":"lost`) + says(""): "retry",
		partial:                  "retry",
		partial + `data: {"choi`: "retry",
		events("[DONE]"):         "retry",
		`{"choices":[{"mess`:     "retry",
		``:                       "retry",
	} {
		if got := chat.fate(t, "glm-5.3", raw(body)); got != want {
			t.Errorf("%q: got %s, want %s", body, got, want)
		}
	}
}

func TestOtherServersErrors(t *testing.T) {
	for _, c := range []struct {
		reply modeltest.Reply
		want  string
	}{
		{modeltest.Error(401, "", "who?"), "auth"},
		{modeltest.Error(403, "", "no"), "auth"},
		{modeltest.Error(402, "", "pay"), "quota"},
		{modeltest.Error(429, "insufficient_quota", "pay"), "quota"},
		{modeltest.Error(429, "", "too many tokens a minute; reduce the length of the messages"), "retry"},
		{modeltest.Error(400, "model_not_found", "no"), "model_unavailable"},
		{modeltest.Reply{Status: 404, Body: `{"error":"model 'x' not found"}`}, "model_unavailable"},
		{modeltest.Reply{Status: 404, Body: "404 page not found"}, "not_configured"},
		{modeltest.Error(400, "", "unknown field"), "invalid_request"},
		{modeltest.Error(400, "context_length_exceeded", "no"), "ContextLimit"},
		{modeltest.Error(400, "", "This model's maximum context length is 8192 tokens"), "ContextLimit"},
		{modeltest.Error(500, "", "the request exceeds the available context size"), "ContextLimit"},
		{modeltest.Error(400, "", "Your input exceeds the context window of this model"), "ContextLimit"},
		{modeltest.Error(400, "", "Prompt too long"), "ContextLimit"},
		{modeltest.Error(400, "", "prompt exceeds max length"), "ContextLimit"},
		{modeltest.Error(400, "", "Please reduce the length of the messages"), "ContextLimit"},
		{modeltest.Error(400, "", "the number of tokens is greater than the context length"), "ContextLimit"},
		{modeltest.Error(400, "", "This model's maximum prompt length is 8"), "ContextLimit"},
		{modeltest.Error(400, "request_too_large", "no"), "ContextLimit"},
		{modeltest.Reply{Status: 413}, "ContextLimit"},
		{modeltest.Reply{Status: 408}, "retry"},
		{modeltest.Reply{Status: 502, Body: "<html>Bad Gateway</html>"}, "retry"},
	} {
		if got := chat.fate(t, "x", c.reply); got != c.want {
			t.Errorf("%d %s: got %s, want %s", c.reply.Status, c.reply.Body, got, c.want)
		}
	}
}

func TestWrongPlanOrRegionNamesTheSetting(t *testing.T) {
	for _, c := range []struct{ table, code, want string }{
		{"", "1113", `set plan = "coding" under [providers.zai]`},
		{"plan = 'coding'", "1113", `remove plan = "coding"`},
		{"plan = 'coding'", "1315", `remove plan = "coding"`},
		{"protocol = 'anthropic'", "1113", "may suspend an account"},
		{"", "1000", `set region = "china"`},
		{"region = 'china'", "1000", `set region = "global"`},
	} {
		s := settings(t, "[providers.zai]\n"+c.table, zaiKey)
		_, err := open(t, llm.Options{Settings: s, Transport: transport(func(*http.Request) (*http.Response, error) {
			return respond(429, modeltest.Error(429, c.code, "no").Body), nil
		})}, "").complete(t.Context())
		if message := stopOf(t, err).Message; !strings.Contains(message, c.want) || !strings.Contains(message, s.File()) {
			t.Errorf("%+v: %s", c, message)
		}
	}
}

func TestKeysStayOutOfMessages(t *testing.T) {
	server := modeltest.Script(t, modeltest.Error(500, "", "echo custom-secret"), modeltest.Error(401, "custom-secret", "bad key custom-secret\x1b[0m"))
	s := dial(t, server.URL, "x")
	_, err := s.complete(t.Context())
	shown := fmt.Sprint(s.notices, err, stopOf(t, err).Provider)

	s = open(t, llm.Options{
		Settings: settings(t, "", "GLMFLOW_BASE_URL=http://user-secret@host.test/v1?key=query-secret"), FirstDelay: time.Microsecond,
		Transport: transport(func(*http.Request) (*http.Response, error) { return nil, errors.New("refused") }),
	}, "x")
	_, err = s.complete(t.Context())
	shown += fmt.Sprint(s.notices, err, stopOf(t, err).Provider)
	if strings.Contains(shown, "secret") || strings.Contains(shown, "\x1b") {
		t.Error(shown)
	}
}
