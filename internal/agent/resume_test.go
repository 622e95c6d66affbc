package agent_test

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func count(turns []facade.Turn, is func(facade.Turn) bool) int {
	return len(slices.DeleteFunc(slices.Clone(turns), func(turn facade.Turn) bool { return !is(turn) }))
}

func fromModel(turn facade.Turn) bool { return turn.Speaker == facade.SpeakerModel }

// TestEndings takes an ask to each of its endings. It then resumes it from every prefix of its
// turns, and has the role serve another ask after it.
func TestEndings(t *testing.T) {
	if testing.Short() {
		t.Skip("it resumes many conversations after each of their turns")
	}
	good, missing := modeltest.Submit(object{"ok": true, "why": "w"}), modeltest.Submit(object{"ok": true})
	extra := modeltest.Submit(object{"ok": true, "why": "w", "more": 1})
	look, part := modeltest.Call("glob", object{"pattern": "*"}), cut(reply{Text: "a"})
	stray := reply{Text: `<tool_call>{"name": "glob", "arguments": {}}</tool_call>`}
	const value = `{"ok":true,"why":"w"}`
	for name, c := range map[string]struct {
		ask     facade.Ask
		replies []reply
		// want is the value, or a failure's code and then part of its message.
		want, message    string
		rejected, nudged int
	}{
		"text":                {ask: plain(), replies: []reply{together(look, look), part, {Text: "b"}}, want: `"ab"`},
		"text before silence": {ask: plain(), replies: []reply{{Text: "a", ToolCalls: look.ToolCalls}, {}, {Text: "b"}}, want: `"b"`},
		"only silence": {ask: plain(), replies: []reply{{}, {Text: " \n"}, {Text: "(empty)"}, {Reasoning: "hm"}},
			want: "DriverError", message: "no answer in 4 replies in a row; the last had reasoning"},
		"reasoning in the text": {ask: plain(), replies: []reply{{Text: "<think>hm"}, {Text: "<think>hm</think>\nb"}}, want: `"b"`},
		"calls in the text":     {ask: plain(), replies: []reply{stray, {Text: "a", Reasoning: stray.Text}, stray, look, stray, {Text: "b"}}, want: `"b"`},
		"only calls in the text": {ask: typed(verdict), replies: []reply{stray, stray, stray, stray},
			want: "ResultNotSubmitted", message: "check the server's chat template"},
		"a call that the server cannot parse":      {ask: plain(), replies: []reply{modeltest.Error(400, "tool_use_failed", "Failed to call a function."), {Text: "b"}}, want: `"b"`},
		"three repairs":                            {ask: typed(verdict), replies: []reply{missing, missing, missing, good}, want: value, rejected: 3},
		"a nudge":                                  {ask: typed(verdict), replies: []reply{{Text: "done"}, good}, want: value, nudged: 1},
		"a cut submission":                         {ask: typed(verdict), replies: []reply{cut(extra), part, good}, want: value},
		"a result that is written before its look": {ask: typed(verdict), replies: []reply{together(look, extra), together(look, good)}, want: value},
		"calls after submit":                       {ask: typed(verdict), replies: []reply{together(good, look, missing)}, want: value},
		"always a field short": {ask: typed(verdict), replies: []reply{missing, extra, look, missing, together(missing, good, look)},
			want: "ValidationFailed", message: "4 attempts; the last was rejected for:\n$.why: expected string", rejected: 4},
		"never submitted": {ask: typed(verdict), replies: []reply{{Text: "a"}, {Text: "b"}},
			want: "ResultNotSubmitted", message: "without submitting", nudged: 1},
		"rejected, then words": {ask: typed(verdict), replies: []reply{extra, {Text: "a"}, {}, {Text: "b"}},
			want: "ResultNotSubmitted", message: "rejected, and it submitted no other, even after a reminder:\n$.more:", rejected: 1, nudged: 1},
		"too many turns": {ask: plain(), replies: slices.Repeat([]reply{look}, 6), want: "DriverError", message: "6 turns"},
		"always cut":     {ask: plain(), replies: []reply{part, cut(look), part, cut(look)}, want: "DriverError", message: "4 times in a row"},
		"overflow":       {ask: plain(), replies: []reply{modeltest.Error(400, "1261", "long")}, want: "ContextLimit", message: "context window"},
		"filtered":       {ask: plain(), replies: []reply{{Finish: "sensitive", ToolCalls: look.ToolCalls}}, want: "DriverError", message: "content filter"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.opts.MaxTurns = 6
			whole := r.ask(c.ask, c.replies...)
			r.must(whole.err)
			got, message := string(whole.Value), ""
			if whole.Failure != nil {
				got, message = string(whole.Failure.Code), whole.Failure.Message
			}
			rejected := count(whole.turns, func(turn facade.Turn) bool { return turn.Mark == facade.MarkRejected })
			nudged := count(whole.turns, func(turn facade.Turn) bool { return turn.Mark == facade.MarkNudge })
			if got != c.want || !strings.Contains(message, c.message) || rejected != c.rejected || nudged != c.nudged || len(whole.requests) != len(c.replies) {
				t.Fatalf("%s %q after %d requests, %d rejections and %d nudges", got, message, len(whole.requests), rejected, nudged)
			}
			for n := range len(whole.turns) + 1 {
				ask := c.ask
				ask.Turns = whole.turns[:n]
				left := c.replies[count(ask.Turns, fromModel):]
				again := r.ask(ask, left...)
				if !reflect.DeepEqual(again.Outcome, whole.Outcome) || len(again.requests) != len(left) || len(again.turns) != len(whole.turns) {
					t.Errorf("from turn %d: %s %v %v after %d requests", n, again.Value, again.Failure, again.err, len(again.requests))
				}
			}
			next := typed(verdict)
			next.History = whole.turns
			if got := r.ask(next, finished(), missing, good); string(got.Value) != value || len(got.requests[0].Messages) != len(whole.turns)+2 {
				t.Errorf("the role's next ask: %s %v %v", got.Value, got.Failure, got.err)
			}
		})
	}
}

func TestFailuresCarryTheirDetails(t *testing.T) {
	got := newRig(t).ask(typed(verdict), modeltest.Submit(object{"ok": true}), reply{Text: "a"}, reply{Text: "b"}).Failure
	if got == nil || got.FinalText != "b" || len(got.Violations) != 1 || got.Violations[0].Path != "$.why" {
		t.Errorf("%+v", got)
	}
}

func TestOnlyACallThatMayHaveStartedIsUnknown(t *testing.T) {
	write := func(path string) reply { return modeltest.Call("write_file", object{"path": path, "content": "x"}) }
	whole := newRig(t).ask(plain(), together(write("a"), modeltest.Call("glob", object{"pattern": "*"}), write("b")), finished())
	for answered, want := range []struct {
		files   string
		unknown int
	}{{"-x", 1}, {"-x", 0}, {"-", 1}, {"-", 0}} {
		r, ask := newRig(t), plain()
		ask.Turns = whole.turns[:2+answered]
		got := r.ask(ask, finished())
		unknown := count(got.turns, func(turn facade.Turn) bool { return strings.Contains(turn.Text, "unknown") })
		if files := r.read("a") + "-" + r.read("b"); got.err != nil || files != want.files || unknown != want.unknown {
			t.Errorf("with %d results: files %s, %d unknown, error %v", answered, files, unknown, got.err)
		}
	}
}

func TestCancelBeforeACallSaysThatItDidNotRun(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.onRecord = func(p facade.Progress) error {
		if fromModel(p.Turns[0]) {
			cancel()
		}
		return nil
	}
	got := r.askAt(ctx, modeltest.Script(t, modeltest.Call("write_file", object{"path": "a", "content": "x"})), plain())
	if !errors.Is(got.err, context.Canceled) || r.read("a") != "" || !strings.Contains(got.turns[2].Text, "was not run") {
		t.Errorf("%v, %+v", got.err, got.turns)
	}
}

func TestCancelDuringARequestRecordsNoReply(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	server := modeltest.Start(t, func(request context.Context, _ modeltest.Request) reply {
		cancel()
		<-request.Done()
		return finished()
	})
	if got := newRig(t).askAt(ctx, server, plain()); !errors.Is(got.err, context.Canceled) || len(got.turns) != 1 || got.notices != nil {
		t.Errorf("%+v", got)
	}
}

func TestInterruptionsAreNotTheAgentsFailures(t *testing.T) {
	write := modeltest.Call("write_file", object{"path": "a", "content": "x"})
	r, ask := newRig(t), plain()
	// Each attempt is killed right after the model has asked for the call.
	r.onRecord = func(p facade.Progress) error {
		if ask.Turns = append(ask.Turns, p.Turns...); slices.ContainsFunc(p.Turns, fromModel) {
			return context.Canceled
		}
		return nil
	}
	for range 40 {
		if got := r.ask(ask, write); got.Failure != nil {
			t.Fatal(got.Failure)
		}
	}
	r.onRecord = nil
	got := r.ask(ask, write, reply{Text: "done"})
	scolded := count(got.turns, func(turn facade.Turn) bool { return strings.Contains(turn.Text, "has now failed") })
	if string(got.Value) != `"done"` || r.read("a") != "x" || scolded != 0 {
		t.Errorf("%s %v %v, told %d times", got.Value, got.Failure, got.err, scolded)
	}
}
