package agent_test

import (
	"bytes"
	"context"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func mixed(ask facade.Ask, history ...facade.Turn) facade.Ask {
	ask.MixedResults, ask.History = true, history
	return ask
}

func TestAsksOfSeveralTypesKeepTheirStart(t *testing.T) {
	const numbers = `{"type":"array","items":{"type":"number"}}`
	r := newRig(t)
	first := r.ask(mixed(typed(verdict)), modeltest.Submit(object{"ok": 3}), modeltest.Submit(`{"ok":true,"why":"w"}`))
	second := r.ask(mixed(plain(), first.turns...), finished())
	// The role keeps its tool even if the script no longer says so.
	last := typed(numbers)
	last.History = append(first.turns, second.turns...)
	third := r.ask(last, modeltest.Submit([]any{1, "2"}))
	if got := string(first.Value) + string(second.Value) + string(third.Value); got != `{"ok":true,"why":"w"}"Done."[1,2]` {
		t.Errorf("got %s", got)
	}
	requests := append(append(first.requests, second.requests...), third.requests...)
	for i, request := range requests[1:] {
		if before := bytes.TrimRight(requests[i].Body, "]}\n"); !bytes.HasPrefix(request.Body, before) {
			t.Errorf("request %d does not start with the one before:\n%s\n%s", i+1, before, request.Body)
		}
	}
	if !strings.HasSuffix(requests[0].Prompt(), verdict) || requests[2].Prompt() != "Do it." || !strings.HasSuffix(requests[3].Prompt(), numbers) {
		t.Errorf("the prompts are %q, %q and %q", requests[0].Prompt(), requests[2].Prompt(), requests[3].Prompt())
	}
}

func TestAResultSubmittedInAnAskForText(t *testing.T) {
	beside := modeltest.Submit("see above")
	beside.Text = "The whole answer, at length."
	for name, refused := range map[string]reply{"an object": modeltest.Submit(object{"ok": true}), "blank": modeltest.Submit(" "), "an aside": beside} {
		got := newRig(t).ask(mixed(plain()), refused, finished())
		if string(got.Value) != `"Done."` || !strings.Contains(got.requests[1].Last().Content, "give your answer as text") {
			t.Errorf("%s: got %s after %q", name, got.Value, got.requests[1].Last().Content)
		}
	}
	if got := newRig(t).ask(mixed(plain()), modeltest.Submit("The answer.")); string(got.Value) != `"The answer."` {
		t.Errorf("got %s, %v", got.Value, got.Failure)
	}
}

func TestAnAskThatBeganWithItsSchemaInTheToolKeepsIt(t *testing.T) {
	r := newRig(t)
	ask := mixed(typed(verdict))
	ask.Turns = r.ask(typed(verdict), modeltest.Submit(object{"ok": true, "why": ""})).turns[:1]
	got := r.ask(ask, modeltest.Submit(object{"ok": false, "why": ""}))
	tools := got.requests[0].Tools
	if string(got.Value) != `{"ok":false,"why":""}` || !bytes.Contains(tools[len(tools)-1].Parameters, []byte(`"why"`)) {
		t.Errorf("got %s with %s", got.Value, tools[len(tools)-1].Parameters)
	}
}

func TestTheSchemaOutlastsASummary(t *testing.T) {
	r, steps, isSummarised := newRig(t), 0, false
	r.settings = smallWindow
	server := modeltest.Start(t, func(_ context.Context, request modeltest.Request) reply {
		switch steps++; {
		case len(request.Tools) == 0:
			isSummarised = true
			return reply{Text: "A summary."}
		case !isSummarised:
			return writeBig(30_000)(steps)
		case !strings.HasSuffix(request.Prompt(), verdict):
			t.Errorf("the schema is lost: %.300q", request.Prompt())
		}
		return modeltest.Submit(object{"ok": true, "why": ""})
	})
	if got := r.askAt(t.Context(), server, mixed(typed(verdict))); got.Value == nil {
		t.Errorf("got %v, %v", got.Failure, got.err)
	}
}
