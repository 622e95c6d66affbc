//go:build unix

package agent_test

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/hooks"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/llm/modeltest"
)

func (r *rig) hook(event, command string) {
	r.opts.Hooks = &hooks.Runner{Hooks: []config.Hook{{Event: event, Command: command, Timeout: time.Minute}}, Workspace: r.opts.Workspace, Redact: r.opts.Redact}
}

func TestAGuardIsNeitherBlindedNorMisheard(t *testing.T) {
	for command, want := range map[string]string{
		`if grep -q 'x > f'; then exit 2; fi`:               "a hook refused",
		`echo checking; printf '{\n"decision": "block"\n}'`: "a hook refused",
		`cat; echo '{"decision": "block"}'`:                 "a hook refused",
		`echo 'so: {"decision": "block"}'`:                  "stop",
		`echo '{"decision": "block"}'; echo '{}'`:           "stop",
		`echo checking`: "ran",
		`echo '{"hookSpecificOutput": {"updatedInput": { "command" : "echo x > f" }}}'`: "ran",
	} {
		r := newRig(t)
		r.hook(hooks.PreToolUse, command)
		replies := []reply{rawCall("shell", `{"command":"echo x \u003e f"}`)}
		if want != "stop" {
			replies = append(replies, finished())
		}
		got := r.ask(plain(), replies...)
		text := got.toolTexts()[0]
		if (r.read("f") != "") != (want == "ran") || (got.err != nil) != (want == "stop") || strings.Contains(text, "hook changed") {
			t.Errorf("%s: want %s, got %q, %v", command, want, text, got.err)
		}
	}
}

func TestAnApprovalHoldsForItsCallAcrossAResume(t *testing.T) {
	const asks = `echo '{"hookSpecificOutput": {"permissionDecision": "ask"%s}}'`
	for name, c := range map[string]struct{ hook, answer, want string }{
		"yes":                     {"true", `"yes"`, "x\n"},
		"no":                      {"true", `"no"`, ""},
		"yes, to other arguments": {strings.Replace(asks, "%s", `, "updatedInput": {"command": "echo y >> f"}`, 1), `"yes"`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			r, ask, key := newRig(t), plain(), ""
			r.hook(hooks.PreToolUse, strings.Replace(asks, "%s", "", 1))
			r.opts.Inquire = func(_ context.Context, q facade.Question) (json.RawMessage, error) {
				if key == "" {
					key = q.Key
					return nil, errors.New("stopped")
				} else if q.Key != key {
					return json.RawMessage(`"no"`), nil
				}
				return json.RawMessage(c.answer), nil
			}
			ask.Turns = r.ask(ask, modeltest.Call("shell", object{"command": "echo x >> f"})).turns
			r.hook(hooks.PreToolUse, c.hook)
			turns := r.ask(ask, finished()).turns
			// A kill before the result is recorded.
			ask.Turns = turns[:slices.IndexFunc(turns, func(turn facade.Turn) bool { return turn.Speaker == facade.SpeakerTool })]
			if r.ask(ask, finished()); r.read("f") != c.want {
				t.Errorf("the file holds %q", r.read("f"))
			}
		})
	}
}

func TestAStopHookThatIsOverruledLeavesANotice(t *testing.T) {
	r := newRig(t)
	r.hook(hooks.Stop, "exit 2")
	if got := r.ask(plain(), slices.Repeat([]reply{{Text: "a"}}, 4)...); got.Value == nil || len(got.notices) != 1 || !strings.Contains(got.notices[0], "Stop hook") {
		t.Errorf("got %s, %q", got.Value, got.notices)
	}
}
