package agent_test

import (
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func TestAcceptedResults(t *testing.T) {
	large := `{"ok":true,"why":"` + strings.Repeat("x", 100_000) + `"}`
	for _, c := range []struct{ schema, result, want string }{
		{verdict, `{ "why": "<b>", "ok": true }`, `{"why":"<b>","ok":true}`},
		{verdict, `"{\"why\": \"w\", \"ok\": false}"`, `{"why":"w","ok":false}`},
		{verdict, large, large},
		{`{"type":"number"}`, `"42"`, `42`},
		{`{"anyOf":[{"type":"string"},{"type":"number"}]}`, `"42"`, `"42"`},
		{verdict, `{"why":1.10,"ok":"False"}`, `{"why":"1.10","ok":false}`},
		{`{"type":"null"}`, `null`, `null`},
	} {
		got := newRig(t).ask(typed(c.schema), rawCall("submit_result", `{"result":`+c.result+`}`))
		if string(got.Value) != c.want || !strings.HasPrefix(got.requests[0].Prompt(), "Do it.\n") {
			t.Errorf("%.80s: %.80s, %v, %v", c.result, got.Value, got.Failure, got.err)
		}
	}
}

func TestRejections(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"result":"{\"ok\":1,\"why\":\"\"}"}`:            "$.ok: expected boolean, got number 1",
		`{"result":"\"{\\\"ok\\\":true}\""}`:              "$.why: expected string, got nothing",
		`{"result":"{ok}"}`:                               "$: expected object, got string",
		`{"result":{"ok":"yes","why":""}}`:                "$.ok: expected boolean, got string",
		`{"result":null}`:                                 "$: expected object, got null",
		`{"answer":{"ok":true,"why":""}}`:                 "got no result argument",
		`{"result":{"ok":tru`:                             `expected arguments of the form {"result": ...}`,
		`{"result":"` + strings.Repeat("x", 1<<20) + `"}`: "expected at most 1048576 bytes",
	} {
		got := newRig(t).ask(typed(verdict), rawCall("submit_result", arguments), modeltest.Submit(object{"ok": true, "why": ""}))
		if turn := got.turns[2]; got.Value == nil || turn.Mark != facade.MarkRejected || !strings.Contains(turn.Text, want) {
			t.Errorf("%.80s: %+v, %v", arguments, turn, got.err)
		}
	}
}

func TestAResultMayComeWithoutItsWrapper(t *testing.T) {
	if got := newRig(t).ask(typed(verdict), rawCall("submit_result", `{"ok":true,"why":"w"}`)); string(got.Value) != `{"ok":true,"why":"w"}` {
		t.Errorf("got %s, %v", got.Value, got.Failure)
	}
}

func TestAnExactResultIsNotMended(t *testing.T) {
	ask := typed(verdict)
	ask.Exact = true
	got := newRig(t).ask(ask, rawCall("submit_result", `{"result":{"ok":"true","why":"w"}}`), rawCall("submit_result", `{"ok":true,"why":"w"}`),
		modeltest.Submit(`{"ok":"true","why":"w"}`), modeltest.Submit(`{"ok":false,"why":"w"}`))
	if string(got.Value) != `{"ok":false,"why":"w"}` {
		t.Errorf("got %s, %v", got.Value, got.Failure)
	}
}

func TestDefinitionsAreHoisted(t *testing.T) {
	const defs = `"$defs":{"L":{"type":"object","properties":{"z":{"type":"number"},"next":{"$ref":"#/$defs/L"}}}}`
	got := newRig(t).ask(typed(`{"$ref":"#/$defs/L",`+defs+`}`), modeltest.Submit(object{"next": object{"z": 1}}))
	tools := got.requests[0].Tools
	want := `{` + defs + `,"additionalProperties":false,"properties":{"result":{"$ref":"#/$defs/L"}},"required":["result"],"type":"object"}`
	if parameters := string(tools[len(tools)-1].Parameters); parameters != want || got.Value == nil {
		t.Errorf("the tool takes %s; outcome %+v", parameters, got.Outcome)
	}
}

func TestUncheckableTypeFailsBeforeAnyRequest(t *testing.T) {
	got := newRig(t).ask(typed(`{"type":"string","pattern":"("}`))
	if got.Failure == nil || !strings.Contains(got.Failure.Message, "pattern /(/") {
		t.Errorf("%+v", got)
	}
}
