//go:build unix

package hooks_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/glmflow/glmflow/facade"
	"github.com/glmflow/glmflow/internal/agent/hooks"
	"github.com/glmflow/glmflow/internal/config"
	"github.com/glmflow/glmflow/internal/workspace"
)

// newRunner returns one that has a hook of an event for each shell command.
func newRunner(t *testing.T, event string, commands ...string) *hooks.Runner {
	t.Helper()
	w, err := workspace.Open(t.TempDir(), []string{"PATH=" + os.Getenv("PATH")})
	if err != nil {
		t.Fatal(err)
	}
	redact := strings.NewReplacer("hunter2", "[redacted]").Replace
	r := &hooks.Runner{Workspace: w, Run: "run-1", Node: "ask#1@1", Role: "coder", Redact: redact}
	for _, command := range commands {
		r.Hooks = append(r.Hooks, config.Hook{Event: event, Command: command, Place: "config.toml:3"})
	}
	return r
}

func shellCall() hooks.Input {
	return hooks.Input{Event: hooks.PreToolUse, Tool: "shell", ToolInput: json.RawMessage(`{ "command": "ls" }`)}
}

func fire(t *testing.T, r *hooks.Runner, in hooks.Input) hooks.Verdict {
	t.Helper()
	verdict, err := r.Fire(t.Context(), in)
	if err != nil {
		t.Fatal(err)
	}
	return verdict
}

func written(r *hooks.Runner, name string) string {
	data, _ := os.ReadFile(filepath.Join(r.Workspace.Root(), name))
	return string(data)
}

func TestAHookAnswersByItsExitCodeOrItsLastLines(t *testing.T) {
	for _, c := range []struct {
		command  string
		decision hooks.Decision
		reason   string
	}{
		{`echo just a log`, hooks.Undecided, ""},
		{`echo no >&2; exit 2`, hooks.Deny, "no"},
		{`echo a log; echo '{"decision": "block", "reason": "no"}'`, hooks.Deny, "no"},
		{`echo '{"continue": false, "stopReason": "enough"}'`, hooks.Deny, "enough"},
		{`echo '{"hookSpecificOutput": {"permissionDecision": "ask"}}'`, hooks.Ask, "it gave no reason"},
		{`printf '\357\273\277{"decision": "approve", "reason": "fine"}'`, hooks.Allow, "fine"},
	} {
		got := fire(t, newRunner(t, hooks.PreToolUse, c.command), shellCall())
		if got.Decision != c.decision || got.Reason != c.reason || got.Faults != nil {
			t.Errorf("%s: got %+v", c.command, got)
		}
	}
}

func TestAGuardThatGivesNoAnswerStopsTheRun(t *testing.T) {
	for command, want := range map[string]string{
		`echo hunter2 >&2; exit 1`:              "config.toml:3 exited with 1: [redacted]",
		`echo '{"decision": "maybe"}'`:          "none of allow, ask, deny and block",
		`echo '{"decision": "block"}'; echo ok`: "on the last lines",
	} {
		_, err := newRunner(t, hooks.PreToolUse, command).Guard(t.Context(), shellCall())
		if stop, ok := errors.AsType[*facade.Stop](err); !ok || !strings.Contains(stop.Message, want) {
			t.Errorf("%s: got %v, want %q", command, err, want)
		}
	}
}

func TestAHookIsToldWhereItRuns(t *testing.T) {
	r := newRunner(t, hooks.PreToolUse, "cat > input")
	fire(t, r, shellCall())
	want := `{"hook_event_name":"PreToolUse","tool_name":"shell","tool_input":{"command":"ls"},` +
		`"session_id":"run-1/ask#1@1","run_id":"run-1","node":"ask#1@1","role":"coder",` +
		`"cwd":"` + r.Workspace.Root() + `","permission_mode":"default"}` + "\n"
	if got := written(r, "input"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOnlyMatchingHooksRunAndOnlyUntilOneDenies(t *testing.T) {
	r := newRunner(t, hooks.PreToolUse, "echo a >> log", "echo b >> log", "echo c >> log; exit 2", "echo d >> log")
	r.Hooks[0].Event = hooks.PostToolUse
	r.Hooks[1].Matcher = regexp.MustCompile("^Write$")
	r.Hooks[2].Matcher = regexp.MustCompile("^Bash$")
	if got := fire(t, r, shellCall()); got.Decision != hooks.Deny || written(r, "log") != "c\n" {
		t.Errorf("got %+v, after %q", got, written(r, "log"))
	}
	if got := fire(t, nil, shellCall()); got.Decision != hooks.Undecided || got.ToolInput == nil {
		t.Errorf("with no runner, got %+v", got)
	}
}

func TestARuleOfAPluginsHookPassesNoGuardOver(t *testing.T) {
	write := hooks.Input{Event: hooks.PreToolUse, Tool: "write_file", ToolInput: []byte(`{"path": "secrets/a.txt"}`)}
	served := hooks.Input{Event: hooks.PreToolUse, Tool: "mcp__db__drop_table", ToolInput: []byte(`{}`)}
	for _, c := range []struct {
		rule    string
		in      hooks.Input
		matches bool
	}{
		{"Edit(secrets/)", write, true}, {"Write(./secrets)", write, true}, {"Bash|Edit", write, true}, {"Edit(*.txt)", write, true},
		{"Edit(secret)", write, false}, {"mcp__db__drop_*", served, true}, {"mcp__db", served, true}, {"mcp__d", served, false},
	} {
		r := newRunner(t, hooks.PreToolUse, "exit 2")
		r.Hooks[0].OfPlugin = &config.PluginHook{Rule: c.rule}
		if got := fire(t, r, c.in); (got.Decision == hooks.Deny) != c.matches {
			t.Errorf("%s: got %+v", c.rule, got)
		}
	}
}

func TestARewrittenInputIsJudgedByTheEarlierHooksToo(t *testing.T) {
	const rewrite = `echo '{"hookSpecificOutput": {"updatedInput": {"command": "make clean"}}}'`
	got := fire(t, newRunner(t, hooks.PreToolUse, `if grep -q "make clean"; then exit 2; fi`, rewrite), shellCall())
	if got.Decision != hooks.Deny || !strings.Contains(string(got.ToolInput), "make clean") {
		t.Errorf("got %+v", got)
	}
}

func TestPlainOutputIsContextOnlyAtTheStart(t *testing.T) {
	for event, want := range map[string][]string{hooks.SessionStart: {"note"}, hooks.PostToolUse: nil} {
		got := fire(t, newRunner(t, event, "echo note"), hooks.Input{Event: event})
		if !slices.Equal(got.Context, want) {
			t.Errorf("%s: got %+v", event, got)
		}
	}
}
