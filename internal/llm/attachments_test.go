package llm_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

// journaled returns a turn as a resume would read it.
func journaled(t *testing.T, turn facade.Turn) (stored facade.Turn) {
	t.Helper()
	data, err := json.Marshal(turn)
	if err != nil || json.Unmarshal(data, &stored) != nil {
		t.Fatal(err)
	}
	return stored
}

func TestAttachmentsGoBackWholeToTheirModel(t *testing.T) {
	detail := func(fields string) string {
		return `"reasoning_details":[{"type":"reasoning.text","index":0,` + fields + `}]`
	}
	call := func(fields string) string { return `"tool_calls":[{"index":0,` + fields + `}]` }
	plain := call(`"id":"a","function":{"name":"f","arguments":"{}"}`)
	for _, c := range []struct {
		deltas []string
		want   string
	}{
		{[]string{detail(`"text":"Let"`), detail(`"text":" me <look>."`), detail(`"text":null,"signature":"S"`), detail(`"text":"Again."`), plain},
			`"reasoning_details":[{"index":0,"signature":"S","text":"Let me <look>.","type":"reasoning.text"},{"index":0,"text":"Again.","type":"reasoning.text"}]`},
		{[]string{`"reasoning_details":[{"type":"reasoning.summary","summary":"a"}]`, `"reasoning_details":[{"type":"reasoning.summary","summary":"b"},{"data":"x"},{"data":"y"}]`, plain},
			`"reasoning_details":[{"summary":"ab","type":"reasoning.summary"},{"data":"x"},{"data":"y"}]`},
		{[]string{`"thinking_blocks":[{"type":"thinking","thinking":"a","signature":""}]`, `"thinking_blocks":[{"type":"thinking","thinking":"","signature":"S"}]`, plain},
			`"thinking_blocks":[{"signature":"S","thinking":"a","type":"thinking"}]`},
		{[]string{plain, call(`"extra_content":{"google":{"thought_signature":"S"}}`)}, `"arguments":"{}"},"extra_content":{"google":{"thought_signature":"S"}}}`},
		{[]string{call(`"id":"a","function":{"name":"f","arguments":"{}","thought_signature":"S"}`)}, `"arguments":"{}","thought_signature":"S"}`},
		{[]string{`"extra_content":{"n":12345678901234567890}`, plain}, `"extra_content":{"n":12345678901234567890}`},
		{[]string{`"reasoning_opaque":"S"`, `"reasoning_opaque":"S","annotations":[1],"token_id":3`, plain}, `}}],"reasoning_opaque":"S"}`},
		{[]string{`"never_seen":"a"`, `"never_seen":"b"`, plain}, `"never_seen":"ab"`},
	} {
		var chunks []string
		for _, fields := range c.deltas {
			chunks = append(chunks, delta(fields))
		}
		server := modeltest.Script(t, raw(events(append(chunks, finish("tool_calls"))...)), modeltest.Reply{}, modeltest.Reply{})
		turn := journaled(t, dial(t, server.URL, "x").mustComplete(t).Turn)
		for _, model := range []string{"x", "y"} {
			dial(t, server.URL, model).mustComplete(t, turn, result("a", "r"))
			if body := string(last(server).Body); strings.Contains(body, c.want) != (model == "x") {
				t.Errorf("after %s, %s is sent %s", c.deltas, model, body)
			}
		}
	}
}

func TestFragmentsInAnOlderJournalAreJoined(t *testing.T) {
	turn := facade.Turn{Speaker: facade.SpeakerModel, Text: "a", Provider: json.RawMessage(`{"provider":"custom","details":[{"text":"a"},{"text":"b"},{"signature":"S"}]}`)}
	k := newTap(t, "", customURL, "x", nil)
	if k.mustComplete(t, turn, user("on")); !strings.Contains(k.lastBody(), `"reasoning_details":[{"signature":"S","text":"ab"}]`) {
		t.Errorf("the request is %s", k.lastBody())
	}
}

func TestAServerMayRefuseWhatItAttached(t *testing.T) {
	for field, message := range map[string]string{"never_seen": "messages[1] has a property that is not allowed", "reasoning_opaque": "Corrupted thought signature."} {
		k := newTap(t, "", customURL, "x", func(_, body string) *http.Response {
			if strings.Contains(body, field) {
				return refused(400, message)
			} else if !strings.Contains(body, "assistant") {
				return respond(200, events(delta(`"`+field+`":"S"`))+says("a"))
			}
			return nil
		})
		first := k.mustComplete(t).Turn
		second := k.mustComplete(t, first, user("on")).Turn
		if k.mustComplete(t, first, user("on"), second, user("on")); len(k.bodies) != 4 {
			t.Errorf("%s: %d requests; %v", field, len(k.bodies), k.notices)
		}
	}
}

func TestReasoningAmongThePartsIsNotText(t *testing.T) {
	parts := `"content":[{"type":"reasoning","text":"a"},{"type":"thinking","thinking":[{"type":"text","text":"b"}]},{"type":"text","text":"42"}]`
	turn := dial(t, modeltest.Script(t, raw(events(delta(parts), finish("stop")))).URL, "x").mustComplete(t).Turn
	if turn.Text != "42" || turn.Reasoning != "ab" {
		t.Errorf("got %+v", turn)
	}
}
