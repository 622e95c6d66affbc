package llm_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestEncryptedReasoningGoesBackOnlyWhereItHolds(t *testing.T) {
	thinking := modeltest.Reply{Reasoning: "hm", Text: "key", ToolCalls: []modeltest.ToolCall{{ID: "a", Name: "f", Arguments: "{}"}}}
	server := modeltest.Script(t, thinking, modeltest.Reply{}, modeltest.Reply{}, modeltest.Reply{}, modeltest.Reply{}, modeltest.Reply{}, modeltest.Reply{})
	turn := journaled(t, responses.dial(t, server, "gpt-6-sol").mustComplete(t).Turn)
	redacted, forged := turn, turn
	redacted.Text = "[redacted]"
	forged.Provider = []byte(strings.Replace(string(turn.Provider), `"encrypted_content":"`, `"encrypted_content":"0`, 1))
	for _, c := range []struct {
		p       protocol
		model   string
		turn    facade.Turn
		want    string
		notices int
	}{
		{responses, "gpt-6-sol", turn, "hm", 0}, {responses, "gpt-6-luna", turn, "", 0}, {messages, "gpt-6-sol", turn, "", 0},
		{responses, "gpt-6-sol", redacted, "", 0}, {responses, "gpt-6-sol", forged, "", 1},
	} {
		s := c.p.dial(t, server, c.model)
		s.mustComplete(t, c.turn, result("a", "r"))
		if got := last(server).Messages[1]; got.Reasoning != c.want || got.Content != c.turn.Text || len(got.ToolCalls) != 1 || len(s.notices) != c.notices {
			t.Errorf("%s over %s is sent %+v; %v", c.model, c.p, got, s.notices)
		}
	}
}

func TestShapesOfAResponse(t *testing.T) {
	event := func(kind, fields string) string { return `{"type":"response.` + kind + `",` + fields + `}` }
	const call = `{"type":"function_call","id":"fc","call_id":"c","name":"f","arguments":"{\"a\":1}"}`
	const bare, sealed = `{"type":"reasoning","id":"rs","summary":[]}`, `{"type":"reasoning","id":"rs","summary":[],"encrypted_content":"E"}`
	completed := func(output string) string { return event("completed", `"response":{"output":[`+output+`]}`) }
	for body, want := range map[string]string{
		`{"object":"response","error":null,"output":[` + sealed + `,` + call + `]}`:                                              `[{c f {"a":1}}] sealed`,
		events(completed(sealed + "," + call)):                                                                                   `[{c f {"a":1}}] sealed`,
		events(event("output_item.done", `"item":`+bare), event("output_item.done", `"item":`+call), completed(sealed+","+call)): `[{c f {"a":1}}] sealed`,
		events(event("output_item.done", `"item":`+call), completed("")):                                                         `[{c f {"a":1}}]`,
		events(event("output_item.done", `"item":`+call), completed(strings.ReplaceAll(call, `"c"`, `"other"`))):                 `[{c f {"a":1}}]`,
		events(event("output_text.delta", `"delta":"a"`), event("output_text.delta", `"delta":"b"`), completed("")):              `ab[]`,
		events(event("output_text.delta", `"delta":"a"`), completed(`{"type":"message","id":"m","content":[{"text":"ab"}]}`)):    `ab[]`,
		events(completed(`{"type":"web_search_call"},{"type":"message","content":[{"type":"refusal","refusal":"no"}]}`)):         `no[]`,
		events(event("output_item.added", `"item":{"type":"function_call","call_id":"c","name":"f"}`),
			event("function_call_arguments.delta", `"item_id":"c","delta":"{}"`), completed("")): `[{c f {}}]`,
	} {
		turn := responses.dial(t, modeltest.Script(t, raw(body)), "m").mustComplete(t).Turn
		got := fmt.Sprint(turn.Text, turn.ToolCalls)
		if strings.Contains(string(turn.Provider), `"encrypted_content":"E"`) {
			got += " sealed"
		}
		if got != want {
			t.Errorf("%s: got %s", body, got)
		}
	}
	for body, want := range map[string]string{
		events(event("output_item.done", `"item":`+call)):                                                "retry",
		events(event("output_item.done", `"item":`+call), "[DONE]"):                                      "retry",
		events(event("failed", `"response":{"error":{"code":"server_error","message":"x"}}`)):            "retry",
		events(event("failed", `"response":{"error":{"code":"context_length_exceeded","message":"x"}}`)): "ContextLimit",
		events(`{"type":"error","code":"insufficient_quota","message":"x"}`):                             "quota",
		events(event("incomplete", `"response":{"incomplete_details":{"reason":"content_filter"}}`)):     "DriverError",
	} {
		if got := responses.fate(t, "m", raw(body)); got != want {
			t.Errorf("%s: got %s", body, got)
		}
	}
}

func TestCommentaryIsNoAnswerAndGoesBack(t *testing.T) {
	const output = `{"output":[{"type":"message","id":"a","phase":"commentary","content":[{"text":"I will look."}]},{"type":"message","phase":"final_answer","content":[{"text":"42"}]}]}`
	server := modeltest.Script(t, raw(output), modeltest.Reply{})
	s := responses.dial(t, server, "m")
	turn := s.mustComplete(t).Turn
	if s.mustComplete(t, turn, user("on")); turn.Text != "42" || !strings.Contains(string(last(server).Body), `"phase":"commentary","content":[{"type":"output_text","text":"I will look."`) {
		t.Errorf("%q, and then %s", turn.Text, last(server).Body)
	}
}
