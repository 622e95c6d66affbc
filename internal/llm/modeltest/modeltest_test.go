package modeltest_test

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestRefusesMalformedHistories(t *testing.T) {
	const (
		user   = `{"role":"user","content":"hi"}`
		call   = `{"role":"assistant","tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]}`
		answer = `{"role":"tool","tool_call_id":"a","content":"ok"}`
	)
	server := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "ok"} })
	for _, c := range []struct {
		want     int
		messages []string
	}{
		{200, []string{user, call, answer, user}},
		{400, []string{user, call}},
		{400, []string{user, call, user, answer}},
		{400, []string{user, answer}},
		{400, []string{call, answer}},
		{400, []string{user, strings.Replace(call, "{}", "{", 1), answer}},
	} {
		body := `{"messages":[` + strings.Join(c.messages, ",") + `]}`
		response, err := http.Post(server.URL+"/chat/completions", "application/json", strings.NewReader(body))
		if err != nil {
			t.Fatal(err)
		}
		_ = response.Body.Close()
		if response.StatusCode != c.want {
			t.Errorf("status %d for %s", response.StatusCode, body)
		}
	}
}

func TestRefusesMalformedMessages(t *testing.T) {
	server := modeltest.Start(t, func(context.Context, modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Reasoning: "hm", Text: "ok"}
	})
	post := func(body string) (int, string) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/messages", strings.NewReader(body))
		request.Header.Set("Anthropic-Version", "2023-06-01")
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = response.Body.Close() }()
		text, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(text)
	}
	const (
		start = `{"model":"claude-opus-5-5","max_tokens":9,"tools":[{"name":"f"}],"system":[{"type":"text","text":"Be brief."}],` +
			`"messages":[{"role":"user","content":[{"type":"text","text":"hi"}]}`
		result = `{"type":"tool_result","tool_use_id":"id1","content":[{"type":"text","text":"ok"}]}`
		call   = `{"role":"assistant","content":[{"type":"tool_use","id":"id1","name":"f","input":{}}]}`
	)
	_, reply := post(start + "]}")
	signature := regexp.MustCompile(`"signature":"\w+"`).FindString(reply)
	good := start + "," + strings.Replace(call, "[", `[{"type":"thinking","thinking":"hm",`+signature+"},", 1) + `,{"role":"user","content":[` + result + `]}]}`
	if status, text := post(good); status != http.StatusOK {
		t.Fatal(text)
	}
	for _, edit := range [][2]string{
		{`"hm"`, `"hmm"`}, {signature, `"signature":""`}, {"Be brief.", "Be long."}, {`"hi"`, `"ho"`}, {`[{"name":"f"}]`, `[]`},
		{"id1", "id.1"}, {`"ok"`, `" "`}, {`"input":{}`, `"input":"{}"`}, {`"max_tokens":9,`, ""},
		{result, `{"type":"text","text":"a"}`}, {result, `{"type":"text","text":"a"},` + result},
		{result, result + "]}," + call + `,{"role":"user","content":[` + result},
		{result, result + `]},{"role":"assistant","content":[{"type":"text","text":"a"}`},
		{result, result + strings.Repeat(`,{"type":"text","text":"a","cache_control":{}}`, 5)},
	} {
		if status, _ := post(strings.ReplaceAll(good, edit[0], edit[1])); status != http.StatusBadRequest {
			t.Errorf("status %d with %s for %s", status, edit[1], edit[0])
		}
	}
}
